"""What proves two pieces of code the same, what proves them different, and what does neither."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.masking import MaskedCode, Referent
from tests.analysis.loops.support import BASE, verdict_of
from tests.analysis.test_masking import HIGH, LOAD_HIGH, UNKNOWN, first

SINE = "callq 0x7f0000000100 ;{runtime_call dsin}"
COSINE = "callq 0x7f0000000100 ;{runtime_call dcos}"
LOOP = "top: addl %{}, %eax | movl %{}, %edx | movl %{}, %esi | decl %ecx | jne @top"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("movq %rsi, %rax | andq %rdx, %rax", "movq %rdx, %rax | andq %rsi, %rax", True),
        ("movq %rsi, %rax | imulq %rdx, %rax", "movq %rdx, %rax | imulq %rsi, %rax", True),
        (f"incl %esi | {SINE}", f"movl %esi, %ebx | incl %ebx | {SINE}", None),
        (f"{SINE} | {COSINE}", f"{COSINE} | {SINE}", None),
        (f"{SINE} | movl 8(%rbx), %ebp", f"movl 8(%rbx), %ebp | {SINE}", None),
        (f"{SINE} | movl %esi, 8(%rbx)", f"{SINE} | movl %edx, 8(%rbx)", True),
        (f"{SINE} | movl %ebp, 8(%rbx)", f"{SINE} | movl %r13d, 8(%rbx)", None),
        (f"{SINE} | {SINE}", SINE, False),
        ("movl 8(%rsi), %edx | movq %rdx, %rax", "movl 8(%rsi), %edx | movl %edx, %eax", True),
        ("movq 8(%rsi), %rdx | movq %rdx, %rax", "movq 8(%rsi), %rdx | movl %edx, %eax", None),
        ("movl (%rsi, %rdx, 4), %eax", "movl (%rsi, %rdx, 8), %eax", False),
        ("movl (%rsi, %rdx), %eax", "movl (%rsi), %eax", False),
        ("addl $1, 8(%rsi)", "addl $1, 12(%rsi)", False),
        ("addl 8(%rsi), %eax", "addl 12(%rsi), %eax", False),
        ("movl %eax, 8(%rsi)", "movl %eax, 12(%rsi)", False),
        ("addl 8(%rsp), %eax", "addl %edx, %eax", None),
        ("shll $3, %eax", "shll $4, %eax", False),
        ("sarl $3, %eax", "sarl $4, %eax", False),
        ("addl %edx, %eax", "subl %edx, %eax", False),
        ("addl %edx, %eax", "addq %rdx, %rax", False),
        ("movl $0, %eax", "xorl %eax, %eax", None),
        ("movl $1, %eax", "movl $1, %edx | movl $1, %ecx | incl %eax", False),
        ("movl $1, 8(%rsp)", "movl $2, 8(%rsp)", False),
        ("movl $1, 8(%rsp)", "movl $1, %eax", None),
        ("incl %eax", "subq $16, %rsp | incl %eax | addq $16, %rsp", None),
        ("lock addl $1, 8(%rsi)", "addl $1, 8(%rsi)", False),
        (LOOP.format("edx", "esi", "edi"), LOOP.format("edx", "esi", "edi"), True),
        (LOOP.format("edx", "esi", "edi"), LOOP.format("edx", "esi", "r8d"), None),
    ],
)
def test_pairs(one, other, same):
    assert diff(verdict_of(f"{one} | retq"), verdict_of(f"{other} | retq")).same is same


def changes(one, other):
    hunks = diff(verdict_of(f"{one} | retq"), verdict_of(f"{other} | retq")).hunks
    return [
        [(x.sign, (x.address - BASE) // 4, x.referent) for x in hunk if x.sign != " " or x.referent]
        for hunk in hunks
    ]


def test_a_change_names_what_it_calls_and_its_context_does_not():
    assert changes(f"{SINE} | {SINE} | incl %eax", f"{SINE} | {COSINE} | incl %eax") == [
        [("-", 1, "dsin"), ("+", 1, "dcos")]
    ]


def test_registers_are_shown_only_if_nothing_else_differs():
    assert changes("incl %eax", "incl %edx") == [[("-", 0, ""), ("+", 0, "")]]
    assert changes("incl %eax", "incl %edx | pushq %rbp") == [[("+", 1, "")]]


@pytest.mark.parametrize(
    ("other", "same"), [("incl %eax", True), ("incl %edx", None), ("decl %eax", False)]
)
def test_code_that_is_not_followed_is_compared_row_by_row(other, same):
    sides = (replace(verdict_of(f"{x} | retq"), is_followed=False) for x in ("incl %eax", other))
    assert diff(*sides).same is same


@pytest.mark.parametrize(
    ("other", "same"),
    [("addl $4, %eax | movl 12(%rsi), %edx", None), ("addq $3, %rax | movl 8(%rsi), %edx", False)],
)
def test_numbers_that_one_side_withholds_are_not_compared(other, same):
    one = verdict_of("addl $3, %eax | movl 8(%rsi), %edx | retq")
    one = replace(one, blob=replace(one.blob, withheld=frozenset([BASE])))
    found = diff(one, verdict_of(f"{other} | retq"))
    assert (found.same, found.ignores_numbers, bool(found.hunks)) == (same, True, same is False)


def test_without_numbers_a_class_still_counts():
    named = f"{LOAD_HIGH} ;{{metadata('a/B')}} | retq"
    assert first(named, ignores_numbers=True) == ((), Referent("metadata", "a.B"))
    assert first(f"{LOAD_HIGH} | retq", ignores_numbers=True) == ((), None)


@pytest.mark.parametrize(
    ("listing", "numbers", "referent"),
    [
        (f"{LOAD_HIGH} | callq *%r10", (), None),
        (f"{LOAD_HIGH} | addq %r10, %rsi | imulq %rsi, %rax", (HIGH,), None),
        (f"{LOAD_HIGH} | xorq %r10, %rsi", (), UNKNOWN),
        (f"{LOAD_HIGH} | imulq %r10, %rsi | movl (%rsi), %eax", (HIGH,), None),
        (f"{LOAD_HIGH} | imulq %r10, %rsi | movl (%r10), %eax", (), None),
        (f"movabsq $-{HIGH}, %rax", (), Referent("unknown", -HIGH)),
        ("movq $1, %rax", (1,), None),
        (f"movabsq ${1 << 28}, %rax", (), Referent("unknown", 1 << 28)),
        (f"movabsq ${(1 << 28) - 1}, %rax", ((1 << 28) - 1,), None),
        ("addl $5, %eax | nop ;{metadata('a/B')}", (5,), None),
        ("cmpl $5, %eax | nop ;{metadata('a/B')}", (), Referent("metadata", "a.B")),
        ("movl $5, %eax | nop | nop ;{metadata('a/B')}", (5,), None),
        ("leaq 8(%rip), %rax", (), None),
    ],
)
def test_more_that_may_be_an_address(listing, numbers, referent):
    assert first(f"{listing} | retq") == (numbers, referent)


@pytest.mark.parametrize(
    ("load", "numbers"),
    [("movabsq $5, %rax", ()), ("movl $5, %eax", (5,)), ("movabsq $5, %rsi", (5,))],
)
def test_an_inline_cache_is_no_argument(load, numbers):
    call = "callq 0x7f0000000100 ;OopMap{} ;*invokevirtual f ;{virtual_call}"
    assert first(f"{load} | nop | {call} | retq")[0] == numbers


def test_the_rest_of_a_pages_address_is_no_number():
    listing = "adrp x8, 0x7f0000001000 | add x8, x8, #24 | add x0, x0, #24 | ret"
    usual = MaskedCode(verdict_of(listing, "aarch64"), ignores_numbers=False).usual
    assert [usual[index].numbers for index in (1, 2)] == [(), (24,)]
