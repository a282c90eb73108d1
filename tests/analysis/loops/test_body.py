"""The facts about a loop that its verdict draws on."""

import pytest

from hsdisctl.analysis.loops.values import Value
from tests.analysis.loops.support import (
    CALL,
    POLL,
    RANGE_TRAP,
    X86_END,
    body_of,
    verdict_of,
)

FENCE = "lock addl $0, -0x40(%rsp)"


@pytest.mark.parametrize(("test", "limit"), [("cmpl $9, %ebx", 9), ("testl %ebx, %ebx", 0)])
def test_a_counter_that_is_tested_against_itself_runs_to_zero(test, limit):
    iv = body_of(f"top: decl %ebx | {test} | jg @top | retq").iv
    assert (iv.step, iv.limit) == (-1, Value(constant=limit))


def test_the_barriers_of_an_inner_java_loop_are_its_own():
    listing = f"top: {POLL} | in: {FENCE} | {CALL} | jne @in | {X86_END}"
    assert [each.barriers for each in verdict_of(listing).loops] == [(), ("fence",)]


def test_a_branch_out_of_the_blob_may_end_a_loop():
    loop = body_of(f"top: jo 0x100 | je @on | nop | on: {X86_END}")
    assert loop.ends == [0, 3]


@pytest.mark.parametrize(("branch", "parts"), [("jae", 2), ("jge", 0)])
def test_only_an_unsigned_check_tells_the_parts_of_an_index(branch, parts):
    listing = f"cmpl %r8d, %r9d | {branch} @trap | top: {X86_END} | trap: {RANGE_TRAP}"
    assert len(body_of(listing).path.index_parts) == parts


def test_a_cold_way_round_does_not_skip_the_calls():
    slow = "slow: callq *%r10 ;{runtime_call slow_subtype_check} | jmp @on"
    assert not body_of(f"top: je @slow | {CALL} | on: {X86_END} | {slow}").may_skip_calls


@pytest.mark.parametrize("body", [POLL, ".byte 0xd5 ; not decoded"])
def test_a_loop_that_polls_or_is_not_decoded_is_no_snippet(body):
    listing = (
        f"incl %eax ;*iadd ; - Foo::bar@1 | nop | top: nop | {body} | nop ;*iadd ; - Foo::bar@2"
    )
    plain = listing.replace(";*goto", ";*iadd")
    assert not body_of(f"{plain} | {X86_END}", compiler="jvmci").is_builtin
