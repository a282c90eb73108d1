"""Where in the source a loop is.

Each copy of a loop keeps only some of its debug information, and may pick up a stray note from the
code around it. So no single note decides anything.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from hsdisctl.analysis.body import Body
from hsdisctl.analysis.calls import PREDICATES
from hsdisctl.listing.marks import Marks, Stack, lines_of

Notes = dict[Stack, str]
"""The bytecodes that a loop's instructions came from, by their place."""

_LOOP_BYTECODES = ("iinc", "goto", "if", "")
"""What marks a loop's line, best first."""
_FARTHEST_PREDICATE = 6
"""Blocks."""


def place_of_family(family: Sequence[Body]) -> Stack:
    """Without DebugNonSafepoints, a counted loop may have no note but on the traps ahead of it."""
    marks = family[0].flow.code.marks
    notes = [notes_of(marks[row] for row in each.rows) for each in family]
    return place_of([each for each in notes if each]) or _predicated_at(family[0])


def notes_of(marks: Iterable[Marks]) -> Notes:
    return {each.stack: each.bytecode for each in marks if each.stack and each.stack[0].bci >= 0}


def place_of(family: Sequence[Notes]) -> Stack:
    """The first line with a loop's own kind of bytecode, in a method that holds the whole loop.

    A line that only one copy has comes last.
    """
    pooled = {stack: name for notes in family for stack, name in notes.items()}
    copies = Counter(line for notes in family for line in set(map(lines_of, notes)))
    for prefix in _LOOP_BYTECODES:
        if found := [stack for stack, name in pooled.items() if name.startswith(prefix)]:
            place = min(
                found,
                key=lambda stack: (len(stack), copies[lines_of(stack)] < 2, stack[0].line or 0),
            )
            # An iterator's methods count and test for their caller.
            while len(place) > 1 and 2 * sum(_spills(x, place) for x in family) >= len(family):
                place = place[1:]
            return place
    return ()


def _spills(notes: Notes, place: Stack) -> bool:
    """Whether more than a stray note is from outside the inlined call that `place` is in."""
    return sum(len(x) < len(place) or x[1 - len(place) :] != place[1:] for x in notes) > 1


def _predicated_at(loop: Body) -> Stack:
    flow, block = loop.flow, loop.cycle.header
    for _ in range(_FARTHEST_PREDICATE):
        above = [each for each in flow.predecessors[block] if each not in loop.cycle.blocks]
        if len(above) != 1 or above[0] in loop.values.carried:
            break
        block = above[0]
        traps = (flow.trap_after(x) for x in flow.successors[block] if x in loop.cold.exits)
        for call in (flow.calls[row] for row in traps if row is not None):
            if call.name in PREDICATES:
                return call.stack
    return ()
