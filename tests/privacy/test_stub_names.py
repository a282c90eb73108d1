"""A call that the plugin printed with its stub's name is an instruction, and nothing more is."""

import pytest

from hsdisctl.model.code import NO_TEXT, Instruction
from hsdisctl.privacy.code import shown_instruction

CALLS = [
    "callq   Stub::Stub Generator method_entry_barrier_stub",  # JDK 26
    "callq   Stub::method_entry_barrier_stub (stub gen)",  # JDK 27
]


@pytest.mark.parametrize("text", CALLS)
def test_it_is_shown_unless_the_program_wrote_into_it(text):
    assert shown_instruction(Instruction(0, b"", text)).text == text
    assert shown_instruction(Instruction(0, b"", f"{text} hunter2")).text == NO_TEXT
