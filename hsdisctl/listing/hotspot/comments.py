"""Puts the comments of `[MachCode]` on their instructions.

HotSpot cannot tell where x86 instructions end, so it comments on windows of four bytes. Each kind
of comment refers to its own kind of place: a relocation to where an instruction starts, debug
information to where one ends.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import force_setattr

from hsdisctl.model.annotations import APPROXIMATE
from hsdisctl.model.code import Instruction
from hsdisctl.model.isa.branches import is_call
from hsdisctl.patterns import regex

WINDOW = 4

CommentLines = tuple[str, ...]

# Where several instructions start in a window: by relocation, what to look for, best first.
_RELOCATED = (
    (regex(r"\{(?:oop|metadata|static_stub|\w+_word)"), ("movabs", "lea", "mov")),
    (regex(r"\{poll"), (("test", "cmp"),)),
    (regex(r"\{post_call_nop"), ("nop",)),
    (regex(r"\{(?:optimized )?\w+_call"), ("call", "movabs", "j")),
)


def attach(
    instructions: list[Instruction], comments: Iterable[tuple[int, str]], in_windows: bool
) -> None:
    """`comments` are addresses, in order, each with the text that HotSpot printed there.

    The instructions must be fresh from the decoder: to spare a copy of each, they are changed.
    """
    starts = [instruction.address for instruction in instructions]
    placed: dict[int, CommentLines] = {}
    relocations: dict[int, CommentLines] = {}
    for address, text in comments:
        exception, debug, relocation = _by_kind(text)
        first = bisect_right(starts, address, 1) - 1
        starts_here = starts[first] == address
        after = bisect_left(starts, address + WINDOW, first) if in_windows else first + 1

        if exception:
            placed[first] = placed.get(first, ()) + _marked(exception, starts_here)
        if debug:
            index, exact = first, starts_here
            if in_windows:
                index, exact = _ending_in(instructions, range(first, after), address)
            placed[index] = placed.get(index, ()) + _marked(debug, exact)
        if relocation:
            starting = range(first + (not starts_here), after)
            index, exact = _relocated(instructions, starting, relocation[0])
            relocations[index] = relocations.get(index, ()) + _marked(relocation, exact)

    for index, lines in relocations.items():  # last, as a plugin has them
        placed[index] = placed.get(index, ()) + lines
    for index, lines in placed.items():
        instruction = instructions[index]
        if not instruction.certain:
            lines = _marked(lines, exact=False)
        force_setattr(instruction, "comments", lines)


@lru_cache(maxsize=4096)
def _by_kind(text: str) -> tuple[CommentLines, CommentLines, CommentLines]:
    """The lines about an implicit exception, the oop map and bytecode, and the relocation."""
    if "\n" not in text and text.startswith(";   {"):  # the commonest, and seldom in the cache
        return (), (), (text.strip("; \t"),)
    lines = [line.strip("; \t") for line in text.split("\n")]
    first = 1 if lines[0].startswith("implicit exception") else 0
    last = len(lines) - 1 if lines[-1].startswith("{") else len(lines)
    return tuple(lines[:first]), tuple(filter(None, lines[first:last])), tuple(lines[last:])


def _ending_in(
    instructions: Sequence[Instruction], touching: range, window: int
) -> tuple[int, bool]:
    if not touching:  # the window lies above the first instruction
        return touching.start, False
    last = instructions[touching[-1]]
    ending = touching if last.address + len(last.bytes) <= window + WINDOW else touching[:-1]
    if len(ending) <= 1:
        return touching.start, bool(ending)
    # A call always has debug information, and HotSpot prints the first in the window.
    call = next((index for index in ending if is_call(instructions[index].mnemonic)), None)
    if call is not None:
        return call, call == ending.start
    return ending.start, False


def _relocated(instructions: Sequence[Instruction], starting: range, text: str) -> tuple[int, bool]:
    if not starting:
        return starting.start - 1, False
    if len(starting) == 1:
        return starting.start, text != "{other}"  # which may point into an instruction
    choices = next((choices for kind, choices in _RELOCATED if kind.match(text)), ())
    for mnemonic in choices:
        if likely := [index for index in starting if instructions[index].text.startswith(mnemonic)]:
            return likely[-1], len(likely) == 1
    return starting[-1], False


def _marked(lines: CommentLines, exact: bool) -> CommentLines:
    if exact:
        return lines
    return tuple(line.removesuffix(APPROXIMATE) + APPROXIMATE for line in lines)
