"""Which allocations, boxes and locks C2 took out, which remain, and what seems to keep them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from hsdisctl.analysis.places import Places
from hsdisctl.java.method import Method
from hsdisctl.java.names import CONSTRUCTOR, PRIMITIVES, parameter_types
from hsdisctl.listing.marks import Stack
from hsdisctl.recording.model import TOP_TIER
from hsdisctl.recording.task import Call, Place, Site, Task

Kind = Literal["allocation", "box", "lock"]
Cause = Literal["call", "returned", "flag", "c1"]

_BOXES = {
    f"java.lang.{name}"
    for name in ("Integer", "Character", *map(str.capitalize, PRIMITIVES.values()))
}
_SWITCHES = ("DoEscapeAnalysis", "EliminateAllocations")


@dataclass(frozen=True)
class Allocation:
    kind: Kind
    type: str | None
    """As Java spells it: `int[]`. A lock has none."""
    place: Place
    eliminated: bool
    kept_by: Cause | None = None
    call: Call | None = None
    """The one that keeps it. That is inferred from types, since the log has no data flow."""
    flag: str | None = None


def eliminated(task: Task) -> Iterator[Allocation]:
    found = [_boxed(x.kind, x.type and _spelled(x.type), x.place) for x in task.removals]
    # Most boxes go before escape analysis begins, and the log then only lacks their inlining.
    dropped = ((at, call.callee) for at, call in task.walk() if call.is_dropped)
    found += [("box", callee.holder, at) for at, callee in dropped if _is_boxing(callee)]
    return (Allocation(*each, eliminated=True) for each in dict.fromkeys(found))


def remaining(
    found: Iterable[tuple[str | None, Stack]],
    task: Task | None,
    places: Places,
    flags: Mapping[str, str],
) -> Iterator[Allocation]:
    """`found` are the types and places of the allocations that the code still has."""
    sites = {place_of(stack, places): type_ for type_, stack in found}
    typed = [_boxed("allocation", _type(type_, at, places), at) for at, type_ in sites.items()]
    made = [(place, call) for place, call in task.walk() if call.is_made] if task else []
    how_many = Counter(type_ for _, type_, _ in typed)
    switch = next((name for name in _SWITCHES if flags.get(name) == "false"), None)
    for kind, type_, place in typed:
        call = _taker(type_, place, made, is_alone=how_many[type_] == 1) if type_ else None
        cause: Cause | None = None
        if task and task.tier < TOP_TIER:
            cause = "c1"
        elif switch:
            cause = "flag"
        elif call:
            cause = "call"
        elif task and how_many[type_] == 1 and type_ == _result_type(task.method):
            cause = "returned"
        yield Allocation(kind, type_, place, False, cause, call, switch)


def place_of(stack: Stack, places: Places) -> Place:
    return tuple(Site(places.method_of(stack[n:]), each.bci) for n, each in enumerate(stack))


def _type(stated: str | None, place: Place, places: Places) -> str | None:
    site = place[0] if place else None
    codes = (x for x in places.bytecodes(site.method) if x.bci == site.bci) if site else ()
    if (code := next(iter(codes), None)) and "new" in code.name:
        return _spelled(code.operand) + "[]" * (code.name in ("newarray", "anewarray"))
    return stated and _spelled(stated)


def _boxed(kind: Kind, type_: str | None, place: Place) -> tuple[Kind, str | None, Place]:
    """A box is put where the program asked for it, and not inside valueOf."""
    if len(place) > 1 and _is_boxing(place[0].method):
        return "box", place[0].method.holder, place[1:]
    return kind, type_, place


def _is_boxing(method: Method) -> bool:
    return method.name == "valueOf" and method.holder in _BOXES


def _taker(type_: str, place: Place, made: list[tuple[Place, Call]], is_alone: bool) -> Call | None:
    """A later call that was not inlined, and takes an object of just this class."""
    later = [(at, call) for at, call in made if _path(at) > _path(place)]
    for at, call in later:
        callee = call.callee
        if callee.name == CONSTRUCTOR and callee.holder == type_:
            if is_alone or at[1:] == place[1:]:
                return call
        elif is_alone and call.reason != "native method" and _takes(call, type_):
            return call
    return None


def _takes(call: Call, type_: str) -> bool:
    is_receiver = call.callee.holder == type_ and not call.is_static
    return is_receiver or type_ in parameter_types(call.callee.signature or "")


def _path(place: Place) -> list[int]:
    return [site.bci for site in reversed(place)]


def _result_type(method: Method) -> str:
    return next(iter(parameter_types((method.signature or "").partition(")")[2])), "void")


def _spelled(name: str) -> str:
    """The JVM calls `int[]` by its descriptor, `[I`."""
    dotted = name.replace("/", ".")
    return next(iter(parameter_types(dotted)), dotted) if name.startswith("[") else dotted
