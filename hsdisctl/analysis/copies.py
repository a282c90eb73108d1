"""Which machine loops are copies of one Java loop, and where in the source that loop is.

Each copy keeps only some of the Java loop's debug information, and may pick up a stray note from
the code around it. So no single note decides anything.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from hsdisctl.listing import Instruction, marks
from hsdisctl.listing.marks import Stack

Notes = dict[Stack, str]
"""The bytecodes that a loop's instructions came from, by their place."""
Key = TypeVar("Key", bound=Hashable)

_LOOP_BYTECODES = ("iinc", "goto", "if", "")
"""What marks a loop's line, best first."""
_BOOKKEEPING = re.compile(r"iinc|goto|if|[ailfd]load|.?return")


def notes_of(code: Iterable[Instruction]) -> Notes:
    noted = ((marks.stack_of(each), each) for each in code)
    return {stack: marks.bytecode_of(each) for stack, each in noted if stack and stack[0].bci >= 0}


def families(loops: Mapping[Key, Notes]) -> Iterator[list[Key]]:
    """The loops in groups, each of which came from one Java loop."""
    remaining = list(loops)
    while remaining:
        family = [remaining.pop(0)]
        for member in family:
            copies = [each for each in remaining if _are_copies(loops[member], loops[each])]
            remaining = [each for each in remaining if each not in copies]
            family.extend(copies)  # their copies are wanted too
        yield family


def place_of(family: Sequence[Notes]) -> Stack:
    """The first line with a loop's own kind of bytecode, in a method that holds the whole loop."""
    pooled = {stack: name for notes in family for stack, name in notes.items()}
    for prefix in _LOOP_BYTECODES:
        if found := [stack for stack, name in pooled.items() if name.startswith(prefix)]:
            place = min(found, key=lambda stack: (len(stack), stack[0].line or 0))
            # An iterator's methods count and test for their caller.
            while len(place) > 1 and 2 * sum(_spills(x, place) for x in family) >= len(family):
                place = place[1:]
            return place
    return ()


def _are_copies(first: Notes, second: Notes) -> bool:
    """The copies differ most in how they count, so the work of their bodies is compared too."""
    return _mostly_shared(set(first), set(second)) or _mostly_shared(_work(first), _work(second))


def _work(notes: Notes) -> set[Stack]:
    return {stack for stack, name in notes.items() if not _BOOKKEEPING.match(name)}


def _mostly_shared(first: set[Stack], second: set[Stack]) -> bool:
    return 2 * len(first & second) > min(len(first), len(second))


def _spills(notes: Notes, place: Stack) -> bool:
    """Whether more than a stray note is from outside the inlined call that `place` is in."""
    return sum(len(x) < len(place) or x[1 - len(place) :] != place[1:] for x in notes) > 1
