"""The JIT's debug information: which Java code each instruction came from."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hsdisctl.listing import Instruction

_FRAME = re.compile(r"- (?:\(reexecute\) )?(\S+)::([^@]+)@(-?\d+)(?: \(line (\d+)\))?")


class Frame(NamedTuple):
    holder: str
    name: str
    bci: int
    """-1 on entering and leaving the method."""
    line: int | None

    @property
    def method(self) -> str:
        return f"{self.holder.rpartition('.')[2]}::{self.name}"


Stack = tuple[Frame, ...]
"""Innermost first. All but the last were inlined."""
Lines = tuple[tuple[str, str, int | None], ...]


def stack_of(instruction: Instruction) -> Stack:
    return _stack_in(instruction.comments) if instruction.comments else ()


@lru_cache(maxsize=16384)
def _stack_in(comments: tuple[str, ...]) -> Stack:
    found = filter(None, map(_FRAME.match, comments))
    return tuple(Frame(f[1], f[2], int(f[3]), int(f[4]) if f[4] else None) for f in found)


def bytecode_of(instruction: Instruction) -> str:
    """Such as `iaload` or `invokevirtual size`."""
    comments = (comment for comment in instruction.comments if comment.startswith("*"))
    return next(comments, "*")[1:].partition(" {")[0].strip()


def stacks(code: Sequence[Instruction]) -> list[Stack]:
    """One for each instruction. HotSpot comments only on the last of a run with the same stack."""
    result: list[Stack] = []
    current: Stack = ()
    for instruction in reversed(code):
        current = stack_of(instruction) or current
        result.append(current)
    return result[::-1]


def lines_of(stack: Stack) -> Lines:
    """The same for any two places on one source line."""
    return tuple((frame.holder, frame.name, frame.line) for frame in stack)
