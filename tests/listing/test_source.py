"""From a log's bytes to its text."""

import gzip
from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from tests.listing.test_limits import text_of
from tests.listing.test_transport_edges import zipped

LOG = b"Compiled method (c2)\n# a\n"


@pytest.mark.parametrize(
    ("content", "is_plain"),
    [
        (LOG, True),
        (LOG + b"caf\xe9\nunfinished", True),
        (b"only words\n", False),
        (LOG.replace(b"\n", b"\r\n"), False),
        (b"%PDF-\n" + LOG, False),
    ],
)
def test_a_file_is_plain_if_it_has_a_jvms_lines_untouched(content, is_plain, tmp_path):
    (tmp_path / "log").write_bytes(content)
    assert source.is_plain(tmp_path / "log") is is_plain


def test_a_folder_and_standard_input_are_not_plain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-").write_bytes(LOG)
    assert (source.is_plain(tmp_path), source.is_plain(Path("-"))) == (False, False)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_only_a_file_that_is_not_plain_is_copied_and_the_copy_is_removed(pack, tmp_path):
    log = tmp_path / "log"
    log.write_bytes(pack(LOG))
    with source.plain_file(log) as plain:
        assert plain.read_bytes() == LOG
    assert (plain == log, plain.exists()) == (pack is bytes,) * 2


def test_a_files_size_is_known(tmp_path):
    (tmp_path / "log").write_bytes(LOG)
    with source.open_argument(tmp_path / "log") as stream:
        assert source.size_of(stream) == len(LOG)


def test_a_missing_file_is_refused_with_the_reason(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        source.open_argument(tmp_path / "absent")


def test_what_is_not_text_in_an_archive_is_named_at_the_end():
    archive = zipped({"a": "%PDF-", "b": "one", "c": "GIF89a", "d": "two"})
    assert text_of(archive).splitlines() == [
        "one",
        "==> 'd' <==",
        "two",
        "==> 'a' is a PDF document, and is left out <==",
        "==> 'c' is a picture, and is left out <==",
    ]


def test_an_archive_with_no_text_is_refused_for_its_first_file():
    with pytest.raises(InputError, match="This is a PDF"):
        text_of(zipped({"a": "%PDF-", "c": "GIF89a"}))


def test_only_data_that_ends_too_soon_is_called_cut_off():
    packed = gzip.compress(LOG)
    with pytest.raises(source.CutOffError):
        text_of(packed[:-4])
    with pytest.raises(InputError, match="damaged: CRC"):
        text_of(packed[:-8] + bytes(8))


def test_a_line_may_be_just_as_long_as_the_limit(monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 4)
    assert text_of("longer line\nabcd") == "longer line\nabcd\n"
    with pytest.raises(InputError, match="a line of more than"):
        text_of("abcde")


def test_colours_and_hard_spaces_are_undone():
    assert text_of("\x1b[31ma\x1b[0m\N{NO-BREAK SPACE}b\n") == "a b\n"
    assert text_of("plain\n\x1b[31mred\x1b[0m\n") == "plain\nred\n"


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be", "utf-16", "utf-8-sig"])
def test_wide_text_is_read_with_or_without_a_mark(encoding):
    assert text_of("some text\n".encode(encoding)) == "some text\n"
