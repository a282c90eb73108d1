"""Operands, branches and features, by each CPU's manual."""

import pytest

from hsdisctl.model.isa import branches, features, tokens
from hsdisctl.model.isa.cpus import CPUS, THUMB, parse


@pytest.mark.parametrize(
    ("cpu", "calls", "jumps", "branching", "others"),
    [
        ("arm", "bl blx bleq", "b bx b.w", "beq bls cbz", "bic add"),
        ("ppc64le", "bl bctrl", "b bctr", "beq bdnz", "brd bpermd"),
        ("s390x", "brasl basr", "j jg br", "jne cgrjl", "lg agr"),
        ("riscv64", "jal c.jalr", "j c.jr", "bltu c.beqz", "bset addi"),
    ],
)
def test_control_flow(cpu, calls, jumps, branching, others):
    groups = (calls, jumps, branching, others, "(bad)")
    found = [{parse(each, cpu).control for each in group.split()} for group in groups]
    assert found == [{"call"}, {"jump"}, {"branch"}, {"next"}, {"unknown"}]


@pytest.mark.parametrize(
    ("cpu", "text", "address"),
    [
        ("arm", "ldr r0, [r1]", ("r1", None, 1, 0)),
        ("arm", "ldr r0, [r13, #-8]!", ("sp", None, 1, -8)),
        ("arm", "ldr r0, [ip, -r2, lsl #2]", ("r12", "r2", -4, 0)),
        ("arm", "ldr r0, [r1, r2]", ("r1", "r2", 1, 0)),
        ("ppc64le", "ld r3, -0x10(r13)", ("r13", None, 1, -16)),
        ("ppc64le", "lwzx r3, r4, r5", ("r4", "r5", 1, 0)),
        ("s390x", "lg %r1, 8(%r2, %r3)", ("r2", "r3", 1, 8)),
        ("riscv64", "lr.d a0, (a1)", ("a1", None, 1, 0)),
    ],
)
def test_addresses(cpu, text, address):
    memory = parse(text, cpu).memory
    index = memory.index and memory.index.whole
    assert (memory.base.whole, index, memory.scale, memory.offset) == address


def test_registers_and_constants():
    on_arm, on_riscv = parse("add r15, r0, #0", "arm"), parse("addi a0, a0, -4", "riscv64")
    assert (on_arm.bits, on_arm.operands[0].kind, on_arm.constant) == (32, "pc", 0)
    assert (on_riscv.bits, on_riscv.operands[0].kind, on_riscv.constant) == (64, "integer", -4)


def test_an_instructions_size_shows_in_its_first_bits():
    assert [CPUS["s390x"].size_of(bytes([x, 0])) for x in (0x3F, 0x40, 0xBF, 0xC0)] == [2, 4, 4, 6]
    assert [CPUS["riscv64"].size_of(bytes([x, 0])) for x in (0, 1, 2, 3, 7)] == [2, 2, 2, 4, 4]
    assert [THUMB.size_of(bytes([0, x])) for x in (0xE7, 0xE8)] == [2, 4]


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("jne 0x7f0000002000", 0x7F0000002000),
        ("jmp 7f0000002000h", 0x7F0000002000),
        ("jne -16", 0x7F0000001006 - 16),
        ("b.ne #-16", 0x7F0000001000 - 16),
        ("bt eax, 5", None),
        ("movl 0x7f0000002000", None),
        ("callq *%r10", None),
    ],
)
def test_a_printed_target_is_an_address_or_a_distance(text, target):
    assert branches.printed_target(text, 0x7F0000001000, 0x7F0000001006) == target


def test_a_small_number_is_no_address():
    operands = ("0xffff", "0x10000", "0x10000(r1)", "r10")
    assert list(map(branches.absolute_target, operands)) == [None, 0x10000, None, None]


def test_numbers_in_each_spelling():
    texts = ("-10", "+0x10", "0ffh", "0xfffffff8", "0xfffffffffffffff8", "0xfe000000", "ah")
    assert list(map(tokens.number, texts)) == [-10, 16, 255, -8, -8, 0xFE000000, None]


@pytest.mark.parametrize(
    ("cpu", "code", "needed"),
    [
        ("x86_64", "90", ()),
        ("x86_64", "f30fb8c0", ("popcnt",)),
        ("x86_64", "c5fdfec0", ("avx2",)),
        ("x86_64", "c4e279f7c0", ("bmi2",)),
        ("x86_64", "62f17d48fec0", ("avx512f",)),
        ("x86_64", "d51001c0", ("apx_f",)),
        ("x86", "d50a", ()),
        ("aarch64", "4100e0b8", ("lse",)),
    ],
)
def test_the_features_that_an_instruction_needs(cpu, code, needed):
    assert features.needed_by(bytes.fromhex(code), CPUS[cpu]) == needed
