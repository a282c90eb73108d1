"""The operands and control flow of ARM, PPC, s390x and RISC-V, as Capstone prints them.

What these instructions read and write is not worked out, so their code gets no verdicts.
"""

import re

from hsdisctl.model.isa.model import UNKNOWN, Control, Memory, Operand, Operation, Register
from hsdisctl.model.isa.tokens import class_of, number
from hsdisctl.patterns import regex

_OPERAND = regex(r"(?:[^,\[(]|\[[^\]]*\]|\([^)]*\))+")
_IN_PARENTHESES = regex(r"(-?\w*)\((.*)\)")
_NAME = regex(r"%?([a-z]{1,2}\d\d?|[a-z]{2}|zero)")
_ARM_NAMES = {
    "r11": "fp",
    "r13": "sp",
    "r14": "lr",
    "r15": "pc",
    "ip": "r12",
    "sb": "r9",
    "sl": "r10",
}
_ARM_CONDITION = "(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_CONTROLS: dict[str, dict[Control, str]] = {
    "arm": {
        "call": f"blx?{_ARM_CONDITION}?",
        "jump": "bx?",
        "branch": f"bx?{_ARM_CONDITION}|cbn?z",
    },
    "ppc": {
        "call": "bla?|bctrl|bcl",
        "return": "blr",
        "jump": "ba?|bctr",
        "branch": "b(?!r|perm|cd).+",
    },
    "s39": {"call": "brasl?|basr?", "jump": "jg?|br?", "branch": r"j.+|b.+|c\w*j\w*"},
    "ris": {"call": "jalr?", "return": "ret", "jump": "jr?", "branch": "b(eq|ne|lt|ge|gt|le)[uz]?"},
}


def parse(text: str, cpu: str) -> Operation:
    word, *rest = text.lower().split() or [""]
    if not word[:1].isalpha():
        return UNKNOWN
    name = word.removeprefix("c.").removesuffix(".w")
    controls = _CONTROLS.get(cpu[:3], {})
    control: Control = class_of(name, controls, "next")
    parts = _OPERAND.findall(re.sub("[#{}!]", "", "".join(rest)))
    operands = [_operand(each, cpu) for each in parts]
    if cpu.startswith("ppc") and re.fullmatch(r"(l|st)\w*x\.?", name) and len(operands) == 3:
        operands[1:] = [_sum_of(operands[1:], 0)]
    return Operation(name, tuple(operands), control=control)


def _operand(text: str, cpu: str) -> Operand:
    if text.startswith("["):
        return _bracketed(text.strip("[]").split(","))
    if found := _IN_PARENTHESES.fullmatch(text):
        return _sum_of([_operand(each, cpu) for each in found[2].split(",")], number(found[1]) or 0)
    if found := _NAME.fullmatch(text):
        whole = _ARM_NAMES.get(found[1], found[1]) if cpu == "arm" else found[1]
        bits = 32 if cpu == "arm" else 64
        return Register(found[1], whole, bits, "pc" if whole == "pc" else "integer")
    value = number(text)
    return text if value is None else value


def _sum_of(parts: list[Operand], offset: int) -> Memory:
    """A number among the registers is s390x's length, or PPC's zero."""
    base, index, *_ = [*(each for each in parts if isinstance(each, Register)), None, None]
    return Memory(base, index, offset=offset)


def _bracketed(parts: list[str]) -> Memory:
    """ARM's `[r1, #8]` and `[r1, -r2, lsl #2]`."""
    base, second, shift = [*parts, "0", ""][:3]
    memory = _sum_of([_operand(x, "arm") for x in (base, second.lstrip("-"))], number(second) or 0)
    scale = (-1 if second.startswith("-") else 1) << (number(shift.removeprefix("lsl")) or 0) % 32
    return Memory(memory.base, memory.index, scale if memory.index else 1, memory.offset)
