"""What counts in a comparison, and what does not."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.diff import diff
from tests.analysis.loops.support import BASE, verdict_of

LEAF = "movabsq $0x7f0000000100, %r10 | callq *%r10 ;{{runtime_call {}}} | retq"
GUARD = "pushq %rbp | subq $0x10, %rsp | cmpl ${}, 0x20(%r15) | jne 0x7f0000000100 | retq"
INLINE_CACHE = (
    "movabsq ${}, %rax | callq 0x7f0000000100 ;OopMap{{}} ;*invokevirtual f ;{{virtual_call}}"
)
CARD_MARK = "shrq $9, %rsi | movabsq ${}, %r10 | addq %rsi, %r10 | movb $0, (%r10) | retq"
MASK = "movabsq ${}, %rax | andq %rsi, %rax | retq"
ARM_MASK = (
    "mov x10, #0xffff | movk x10, #{}, lsl #16 | movk x10, #0x7fff, lsl #32 | and x0, x1, x10"
)
MIRROR = "movabsq $0x69ec13390, %rax ;{{oop(a 'java/lang/Class'{{0x69ec13390}} = '{}')}} | retq"
CLASS = "movl $0x1000800, 8(%rsi) ;{{metadata('{}')}} | retq"


def compared(first, second, **settings):
    return diff(verdict_of(first, **settings), verdict_of(second, **settings))


@pytest.mark.parametrize(
    ("listing", "first", "second"),
    [
        (GUARD, 1, 2),
        (CARD_MARK, 0x7F1200000000, 0x7E5400001000),
        ("movl 8(%rsi), {0} | addl $3, {0} | movl {0}, 12(%rsi) | retq", "%r10d", "%r8d"),
        ("movl 8(%rsi), %eax | movl %eax, {0} | movl {0}, %eax | retq", "(%rsp)", "8(%rsp)"),
    ],
)
def test_what_differs_between_runs_is_the_same(listing, first, second):
    difference = compared(listing.format(first), listing.format(second))
    assert (difference.same, difference.hunks) == (True, ())


def test_a_block_that_has_moved_is_the_same():
    test = "cmpl %edx, %esi"
    first = f"{test} | jl @less | movl $1, %eax | end: retq | less: movl $2, %eax | jmp @end"
    second = f"{test} | jge @more | movl $2, %eax | end: retq | more: movl $1, %eax | jmp @end"
    assert compared(first, second).same
    assert compared(first, second.replace("jge", "jl")).same is not True


def test_a_patched_inline_cache_is_no_difference():
    difference = compared(INLINE_CACHE.format(-1), INLINE_CACHE.format(0x7F0012345678))
    assert (difference.same, difference.hunks) == (None, ())  # nothing names the callee's class


@pytest.mark.parametrize(
    ("listing", "first", "second", "cpu"),
    [
        (LEAF, "dsin", "dexp", "x86_64"),
        (MASK, 0x7FFFFFFFFFFF, 0x7FFFFFFFF000, "x86_64"),
        (MIRROR, "a/Circle", "a/Square", "x86_64"),
        (CLASS, "a/Circle", "a/Square", "x86_64"),
        ("cmpl %edx, %esi | {} @end | incl %eax | end: retq", "jl", "jle", "x86_64"),
        (ARM_MASK + " | ret", 0xFFFF, 0xFF00, "aarch64"),
        ("tbz w1, #{}, @end | mov w0, #1 | end: ret", 2, 3, "aarch64"),
    ],
)
def test_callees_constants_and_masks_count(listing, first, second, cpu):
    difference = compared(listing.format(first), listing.format(second), cpu=cpu)
    assert difference.same is False
    assert {"-", "+"} <= {change.sign for hunk in difference.hunks for change in hunk}


def test_the_constant_table_counts_and_its_absence_settles_nothing():
    listing = "vmulsd -0x44(%rip), %xmm0, %xmm0 | retq"
    one, other = (verdict_of(listing, constants={BASE - 0x40: x}) for x in (0x3FF8 << 48, 1 << 62))
    assert (diff(one, one).same, diff(one, other).same) == (True, False)
    assert compared(listing, listing).same is None


@pytest.mark.parametrize(
    ("listing", "first", "second"),
    [
        ("movl %{0}, %eax | subl %{1}, %eax | retq", ("esi", "edx"), ("edx", "esi")),
        ("mov{} %{}, %{} | retq", ("q", "rsi", "rax"), ("l", "esi", "eax")),
        ("movabsq ${}, %rax | addq %rsi, %rax | retq", (1 << 33,), (1 << 34,)),
    ],
)
def test_what_may_compute_something_else_is_not_the_same(listing, first, second):
    assert compared(listing.format(*first), listing.format(*second)).same is None


def test_code_with_bytes_missing_is_not_the_same():
    whole = verdict_of("incl %eax | retq")
    assert diff(whole, replace(whole, is_decoded=False)).same is None
