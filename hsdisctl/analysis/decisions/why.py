"""Joins one compilation's log to its code: calls, allocations, locks and deoptimisations."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from hsdisctl.analysis.decisions import escapes
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import FindClass, FrameResolver
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Recording
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import CallSite, History, history_of


class PlacedCall(Struct, frozen=True):
    place: Stack
    call: CallSite
    is_hot: bool


class Why(Struct, frozen=True):
    """None is what the source does not record."""

    places: FrameResolver
    flags: Mapping[str, str]
    calls: tuple[PlacedCall, ...] | None
    allocations: tuple[Allocation, ...]
    """With boxes and locks."""
    knows_remaining: bool
    history: History | None


def answer(
    recording: Recording,
    compilation: Compilation,
    verdict: Verdict | None,
    find_class: FindClass,
    focus: Callable[[Method], bool] | None = None,
) -> Why:
    """With `focus`, only what lies within the inlined copies of those methods."""
    task, flags = recording.task(compilation), recording.jvm.flags
    places = FrameResolver(verdict.blob if verdict else None, task, find_class)

    def is_wanted(place: Stack) -> bool:
        return not focus or any(focus(site.method) for site in place)

    history = calls = None
    found = list(escapes.remaining(verdict, task, places, flags)) if verdict else []
    if task:
        calls = tuple(PlacedCall(at, x, task.is_hot(x)) for at, x in task.walk() if is_wanted(at))
        found += escapes.eliminated(task)
    if (fired := recording.deoptimizations(compilation.method)) is not None:
        lost = 0 if focus else recording.lost_compilations(compilation.method)
        history = history_of((each for each in fired if is_wanted(each.place)), lost)
    allocations = tuple(each for each in found if is_wanted(each.place))
    return Why(places, flags, calls, allocations, bool(verdict and verdict.is_followed), history)
