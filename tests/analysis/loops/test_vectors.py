"""How a loop uses vectors, on the smallest listing that shows each use."""

import pytest

from tests.analysis.loops.support import ARM_END, CALL, LOAD, NEW, POLL, X86_END, verdict_of

VECTOR_LOAD = "vmovdqu 0x10(%rsi, %rbx, 4), %ymm1"
LANE = f"{VECTOR_LOAD} | vmulps %ymm2, %ymm1, %ymm1 | vpshufd $1, %xmm1, %xmm3"
STUB = "callq *%r10 ;{runtime_call jint_arraycopy}"
IN_VECTOR_API = "; - jdk.incubator.vector.IntVector::add@3 (line 9)"


def vectors_of(body):
    (loop,) = verdict_of(f"top: {body} | {X86_END}").loops
    return loop.vectors


@pytest.mark.parametrize(
    ("body", "use"),
    [
        (f"{LANE} | vaddss %xmm3, %xmm0, %xmm0", "serial-reduction"),
        (f"{LANE} | vmulss %xmm3, %xmm0, %xmm0", "serial-reduction"),
        (f"{LANE} | vaddss %xmm1, %xmm0, %xmm4 | vaddss %xmm3, %xmm4, %xmm0", "serial-reduction"),
        (f"{LANE} | vaddps %xmm3, %xmm0, %xmm0", "packed"),
        (f"{LANE} | vaddss %xmm3, %xmm5, %xmm0", "packed"),
        (f"{LANE} | vaddss %xmm5, %xmm0, %xmm0", "packed"),
        (f"{VECTOR_LOAD} | {STUB}", "packed"),
        (f"vmovdqu 0x10(%rsi), %ymm1 | vpxor %ymm2, %ymm1, %ymm1 | {STUB}", "none"),
        (f"vmovdqu32 0x10(%rsi, %rbx, 4), %zmm1 {{%k7}} | {STUB}", "none"),
        ("vmovdqu 0x7f001000, %ymm1", "none"),
        ("vpxor %ymm0, %ymm0, %ymm0 | vmovdqu %ymm0, 0x10(%rdi, %rbx, 4)", "packed"),
        (f"{VECTOR_LOAD} | {NEW} {IN_VECTOR_API}", "boxed"),
        (f"{LOAD} | {CALL} {IN_VECTOR_API}", "boxed"),
        (f"{LOAD} | {STUB} {IN_VECTOR_API}", "none"),
    ],
)
def test_use(body, use):
    assert vectors_of(body).use == use


def test_sve_adds_lanes_in_order_with_one_instruction():
    listing = f"top: ld1w {{ z16.s }}, p7/z, [x3] | fadda s0, p7, s0, z16.s | {ARM_END}"
    (loop,) = verdict_of(listing, "aarch64").loops
    assert (loop.vectors.use, loop.vectors.bits) == ("serial-reduction", None)


@pytest.mark.parametrize(
    ("body", "operations"),
    [
        (VECTOR_LOAD, ("vmovdqu",)),
        (f"{VECTOR_LOAD} | vpshufd $1, %ymm1, %ymm3", ("vpshufd",)),
        (f"{LANE} | vmulps %ymm2, %ymm1, %ymm1", ("vmulps",)),
    ],
)
def test_arithmetic_is_named_before_shuffles_and_moves(body, operations):
    assert vectors_of(body).operations == operations


@pytest.mark.parametrize(("array", "use"), [("0x100(%r15)", "boxed"), ("0x18(%rbp)", "none")])
def test_a_loop_over_the_lanes_of_a_new_box_is_boxed(array, use):
    listing = f"""outer: {NEW} {IN_VECTOR_API} | movq {array}, %rsi | xorl %ebx, %ebx
        top: {LOAD} | incl %ebx | cmpl %ecx, %ebx | jl @top | {POLL} | jmp @outer"""
    assert [each.vectors.use for each in verdict_of(listing).loops] == ["boxed", use]


def test_the_widest_access_counts_and_operations_keep_their_order():
    body = (
        "vmovdqu (%rdi, %rbx, 4), %xmm2 | vpsubd %xmm2, %xmm3, %xmm3 | vpaddd %xmm2, %xmm4, %xmm4"
    )
    found = vectors_of(f"{body} | {VECTOR_LOAD}")
    assert (found.bits, found.operations) == (256, ("vpsubd", "vpaddd"))


@pytest.mark.parametrize(
    ("type_", "use"), [("jdk/incubator/vector/Int256Vector", "boxed"), ("a/Point", "none")]
)
def test_a_box_is_known_by_its_type_where_it_has_no_position(type_, use):
    assert vectors_of(f"movabsq $0x800, %rdx ;{{metadata('{type_}')}} | {NEW}").use == use


def test_an_integer_total_of_lanes_is_no_serial_reduction():
    assert vectors_of(f"{VECTOR_LOAD} | vpextrd $1, %xmm1, %eax | imull %eax, %r8d").use == "packed"


@pytest.mark.parametrize(("scale", "step", "bits"), [(1, 2, 64), (0, 2, 0), (2, -2, 64)])
def test_aarch64_moves_a_short_vector_of_elements_wider_than_a_byte(scale, step, bits):
    body = f"add x3, x5, w1, sxtw #{scale} | ldr d16, [x3] | add w1, w1, #{step}"
    (loop,) = verdict_of(f"top: {body} | cmp w1, w2 | b.lt @top | ret", "aarch64").loops
    assert loop.vectors.bits == bits
