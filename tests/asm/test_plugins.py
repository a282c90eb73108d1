"""What a plugin that is not ours printed is not taken on trust."""

from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.listing import read_blocks
from hsdisctl.model.java.method import Method
from hsdisctl.plugin.supply import Supply
from hsdisctl.sources.launched.plugins import checked


@pytest.fixture(
    params=[
        lambda folder: {"hidden_by": folder / "theirs"},
        lambda folder: {"hidden_by": None, "is_ours": False},
    ],
    ids=["in the JDK", "in the user's folder"],
)
def check(request, tmp_path):
    (tmp_path / "ours").write_text("one plugin")
    (tmp_path / "theirs").write_text("another")
    plugin = Supply(tmp_path / "ours", {}, **request.param(tmp_path))
    run = SimpleNamespace(
        plugin=plugin, program=SimpleNamespace(jdk=SimpleNamespace(home=tmp_path))
    )

    def check(text):
        (block,) = read_blocks(
            f"  0x00007f0000001000:   {text}\n  0x00007f0000001008:   retq\n", "x86_64"
        )
        return checked(block, Method("Foo", "add"), run).instructions[0].text

    return check


@pytest.mark.parametrize(
    "text",
    [
        "vpaddd 0x10(%rsi, %xmm10, 4), %zmm16, %zmm16",
        "vpaddd zmm16, zmm16, zmmword ptr [rsi + xmm10*4 + 0x10]",
    ],
)
def test_a_vector_register_as_an_index_is_a_misreading(check, text):
    with pytest.raises(HsdisctlError, match="misread the AVX-512"):
        check(text)


@pytest.mark.parametrize(
    "text",
    [
        "vpaddd 0x10(%rsi, %r10, 4), %zmm16, %zmm16",
        "vpaddd zmm16, zmm16, zmmword ptr [rsi + r10*4 + 0x10]",
        "vpgatherdd (%rsi, %zmm1, 4), %zmm0 {%k1}",
    ],
)
def test_sound_vector_code_passes(check, text):
    assert check(text) == text
