"""Finds the runs of instructions that idioms.toml describes.

A pattern has one regular expression a line, each for one instruction in a spelling of its own:

    movsbl 0x48(%r15), %edi               movsx edi,byte[r15+72]
    jne    0x00007f2039451180             jne 0
    ldr    x0, [x28, #0x108]              ldr x0,[x28,264]

Nops do not count, and `[Verified Entry Point]` counts as a line. Besides:

    ...4      up to four other instructions
    ? TEXT    this instruction may be missing
    ~ TEXT    this one must be there, but is no part of the idiom
    <name>    a register or number, the same wherever the name recurs
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from hsdisctl import data
from hsdisctl.model.code import Section
from hsdisctl.model.isa.model import InstructionSet, Memory, Operand, Operation, Register
from hsdisctl.patterns import regex

_NAME = regex(r"<(\w+)>")


def find(
    code: Sequence[Operation], isa: InstructionSet, entries: Collection[int]
) -> Iterator[tuple[int, str]]:
    """The index of each instruction in each idiom, and the idiom. `entries` are verified ones."""
    distinct = {id(each): each for each in code}
    spelled = {key: _spelled(each, isa) for key, each in distinct.items()}
    indexes, lines = [], []
    for index, operation in enumerate(code):
        if index in entries:
            indexes.append(index)
            lines.append(Section.VERIFIED_ENTRY.value)
        if operation.action != "nop":
            indexes.append(index)
            lines.append(spelled[id(operation)])
    text = "\n" + "\n".join(lines) + "\n"
    starts = list(accumulate((len(line) + 1 for line in lines), initial=1))
    for pattern, parts, name in _patterns(isa.family):
        position = 0
        while found := pattern.search(text, position):
            position = found.start() + 1  # the scheduler interleaves idioms
            for start in map(found.start, parts):
                if start >= 0:
                    yield indexes[bisect_left(starts, start)], name


@cache
def tables() -> dict[str, dict[str, tuple[str, ...]]]:
    """By idiom and CPU family, the patterns."""
    return data.load(Path(__file__).with_suffix(".toml"), dict[str, dict[str, tuple[str, ...]]])


@cache
def _patterns(family: str) -> list[tuple[re.Pattern[str], list[str], str]]:
    named = ((_compile(x), name) for name, table in tables().items() for x in table.get(family, ()))
    return [(each, [x for x in each.groupindex if x[0] == "_"], name) for each, name in named]


def _spelled(operation: Operation, isa: InstructionSet) -> str:
    operands = [_operand(each, isa) for each in operation.operands]
    if operation.control in ("jump", "branch", "call") and not operation.is_indirect:
        operands.append("0")
    return " ".join((*operation.prefixes, operation.mnemonic, ",".join(operands))).rstrip()


def _operand(operand: Operand, isa: InstructionSet) -> str:
    if not isinstance(operand, Memory):
        return operand.name if isinstance(operand, Register) else str(operand)
    parts = [each.name for each in (operand.base, operand.index) if each]
    if operand.index and operand.scale != 1:
        parts[-1] += f"*{operand.scale}"
    if operand.offset:
        parts.append(str(operand.offset))
    return isa.spell_address(parts, operand.size)


def _compile(pattern: str) -> re.Pattern[str]:
    named: set[str] = set()

    def capture(name: re.Match[str]) -> str:
        if name[1] in named:
            return rf"(?P={name[1]})\b"
        named.add(name[1])
        return rf"(?P<{name[1]}>\w+)\b"

    expression = "\n"
    for number, line in enumerate(map(str.strip, pattern.strip().split("\n"))):
        body = _NAME.sub(capture, line.lstrip("?~ "))
        if line.startswith("..."):
            expression += f"(?:.*\n){{0,{line[3:]}}}?"
        elif line.startswith("~"):
            expression += f"(?:{body})\n"
        else:
            part = f"(?P<_{number}>{body})\n"
            expression += f"(?:{part})?" if line.startswith("?") else part
    return re.compile(expression)
