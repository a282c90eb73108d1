"""Frames on AArch64, and what its instructions do to them."""

import re

from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import WORD
from hsdisctl.sources.live.stacks.conventions import SENDER_SP_SLOT, FrameConventions
from hsdisctl.sources.live.stacks.machine import SymbolicMachine, Transfer
from hsdisctl.sources.live.stacks.rules import Recovery, UnwindRule

_NUMBERED = {number: f"x{number}" for number in range(29)} | {29: "fp", 30: "lr"}
_WHOLE = {f"x{number}": name for number, name in _NUMBERED.items()}
_WHOLE |= {name: name for name in ("sp", "fp", "lr")}
_HALVES = {f"w{number}": name for number, name in _NUMBERED.items()}
_ACCESS = regex(r"(.*), \[(\w+)(?:, #(-?\w+))?\](!?)(?:, #(-?\w+))?")
_CONSTANT = regex(r"#(-?\w+)(?:, lsl #(\d+))?")
_CONDITIONAL = ("b.", "bc.", "cbz", "cbnz", "tbz", "tbnz")
_KEEP_REGISTERS = ("cmp", "cmn", "tst", "ccmp", "ccmn", "pac", "aut", "xpac")
_FIRST_WITH_SENDER_IN_X19 = 20


def conventions(version: int) -> FrameConventions:
    return FrameConventions(
        execute=_execute,
        leave=_leave,
        dwarf_registers=_NUMBERED | {31: "sp"},
        # A `ret` within a few instructions, or the jump that passes an exception on.
        raises_sp=regex(
            rb"(?:....){0,7}\xc0\x03\x5f\xd6|(?<=\xff...)(?:...[\x14-\x17\x90\xb0\xd0\xf0])",
            re.DOTALL,
        ),
        lowers_sp=regex(rb"\xff..\xd1|[\xe0-\xff].[\xb0-\xbf][\xa9\xad\x6d]", re.DOTALL),
        after_call=regex(rb"(?:...[\x94-\x97]|..\x3f\xd6)\Z", re.DOTALL),
        bytecode_pointer="x22",
        sender_sp="x19" if version >= _FIRST_WITH_SENDER_IN_X19 else "x13",
        exception_pc="x3",
        bytecode_pointer_slot=(-7 if version == 8 else -9) * WORD,
        last_slot_built=SENDER_SP_SLOT,
    )


def _leave(machine: SymbolicMachine) -> UnwindRule:
    return UnwindRule(machine["lr"], machine["sp"], machine["fp"])


def _execute(machine: SymbolicMachine, mnemonic: str, operands: str) -> Transfer:
    match mnemonic:
        case "ret" | "retaa" | "retab":
            machine["pc"] = _read(machine, operands or "lr")
            return "return"
        case "br":
            machine["pc"] = machine.unknown()
            return "indirect jump"
        case "b":
            return "jump"
        case _ if mnemonic.startswith(_CONDITIONAL):
            return "branch"
        case "bl" | "blr":
            machine["lr"], machine["x0"] = machine.unknown(), machine.unknown()
            return "call"
        case "brk" | "udf" | "hlt" | "dcps1":
            return "stop"
        case _ if mnemonic.startswith(("ld", "st")):
            _access_memory(machine, mnemonic, operands)
        case _ if not mnemonic.startswith(_KEEP_REGISTERS):
            first, _, sources = operands.partition(", ")
            _write(machine, first, _result(machine, mnemonic, first, sources))
    return "next"


def _result(machine: SymbolicMachine, mnemonic: str, first: str, sources: str) -> Recovery:
    source, _, rest = sources.partition(", ")
    if mnemonic == "mov" or (mnemonic, first) == ("and", "sp"):
        return _read(machine, source)  # no code relies on distances across an alignment
    if mnemonic in ("add", "sub") and (constant := _CONSTANT.fullmatch(rest)):
        amount = int(constant[1], 0) << int(constant[2] or 0)
        return _read(machine, source) + (amount if mnemonic == "add" else -amount)
    return machine.unknown()


def _access_memory(machine: SymbolicMachine, mnemonic: str, operands: str) -> None:
    is_load = mnemonic.startswith("ld")
    if not (found := _ACCESS.fullmatch(operands)):
        if is_load:
            _write(machine, operands.partition(",")[0], machine.unknown())
        return
    registers, base, offset, is_written_back, afterwards = found.groups()
    address = _read(machine, base) + int(offset or "0", 0)
    is_plain = mnemonic[2:] in ("r", "ur", "p")
    for index, register in enumerate(registers.split(", ")):
        slot = address + index * WORD
        if is_load:
            _write(machine, register, machine.load(slot) if is_plain else machine.unknown())
        elif is_plain and register in _WHOLE:
            machine.stored[slot] = _read(machine, register)
    if is_written_back or afterwards:
        _write(machine, base, address + int(afterwards or "0", 0))


def _read(machine: SymbolicMachine, operand: str) -> Recovery:
    return machine[_WHOLE[operand]] if operand in _WHOLE else machine.unknown()


def _write(machine: SymbolicMachine, operand: str, value: Recovery) -> None:
    if operand in _WHOLE:
        machine[_WHOLE[operand]] = value
    elif operand in _HALVES:
        machine[_HALVES[operand]] = machine.unknown()
