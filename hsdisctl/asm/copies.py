"""The part of a caller's code that is an inlined method."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model import annotations
from hsdisctl.model.annotations import Stack
from hsdisctl.model.java.method import Method
from hsdisctl.model.task import Task

_Route = tuple[tuple[str, int], ...]
"""Each method's name and the bytecode index in it, from the compiled method inwards."""


def narrowed(
    verdict: Verdict, methods: Sequence[Method], task: Task | None
) -> tuple[Verdict, range | None]:
    """With the methods' own loops, or else those that they run in; and where all that lies.

    Where the code does not say which instructions are theirs, it stays whole.
    """
    names = {(each.holder, each.name) for each in methods}

    def is_theirs(stack: Stack) -> bool:
        return any((frame.holder, frame.name) in names for frame in stack[:-1])

    stacks = verdict.stacks.items()
    addresses = {at for at, stack in stacks if at not in verdict.cold and is_theirs(stack)}
    loops = [loop for loop in verdict.loops if is_theirs(loop.place)]
    if not any(loop.is_from_java for loop in loops):
        routes = {_route(stack) for _, stack in stacks if is_theirs(stack)}
        for place, call in task.walk() if task else ():
            if call.outcome == "inlined" and (call.callee.holder, call.callee.name) in names:
                routes.add(tuple((site.method.name, site.bci) for site in reversed(place)))
        around = (
            loop
            for loop in verdict.loops
            if not addresses.isdisjoint(loop.addresses) or _is_on_the_way(loop, verdict, routes)
        )
        places = {annotations.lines_of(loop.place) for loop in (*loops, *around)}
        loops = [loop for loop in verdict.loops if annotations.lines_of(loop.place) in places]
    addresses.update(address for loop in loops for address in loop.addresses)
    if not addresses:
        return verdict, None
    calls = (call for at, call in verdict.callees.items() if at in addresses and call.is_usual)
    narrow = replace(
        verdict,
        loops=tuple(_lifted(verdict.loops, loops)),
        calls=None if verdict.calls is None else tuple(call.name for call in calls),
        barriers=None if verdict.barriers else verdict.barriers,  # it has no places for them
        allocations=tuple(each for each in verdict.allocations if is_theirs(each.stack)),
        locks=tuple(each for each in verdict.locks if is_theirs(each.stack)),
    )
    return narrow, range(min(addresses), max(addresses) + 1)


def _is_on_the_way(loop: Loop, verdict: Verdict, routes: set[_Route]) -> bool:
    """Whether its body holds a call that leads to the copy.

    C2 often credits a small method's instructions to their neighbours.
    """
    if not loop.place:
        return False
    *outer, (name, _) = _route(loop.place)

    def indexes(found: Iterable[_Route]) -> list[int]:
        within = (
            x[len(outer)] for x in found if len(x) > len(outer) and list(x[: len(outer)]) == outer
        )
        return [bci for method, bci in within if method == name and bci >= 0]

    body = indexes(_route(verdict.stacks[address]) for address in loop.addresses)
    return bool(body) and any(min(body) <= bci <= max(body) for bci in indexes(routes))


def _route(stack: Stack) -> _Route:
    return tuple((frame.name, frame.bci) for frame in reversed(stack))


def _lifted(every: Sequence[Loop], kept: Sequence[Loop]) -> Iterator[Loop]:
    """A loop's depth counts only the loops around it that are kept."""
    addresses = {loop.address for loop in kept}
    around: list[Loop] = []
    for loop in every:
        around = [each for each in around if each.depth < loop.depth]
        if loop.address in addresses:
            dropped = sum(each.address not in addresses for each in around)
            yield replace(loop, depth=loop.depth - dropped)
        around.append(loop)
