"""Instructions taken apart, in every spelling."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl.model.isa.cpus import CPUS, parse
from hsdisctl.model.isa.model import FLAGS, UNKNOWN, Memory, Register


def x86(text):
    return parse(text, "x86_64")


def written(operation):
    places = (effect.destination for effect in operation.effects)
    return {each.whole for each in places if isinstance(each, Register)}


def read(operation):
    return {each.whole for each in operation.sources if isinstance(each, Register)}


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "mov    %eax,-0x14000(%rsp)",
            "movl\t%eax, -81920(%rsp)",
            "mov    DWORD PTR [rsp-0x14000],eax",
            "mov     dword ptr [rsp - 0x14000], eax",
            "mov dword ptr [rsp+0fffffffffffec000h],eax",
        ),
        (
            "movsbl 0x10(%r10,%r11,4),%edi",
            "movsx edi, byte ptr [r10 + 4*r11 + 16]",
            "movsx  edi,BYTE PTR [r10+r11*4+0x10]",
        ),
        ("lock addl $0x0,(%rsp)", "lock\t\taddl\t$0, (%rsp)", "lock add DWORD PTR [rsp],0x0"),
        ("jnb 0x00007f0000001000", "jae 0x380", "jae\t-20", "jnb 7f0000001000h"),
        ("movslq %ebx, %r13", "movsxd r13, ebx"),
        ("cmovll %r10d, %edx", "cmovl  %r10d,%edx", "cmovnge edx, r10d"),
        ("callq  *%r10", "call   r10"),
        ("mov 0x8(,%r10,8),%eax", "mov eax,DWORD PTR [r10*8+0x8]"),
        ("test %eax,0x16(%rip)        # 0x7f0000001000", "testl %eax, 22(%rip)"),
        ("vpaddd (%rsi),%zmm0,%zmm1{%k1}{z}", "vpaddd zmm1 {k1} {z}, zmm0, zmmword ptr [rsi]"),
    ],
)
def test_every_disassembler_gives_the_same_facts(spellings):
    (operation,) = set(map(x86, spellings))
    assert operation != UNKNOWN


def test_an_address_on_x86():
    memory = x86("addl 0x10(%rsi, %r10, 4), %eax").memory
    assert (memory.base.name, memory.index.name) == ("rsi", "r10")
    assert (memory.scale, memory.offset, memory.size, memory.area) == (4, 16, 4, "heap")
    assert x86("movq %fs:0x28, %rax").memory == Memory(offset=0x28, size=8, segment="fs")
    assert not x86("leaq 8(%rax), %rbx").loads


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("addl %ebx, %eax", {"rax", "rbx"}, {"rax", "flags"}),
        ("xorl %eax, %eax", set(), {"rax", "flags"}),
        ("idivl %ecx", {"rax", "rdx", "rcx"}, {"rax", "rdx", "flags"}),
        ("vfmadd231pd %zmm1, %zmm2, %zmm3", {"v1", "v2", "v3"}, {"v3"}),
        ("{nf} addl $4, %r16d", {"r16"}, {"r16"}),
        ("{evex} addq %r17, %r18, %r31", {"r17", "r18"}, {"r31", "flags"}),
        ("{nf} inc r17d, r16d", {"r16"}, {"r17"}),
        ("ccmpeq {dfv=cf} %r20, %rbx", {"r20", "rbx"}, {"flags"}),
        ("pop2p %r16, %r17", {"r16"}, {"r16", "r17"}),
    ],
)
def test_what_x86_reads_and_writes(text, reads, writes):
    assert (read(x86(text)), written(x86(text))) == (reads, writes)


def test_aarch64():
    load = parse("ldr x0, [x1, w2, sxtw #3]", "aarch64")
    assert (load.memory.scale, load.memory.size, load.memory.is_index_signed) == (8, 8, True)
    assert written(parse("ldp x0, x1, [x2], #16", "aarch64")) == {"x0", "x1", "x2"}
    assert parse("b.cs 0x0000ffff80001000  // b.hs", "aarch64") == parse("b.hs #28", "aarch64")
    assert parse("b.lt #28", "aarch64").sources == (FLAGS,)
    assert parse("add.4s v0, v1, v2", "aarch64") == parse("add v0.4s, v1.4s, v2.4s", "aarch64")


@pytest.mark.parametrize(
    ("cpu", "text", "address"),
    [
        ("arm", "ldr r0, [r1, -r2, lsl #2]", ("r1", "r2", -4, 0)),
        ("arm", "str r0, [ip, #-8]", ("r12", None, 1, -8)),
        ("ppc64le", "lwzx r3, r4, r5", ("r4", "r5", 1, 0)),
        ("ppc64le", "ld r3, 0x10(r4)", ("r4", None, 1, 16)),
        ("s390x", "lg %r1, 8(%r2, %r3)", ("r2", "r3", 1, 8)),
        ("riscv64", "lw a0, -4(s0)", ("s0", None, 1, -4)),
    ],
)
def test_addresses_on_other_cpus(cpu, text, address):
    memory = parse(text, cpu).memory
    assert (memory.base.whole, memory.index and memory.index.whole) == address[:2]
    assert (memory.scale, memory.offset) == address[2:]


@pytest.mark.parametrize(
    "text", ["(bad)   0xd5", ".byte 0x62", "<unknown>", ".inst 0x1 ; undefined"]
)
@pytest.mark.parametrize("cpu", CPUS)
def test_what_is_no_instruction_is_unknown(text, cpu):
    assert parse(text, cpu) == UNKNOWN


_PIECES = [
    "mov",
    "ldp",
    "lea",
    "push",
    "b",
    "st1",
    "shl",
    "x1",
    "%rax",
    "v0.4s",
    "0x0000",
    "9",
    " ",
]


@given(st.lists(st.sampled_from([*_PIECES, *" ,[](){}*#$-+!"])), st.sampled_from(list(CPUS)))
def test_any_text_gives_an_operation(pieces, cpu):
    assert parse("".join(pieces), cpu).control
