"""What is left of a block of code without the program's output and values."""

import pytest
from msgspec.structs import replace

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, CodeBlob, Instruction, Origin
from hsdisctl.privacy.code import shown_instruction, without_output, without_values

NOTE = "[1 line hidden, which --constants shows]"
NOP = Instruction(0, b"\x90", "nop")
CLEAN = CodeBlob(Origin(), "x86_64", (NOP,), "[Constants]\n", ("[Stub Code]",), printed="text")


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"footer": ("key",)}, {"footer": (NOTE,)}),
        ({"instructions": (replace(NOP, comments=("key",)),)}, {}),
        (
            {"instructions": (replace(NOP, heading=("key", "[Constants]")),)},
            {"instructions": (replace(NOP, heading=(NOTE, "[Constants]")),)},
        ),
    ],
)
def test_the_logs_own_text_goes_with_any_output_in_it(given, left):
    assert without_output(replace(CLEAN, **given)) == replace(CLEAN, printed=None, **left)


def test_output_in_the_header_spares_the_rest():
    assert without_output(replace(CLEAN, header="key\n")) == replace(CLEAN, header=f"{NOTE}\n")


@pytest.mark.parametrize(
    ("comment", "left"),
    [
        (NO_ADDRESS, NO_ADDRESS),
        ("calls 0x10", "calls 0x10"),
        ("{oop(a 'java/lang/Long' = 4111)}", "{oop(a 'java/lang/Long')}"),
        ('{oop("key")}', "{oop(a 'java/lang/String')}"),
    ],
)
def test_a_comment_stays_without_its_value(comment, left):
    assert shown_instruction(replace(NOP, comments=(comment,))).comments == (left,)


def test_a_row_that_output_became_keeps_only_the_jvms_comments():
    row = Instruction(0, b"", "secret", 8, comments=("{poll}",))
    assert shown_instruction(row) == Instruction(
        0, b"", NO_TEXT, None, False, "unknown", ("{poll}",)
    )


def test_a_certain_row_keeps_its_text_when_a_comment_goes():
    row = Instruction(0, b"", "nop")
    assert shown_instruction(replace(row, comments=("key",))) == row


def test_a_value_ends_at_the_next_row_even_if_it_is_cut_off():
    text = '{oop("a\nb\n  0x00007f0000001000: nop ; {oop("c")}'
    kind = "{oop(a 'java/lang/String')}"
    assert without_values(text) == f"{kind}\n  0x00007f0000001000: nop ; {kind}"
