"""Which files are written, and which are refused when they are opened."""

from pathlib import Path

import pytest
from msgspec import Struct

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.sources.saved import PROFILE, RECORDING, disk


class Smallest(Struct):
    format: int


def test_the_largest_file_that_is_written_can_be_read_again(tmp_path, monkeypatch):
    content = b'{"format":2}\n'
    monkeypatch.setattr(disk, "LARGEST", len(content))
    file = RECORDING.write(tmp_path, Smallest(2))
    assert (file, RECORDING.content_of(file)) == (tmp_path / "hsdisctl-recording.json", content)
    with pytest.raises(HsdisctlError, match="could not be read again"):
        RECORDING.write(tmp_path, Smallest(10))
    assert file.read_bytes() == content
    file.write_bytes(content + b" ")
    with pytest.raises(InputError, match="so it is no saved recording"):
        RECORDING.content_of(file)


@pytest.mark.parametrize(("kind", "other"), [(RECORDING, PROFILE), (PROFILE, RECORDING)])
def test_a_folder_is_taken_only_by_a_file_of_the_same_kind(kind, other, tmp_path):
    (tmp_path / other.file_name).touch()
    kind.require_vacant(tmp_path)
    with pytest.raises(InputError, match=f"already holds a {other.noun}"):
        other.require_vacant(tmp_path)
    with pytest.raises(InputError, match=f"holds a {other.noun} .* and no {kind.noun}") as refused:
        kind.refuse_other_kind(tmp_path)
    assert refused.value.next_step == (
        f"Give it to `{other.command} --log`, or make one with `{kind.command} --save`."
    )


@pytest.mark.parametrize(("kind", "newest"), [(RECORDING, 2), (PROFILE, 1)])
def test_no_format_past_the_newest_is_read(kind, newest):
    assert kind.decode(b'{"format":%d}' % newest, Path("x"), Smallest) == Smallest(newest)
    with pytest.raises(InputError, match=f"has format {newest + 1}, .* up to {newest}"):
        kind.decode(b'{"format":%d}' % (newest + 1), Path("x"), Smallest)


@pytest.mark.parametrize(
    ("kind", "content", "words"),
    [
        (RECORDING, b'{"format":1,"profiles":[]}', "holds a profile of `profile --save`"),
        (PROFILE, b'{"format":2,"jvms":[]}', "holds a recording of `asm --save`"),
        (PROFILE, b'{"format":', "is not a whole profile"),
    ],
)
def test_the_content_tells_the_kind(kind, content, words):
    with pytest.raises(InputError, match=words):
        kind.decode(content, Path("x"), Smallest)
