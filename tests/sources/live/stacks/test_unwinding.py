"""Unwind tables and instructions, by DWARF 5, Windows' x64 conventions and the CPUs' manuals."""

import struct
from types import SimpleNamespace

import pytest

from hsdisctl.sources.live.exports import Exports, exports
from hsdisctl.sources.live.stacks import aarch64, registers, x86
from hsdisctl.sources.live.stacks.eh_frame import EhFrame
from hsdisctl.sources.live.stacks.machine import SymbolicMachine
from hsdisctl.sources.live.stacks.pdata import Pdata
from hsdisctl.sources.live.stacks.rules import (
    FIRST_FRAME,
    FP,
    SP,
    Recovery,
    StackCopy,
    UnwindRule,
)

BASE, FUNCTION = 0x70000, 0x1000
LEAF = UnwindRule(SP.loaded(), SP + 8)
BY_FP = UnwindRule((FP + 8).loaded(), FP + 16, FP.loaded())


def memory_with(parts):
    """A library whose parts are given by their offsets."""
    content = bytearray(0x800)
    for offset, part in parts.items():
        content[offset : offset + len(part)] = part
    return SimpleNamespace(
        read=lambda address, size: bytes(content[address - BASE :][:size]),
        string=lambda address: content[address - BASE :].partition(b"\0")[0].decode(),
    )


def frame_of(size, fp=FP):
    return UnwindRule((SP + (size - 8)).loaded(), SP + size, fp)


def dwarf_rule(program, distance=0, letters=b"zR", extra="1b"):
    """Of a function of 0x400 bytes, which begins as any does on x86-64."""
    extra = bytes.fromhex(extra)
    cie = b"\0\0\0\0\1%b\0\x01\x78\x10%c%b\x0c\x07\x08\x90\x01" % (letters, len(extra), extra)
    fde = struct.pack("<IiI", 0x104, 0, 0x400) + b"\1\xff" + bytes.fromhex(program)
    memory = memory_with(
        {
            0x100: struct.pack("<4siIii", b"\x01\x1b\x03\x3b", 0, 1, FUNCTION - 0x100, 0x200),
            0x200: struct.pack("<I", len(cie)) + cie,
            0x300: struct.pack("<I", len(fde)) + fde,
        }
    )
    segments = {"PT_LOAD": {"p_vaddr": 0x40}, "PT_GNU_EH_FRAME": {"p_vaddr": 0x140}}
    image, names = SimpleNamespace(segment=segments.get), x86.conventions(21).dwarf_registers
    return EhFrame(memory, image, BASE, names).rule_at(BASE + FUNCTION + distance)


def test_a_rule_holds_from_its_address_to_the_functions_end():
    prologue = "41 0e10 8602  43 0d06"  # after push rbp, and after mov rbp, rsp
    pushed = UnwindRule.of_frame(16)
    rules = [dwarf_rule(prologue, each) for each in (-1, 0, 1, 3, 4, 0x3FF, 0x400)]
    assert rules == [None, LEAF, pushed, pushed, BY_FP, BY_FP, None]


@pytest.mark.parametrize(
    ("advance", "at"), [("7f", 63), ("0280", 128), ("030001", 256), ("0400020000", 512)]
)
def test_each_way_to_advance(advance, at):
    assert [dwarf_rule(f"{advance} 0e20", x) for x in (at - 1, at)] == [LEAF, frame_of(32)]


@pytest.mark.parametrize(
    ("program", "rule"),
    [
        ("0e 9002", frame_of(272)),
        ("0c 06 10  05 06 02", BY_FP),
        ("0e10  11 06 7f", frame_of(16, (SP + 24).loaded())),
        ("8602", LEAF),
        ("0e10 8602 c6", frame_of(16)),
        ("0e10 8602 0606", frame_of(16)),
        ("0e10 8602 0806", frame_of(16)),
        ("9005 d0", LEAF),
        ("0e10 0a 0e20 8602 0b", frame_of(16)),
        ("09 10 01", UnwindRule(Recovery("rdx"), SP + 8)),
        ("0f 03 7678 06", UnwindRule(Recovery("fp", (-8, -8, 0)), Recovery("fp", (-8, 0)))),
        ("10 06 02 7600", UnwindRule(SP.loaded(), SP + 8, FP.loaded())),
        ("2e10 00 2d", LEAF),
        ("07 10", FIRST_FRAME),
        ("3f", None),
        ("0e 8001", frame_of(128)),
        ("0e 40", frame_of(64)),
        ("0e10  11 06 01", frame_of(16, (SP + 8).loaded())),
        ("0e10 8602 06 8600", frame_of(16)),
        ("0c 06 00  86 02", UnwindRule((FP + -8).loaded(), FP, (FP + -16).loaded())),
    ],
)
def test_call_frame_instructions(program, rule):
    assert dwarf_rule(program) == rule


def test_the_letters_of_a_common_entry():
    assert dwarf_rule("0e10", letters=b"zPLR", extra="9b 00000000 00 1b") == frame_of(16)
    assert dwarf_rule("", letters=b"zRS").is_signal


def table_of(starts, kind=b"\x01\x1b\x03\x3b", has_table=True):
    """Of AArch64 functions with no letters, whose frames have 16, 32... bytes."""
    cie = b"\0\0\0\0\1\0\x04\x78\x1e\x0c\x1f\x00"
    parts = {
        0x100: kind + struct.pack("<iI", 0, len(starts)),
        0x200: bytes([len(cie), 0, 0, 0]) + cie,
    }
    for index, start in enumerate(starts):
        at = 0x300 + 0x40 * index
        parts[0x100] += struct.pack("<ii", start - 0x100, at - 0x100)
        parts[at] = struct.pack("<IIQQ3B", 23, at + 4 - 0x200, 0, 0x10, 0x41, 0x0E, 16 + 16 * index)
    segments = {"PT_LOAD": {"p_vaddr": 0}, "PT_GNU_EH_FRAME": has_table and {"p_vaddr": 0x100}}
    names = aarch64.conventions(21).dwarf_registers
    return EhFrame(memory_with(parts), SimpleNamespace(segment=segments.get), BASE, names)


def test_each_function_has_its_entry_and_a_return_address_may_stay_in_its_register():
    starts = (0x1000, 0x1010, 0x1020)
    rules = [table_of(starts).rule_at(BASE + x) for x in (0x1003, 0x1004, 0x1014, 0x102F, 0x1030)]
    assert rules == [*(UnwindRule(Recovery("lr"), SP + size) for size in (0, 16, 32, 48)), None]
    for table in (table_of(starts, b"\x01\x1b\x03\x3c"), table_of(starts, has_table=False)):
        assert table.rule_at(BASE + 0x1000) is None


def test_each_unknown_value_is_another():
    machine = SymbolicMachine()
    first = machine.unknown()
    assert len({first, machine.copy().unknown()}) == 2


def windows_rule(codes, distance=0x40, frame=0, chained="", machine=0x8664):
    """Each code is the end of its instruction, then its operand's and operation's digits."""

    def info(codes, flags):
        slots = bytes.fromhex(codes)
        head = bytes([1 | flags << 3, 0, len(slots) // 2, frame]) + slots + bytes(len(slots) % 4)
        return head + struct.pack("<III", 0, 0, 0x400)

    parts = {0x3C: b"\x80", 0x84: struct.pack("<H", machine), 0x120: struct.pack("<II", 0x200, 12)}
    parts[0x200] = struct.pack("<III", FUNCTION, FUNCTION + 0x100, 0x300)
    parts |= {0x300: info(codes, 4 * bool(chained)), 0x400: info(chained, 0)}
    return Pdata(memory_with(parts), BASE).rule_at(BASE + FUNCTION + distance)


def test_only_the_steps_of_a_prologue_that_have_run_are_undone():
    prologue = "0632 0230 0150"  # push rbp, push rbx, sub rsp, 32
    rules = [windows_rule(prologue, each) for each in (-1, 0, 1, 5, 6, 0xFF, 0x100)]
    sizes = [UnwindRule.of_frame(each) for each in (16, 24, 56, 56)]
    assert rules == [LEAF, LEAF, *sizes, LEAF]


@pytest.mark.parametrize(
    ("codes", "facts", "rule"),
    [
        ("0701 2000", {}, frame_of(264)),
        ("0711 0000 0100", {}, frame_of(65544)),
        ("0954 0200 0432", {}, frame_of(40, (SP + 16).loaded())),
        ("0955 1800 0000 0432", {}, frame_of(40, (SP + 24).loaded())),
        ("0934 0200 0868 0100 0769 1000 0000 0432", {}, frame_of(40)),
        ("0a03 0532 0150", {"frame": 0x25}, BY_FP),
        ("0a03 0532 0150", {"frame": 0x23}, None),
        ("000a", {}, None),
        ("0230", {}, frame_of(16)),
        ("0958 0100 0432", {}, frame_of(40)),
        ("0632 0532 0432 0230", {"chained": "5050"}, UnwindRule.of_frame(120)),
        ("0230", {"chained": "5050"}, UnwindRule.of_frame(24)),
        ("0150", {"machine": 0xAA64}, None),
    ],
)
def test_unwind_codes(codes, facts, rule):
    assert windows_rule(codes, **facts) == rule


def test_each_windows_function_has_its_row():
    parts = {0x3C: b"\x80", 0x84: b"\x64\x86\x07", 0x120: struct.pack("<II", 0x200, 36)}
    parts[0x200] = b"".join(
        struct.pack("<III", FUNCTION + 16 * n, FUNCTION + 16 * n + 8, 0x300 + 32 * n)
        for n in range(3)
    )
    parts |= {0x300 + 32 * n: bytes([1, 0, 1, 0, 0, n << 4 | 2]) for n in range(3)}
    table = Pdata(memory_with(parts), BASE)
    rules = [table.rule_at(BASE + FUNCTION + x) for x in (-1, 0, 8, 16, 39, 40)]
    assert rules == list(map(frame_of, (8, 16, 8, 24, 32, 8)))


def test_a_windows_librarys_exports_go_by_their_ordinals():
    parts = {0: b"MZ", 0x3C: b"\x80", 0x84: b"\x64\x86", 0x108: struct.pack("<I", 0x200)}
    parts[0x218] = struct.pack("<4I", 2, 0x300, 0x310, 0x320)
    parts[0x300] = struct.pack("<2I8x2I8x2H", 0x500, 0x600, 0x400, 0x408, 1, 0)
    parts[0x400] = b"gHotSpo\0JNI_Get"
    library = SimpleNamespace(base=BASE)
    assert exports(memory_with(parts), library, "gH") == Exports(
        "x86_64", {"gHotSpo": BASE + 0x600}
    )
    assert exports(memory_with(parts | {0x84: b"\x4c\x01"}), library, "gH") == Exports(None, {})
    assert exports(memory_with({}), library, "gH") == Exports(None, {})


def executed(cpu, code):
    """Where the last instruction leads, and the machine after it."""
    machine = SymbolicMachine()
    for line in code.split("; "):
        mnemonic, _, operands = line.partition(" ")
        transfer = cpu.conventions(21).execute(machine, mnemonic, operands)
    return transfer, machine


@pytest.mark.parametrize(
    ("cpu", "code", "register", "value"),
    [
        (x86, "push rbp; push2 rbx, r8; pop2 rax, rcx", "rcx", Recovery("rbx")),
        (x86, "push rbp; push2 rbx, r8; pop rax", "sp", SP + -16),
        (x86, "leave; ret", "pc", (FP + 8).loaded()),
        (x86, "sub rsp, 0x20; add rsp, 0xfffffffffffffff8; and rsp, -16", "sp", SP + -40),
        (x86, "mov qword ptr [rsp - 8], rbp; mov rax, qword ptr [rsp - 8]", "rax", FP),
        (x86, "lea rax, [rbp + 0x10]; cmp rax, 1; test rax, rax; jmp rax", "pc", FP + 16),
        (x86, "add qword ptr [rsp], 8; mov rax, qword ptr [rsp]", "rax", None),
        (x86, "mov rax, qword ptr [rsp]", "rax", SP.loaded()),
        (x86, "mov ebp, 1", "fp", None),
        (x86, "mov r8d, 1", "r8", None),
        (x86, "add rsp, rax", "sp", None),
        (x86, "and rbp, -16", "fp", None),
        (x86, "lea rax, [rip + 8]", "rax", None),
        (x86, "call 0x10", "rax", None),
        (aarch64, "stp x29, x30, [sp, #-0x10]!; ldr x1, [sp, #8]", "x1", Recovery("lr")),
        (aarch64, "stp x29, x30, [sp, #-0x10]!; mov x29, sp", "fp", SP + -16),
        (aarch64, "ldp x29, x30, [sp], #0x10", "sp", SP + 16),
        (aarch64, "ldp x29, x30, [sp, #0x20]; autiasp; ret", "pc", (SP + 40).loaded()),
        (aarch64, "ldur x1, [x29, #-8]; cmp x1, #0; ret x1", "pc", (FP + -8).loaded()),
        (aarch64, "sub sp, sp, #1, lsl #12; add x8, sp, #8; and sp, x8, #-16", "sp", SP + -4088),
        (aarch64, "strb x1, [sp]; str w1, [sp]; ldr x2, [sp]", "x2", SP.loaded()),
        (aarch64, "str x1, [sp, x2]", "x1", Recovery("x1")),
        (aarch64, "ldrsw x1, [sp]", "x1", None),
        (aarch64, "ldr x1, [sp, x2]", "x1", None),
        (aarch64, "and x1, sp, #-16", "x1", None),
        (aarch64, "mov w29, #1", "fp", None),
        (aarch64, "bl #0x10", "lr", None),
        (aarch64, "br x8", "pc", None),
    ],
)
def test_what_instructions_leave_in_a_register(cpu, code, register, value):
    found = executed(cpu, code)[1][register]
    assert (None if found.register.startswith("unknown") else found) == value


def test_where_instructions_lead():
    transfers = ["return", "indirect jump", "jump", "branch", "call", "stop", "next"]
    on_x86 = ["ret", "jmp qword ptr [rax]", "jmp 0x10", "jne 0x10", "call rax", "hlt", "nop"]
    on_arm = ["retaa", "br x8", "b #0x10", "cbz x0, #0x10", "blr x8", "brk #0", "nop"]
    assert [executed(x86, each)[0] for each in on_x86] == transfers
    assert [executed(aarch64, each)[0] for each in on_arm] == transfers


def test_a_caller_is_on_the_stack_or_in_the_link_register():
    assert x86.conventions(21).leave(SymbolicMachine()) == LEAF
    assert aarch64.conventions(21).leave(SymbolicMachine()) == UnwindRule(Recovery("lr"), SP)


def test_registers_by_their_dwarf_numbers():
    names = " ".join(x86.conventions(21).dwarf_registers.values())
    assert names == "rax rdx rcx rbx rsi rdi fp sp r8 r9 r10 r11 r12 r13 r14 r15"


def test_the_interpreters_conventions_by_jdk():
    assert [x86.conventions(x).bytecode_pointer_slot for x in (8, 11)] == [-56, -64]
    assert [aarch64.conventions(x).bytecode_pointer_slot for x in (8, 11)] == [-56, -72]
    assert [aarch64.conventions(x).sender_sp for x in (19, 20)] == ["x13", "x19"]


def test_a_rule_reads_only_the_copy_of_the_stack_and_drops_a_signature():
    stack = StackCopy(0x100, struct.pack("<QQ", 0x500, 0xAB << 48 | 0x7F0000001234) + b"odd")
    rule = UnwindRule.of_frame(16)
    assert rule.apply({"sp": 0x100}, stack) == (0x7F0000001234, 0x110, 0x500)
    assert rule.apply({"sp": 0xF8}, stack) == (0x500, 0x108, 0)
    assert rule.apply({"sp": 0x110}, stack) == (0, 0x120, 0)
    assert rule.apply({}, stack) == (0, 0, 0)
    assert (SP.loaded() + 8).evaluate({"sp": 0x100}, stack) == 0x508


@pytest.mark.parametrize(("cpu", "slots"), [("x86_64", [16, 19, 4]), ("aarch64", [32, 31, 29])])
def test_registers_are_in_the_kernels_order(cpu, slots):
    found = registers.of_thread_status(cpu, struct.pack("<34Q", *range(34)))
    assert [found[name] for name in ("pc", "sp", "fp")] == slots
