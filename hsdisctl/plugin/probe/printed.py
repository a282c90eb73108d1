"""Compares what a plugin printed with the code ranges that HotSpot announced."""

import re
from itertools import pairwise

from msgspec import Struct

from hsdisctl.model.isa.branches import printed_target
from hsdisctl.patterns import regex

_LONGEST_INSTRUCTION = 15
_CODE_RANGE = regex(r"(?:main|stub) code +\[0x([0-9a-f]+),0x([0-9a-f]+)\]")
_HEX_DUMP = regex(r"\[MachCode\].*?(?:\[/MachCode\]|\Z)", re.DOTALL)
_LINE = regex(r"^ *0x([0-9a-f]+):[ \t]*([^;\n]*)", re.MULTILINE)


class PrintedCode(Struct, frozen=True):
    instructions: int
    code_bytes: int
    lost_bytes: int
    """Code for which nothing was printed, not even a mark."""
    relative_branch: str | None
    """A branch whose target is printed as an offset."""


def measure(output: str) -> PrintedCode:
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
        relative = (text for at, text in lines.items() if _is_relative(at, text))
        relative_branch = relative_branch or next(relative, None)
    example = " ".join(relative_branch.split()) if relative_branch else None
    return PrintedCode(instructions, code_bytes, lost_bytes, example)


def _is_relative(address: int, text: str) -> bool:
    """Whether it is a branch whose target has to be worked out, since its text does not give it."""
    target = printed_target(text.strip(), address, address) if text.strip() else None
    return target not in (None, address) and f"{target:x}" not in text
