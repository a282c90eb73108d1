"""Which allocations, boxes and locks C2 took out, which remain, and what seems to keep them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java import operands
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import CONSTRUCTOR, PRIMITIVES, java_type, parameter_types
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.model.task import CallSite, Task

AllocationKind = Literal["allocation", "box", "lock"]
EscapeSite = CallSite | Literal["returned"]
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
    sites = task and _EscapeSites(task, places)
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


class _EscapeSites:
    """What an object escapes into. The log has no data flow, so the bytecode is followed."""

    def __init__(self, task: Task, places: FrameResolver) -> None:
        self._task, self._places = task, places
        self._calls: dict[Stack, list[CallSite]] = defaultdict(list)
        for place, call in task.walk():
            # The slow path of an intrinsic is logged too, and is seldom in the code.
            if call.reason != "native method":
                self._calls[place].append(call)

    @property
    def guesses(self) -> bool:
        """Without the class files, only types are left to go by."""
        return not self._places.bytecodes(self._task.method)

    def of(self, place: Stack, type_: str, is_alone: bool) -> EscapeSite | None:
        """`is_alone` says that the code allocates no other object of this type."""
        if self.guesses:
            return next(self._guess(place, type_, is_alone), None)
        return next(self._of_result(place, set()), None)

    def _of_result(self, place: Stack, seen: set[object]) -> Iterator[EscapeSite]:
        site, outer = place[0], place[1:]
        if place not in seen:
            seen.add(place)
            uses = operands.uses_of_result(self._places.bytecodes(site.method), site.bci)
            yield from self._follow(uses, site.method, outer, seen)

    def _follow(
        self, uses: list[operands.OperandUse], method: Method, outer: Stack, seen: set[object]
    ) -> Iterator[EscapeSite]:
        """Down into the callees that were inlined, and up into the method's callers."""
        for use in uses:
            code, slot = use.code, use.slot
            if code.name == "areturn" and outer:
                yield from self._of_result(outer, seen)
            elif code.name == "areturn":
                yield "returned"
            place = (Frame(method, code.bci), *outer)
            for call in self._calls.get(place, ()):
                if call.is_made:
                    yield call
                elif call.outcome == "inlined" and (place, call.callee, slot) not in seen:
                    seen.add((place, call.callee, slot))
                    inner = operands.uses_of_parameter(self._places.bytecodes(call.callee), slot)
                    yield from self._follow(inner, call.callee, place, seen)

    def _guess(self, place: Stack, type_: str, is_alone: bool) -> Iterator[EscapeSite]:
        """A later call that takes an object of just this class, or else the method's result."""
        for at, calls in self._calls.items():
            for call in calls if _bcis_outermost_first(at) > _bcis_outermost_first(place) else ():
                is_constructor = (call.callee.holder, call.callee.name) == (type_, CONSTRUCTOR)
                is_own = is_constructor and at[1:] == place[1:]
                if call.is_made and (is_own or (is_alone and _takes(call, type_))):
                    yield call
        result = (self._task.method.signature or "").partition(")")[2]
        if is_alone and type_ in parameter_types(result):
            yield "returned"


def _takes(call: CallSite, type_: str) -> bool:
    is_receiver = call.callee.holder == type_ and not call.is_static
    return is_receiver or type_ in parameter_types(call.callee.signature or "")


def _bcis_outermost_first(place: Stack) -> list[int]:
    return [site.bci for site in reversed(place)]
