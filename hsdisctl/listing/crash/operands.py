"""The registers and memory that an instruction uses, from Capstone's text (AT&T on x86)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hsdisctl.isa.cpus import Cpu
from hsdisctl.listing.model import Instruction

_NUMBER = r"-?(?:0x[0-9a-f]+|\d+)"
# x86, PPC, s390x and RISC-V: 0x10(%rax, %rcx, 4)
_IN_PARENTHESES = re.compile(rf"(%[fg]s:)?({_NUMBER})?\(([^()]+)\)")
# ARM and AArch64: [x1, #8], [x1, w2, sxtw #2]
_IN_BRACKETS = re.compile(
    rf"(?<= )\[(\w+)(?:, (?:#({_NUMBER})|(-?)(\w+)(?:, (lsl|[su]xt[wx])(?: #(\d+))?)?))?\]"
)
_PPC_INDEXED = re.compile(r"(?:l|st)\w*x\.? +\w+, (\w+), (r\d+)")
_X86_ABSOLUTE = re.compile(rf"(?<= )({_NUMBER})(?=,|$)")
_X86_PART = re.compile(r"[re]?([abcd])[xlh]|[re]?(si|di|sp|bp)l?|(r\d+)[dwb]?")
_OTHER_NAMES = {
    "aarch64": {"x29": "fp", "x30": "lr"},
    "arm": {
        "r11": "fp",
        "r13": "sp",
        "r14": "lr",
        "r15": "pc",
        "ip": "r12",
        "sb": "r9",
        "sl": "r10",
    },
}
Term = tuple[str, int]


@dataclass(frozen=True)
class Access:
    address: int
    formula: str
    """How the registers give it: `r10 + 0xc`."""


class Registers:
    """A report's registers, under the names that instructions use."""

    def __init__(self, cpu: Cpu, values: Mapping[str, int]) -> None:
        self.cpu = cpu
        self.values = values

    def holding(self, operand: str) -> str | None:
        """The report's name for the register that `operand` is, or is a part of."""
        name = operand.removeprefix("%")
        names = [name]
        if self.cpu.is_x86 and (part := _X86_PART.fullmatch(name)):
            stem = f"{part[1]}x" if part[1] else part[2]
            names = [part[3] or ("r" if self.cpu.bits == 64 else "e") + stem]
        elif self.cpu.name == "aarch64" and re.fullmatch(r"[wx]\d+", name):
            names = [f"x{name[1:]}", f"r{name[1:]}"]
        names.append(_OTHER_NAMES.get(self.cpu.name, {}).get(names[0], ""))
        return next((name for name in names if name in self.values), None)

    def __getitem__(self, operand: str) -> int:
        value = self.values[self.holding(operand) or ""]
        is_low_half = re.fullmatch(r"%e..|%r\d+d|w\d+", operand)
        return value & 0xFFFFFFFF if is_low_half else value


def registers_used(instruction: Instruction, registers: Registers) -> list[str]:
    words = re.findall(r"%?\b[a-z]\w*", instruction.text.partition(" ")[2])
    if instruction.text.startswith("rep"):
        words.append("rcx")
    return list(dict.fromkeys(filter(None, map(registers.holding, words))))


def accesses(instruction: Instruction, registers: Registers) -> list[Access]:
    """The addresses that it touches. Empty unless the report has all that they depend on."""
    if instruction.kind != "code" or instruction.text.startswith(("lea", "nop")):
        return []
    try:
        sums = _sums(instruction, registers)
    except KeyError:
        return []
    return [_total(terms, registers.cpu) for terms in sums if terms]


def _sums(instruction: Instruction, registers: Registers) -> list[list[Term]]:
    text, cpu = instruction.text, registers.cpu
    if cpu.name in ("aarch64", "arm"):
        return [_bracketed(found, registers) for found in _IN_BRACKETS.finditer(text)]
    if cpu.name.startswith("ppc") and (indexed := _PPC_INDEXED.match(text)):
        return [[(name, registers[name]) for name in indexed.groups() if name != "0"]]

    sums = [
        _parenthesised(found, instruction, registers) for found in _IN_PARENTHESES.finditer(text)
    ]
    if cpu.is_x86 and not sums and instruction.target is None:
        sums = [[_constant(number)] for number in _X86_ABSOLUTE.findall(text)]
    if cpu.is_x86 and text.startswith(("push", "call")):
        stack = registers.holding("sp") or ""
        sums.append([(stack, registers[stack]), _constant(str(-cpu.bits // 8))])
    return sums


def _parenthesised(
    found: re.Match[str], instruction: Instruction, registers: Registers
) -> list[Term]:
    segment, displacement, inside = found.groups()
    if segment:
        raise KeyError(segment)  # no report has a segment's base
    parts = [part.strip() for part in inside.split(",")]
    scale = int(parts.pop()) if registers.cpu.is_x86 and len(parts) == 3 else 1
    terms = []
    for part in parts:
        if part == "%rip":
            terms.append(("the next instruction", instruction.address + len(instruction.bytes)))
        elif part and not part[0].isdigit():  # a number is s390x's length, or PPC's zero
            terms.append((part.removeprefix("%"), registers[part]))
    if scale > 1:
        name, value = terms.pop()
        terms.append((f"{name}*{scale}", value * scale))
    return [*terms, _constant(displacement)] if displacement not in (None, "0") else terms


def _bracketed(found: re.Match[str], registers: Registers) -> list[Term]:
    base, offset, minus, index, extension, shift = found.groups()
    if base == "pc":
        return []  # a constant beside the code, at a distance that depends on the instruction set
    terms = [(base, registers[base])]
    if offset:
        terms.append(_constant(offset))
    elif index:
        value, scale = registers[index], 1 << int(shift or 0)
        if extension == "sxtw":
            value -= (value & 0x80000000) << 1
        name = minus + index + (f"*{scale}" if scale > 1 else "")
        terms.append((name, -value * scale if minus else value * scale))
    return terms


def _constant(number: str) -> Term:
    value = int(number, 0)
    return f"{value:#x}", value


def _total(terms: list[Term], cpu: Cpu) -> Access:
    formula = " + ".join(name for name, _ in terms).replace("+ -", "- ")
    return Access(sum(value for _, value in terms) % (1 << cpu.bits), formula)
