"""Keeps the program's own output away from code that was printed to the same console.

That output lands anywhere in a line and goes on to the line's end. It may hold secrets, so a
comment is kept only if it is spelled as HotSpot spells one, up to its last character.
"""

import re
from functools import lru_cache

from msgspec.structs import replace

from hsdisctl.listing import CodeBlob, Instruction
from hsdisctl.listing.hotspot.gaps import NO_ADDRESS, NO_TEXT

_COMMENT = re.compile(
    r"""(?: \*[a-z0-9_]+ (?:\ [\w$<>-]+)? (?:\ \{reexecute=\d\ rethrow=\d[\w =]*\})?
          | -\ (?:\(reexecute\)\ )? [^\s:]+::[^:;=]+@-?\d+ (?:\ \(line\ -?\d+\))?
          | \w*OopMap\ ?\{[\w\s=\[\]]*\}
          | implicit\ exception:\ (?:dispatches\ to\ 0x[0-9a-f]+|deoptimizes)
          | \{(?:oop|metadata)\([^"]*\)\}
          | calls\ (?:0x[0-9a-f]+|\w+::\w+(?:\ \([a-z ]+\))?)  # our plugin's
          | \{[a-z_]+(?:\ [\w:<>()~*&,./ -]+)?\}
        ) (?:\ \(approximate\))?""",
    re.VERBOSE,
)


def without_output(block: CodeBlob) -> CodeBlob:
    return replace(block, instructions=tuple(map(_cleaned, block.instructions)))


def _cleaned(instruction: Instruction) -> Instruction:
    if all(map(_is_hotspots, instruction.comments)):
        return instruction
    if not (instruction.certain or instruction.bytes):  # the output is in its text too
        instruction = replace(instruction, text=NO_TEXT, kind="unknown", target=None)
    return replace(instruction, comments=tuple(filter(_is_hotspots, instruction.comments)))


@lru_cache(maxsize=4096)
def _is_hotspots(comment: str) -> bool:
    return comment == NO_ADDRESS or _COMMENT.fullmatch(comment) is not None
