"""What counts in a comparison, and what does not."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.loops.verdicts import Loop
from tests.analysis.loops.support import BASE, verdict_of
from tests.support.made_up import frame, method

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


def test_a_hunk_has_three_rows_of_context_at_the_addresses_of_the_first_code():
    rest = "incl %eax | " * 4
    (hunk,) = compared(f"{rest}negl %eax | {rest}retq", f"nop | {rest}notl %eax | {rest}retq").hunks
    assert "".join(each.sign for each in hunk) == "   -+   "
    assert [(each.address - BASE) // 4 for each in hunk] == [1, 2, 3, 4, 5, 5, 6, 7]


def paired(first, second):
    """Each side has, for each loop, its role and its frames."""

    def side(loops):
        made = (
            Loop(n, tuple(x), role, 0, frozenset(), frozenset())
            for n, (role, *x) in enumerate(loops)
        )
        return replace(verdict_of("nop | retq"), loops=tuple(made))

    return [tuple(x and x.address for x in pair) for pair in diff(side(first), side(second)).loops]


def test_loops_pair_up_by_role_and_line_and_the_jits_own_are_left_out():
    here, there = frame("Foo::add", 1, 7), frame("Foo::add", 1, 8)
    first = [("pre", here), ("main", here), ("strip", here), ("main", here)]
    second = [("main", there), ("main", here)]
    assert paired(first, second) == [(0, None), (1, 1), (3, None), (None, 0)]


def test_an_inlined_loop_pairs_up_by_its_methods_name_and_not_its_line():
    def inlined(name, line):
        return "main", frame(name, 1, line), frame("Foo::add", 1, 7)

    second = [inlined("Lib::copy", 20), inlined("Lib::fill", 30)]
    assert paired([inlined("Lib::fill", 20)], second) == [(0, 1), (None, 0)]


@pytest.mark.parametrize(
    ("signature", "counted"),
    [("()V", []), ("(D)I", ["rax"]), ("()F", ["xmm0"]), ("()D", ["xmm0"]), (None, ["rax", "xmm0"])],
)
def test_only_the_register_of_the_methods_result_counts_at_a_return(signature, counted):
    def side(listing):
        verdict = verdict_of(listing)
        origin = replace(verdict.blob.origin, method=method("Foo::add", signature))
        return replace(verdict, blob=replace(verdict.blob, origin=origin))

    moves = {"rax": "movq %rsi, %rax", "xmm0": "vmovapd %xmm1, %xmm0"}
    same = {name: diff(side(f"{x} | retq"), side("nop | retq")).same for name, x in moves.items()}
    assert [name for name in moves if not same[name]] == counted


def test_numbers_that_are_withheld_only_in_cold_code_do_not_matter():
    verdict = verdict_of("retq | addl $3, %eax")
    verdict = replace(verdict, blob=replace(verdict.blob, withheld=frozenset([BASE + 4])))
    difference = diff(verdict, verdict)
    assert (difference.same, difference.ignores_numbers) == (True, False)


def test_either_side_may_be_the_one_that_is_not_known_whole():
    whole = verdict_of("incl %eax | retq")
    assert diff(replace(whole, is_decoded=False), whole).same is None


def test_referents_are_compared_only_if_both_sides_name_as_many():
    named, unnamed = CLASS.format("a/Circle"), "movl $0x1000800, 8(%rsi) ;{metadata} | retq"
    assert compared(named, unnamed).same is None


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("movq %rsi, 8(%rsp)", "movq %rdx, 8(%rsp)", None),
        ("movl $5, %eax | incl %edx", "incl %edx | movl $5, %eax | movl $5, %ecx", True),
        ("je @end | movl $5, %ecx", "movl $5, %ecx | je @end", None),
        ("cmpl %edx, %esi | jl @end | incl %eax", "cmpl %esi, %edx | jl @end | incl %eax", None),
        ("cmpl %edx, %esi | jl @end | incl %eax", "cmpl %edx, %esi | jge @end | incl %eax", None),
        ("je @end | movl %eax, 8(%rsi)", "movl %eax, 8(%rsi) | je @end", None),
        ("movl (%rsi, %rdx), %eax", "movl (%rsi, %rcx), %eax", None),
        ("movq %rsi, %rax | orq %rdx, %rax", "movq %rdx, %rax | orq %rsi, %rax", True),
        ("movq %rsi, %rax | xorq %rdx, %rax", "movq %rdx, %rax | xorq %rsi, %rax", True),
        ("idivl %ecx", "idivl %ecx | movl %edx, %eax", None),
        ("incl %eax", "jmp @on | on: incl %eax", True),
        ("incl %eax", "jmp @on | on: incl %edx", None),
        ("addl $1, %eax", "incl %eax", None),
        ("subl $1, %eax", "addl $1, %eax", False),
        ("sarq %cl, %rax", "sarl %cl, %eax", False),
    ],
)
def test_what_is_numbered_and_what_is_counted(first, second, same):
    assert compared(f"{first} | end: retq", f"{second} | end: retq").same is same
