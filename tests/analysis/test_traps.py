"""Where a listing's traps are, and what their numbers say."""

from hsdisctl.analysis import traps
from hsdisctl.analysis.code import Code
from tests.analysis.loops.support import RANGE_TRAP, verdict_of

STUB = "0x7f0000000100 ;{runtime_call UncommonTrapBlob}"


def found(listing):
    code = Code(verdict_of(listing).blob)
    return [(index, x.number, x.reason, x.action) for index, x in traps.find(code, 21)]


def test_both_the_load_and_the_call_are_marked():
    trap = (3, "range_check", "make_not_entrant")
    assert found(f"nop | movl $-28, %esi | nop | callq {STUB}") == [(1, *trap), (3, *trap)]


def test_a_class_that_is_not_loaded_goes_back_to_the_interpreter():
    assert found(f"movl $7, %esi | callq {STUB}")[0] == (0, 0, "unloaded", "reinterpret")


def test_only_a_call_of_the_trap_stub_with_a_valid_request_is_a_trap():
    assert found(f"movl $-28, %esi | jmp {STUB}") == []
    assert found(f"movl $-28, %edx | movl $-1, %esi | callq {STUB}") == []
    assert found(RANGE_TRAP.replace("UncommonTrapBlob}", "other} ;OopMap{}")) == []


def test_only_a_runtime_call_may_be_an_unnamed_trap():
    code = Code(verdict_of("movl $-28, %esi | callq 0x100 ;OopMap{} ;{static_call}").blob)
    assert traps.trap_at(code, 1, 8, "") is None


def test_graals_request_has_an_action_and_bits_above_its_reason():
    request = ~(5 << 8 | 17 << 3 | 4)
    code = Code(verdict_of(f"movl ${request}, 0x300(%r15) | hlt").blob)
    trap = traps.stored_request(code, [0], 21)
    assert (trap.reason, trap.action) == ("predicate", "make_not_compilable")
