"""How a loop walks through memory."""

import pytest

from hsdisctl.analysis.loops import accesses
from hsdisctl.analysis.loops.accesses import Neighbours
from tests.analysis.loops.support import LOAD, STORE, X86_END, body_of


def loop(body):
    return body_of(f"top: {body} | {X86_END}")


@pytest.mark.parametrize(
    ("body", "pairs"),
    [
        (f"{LOAD} | movl 0x18(%rdi, %rbx, 4), %edx | {STORE}", [(False, 0, 4), (True, -8, 4)]),
        (f"{LOAD} | {STORE} | movl %eax, 0x14(%rdi, %rbx, 4)", []),
        (f"movl 0x10(%rsi, %rbx, 8), %eax | {STORE}", []),
        (f"movzwl 0x10(%rsi, %rbx, 4), %eax | {STORE}", []),
        ("movl 0x10(%rsi), %eax | movl %eax, 0x14(%rsi)", []),
        (f"leaq (%rsi, %r9), %rdx | movl (%rdx, %rbx, 4), %eax | {STORE}", []),
    ],
    ids=["two loads", "unrolled", "other step", "other size", "fields", "buffer"],
)
def test_neighbours_are_a_store_and_a_load_that_move_alike(body, pairs):
    assert list(accesses.neighbours(loop(body))) == [Neighbours(*each) for each in pairs]


@pytest.mark.parametrize(("loads", "pairs"), [(63, 63), (64, 0)])
def test_only_the_first_64_accesses_are_paired(loads, pairs):
    assert len(list(accesses.neighbours(loop(f"{LOAD} | " * loads + STORE)))) == pairs


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{LOAD} | imull %ebx, %eax | movl %edx, (%rdi, %rax, 4)", None),
        ("movl %ebx, %edx | imull %r9d, %edx | movl %eax, (%rdi, %rdx, 4)", "computed"),
        ("movl %ebx, %edx | sarl $1, %edx | movl %eax, (%rdi, %rdx, 4)", "computed"),
        ("movl %ebx, %edx | xorl $1, %edx | movl %eax, (%rdi, %rdx, 4)", "computed"),
        ("movl %ebx, %edx | cmovgl %r9d, %edx | movl %eax, (%rdi, %rdx, 4)", None),
        ("decl %edx | movl %eax, (%rdi, %rdx, 8)", "gaps"),
        ("decl %edx | movl %eax, (%rdi, %rdx, 4)", None),
        ("movl (%rsi, %rbx, 8), %eax | movl 4(%rdi, %rbx, 8), %eax", "gaps"),
        ("movl (%rsi, %rbx, 8), %eax | movl %eax, 4(%rsi, %rbx, 8)", "gaps"),
        ("movl (%rsi, %rbx, 8), %eax | movl (%rsi, %rbx, 8), %edx", "gaps"),
        ("vpmovzxbd (%rsi, %rbx, 8), %ymm0 | vpextrb $1, %xmm0, (%rdi, %rbx, 8)", None),
    ],
)
def test_how_an_index_fails_to_go_to_the_next_element(body, expected):
    assert accesses.irregularity(loop(body)) == expected


@pytest.mark.parametrize(
    ("body", "mixes"),
    [
        (f"decl %edx | movl (%rsi, %rdx, 4), %eax | {STORE}", False),
        (f"{LOAD} | decl %edx | movl %eax, (%rdi, %rdx, 4)", False),
        (f"movzbl 12(%rsi), %eax | {STORE}", False),
        (f"{LOAD} | movb %al, 12(%rdi)", False),
        (f"movzbl (%rsi, %rbx), %eax | xorl $1, %eax | {STORE}", True),
    ],
)
def test_sizes_mix_only_between_two_arrays_whichever_way_they_go(body, mixes):
    assert accesses.mixes_sizes(loop(body)) is mixes


@pytest.mark.parametrize(
    ("body", "step", "widens"),
    [
        (f"movzwl (%rsi, %rbx, 2), %eax | {STORE}", -4, True),
        (f"movzbl (%rsi, %rbx), %eax | addl 12(%rbp), %eax | {STORE}", 1, True),
        ("movsbl (%rsi, %rbx), %eax | leal (%rax, %r8, 2), %r8d", 1, False),
    ],
)
def test_an_elements_size_is_its_stride_for_each_step_of_the_counter(body, step, widens):
    end = f"addl ${step}, %ebx | cmpl %ecx, %ebx | jl @top | retq"
    assert accesses.widens_subwords(body_of(f"top: {body} | {end}")) is widens
