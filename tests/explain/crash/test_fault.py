import re

import pytest

from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing import Instruction
from hsdisctl.listing.crash.operands import Operands
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import crash_in


def test_a_fresh_crash(hs_err):
    crash = crash_in(hs_err)
    assert "WildRead.peek" in crash.report.frame.text
    assert (crash.access.address, crash.matches_fault_address) == (0x100C, True)
    assert 0x1000 in [register.value for register in crash.registers]
    assert remarks(crash) == ()


def with_siginfo(report, code, address):
    return re.sub(r"si_code.*", f"si_code: {code}, si_addr: {address}", report, count=1)


def test_another_address_is_a_mismatch(hs_err):
    assert (
        crash_in(with_siginfo(hs_err, "1 (SEGV_MAPERR)", "0x5008")).matches_fault_address is False
    )


@pytest.mark.parametrize(
    ("code", "words"), [("128 (SI_KERNEL)", "no sign of a null"), ("0 (SI_USER)", "sent by")]
)
def test_an_address_that_means_nothing_is_not_compared(hs_err, code, words):
    crash = crash_in(with_siginfo(hs_err, code, "0x0"))
    assert crash.matches_fault_address is None
    assert [words in remark for remark in remarks(crash)] == [True]


def test_the_hsdis_message_is_called_a_side_effect(hs_err):
    message = "Could not load hsdis-amd64.so; library not loadable; PrintAssembly is disabled\n"
    head = hs_err.partition("---------------")[0]
    crash = crash_in(
        f"{head}# An error report file with more information is saved as:\n# /a/b.log\n{message}"
    )
    assert "side effect" in remarks(crash)[-1]
    assert why_no_instruction(crash).endswith("/a/b.log")


def test_the_instructions_section_alone_is_enough(hs_err):
    section = re.search(r"(?s)Instructions:.*?\n\n", hs_err)[0]
    assert crash_in(section).fault.bytes == crash_in(hs_err).fault.bytes


@pytest.mark.parametrize(
    ("cpsr", "text"), [("0x60070030", "ldr     r0, [r1]"), ("0x60070010", "andeq")]
)
def test_arm_native_frames_may_be_thumb(cpsr, text):
    report = f"Registers:\n  r1  = 0x8\n  cpsr = {cpsr}\nInstructions: (pc=0x3c901000)\n"
    assert crash_in(f"{report}0x3c901000:   08 68 00 00\n", arch="arm").fault.text.startswith(text)


@pytest.mark.parametrize(
    ("cpu", "text", "registers", "addresses"),
    [
        ("x86_64", "movl    0x10(%rax, %rcx, 4), %edx", {"rax": 0x1000, "rcx": 2}, [0x1018]),
        ("x86_64", "movq    (, %rcx, 8), %rdx", {"rcx": 2}, [16]),
        ("x86_64", "movq    0x10(%rip), %rdx", {}, [0x114]),
        ("x86_64", "movl    %eax, 8", {}, [8]),
        ("x86_64", "pushq   %rbp", {"rsp": 0x1000}, [0xFF8]),
        ("x86_64", "rep movsb (%rsi), (%rdi)", {"rsi": 1, "rdi": 2}, [1, 2]),
        ("x86_64", "movq    %fs:(%rax), %rdx", {"rax": 1}, []),
        ("x86_64", "vpgatherdd (%rax, %ymm1, 4), %ymm0 {%k1}", {"rax": 1}, []),
        ("x86_64", "leaq    8(%rax), %rdx", {"rax": 1}, []),
        ("x86_64", "mov     eax, dword ptr [r10 + 0xc]", {"r10": 0x1000}, [0x100C]),
        ("x86_64", "nopw    (%rax, %rax)", {"rax": 1}, []),
        ("x86", "pushl   -8(%ebp)", {"ebp": 0x100, "esp": 0x80}, [0xF8, 0x7C]),
        ("arm", "ldr     r0, [r1, -r2, lsl #2]", {"r1": 0x100, "r2": 2}, [0xF8]),
        ("arm", "ldr     r0, [pc, #8]", {"pc": 0x100}, []),
        ("aarch64", "ldr     w1, [x2, w3, sxtw #2]", {"r2": 0x100, "r3": 0xFFFFFFFF}, [0xFC]),
        ("aarch64", "ldr     x1, [x29], #8", {"fp": 0x100}, [0x100]),
        ("ppc64le", "ldx     r7, r4, r5", {"r4": 0x100, "r5": 8}, [0x108]),
        ("s390x", "lg      %r6, 8(%r4,%r3)", {"r4": 0x100, "r3": 8}, [0x110]),
        ("riscv64", "ld      a0, -0x10(a1)", {"a1": 0x100}, [0xF0]),
    ],
)
def test_addresses(cpu, text, registers, addresses):
    found = Operands(Instruction(0x100, bytes(4), text), CPUS[cpu], registers).accesses()
    assert [access.address for access in found] == addresses
