"""What a loop's verdict claims, and what it leaves open where the code does not tell."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.support import (
    CALL,
    LOAD,
    RANGE_TRAP,
    STORE,
    X86_END,
    reasons,
    verdict_of,
)

CHECKED = f"top: cmpl %edx, %ebx | jae @trap | {LOAD} | {CALL} | {X86_END} | trap: {RANGE_TRAP}"


def claims(verdict):
    (loop,) = verdict.loops
    return loop.step, loop.vectors.bits, loop.range_checks, loop.calls, loop.barriers


def test_code_with_lost_bytes_has_its_loops_but_no_claim_about_them():
    whole = verdict_of(CHECKED)
    assert whole.is_decoded
    assert claims(whole) == (1, 0, 1, ("work",), ())

    holed = analyse(replace(whole.blob, lost_bytes=3), Jvm("21"))
    assert not holed.is_decoded
    assert claims(holed) == (None,) * 5
    assert reasons(holed.loops[0]) == []


@pytest.mark.parametrize(
    ("before", "within", "is_indirect"),
    [
        ("nop", LOAD, True),
        ("nop", f"{LOAD} | andl $255, %eax", True),
        ("nop", "movl 0xc(%rbp), %eax | addl %ebx, %eax", False),
        (LOAD, "nop", False),
    ],
    ids=["an element", "a part of an element", "a field", "an element loaded before the loop"],
)
def test_an_index_is_indirect_only_if_it_comes_from_each_element(before, within, is_indirect):
    listing = f"{before} | top: {within} | movl 0x10(%rdx, %rax, 4), %r8d | {STORE} | {X86_END}"
    (loop,) = verdict_of(listing).loops
    assert ("indirect-index" in reasons(loop)) == is_indirect
