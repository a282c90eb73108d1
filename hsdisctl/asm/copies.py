"""The part of a caller's code that is an inlined method."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from msgspec.structs import replace

from hsdisctl.analysis.decisions.places import FindClass, FrameResolver, loops_in
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import stable
from hsdisctl.model.stack import Stack, lines_of
from hsdisctl.model.task import Task


def lies_in(stack: Stack, methods: Sequence[Method], places: FrameResolver) -> bool:
    """Whether this place is within an inlined copy of one of the methods."""
    return any(
        may_be_same(places.method_of(stack[depth:]), method)
        for depth, frame in enumerate(stack[:-1])
        for method in methods
        if frame.method.name == method.name
    )


def may_be_same(one: Method, other: Method) -> bool:
    """Where a signature is not known, it may be any overload."""
    signatures = {one.signature, other.signature} - {None}
    return str(stable(one)) == str(stable(other)) and len(signatures) < 2


def narrowed(
    verdict: Verdict, methods: Sequence[Method], task: Task | None, find_class: FindClass
) -> tuple[Verdict, range | None]:
    """The verdict for only these inlined methods, and the addresses that they span.

    It keeps their own loops, or else the caller's loops around them. If the code does not say
    which instructions are theirs, the verdict stays whole.
    """
    places = FrameResolver(verdict.blob, task, find_class)
    is_in_copy = cache(partial(lies_in, methods=methods, places=places))

    stacks = verdict.stacks.items()
    addresses = {at for at, stack in stacks if at not in verdict.cold and is_in_copy(stack)}
    loops = [loop for loop in verdict.loops if is_in_copy(loop.place)]
    if not any(loop.is_from_java for loop in loops):
        routes = {stack for _, stack in stacks if is_in_copy(stack)}
        for place, call in task.walk() if task else ():
            if call.outcome == "inlined" and any(may_be_same(call.callee, x) for x in methods):
                routes.add(place)
        around = (
            loop
            for loop in verdict.loops
            if not addresses.isdisjoint(loop.addresses) or _calls_copy(loop, verdict, routes)
            if _may_enclose(loop, routes, places)
        )
        lines = {lines_of(loop.place) for loop in (*loops, *around)}
        loops = [loop for loop in verdict.loops if lines_of(loop.place) in lines]
    addresses.update(address for loop in loops for address in loop.addresses)
    if not addresses:
        return verdict, None
    calls = (call for at, call in verdict.callees.items() if at in addresses and call.is_usual)
    narrow = replace(
        verdict,
        loops=tuple(_with_new_depths(verdict.loops, loops)),
        calls=None if verdict.calls is None else tuple(call.name for call in calls),
        barriers=None if verdict.barriers else verdict.barriers,  # it has no places for them
        allocations=tuple(each for each in verdict.allocations if is_in_copy(each.stack)),
        locks=tuple(each for each in verdict.locks if is_in_copy(each.stack)),
    )
    return narrow, range(min(addresses), max(addresses) + 1)


def _calls_copy(loop: Loop, verdict: Verdict, routes: set[Stack]) -> bool:
    """Whether its body holds a call that leads to the copy.

    C2 often credits a small method's instructions to their neighbours.
    """
    body = _bcis_beside(loop.place, (verdict.stacks[address] for address in loop.addresses))
    calls = _bcis_beside(loop.place, routes)
    return bool(body) and any(min(body) <= bci <= max(body) for bci in calls)


def _may_enclose(loop: Loop, routes: set[Stack], places: FrameResolver) -> bool:
    """False if the bytecode has those calls outside the loop.

    C2 also credits some of a loop's instructions to what follows it.
    """
    spans = loops_in(places.bytecodes(places.method_of(loop.place))) if loop.place else []
    own = [each for each in spans if loop.place[0].bci in each] or spans
    calling = [x for x in spans if any(bci in x for bci in _bcis_beside(loop.place, routes))]
    return not spans or any(x.start in y or y.start in x for x in own for y in calling)


def _bcis_beside(place: Stack, stacks: Iterable[Stack]) -> list[int]:
    """Where these stacks pass through the same inlined call that `place` is in."""
    if not place:
        return []
    depth, name, callers = len(place), place[0].method.name, call_path(place[1:])
    outer = (stack[-depth:] for stack in stacks if len(stack) >= depth)
    frames = (stack[0] for stack in outer if call_path(stack[1:]) == callers)
    return [frame.bci for frame in frames if frame.method.name == name and frame.bci >= 0]


def call_path(stack: Stack) -> list[tuple[str, int]]:
    """What a listing and a compile log both tell of a stack."""
    return [(frame.method.name, frame.bci) for frame in stack]


def _with_new_depths(every: Sequence[Loop], kept: Sequence[Loop]) -> Iterator[Loop]:
    """A loop's depth counts only the loops around it that are kept."""
    addresses = {loop.address for loop in kept}
    around: list[Loop] = []
    for loop in every:
        around = [each for each in around if each.depth < loop.depth]
        if loop.address in addresses:
            dropped = sum(each.address not in addresses for each in around)
            yield replace(loop, depth=loop.depth - dropped)
        around.append(loop)
