"""Verdicts on small listings, for the cases that a JVM cannot be made to produce at will."""

import pytest

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.model.recording import Jvm

BASE = 0x7F0000001000


def loops_of(body, cpu="x86_64", sve_bits=None):
    """`body` is in a loop. A branch to TRAP fails a range check, and one to HOISTED a predicate."""
    trap = "callq 0x7f0000000100 ;{runtime_call UncommonTrapBlob}"
    if cpu == "x86_64":
        lines = [*body, "addl $4, %ebx", "cmpl %ecx, %ebx", f"jl {BASE:#x}", "retq"]
        lines += ["movl $0xffffffe4, %esi", trap, "movl $0xffffff76, %esi", trap]
    else:
        lines = [*body, "add w1, w1, #4", "cmp w1, w2", f"b.lt {BASE:#x}", "ret"]
    text = "".join(f"  {BASE + 4 * row:#018x}:   {line}\n" for row, line in enumerate(lines))
    for name, row in (("TRAP", len(body) + 4), ("HOISTED", len(body) + 6)):
        text = text.replace(name, hex(BASE + 4 * row))
    (block,) = read_blocks(text, cpu)
    return analyse(block, Jvm("21", flags={"MaxVectorSize": str((sve_bits or 0) // 8)})).loops


def test_only_a_branch_to_the_range_check_trap_is_a_range_check():
    (loop,) = loops_of(["cmpl %edx, %eax", "jae TRAP", "cmpl %edx, %edi", "jae HOISTED"])
    assert (loop.range_checks, loop.step) == (1, 4)


def test_undecoded_bytes_make_every_verdict_unknown():
    (loop,) = loops_of(["vpaddd (%rsi), %ymm0, %ymm0", ".byte 0xd5 ; not decoded"])
    assert (loop.vectors.bits, loop.range_checks, loop.calls, loop.barriers) == (None,) * 4


@pytest.mark.parametrize(
    ("bits", "body"),
    [
        (0, ["vmovdqu %ymm1, 0x20(%rsp)", "vmovdqu 0x20(%rsp), %ymm1"]),
        (0, ["vpxor %ymm0, %ymm0, %ymm0", "vmovdqu %ymm0, 0x10(%rax)"]),
        (0, ["vmovsd (%rsi), %xmm0", "vmovapd %xmm0, %xmm1", "vmaxpd %xmm1, %xmm2, %xmm3"]),
        (0, ["vmovq %rsi, %xmm0", "vandpd -0x40(%rip), %xmm1, %xmm1"]),
        (64, ["vmovq 0x10(%rsi, %rbx, 4), %xmm0", "vpaddd %xmm1, %xmm0, %xmm0"]),
        (128, ["vmulps %xmm1, %xmm0, %xmm0"]),
        (128, ["pxor 0x10(%rsi, %rbx, 4), %xmm0"]),
        (512, ["vcmpnlt_uqpd %zmm4, %zmm1, %k5 {%k5}"]),
        (256, ["vpmovzxbd (%rsi), %ymm0"]),
        (512, ["vpaddd zmm0 {k1}, zmm0, zmmword ptr [rsi + rbx*4]"]),
    ],
)
def test_vector_registers_alone_make_no_vector_loop(bits, body):
    assert loops_of(body)[0].vectors.bits == bits


@pytest.mark.parametrize(
    ("bits", "body"),
    [
        (0, ["cnt v16.8b, v16.8b", "addv b16, v16.8b", "str q0, [sp, #0x10]"]),
        (64, ["ldr d16, [x3]", "add v16.2s, v16.2s, v17.2s"]),
        (64, ["add x3, x5, w1, sxtw #2", "ldr d16, [x3]", "str d16, [x3, #0x40]"]),
        (0, ["add x3, x5, w1, sxtw #3", "ldr d16, [x3]", "str d16, [x3, #0x40]"]),
        (256, ["ld1w { z16.s }, p7/z, [x3]", "add z16.s, z16.s, z17.s"]),
        (None, ["ld1w { z16.s }, p0/z, [x3]", "add z16.s, z16.s, z17.s"]),
    ],
)
def test_widths_on_aarch64(bits, body):
    assert loops_of(body, "aarch64", sve_bits=256)[0].vectors.bits == bits


def test_apx_is_understood():
    lines = [
        "vpaddd (%r20, %r16, 4), %ymm0, %ymm0",
        "{nf} addl $8, %r16d, %r17d",
        "movl %r17d, %r16d",
    ]
    lines += ["cmpl %r31d, %r17d", f"jl {BASE:#x}", "retq"]

    def verdict(text):
        rows = "".join(f"  {BASE + 4 * n:#018x}:   {x}\n" for n, x in enumerate(text.split(";")))
        return analyse(next(read_blocks(rows, "x86_64")), Jvm("25"))

    first = verdict(";".join(lines))
    assert [(x.role, x.step, x.vectors.bits) for x in first.loops] == [("main", 8, 256)]
    assert diff(first, verdict(";".join(lines).replace("r17d", "esi"))).same
