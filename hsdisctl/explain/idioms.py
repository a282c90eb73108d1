"""Finds the runs of instructions that the glossary's `code` tables describe.

A pattern has one regular expression a line, each for one instruction as spelling.py writes it.
Nops do not count, and `[Verified Entry Point]` counts as a line. Besides:

    ...4      up to four other instructions
    ? TEXT    this instruction may be missing
    ~ TEXT    this one must be there, but is no part of the idiom
    <name>    a register or number, the same wherever the name recurs
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from msgspec import Struct

from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry
from hsdisctl.isa import spelling
from hsdisctl.listing import Instruction

FAMILIES = {"x86_64": "x86", "x86": "x86", "aarch64": "aarch64"}

_SPELLINGS = {"x86": spelling.x86, "aarch64": spelling.aarch64}
_VERIFIED_ENTRY = "[Verified Entry Point]"
_NOPS = ("nop", "xchg ax,ax")
_NAME = re.compile(r"<(\w+)>")


class Line(Struct, gc=False):
    text: str
    instruction: Instruction


def spell(code: Sequence[Instruction], family: str) -> list[Line]:
    """Doubtful instructions stay as empty lines, so that no idiom is seen in them."""
    respell = _SPELLINGS[family]
    lines = []
    for instruction in code:
        if _VERIFIED_ENTRY in instruction.heading:
            lines.append(Line(_VERIFIED_ENTRY, instruction))
        text = instruction.text
        if instruction.target is not None:  # no pattern needs it, and it would defeat the cache
            text = f"{text.rpartition(' ')[0] or instruction.mnemonic} 0"
        text = respell(text) if instruction.certain else ""
        if not text.startswith(_NOPS):
            lines.append(Line(text, instruction))
    return lines


def find(lines: Sequence[Line], family: str) -> Iterator[tuple[int, Entry]]:
    """The address of each instruction in each idiom."""
    text = "".join(f"\n{line.text}" for line in lines) + "\n"
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=1))
    for pattern, entry in _patterns(family):
        parts = [name for name in pattern.groupindex if name.startswith("_")]
        position = 0
        while found := pattern.search(text, position):
            position = found.start() + 1  # the scheduler interleaves idioms
            for start in map(found.start, parts):
                if start >= 0:
                    yield lines[bisect_left(starts, start)].instruction.address, entry


@cache
def _patterns(family: str) -> list[tuple[re.Pattern[str], Entry]]:
    return [
        (_compile(pattern), entry)
        for entry in glossary.topic("idioms").values()
        for pattern in entry.code.get(family, ())
    ]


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
