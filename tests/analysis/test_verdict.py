"""What a verdict lists, and by which addresses."""

import pytest

from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.support import BASE, CALL, NEW, RANGE_TRAP, X86_END, verdict_of

LOCK = "callq *%r10 ;{runtime_call complete_monitor_locking}"


@pytest.mark.parametrize(("release", "jdk"), [("21.0.5", 21), ("1.8.0_472", 8), (None, None)])
def test_the_jdk_is_the_feature_release(release, jdk):
    assert analyse(verdict_of("nop | retq").blob, Jvm(release)).jdk == jdk


def test_allocations_and_locks_count_only_on_paths_that_return():
    listing = f"jae @fail | {NEW} | {LOCK} | {NEW} | retq | fail: {NEW} | {LOCK} | {RANGE_TRAP}"
    verdict = verdict_of(listing)
    assert [each.address - BASE for each in verdict.allocations] == [4, 12]
    assert [each.address - BASE for each in verdict.locks] == [8]
    assert verdict.calls == verdict.usual_callees == ()


def test_a_cold_copy_of_a_usual_call_is_not_listed():
    verdict = verdict_of(f"jae @fail | {CALL} | retq | fail: {CALL} | {RANGE_TRAP}")
    assert verdict.calls == verdict.usual_callees == ("work",)


def test_code_that_is_not_followed_has_no_known_callees():
    assert verdict_of(f"{CALL} | retq", compiler="openj9").usual_callees is None


def test_a_check_that_throws_has_no_trap():
    verdict = verdict_of("je @fail | retq | fail: jmp 0x100 ;{runtime_call _rethrow_Java}")
    assert (verdict.checks, verdict.traps) == ({BASE: "exception"}, {})


def test_undecoded_bytes_count_only_where_they_can_run():
    junk = ".byte 0xd5 ; not decoded"
    assert verdict_of(f"retq | {junk}").is_decoded
    assert not verdict_of(f"{junk} | retq").is_decoded


def test_padding_does_nothing_or_halts():
    assert verdict_of("nop | incl %eax | retq | hlt").padding == {BASE, BASE + 12}


def test_each_address_has_its_stack():
    stacks = verdict_of("nop | nop ; - Foo::bar@3 | retq").stacks
    assert {at - BASE: [x.bci for x in stack] for at, stack in stacks.items()} == {
        0: [3],
        4: [3],
        8: [],
    }


def test_an_address_is_in_its_innermost_loop():
    verdict = verdict_of(f"nop | top: nop | in: {CALL} | jne @in | {X86_END}")
    loops = [verdict.loop_at(BASE + 4 * row) for row in range(5)]
    assert [each and each.depth for each in loops] == [None, 0, 1, 1, 0]
