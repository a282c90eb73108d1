"""Frames on x86-64, and what its instructions do to them."""

import re

from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import WORD
from hsdisctl.sources.live.stacks.conventions import FrameConventions
from hsdisctl.sources.live.stacks.machine import SymbolicMachine, Transfer
from hsdisctl.sources.live.stacks.rules import Recovery, UnwindRule

_WHOLE = {"rsp": "sp", "rbp": "fp"}
_WHOLE |= {f"r{name}": f"r{name}" for name in ("ax", "bx", "cx", "dx", "si", "di", *range(8, 16))}
_HALVES = {f"{x}d" if x[1].isdigit() else f"e{x[1:]}": name for x, name in _WHOLE.items()}
_MEMORY = regex(r"(?:qword ptr )?\[(\w+)(?: ([-+]) (\d\w*))?\]")

_BEFORE_RETURN = (
    rb"\x5d",  # pop rbp
    rb"\x49\x3b(?:\x67.|\xa7....)",  # cmp rsp, [r15 + poll word]
    rb"\x4d\x8b(?:\x57.|\x97....)",  # mov r10, [r15 + polling page]
    rb"\x49\xba.{8}",  # mov r10, polling page
    rb"\x41\x85\x02|\x85\x05....",  # test [polling page], eax
    rb"\x49[\x81\x83]\x7f\x08\0{1,4}",  # cmp [r15 + pending exception], 0
    rb"\x0f[\x85\x87]....|[\x75\x77].",  # jne, ja
    rb"\xc5\xf8\x77",  # vzeroupper
    rb"\x48\x83\xc4.|\x48\x81\xc4....",  # add rsp, which Graal does after it has restored rbp
)
_NEAR_RETURN = rb"(?:%b)*\xc3|\x5d\xe9|(?<=[\0\x10-\x70]\x5d)\xe9" % b"|".join(_BEFORE_RETURN)
_TWO_POPS = rb"(?:\xe8....)?(?:\x41?[\x58-\x5f]){2}"
"""C1 pushes the two classes of a subtype check."""


def conventions(version: int) -> FrameConventions:
    bytecode_pointer_slot = (-7 if version == 8 else -8) * WORD
    return FrameConventions(
        execute=_execute,
        leave=_leave,
        dwarf_registers=dict(enumerate(("rax", "rdx", "rcx", "rbx", "rsi", "rdi", "fp", "sp")))
        | {number: f"r{number}" for number in range(8, 16)},
        raises_sp=regex(_NEAR_RETURN + b"|" + _TWO_POPS, re.DOTALL),
        lowers_sp=regex(rb"\x48[\x81\x83]\xec"),
        after_call=regex(rb"(?:\xe8....|\xff[\xd0-\xd7]|\xff\x15....)\Z", re.DOTALL),
        bytecode_pointer="r13",
        sender_sp="r13",
        exception_pc="rdx",
        bytecode_pointer_slot=bytecode_pointer_slot,
        last_slot_built=bytecode_pointer_slot,
    )


def _leave(machine: SymbolicMachine) -> UnwindRule:
    return UnwindRule(machine.load(machine["sp"]), machine["sp"] + WORD, machine["fp"])


def _execute(machine: SymbolicMachine, mnemonic: str, operands: str) -> Transfer:
    first, _, second = operands.partition(", ")
    match mnemonic.rpartition(" ")[2]:  # without a prefix
        case "ret":
            machine["pc"] = _pop(machine)
            return "return"
        case "jmp" if not first[0].isdigit():
            machine["pc"] = machine[_WHOLE[first]] if first in _WHOLE else machine.unknown()
            return "indirect jump"
        case "jmp":
            return "jump"
        case name if name.startswith("j"):
            return "branch"
        case "call":
            machine["rax"] = machine.unknown()
            return "call"
        case "hlt" | "ud2" | "int3":
            return "stop"
        case name:
            _move_data(machine, name, first, second)
            return "next"


def _move_data(machine: SymbolicMachine, mnemonic: str, first: str, second: str) -> None:
    match mnemonic:
        case "push" | "pushfq" | "push2" | "push2p" | "pushp":
            for operand in (first, second) if second else (first,):
                value = _read(machine, operand)
                machine["sp"] += -WORD
                machine.stored[machine["sp"]] = value
        case "pop" | "popfq" | "pop2" | "pop2p" | "popp":
            for operand in (first, second) if second else (first,):
                _write(machine, operand, _pop(machine))
        case "leave":
            machine["sp"] = machine["fp"]
            machine["fp"] = _pop(machine)
        case "mov":
            _write(machine, first, _read(machine, second))
        case "lea":
            _write(machine, first, _address(machine, second) or machine.unknown())
        case "add" | "sub" if first in _WHOLE and second.lstrip("-")[0].isdigit():
            machine[_WHOLE[first]] += _signed(second) * (1 if mnemonic == "add" else -1)
        case "and" if first == "rsp":
            pass  # no code relies on distances across an alignment
        case "cmp" | "test" | "bt":
            pass
        case _:
            _write(machine, first, machine.unknown())


def _pop(machine: SymbolicMachine) -> Recovery:
    machine["sp"] += WORD
    return machine.load(machine["sp"] + -WORD)


def _read(machine: SymbolicMachine, operand: str) -> Recovery:
    if operand in _WHOLE:
        return machine[_WHOLE[operand]]
    address = _address(machine, operand)
    return machine.load(address) if address else machine.unknown()


def _write(machine: SymbolicMachine, operand: str, value: Recovery) -> None:
    if operand in _WHOLE:
        machine[_WHOLE[operand]] = value
    elif operand in _HALVES:
        machine[_HALVES[operand]] = machine.unknown()
    elif address := _address(machine, operand):
        machine.stored[address] = value


def _address(machine: SymbolicMachine, operand: str) -> Recovery | None:
    found = _MEMORY.fullmatch(operand)
    if not found or found[1] not in _WHOLE:
        return None
    return machine[_WHOLE[found[1]]] + (int(found[2] + found[3], 0) if found[2] else 0)


def _signed(immediate: str) -> int:
    return (int(immediate, 0) + (1 << 63)) % (1 << 64) - (1 << 63)
