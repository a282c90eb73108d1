"""What an object escapes into. The log has no data flow, so the bytecode is followed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.model.java import operands
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import CONSTRUCTOR, parameter_types
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.model.task import CallSite, Task

EscapeSite = CallSite | Literal["returned"]


class EscapeSites:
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
        found = (
            self._guess(place, type_, is_alone) if self.guesses else self._of_result(place, set())
        )
        return next(found, None)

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
