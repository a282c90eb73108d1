"""Which allocations, boxes and locks C2 took out, which remain, and what seems to keep them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.decisions.escape_sites import EscapeSites
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import PRIMITIVES, java_type
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.model.task import CallSite, Task

AllocationKind = Literal["allocation", "box", "lock"]
EscapeKind = Literal["call", "returned", "flag", "c1"]

_BOXES = {
    f"java.lang.{name}"
    for name in ("Integer", "Character", *map(str.capitalize, PRIMITIVES.values()))
}
_BUILDERS = ("java.lang.StringBuilder", "java.lang.StringBuffer")
"""C2 may replace a chain of appends by one array and one String, at the builder's bytecode."""
_SWITCHES = ("DoEscapeAnalysis", "EliminateAllocations")


class Allocation(Struct, frozen=True):
    kind: AllocationKind
    type: str | None
    """As Java spells it: `int[]`. A lock has none."""
    place: Stack
    eliminated: bool
    kept_by: EscapeKind | None = None
    call: CallSite | None = None
    """The call that it escapes into."""
    flag: str | None = None
    is_guess: bool = False
    """Whether the call or the return was found by its type alone, for want of bytecode."""


def eliminated(task: Task) -> Iterator[Allocation]:
    found = [_boxed(x.kind, x.type and java_type(x.type), x.place) for x in task.removals]
    # Most boxes go before escape analysis begins, and the log then only lacks their inlining.
    dropped = ((at, call.callee) for at, call in task.walk() if call.is_dropped)
    found += [("box", callee.holder, at) for at, callee in dropped if _is_boxing(callee)]
    return (Allocation(*each, eliminated=True) for each in dict.fromkeys(found))


def remaining(
    verdict: Verdict, task: Task | None, places: FrameResolver, flags: Mapping[str, str]
) -> Iterator[Allocation]:
    """The allocations that the code still has, and then its locks."""
    placed = ((each.type, _place_of(each.stack, places)) for each in verdict.allocations)
    typed = dict.fromkeys(_boxed("allocation", _type(x, at, places), at) for x, at in placed)
    how_many = Counter(type_ for _, type_, _ in typed)
    switch = next((name for name in _SWITCHES if flags.get(name) == "false"), None)
    sites = task and EscapeSites(task, places)
    for kind, type_, place in typed:
        kept = Allocation(kind, type_, place, eliminated=False)
        if task and task.tier != TOP_TIER:
            yield replace(kept, kept_by="c1")
        elif switch:
            yield replace(kept, kept_by="flag", flag=switch)
        elif not (sites and type_ and place) or _allocated_type(place, places) not in (None, type_):
            yield kept
        else:
            site = sites.of(place, type_, is_alone=how_many[type_] == 1)
            if isinstance(site, CallSite):
                yield replace(kept, kept_by="call", call=site, is_guess=sites.guesses)
            else:
                yield replace(kept, kept_by=site, is_guess=sites.guesses)
    for place in dict.fromkeys(_place_of(each.stack, places) for each in verdict.locks):
        yield Allocation("lock", None, place, eliminated=False)


def _place_of(stack: Stack, places: FrameResolver) -> Stack:
    return tuple(Frame(places.method_of(stack[n:]), each.bci) for n, each in enumerate(stack))


def _type(stated: str | None, place: Stack, places: FrameResolver) -> str | None:
    written = _allocated_type(place, places)
    return written if written and written not in _BUILDERS else stated and java_type(stated)


def _allocated_type(place: Stack, places: FrameResolver) -> str | None:
    """The type that the bytecode there allocates."""
    for code in places.bytecodes(place[0].method) if place else ():
        if code.bci == place[0].bci and "new" in code.name:
            return java_type(code.operand) + "[]" * (code.name in ("newarray", "anewarray"))
    return None


def _boxed(
    kind: AllocationKind, type_: str | None, place: Stack
) -> tuple[AllocationKind, str | None, Stack]:
    """A box is put where the program asked for it, and not inside valueOf."""
    if len(place) > 1 and _is_boxing(place[0].method):
        return "box", place[0].method.holder, place[1:]
    return kind, type_, place


def _is_boxing(method: Method) -> bool:
    return method.name == "valueOf" and method.holder in _BOXES
