"""What only looks like a reason for a scalar loop. C2 does vectorise such loops."""

import pytest

from tests.analysis.loops.support import LOAD, POLL, STORE, X86_END, reasons, verdict_of

FIX_UP = "subq $8, %rsp | vmovsd %xmm0, (%rsp) | callq 0x7f0000000100 ;{runtime_call} | popq %r9"


def why(body, jdk):
    (loop,) = verdict_of(f"top: {body} | {X86_END}", jdk=jdk).loops
    return [each for each in reasons(loop) if each != "few-iterations"]


@pytest.mark.parametrize(
    "body",
    [
        "vcvtsi2ssl 0x10(%rsi, %rbx, 4), %xmm0, %xmm0 | vmovss %xmm0, 0x14(%rdi, %rbx, 4)",
        "vsqrtss 0x10(%rsi, %rbx, 4), %xmm0, %xmm0 | vmovss %xmm0, 0x10(%rdi, %rbx, 4)",
        f"vcvttsd2si %xmm0, %r9d | jne @on | {FIX_UP} | on: movl %r9d, 0x10(%rax, %rbx, 4)",
        f"{LOAD} | {STORE} | movq 0x10(%r8, %rbx, 8), %r9 | movq %r9, 0x10(%r10, %rbx, 8)",
        f"leaq (%r8, %r9), %rsi | addq $4, %rsi | movl (%rsi, %rbx, 4), %eax | {STORE}",
    ],
)
def test_nothing_is_in_the_way(body):
    assert why(body, 17) == []


def test_sizes_are_mixed_where_one_is_made_from_the_other():
    assert why(f"movsbl 0x10(%rsi, %rbx), %eax | {STORE}", 17) == ["operation"]


@pytest.mark.parametrize(
    ("jdk", "elements", "expected"),
    [(21, 2, ["dependence"]), (21, 4, []), (25, 1, ["dependence"]), (25, 2, [])],
)
def test_a_store_may_be_a_short_vector_ahead(jdk, elements, expected):
    assert why(f"{LOAD} | movl %eax, {16 + 4 * elements}(%rsi, %rbx, 4)", jdk) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{LOAD} | addl %eax, %r8d", ["reduction"]),
        (f"{LOAD} | leal (%r8, %rax, 8), %r8d", []),
        (f"{LOAD} | addl %eax, %r8d | {STORE}", []),
        (f"{LOAD} | addl %eax, %r8d | addl 0x10(%rdi, %rbx, 4), %r8d", []),
        ("movslq 0x10(%rsi, %rbx, 4), %rax | addq %rax, %r8", []),
    ],
)
def test_only_a_total_with_no_other_work_is_not_worth_it(body, expected):
    idle = "nop | " * 12  # or else the loop would seem hardly unrolled
    assert why(idle + body, 21) == expected


def test_a_jump_table_is_no_indirect_index():
    listing = f"""top: movl 0x10(%rsi, %rbx, 4), %r8d | movabsq $0x7f0000000800, %r10
        jmpq *(%r10, %r8, 8) | {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert reasons(loop) == []


def test_one_array_is_no_overlap_for_a_copy_of_the_counter():
    listing = f"""top: cmpl %edx, %ebx | jae @trap | cmpl %edx, %ebp | jae @trap
        movl 0x10(%rsi, %rbx, 4), %eax | movl %eax, 0x10(%rsi, %rbp, 4) | movl %ebx, %ebp
        {X86_END}
        trap: movl $0xffffffe4, %esi | callq 0x7f0000000100 ;{{runtime_call UncommonTrapBlob}}"""
    (loop,) = verdict_of(listing).loops
    assert reasons(loop) == ["range-check"]


def test_an_element_that_was_loaded_a_pass_early_is_no_dependence():
    listing = f"""top: vmulsd 0x10(%rdx, %rbx, 8), %xmm1, %xmm1 | vsubsd %xmm1, %xmm2, %xmm2
        {POLL} | vmovsd 0x18(%rdi, %rbx, 8), %xmm1 | {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert "dependence" not in reasons(loop)
