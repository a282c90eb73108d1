"""Where in the source a loop is.

The position of a safepoint or a trap is exact, since the JVM resumes there. Any other may be stale:
C2 gives the instructions that it makes for a loop the position of an unrelated one.
"""

from collections.abc import Iterable, Sequence

from hsdisctl.analysis.calls import PREDICATES
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.stack import Stack

_JUMPS = ("goto", "if")
_FARTHEST_PREDICATE = 6
"""Blocks."""


def place_of(family: Sequence[LoopBody]) -> Stack:
    """The position of its poll or its predicates, moved up to its exit test's line if earlier."""
    annotations = family[0].cfg.code.annotations
    if family[0].cfg.code.jit.has_snippets and (place := _outermost_jump(family)):
        return place
    in_loops = (annotations[index] for loop in family for index in loop.indexes)
    positioned = [each for each in in_loops if each.stack]
    tests = [
        x for loop in family for x in _exits(loop) if x.stack and x.bytecode.startswith(_JUMPS)
    ]
    if polls := [x.stack for x in positioned if x.has_oop_map and x.bytecode.startswith(_JUMPS)]:
        anchor = min(polls, key=lambda stack: (len(stack), -stack[0].bci))
        return _first_line(anchor, (x.stack for x in tests if x.bytecode != "goto"))
    if anchor := _predicated_at(family[0]):
        own = (x for x in tests if x.bytecode != "goto" or x.stack[0].bci >= anchor[0].bci)
        return _first_line(anchor, (each.stack for each in own))
    best = [x for x in tests if x.bytecode != "goto"] or tests or positioned
    return min((x.stack for x in best), key=lambda stack: (len(stack), stack[0].bci), default=())


def _outermost_jump(family: Sequence[LoopBody]) -> Stack:
    """Graal's branches keep their positions, and the loop's own lie outside all that it inlined."""
    code = family[0].cfg.code
    if not code.has_every_position:
        return ()
    jumps = [
        (said.stack, not loop.exits(block) - loop.cold.blocks)
        for loop in family
        for block in loop.blocks
        if (said := code.annotations[loop.cfg.last_index(block)]).stack
        if said.bytecode.startswith(_JUMPS)
    ]
    positioned = (code.annotations[index] for loop in family for index in loop.indexes)
    steps = [each.stack for each in positioned if each.bytecode == "iinc" and each.stack]
    if not jumps:
        return min(steps, key=len, default=())
    best, _ = min(jumps, key=lambda each: (len(each[0]), each[1], each[0][0].bci))
    return _around_all(best, [*steps, *(stack for stack, _ in jumps)])


def _around_all(place: Stack, within: Sequence[Stack]) -> Stack:
    """A loop's own test may have no position. The loop is still outside each call in it."""
    while len(place) > 1 and any(each[1 - len(place) :] != place[1:] for each in within):
        place = place[1:]
    return place


def _exits(loop: LoopBody) -> list[Annotations]:
    """The annotations on the branches by which it usually ends."""
    counted = loop.iv and loop.iv.block
    usual = (x for x in loop.ends if x == counted or loop.exits(x) - loop.cold.blocks)
    return [loop.cfg.code.annotations[loop.cfg.last_index(each)] for each in usual]


def _first_line(anchor: Stack, tests: Iterable[Stack]) -> Stack:
    """The nearest test within the same inlined call, if that is on an earlier line."""
    frame = anchor[0]
    beside = (x for x in tests if x[1:] == anchor[1:] and x[0].method == frame.method)
    nearest = min(beside, key=lambda stack: abs(stack[0].bci - frame.bci), default=anchor)
    return min(anchor, nearest, key=lambda stack: stack[0].line or 0)


def _predicated_at(loop: LoopBody) -> Stack:
    """The position of the nearest predicate ahead of the loop."""
    cfg, block = loop.cfg, loop.header
    for _ in range(_FARTHEST_PREDICATE):
        above = [each for each in cfg.predecessors[block] if each not in loop.all_blocks]
        if len(above) != 1 or above[0] in loop.values.loop_phis:
            break
        block = above[0]
        traps = (cfg.trap_after(x) for x in cfg.successors[block] if x in loop.cold.exits)
        for call in (cfg.calls[index] for index in traps if index is not None):
            if call.name in PREDICATES:
                return call.stack
    return ()
