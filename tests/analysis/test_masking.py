"""Which of an instruction's numbers are the program's, and so count in a comparison."""

import pytest

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.masking import MaskedCode, Referent
from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.support import BASE, verdict_of

HIGH = 0x7F1200000000
LOAD_HIGH = f"movabsq ${HIGH}, %r10"
COMPACT_CLASS = "movl $0xd8000, %r8d | addq %r11, %r8 | shlq $0xa, %r8"
UNKNOWN = Referent("unknown", HIGH)


def first(listing, ignores_numbers=False, **settings):
    masked = MaskedCode(verdict_of(listing, **settings), ignores_numbers).usual[0]
    return masked.numbers, masked.referent


@pytest.mark.parametrize(
    ("listing", "numbers", "referent"),
    [
        ("addl $3, %eax", (3,), None),
        ("subq $0x20, %rsp", (), None),
        (f"{LOAD_HIGH} | movl (%r10), %eax", (), None),
        (f"{LOAD_HIGH} | movq %r10, %r11 | movl (%rsi, %r11), %eax", (), None),
        (f"{LOAD_HIGH} | movq %rsi, %r10 | movl (%r10), %eax", (), UNKNOWN),
        (f"{LOAD_HIGH} | cmpq %r10, %rsi", (), UNKNOWN),
        (f"{LOAD_HIGH} | imulq %r10, %rsi", (HIGH,), None),
        (f"{LOAD_HIGH} ;{{external_word}} | imulq %r10, %rsi", (), None),
        (f"{LOAD_HIGH} ;{{oop}}", (), UNKNOWN),
        (f"{LOAD_HIGH} | nop ;{{metadata('a/B')}}", (), Referent("metadata", "a.B")),
        ("movl $5, %eax | movl $0x800, %esi ;{metadata('a/B')}", (5,), None),
        ("movl $0x10000000, %eax", (), Referent("unknown", 1 << 28)),
        ("movl $0x10000008, %eax", (0x10000008,), None),
        ("movl $0xffff000, %eax", (0xFFFF000,), None),
        (f"movabsq ${1 << 48}, %rax", (1 << 48,), None),
        (f"movabsq ${1 << 48 | 1}, %rax", (), Referent("unknown", 1 << 48 | 1)),
        (f"{COMPACT_CLASS} | movq 0x38(%r8), %r11", (), None),
        (f"{COMPACT_CLASS} | cmpq %r8, %r10", (), Referent("unknown", 0xD8000)),
        (f"{COMPACT_CLASS.replace('$0xa', '$0xb')} | movq (%r8), %r11", (0xD8000,), None),
        (f"{COMPACT_CLASS.replace('d8000', 'd8001')} | movq (%r8), %r11", (0xD8001,), None),
        ("vmulsd 8(%rip), %xmm0, %xmm0", (), Referent("unknown", None)),
        ("vxorpd 8(%rip), %xmm0, %xmm0 ;{external_word}", (), None),
    ],
)
def test_numbers_addresses_and_what_may_be_either(listing, numbers, referent):
    assert first(f"{listing} | retq") == (numbers, referent)


def test_a_constant_in_the_table_may_be_half_a_word():
    table = {BASE - 8: 0x3FC00000_40000000}
    listing = "vmulss -8(%rip), %xmm0, %xmm0 | retq"
    assert first(listing, constants=table) == ((), Referent("constant", "0x3fc00000"))
    assert first(listing, ignores_numbers=True, constants=table) == ((), None)


@pytest.mark.parametrize(
    ("one", "other", "use", "same"),
    [
        (0xF8 << 32, 8 << 32, "ldr x0, [x10, #0x38]", True),
        (0xF8 << 32, 8 << 32, "mov x0, x10", None),
        (0xF8, 8, "ldr x0, [x10, #0x38]", False),
    ],
)
def test_aarch64_may_decode_a_class_with_an_xor(one, other, use, same):
    sides = (verdict_of(f"eor x10, x1, #{x:#x} | {use} | ret", "aarch64") for x in (one, other))
    assert diff(*sides).same is same


def test_aarch64_builds_a_constant_in_pieces():
    listing = "mov x10, #1 | movk x10, #2, lsl #16 | mul x0, x1, x10 | ret"
    usual = MaskedCode(verdict_of(listing, "aarch64"), ignores_numbers=False).usual
    assert (list(usual), usual[0].numbers) == ([0, 2, 3], (0x20001,))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("movq %rsi, %rax | addq %rdx, %rax", "movq %rdx, %rax | addq %rsi, %rax", True),
        ("andnl %esi, %edx, %eax", "andnl %edx, %esi, %eax", None),
        (
            "movl 8(%rsi), %eax | movl %ecx, 8(%rdx)",
            "movl %ecx, 8(%rdx) | movl 8(%rsi), %eax",
            None,
        ),
        ("movl 8(%rsi), %eax | incl %ecx", "incl %ecx | movl 8(%rsi), %eax", True),
        ("movl 8(%rsi), %eax | nop", "movl 8(%rdx), %eax | nop", None),
        ("movl 8(%rsi), %eax | nop", "movl 12(%rsi), %eax | nop", False),
        ("leal 3(%rsi), %eax", "movl %esi, %eax | addl $3, %eax", None),
        ("leal 3(%rsi), %eax", "movl %esi, %eax | addl $4, %eax", False),
        ("incl %eax", "pushq %rbp | incl %eax | vzeroupper | popq %rbp", None),
        ("movl $1, %eax", "movl $2, %eax", False),
    ],
)
def test_the_same_is_proved_and_so_is_different(one, other, same):
    assert diff(verdict_of(f"{one} | retq"), verdict_of(f"{other} | retq")).same is same


@pytest.mark.parametrize(
    ("call", "referent"),
    [
        (";{runtime_call dsin}", Referent("stub", "dsin")),
        (";*invokestatic sin ;{runtime_call}", Referent("intrinsic", "stub for sin")),
        (";{runtime_call}", Referent("unknown", 0x7F0000000100)),
        (";{runtime_call _new_instance_Java}", None),
        (";*invokestatic f ; - Foo::g@1 ;{static_call}", Referent("method", "Bar::f")),
        (";*invokevirtual f ; - Foo::g@1 ;{virtual_call}", Referent("unknown", "Bar::f")),
        (";*invokestatic f ;{static_call}", Referent("unknown", None)),
    ],
)
def test_what_a_call_refers_to(call, referent):
    blob = verdict_of(f"callq 0x7f0000000100 {call} | retq").blob
    verdict = analyse(blob, Jvm("21"), callee_at=lambda stack, name: Method("Bar", name))
    assert MaskedCode(verdict, ignores_numbers=False).usual[0].referent == referent


def test_a_far_call_of_an_unnamed_stub_is_known_by_the_address_that_it_loads():
    usual = MaskedCode(verdict_of(f"{LOAD_HIGH} | callq *%r10 | retq"), False).usual
    assert usual[1].referent == UNKNOWN


def test_an_object_may_be_named_on_the_row_above():
    verdict = verdict_of(f"nop ;{{oop(a 'a/B'{{0x7000}})}} | {LOAD_HIGH} | retq")
    assert MaskedCode(verdict, False).usual[1].referent == Referent("oop", "a.B")


def test_a_constant_in_the_table_may_span_words_and_needs_them_all():
    listing = "vmulpd -0x14(%rip), %xmm0, %xmm0 | retq"
    table = {BASE - 16: 1, BASE - 8: 2}
    assert first(listing, constants=table) == ((), Referent("constant", hex(2 << 64 | 1)))
    assert first(listing, constants={BASE - 16: 1}) == ((), Referent("unknown", None))


def test_a_piece_of_a_constant_replaces_sixteen_bits():
    listing = "mov x10, #0x30000 | movk x10, #4, lsl #16 | movk x10, #5 | mul x0, x1, x10 | ret"
    assert first(listing, cpu="aarch64") == ((0x40005,), None)


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("movl 8(%rsp), %eax", "movl 16(%rsp), %edx", True),
        ("movl 0x10000000(%rsi), %eax", "movl -0x20000000(%rsi), %eax", True),
        ("movl 8(%rsp), %eax", "movl 8(%r15), %eax", False),
        ("incl 8(%rsi)", "incq 8(%rsi)", False),
        ("movq %rsi, %rax", "movq %r15, %rax", False),
    ],
)
def test_a_shape_has_no_slot_or_address_but_has_areas_and_sizes(one, other, is_alike):
    a, b = (MaskedCode(verdict_of(f"{x} | retq"), False).usual[0].shape for x in (one, other))
    assert (a == b) is is_alike
