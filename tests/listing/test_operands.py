"""The registers and memory that a faulting instruction uses."""

import pytest

from hsdisctl.listing import Instruction
from hsdisctl.listing.crash.operands import Operands, Reference
from hsdisctl.model.isa.cpus import CPUS

VALUES = {"rax": 0x100, "rcx": 2, "rdx": 3, "rsp": 0x200, "r1": 0x10, "r2": 4, "pc": 0x40}


def operands(text, cpu="x86_64", values=VALUES):
    return Operands(Instruction(0x40, bytes(4), text), CPUS[cpu], values)


@pytest.mark.parametrize(
    ("cpu", "text"),
    [
        ("x86_64", "leaq 8(%rax), %rcx"),
        ("x86_64", "movq %fs:8(%rax), %rcx"),
        ("x86_64", "movq %gs:8(%rax), %rcx"),
        ("x86_64", "movq (%rax, %rbx), %rcx"),
        ("arm", "ldr r0, [pc, #4]"),
    ],
)
def test_no_address_is_given_that_is_not_touched_or_not_known(cpu, text):
    assert operands(text, cpu).accesses() == []


@pytest.mark.parametrize(
    ("cpu", "text", "expected"),
    [
        ("x86_64", "movl %ecx, 4(%rax)", [(0x104, "rax + 0x4")]),
        ("x86_64", "movl 16(, %rcx, 8), %edx", [(0x20, "rcx*8 + 0x10")]),
        ("x86_64", "movl (, %rcx, 2), %edx", [(4, "rcx*2")]),
        ("x86_64", "callq *8(%rax)", [(0x108, "rax + 0x8"), (0x1F8, "rsp - 0x8")]),
        ("arm", "ldr r0, [r1, -r2]", [(0xC, "r1 - r2")]),
        ("aarch64", "ldr x0, [x1, w2, sxtw]", [(0x14, "x1 + w2")]),
    ],
)
def test_the_addresses_that_an_instruction_touches(cpu, text, expected):
    assert operands(text, cpu).accesses() == [Reference(*each) for each in expected]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("addl %edx, (%rax, %rcx)", ["rax", "rcx"]),
        ("movl (%rbx, %rcx), %edx", ["rcx"]),
        ("pushq %rax", ["rsp"]),
        ("leaq (%rax), %rcx", []),
    ],
)
def test_the_registers_that_form_an_address(text, names):
    assert operands(text).address_registers() == names


def test_a_register_that_a_report_has_under_two_names_goes_by_its_own():
    values = {"fp": 1, "r29": 1, "x29": 1}
    assert operands("ldr x0, [x29]", "aarch64", values).registers() == ["x29"]
