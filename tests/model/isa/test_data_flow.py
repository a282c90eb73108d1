"""All that an instruction reads and writes, as the CPUs' manuals give it."""

import pytest

from hsdisctl.model.isa import branches, features, tokens
from hsdisctl.model.isa.cpus import CPUS, parse
from hsdisctl.model.isa.model import SCALABLE, UNKNOWN, Memory, Register


def spelled(operand):
    """Memory is `[base+index*scale+offset]size`."""
    if isinstance(operand, Memory):
        index = operand.index and f"{operand.index.whole}*{operand.scale}"
        parts = filter(None, [operand.base and operand.base.whole, index, operand.offset])
        return f"[{'+'.join(map(str, parts))}]{operand.size}"
    return operand.whole if isinstance(operand, Register) else str(operand)


def flow(text, cpu):
    """The sources, then each destination with its value if that is a sum."""
    operation = parse(text, cpu)

    def written(effect):
        terms = [spelled(x) + f"*{factor}" * (factor != 1) for x, factor in effect.sum or ()]
        return spelled(effect.destination) + (
            "" if effect.sum is None else f"={'+'.join(terms) or 0}"
        )

    return " ".join([*map(spelled, operation.sources), ">", *map(written, operation.effects)])


X86 = {
    "cmpl %eax, 8(%rsi)": "[rsi+8]4 rax > flags",
    "adcq %rax, %rbx": "rbx rax flags > rbx flags",
    "setl %al": "flags > rax",
    "jmpq *8(%rax)": "[rax+8]8 >",
    "nopl (%rax)": ">",
    "prefetchnta (%rax)": "[rax]0 >",
    "imulq %rcx": "rcx rax rdx > rax rdx flags",
    "imulq %rcx, %rbx": "rbx rcx > rbx flags",
    "cqto": "rax > rdx",
    "cltq": "rax > rax=rax",
    "pushq %rbx": "rbx > pushed=rbx",
    "popq 8(%rsp)": "pushed > [rsp+8]8=pushed",
    "xchgq %rax, %rbx": "rbx rax > rbx rax",
    "xaddl %eax, (%rsi)": "[rsi]4 rax > [rsi]4 rax flags",
    "mulxq %rcx, %rbx, %rax": "rcx rdx > rax rbx",
    "leaq 8(, %rbx, 4), %rax": "rbx 8 > rax=rbx*4+8",
    "xorl %eax, %eax": "> rax=0 flags",
    "andl %eax, %eax": "rax rax > rax flags",
    "movb %bl, (%rsi)": "rbx > [rsi]1=rbx",
    "movzwl %bx, %eax": "rbx > rax",
    "movzwl (%rsi), %eax": "[rsi]2 > rax=[rsi]2",
    "movbel (%rsi), %eax": "[rsi]4 > rax",
    "shlq $65, %rax": "rax 65 > rax=rax*2 flags",
    "shlq %cl, %rax": "rax rcx > rax flags",
    "shldq $3, %rbx, %rax": "rax rbx 3 > rax flags",
    "incl %ebx, %eax": "rbx > rax=rbx+1 flags",
    "palignr $1, %xmm1, %xmm0": "v0 v1 1 > v0",
    "shufps $1, %xmm1, %xmm0": "v0 v1 1 > v0",
    "vsqrtsd %xmm2, %xmm1, %xmm0": "v2 > v0",
    "vcvtsi2sd %rax, %xmm0": "rax > v0",
    "vaddss (%rsi), %xmm1, %xmm0": "v1 [rsi]4 > v0",
    "vaddsd (%rsi), %xmm1, %xmm0": "v1 [rsi]8 > v0",
    "vaddpd (%rsi), %ymm1, %ymm0 {%k2}": "v1 [rsi]32 k2 > v0",
    "vpbroadcastd (%rsi), %ymm0": "[rsi]0 > v0",
    "vpmovzxbd (%rsi), %ymm0": "[rsi]0 > v0",
    "vmovd (%rsi), %xmm0": "[rsi]4 > v0=[rsi]4",
    "movq (%rsi), %xmm0": "[rsi]8 > v0=[rsi]8",
    "mov al, byte ptr [rsi + rbx]": "[rsi+rbx*1]1 > rax=[rsi+rbx*1]1",
    "inc word ptr [rsi]": "[rsi]2 > [rsi]2=[rsi]2+1 flags",
    "fld tbyte ptr ds:0x10": "[16]10 > [16]10",
    "vmovdqu xmm0, xmmword ptr [rsi - 8]": "[rsi+-8]16 > v0=[rsi+-8]16",
}
AARCH64 = {
    "cmp w0, #1": "x0 1 > flags",
    "cmp wzr, w1": "xzr x1 > flags",
    "subs wzr, w0, w1": "x0 x1 > flags",
    "b.cs #16": "flags >",
    "b #16": ">",
    "br x8": "x8 >",
    "tbz w1, #3, #16": "x1 >",
    "dmb ish": ">",
    "mov fp, sp": "sp > x29=sp",
    "mov v0.s[1], w1": "v0 x1 > v0",
    "mov v0.s[0], w1": "x1 > v0=x1",
    "mov w0, v1.s[1]": "v1 > x0",
    "neg v0.4s, v1.4s": "v1 > v0",
    "orr w0, w1, #8": "x1 8 > x0",
    "bsl v0.8b, v1.8b, v2.8b": "v0 v1 v2 > v0",
    "sub x0, x1, x2, lsl #3": "x1 x2 lsl3 > x0=x1+x2*-8",
    "add x0, x1, w2, sxtw": "x1 x2 sxtw > x0=x1+x2",
    "ubfiz x0, x1, #1, #31": "x1 1 31 > x0=x1*2",
    "ldr x0, [x1, x2]": "[x1+x2*1]8 > x0=[x1+x2*1]8",
    "ldr wzr, [x8]": "[x8]4 >",
    "ldp w0, w2, [x1, #8]": "[x1+8]8 > x0=[x1+8]4 x2=[x1+12]4",
    "stp x0, xzr, [sp, #-16]!": "x0 xzr > [sp+-16]8=x0 [sp+-8]8=0 sp=sp+-16",
    "ldr q0, [x1], #16": "[x1]16 > v0=[x1]16 x1=x1+16",
    "ld1w { z0.s }, p1/z, [x1]": "[x1]0 p1 > v0=[x1]0",
    "prfm pstl1keep, [x1]": "[x1]0 pstl1keep >",
    "ldxr x0, [x1]": "x0 [x1]8 > x0",
    "stlxr w9, x0, [x1]": "x9 x0 [x1]8 > x9 [x1]8",
    "swpal w0, w2, [x1]": "x0 x2 [x1]4 > x0 x2 [x1]4",
    "casal x0, x2, [x1]": "x0 x2 [x1]8 > x0 [x1]8",
}


@pytest.mark.parametrize(
    ("cpu", "table"), [("x86_64", X86), ("aarch64", AARCH64)], ids=["x86", "AArch64"]
)
def test_sources_and_effects(cpu, table):
    assert {text: flow(text, cpu) for text in table} == table


def test_what_is_a_poll_a_fence_or_an_atomic():
    actions = {
        "testl %eax, 8(%rip)": "poll",
        "testl %eax, 0x7000": "poll",
        "testl %eax, (%rsp)": "test",
        "testl %ebx, (%r10)": "test",
        "testl %eax, (%r10, %r11)": "test",
        "cmpl %eax, (%r10)": "compare",
        "lock addl $1, (%rsi)": "atomic",
        "lock orl $0, (%rsp)": "atomic",
        "xchgq %rax, %rbx": "move",
        "lock": "other",
        "data16": "nop",
    }
    assert {text: parse(text, "x86_64").action for text in actions} == actions
    assert [
        parse(x, "aarch64").action
        for x in ("ldr w0, [x8]", "str wzr, [x8]", "fmul s0, s1, v2.s[1]")
    ] == ["move", "move", "multiply"]


def test_prefixes_have_one_spelling():
    found = [
        parse(x, "x86_64") for x in ("repz stosb", "repne scasb", "cs lock incl (%rax)", "lock")
    ]
    assert [(x.prefixes, x.mnemonic) for x in found] == [
        (("rep",), "stos"),
        (("rep",), "scas"),
        (("lock",), "inc"),
        ((), "lock"),
    ]


@pytest.mark.parametrize(
    ("cpu", "text", "bits", "is_masked", "serves_scalars"),
    [
        ("x86_64", "vmovq %rax, %xmm0", 0, False, False),
        ("x86_64", "vmaskmovps (%rsi), %ymm1, %ymm0", 256, True, False),
        ("x86_64", "pdep %rax, %rbx, %rcx", 0, False, False),
        ("x86_64", "vandpd %zmm0, %zmm1, %zmm2", 512, False, True),
        ("aarch64", "add.2s v0, v1, v2", 64, False, False),
        ("aarch64", "dup v0.8h, w1", 128, False, True),
        ("aarch64", "mov s0, v1.s[1]", 0, False, True),
        ("aarch64", "fadd z0.s, p1/m, z0.s, z1.s", SCALABLE, True, False),
        ("aarch64", "add z0.s, p7/m, z0.s, z1.s", SCALABLE, False, False),
    ],
)
def test_vectors(cpu, text, bits, is_masked, serves_scalars):
    found = parse(text, cpu)
    assert (found.vector_bits, found.is_masked, found.serves_scalars) == (
        bits,
        is_masked,
        serves_scalars,
    )


@pytest.mark.parametrize(
    ("cpu", "names", "widths"),
    [
        (
            "x86_64",
            "%rax %r31d %si %ah %r8b %xmm31 %ymm0 %zmm0 %k7",
            [64, 32, 16, 8, 8, 128, 256, 512, 64],
        ),
        (
            "aarch64",
            "x0 w0 b0 h0 s0 d0 q0 v0 sp wzr xzr z0.s[1]",
            [64, 32, 8, 16, 32, 64, 128, 128, 64, 32, 64, 32],
        ),
    ],
)
def test_each_registers_width(cpu, names, widths):
    assert [parse(f"neg {name}", cpu).bits for name in names.split()] == widths


@pytest.mark.parametrize(
    ("cpu", "text", "copied"),
    [
        ("x86_64", "movq %rbx, %rax", "rbx"),
        ("x86_64", "movq 8(%rsp), %rax", "[rsp+8]8"),
        ("x86_64", "movq (%rsi), %rax", "None"),
        ("x86_64", "movq (%rsp, %rbx), %rax", "None"),
        ("x86_64", "movslq %ebx, %rax", "None"),
        ("x86_64", "movl $1, %eax", "None"),
        ("x86_64", "xchgq %rax, %rbx", "None"),
        ("x86_64", "pushq %rbx", "None"),
        ("x86_64", "leaq (%rsp), %rax", "None"),
        ("aarch64", "ldrsw x0, [sp]", "None"),
        ("aarch64", "ldr x0, [sp, #16]!", "None"),
    ],
)
def test_only_a_move_among_registers_and_slots_is_a_copy(cpu, text, copied):
    assert spelled(parse(text, cpu).copied) == copied


def test_what_is_no_instruction():
    assert {
        parse(text, cpu)
        for cpu in ("x86_64", "aarch64", "arm")
        for text in ("(bad) 0x06", ".byte 1")
    } == {UNKNOWN}


def test_a_number_with_all_its_top_bits_set_is_negative():
    numbers = {
        "0xff000000": -(2**24),
        "0xfe000000": 0xFE000000,
        "0xff00000000000000": -(2**56),
        "0x1ff000000": 0x1FF000000,
        "-10h": -16,
        "x": None,
    }
    assert {text: tokens.number(text) for text in numbers} == numbers


@pytest.mark.parametrize(
    ("text", "address", "following", "target"),
    [
        ("jmp 0x10000", 0x100, 0x105, 0x10000),
        ("jmp 0xffff", 0x100, 0x105, 0x10104),
        ("jmp 0x20000", 0x2000000, 0x2000005, 0x20000),
        ("jmp 0x1ffff", 0x2000000, 0x2000005, 0x2020004),
        ("jmp 4", 0x100, None, None),
        ("jal ra, 4", 0x100, 0x104, None),
    ],
)
def test_a_number_far_below_the_code_is_a_distance(text, address, following, target):
    assert branches.printed_target(text, address, following) == target


def test_an_address_is_no_small_number_and_no_operand_in_memory():
    assert list(map(branches.absolute_target, ["0x10000", "0xffff", "0x10000(%rax)", "65536"])) == [
        0x10000,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("cpu", "code", "first"),
    [("x86_64", "62f17548fec2", ("avx512f",)), ("x86_64", "c4", ("avx",)), ("x86", "d50a", ())],
)
def test_a_prefix_shows_a_feature_only_in_64_bit_code(cpu, code, first):
    assert features.needed_by(bytes.fromhex(code), CPUS[cpu])[:1] == first
