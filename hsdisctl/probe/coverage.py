"""Compares what a plugin printed with the code ranges that HotSpot announced."""

import re
from itertools import pairwise

from msgspec import Struct

_LONGEST_INSTRUCTION = 15
_CODE_RANGE = re.compile(r"(?:main|stub) code +\[0x([0-9a-f]+),0x([0-9a-f]+)\]")
_HEX_DUMP = re.compile(r"\[MachCode\].*?(?:\[/MachCode\]|\Z)", re.DOTALL)
_LINE = re.compile(r"^ *0x([0-9a-f]+):[ \t]*([^;\n]*)", re.MULTILINE)
_CONDITIONAL_BRANCH = re.compile(r"(?:j(?!mp)[a-z]+|b\.[a-z]+|[ct]bn?z)\s(?:.*[\s#])?#?(-?\w+)\s*")


class Coverage(Struct, frozen=True):
    instructions: int
    code_bytes: int
    lost_bytes: int
    """Code for which nothing was printed, not even a mark."""
    relative_branch: str | None
    """A branch whose target is printed as an offset."""


def measure(output: str) -> Coverage:
    instructions = code_bytes = lost_bytes = 0
    relative_branch = None
    for method in _HEX_DUMP.sub("", output).split("Compiled method")[1:]:
        bounds = [int(bound, 16) for pair in _CODE_RANGE.findall(method) for bound in pair]
        if not bounds:
            continue
        code = range(min(bounds), max(bounds))
        lines = {at: text for hex_, text in _LINE.findall(method) if (at := int(hex_, 16)) in code}
        instructions += sum(1 for text in lines.values() if text.strip())
        code_bytes += len(code)
        for start, end in pairwise(sorted({code.start, *lines, code.stop})):
            if end - start > _LONGEST_INSTRUCTION or not lines.get(start, "").strip():
                lost_bytes += end - start
        relative_branch = relative_branch or next(filter(_is_relative, lines.values()), None)
    example = " ".join(relative_branch.split()) if relative_branch else None
    return Coverage(instructions, code_bytes, lost_bytes, example)


def _is_relative(text: str) -> bool:
    """No code lies in the lowest pages, so a target there, or below, is an offset."""
    branch = _CONDITIONAL_BRANCH.fullmatch(text)
    return bool(branch and re.fullmatch(r"-\w+|0x[0-9a-f]{1,4}|\d{1,5}", branch[1]))
