"""A call that the plugin printed with its stub's name is an instruction, and nothing more is."""

import pytest

from hsdisctl.model.code import NO_TEXT, CodeBlob, Instruction, Origin
from hsdisctl.privacy.code import shown_instruction, without_output

KNOWN_FORMS = [
    "Stub::Stub Generator method_entry_barrier_stub",  # JDK 26
    "Stub::method_entry_barrier_stub (stub gen)",  # JDK 27
]
NEW_FORM = "Stub::final stubs/entry barrier"
RELOCATION = f"{{runtime_call {NEW_FORM}}}"


def shown(text, *comments):
    return shown_instruction(Instruction(0, b"", text, comments=comments)).text


@pytest.mark.parametrize("name", KNOWN_FORMS)
def test_a_known_form_is_shown_unless_the_program_wrote_into_it(name):
    assert shown(f"callq   {name}") == f"callq   {name}"
    assert shown(f"callq   {name} hunter2") == NO_TEXT


def test_any_form_is_shown_that_the_relocation_repeats():
    assert shown(f"callq   {NEW_FORM}", RELOCATION) == f"callq   {NEW_FORM}"
    assert shown(f"callq   {NEW_FORM}") == NO_TEXT
    assert shown(f"callq   {NEW_FORM} hunter2", RELOCATION) == NO_TEXT
    assert shown(f"callq   hunter2 {NEW_FORM}", RELOCATION) == NO_TEXT
    assert shown("callq   Stub::a key=1", "{runtime_call Stub::a key=1}") == NO_TEXT


@pytest.mark.parametrize(("ending", "is_shown"), [("", True), (" hunter2", False)])
def test_the_callee_in_a_register_is_named_as_the_load_above_names_it(ending, is_shown):
    load = Instruction(0, b"", "movabsq $0x10, %r10", comments=(RELOCATION,))
    call = Instruction(10, b"", "callq   *%r10", comments=(f"calls {NEW_FORM}{ending}",))
    blob = without_output(CodeBlob(Origin(), "x86_64", (load, call)))
    assert blob.instructions[1].comments == (call.comments if is_shown else ())
