"""Joins one compilation's log to its code: calls, allocations, locks and deoptimisations."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from hsdisctl.analysis.decisions import call_sites, escapes
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import FindClass, FrameResolver
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.compilers import C2, Compilation, Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.model.jit_state import MethodState
from hsdisctl.model.recording import Recording
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import History, history_of


class Why(Struct, frozen=True):
    """None is what the source does not record."""

    places: FrameResolver
    flags: Mapping[str, str]
    calls: tuple[PlacedCall, ...] | None
    allocations: tuple[Allocation, ...]
    """With boxes and locks."""
    knows_remaining: bool
    history: History | None
    routines: tuple[str, ...] = ()
    """The JVM's own code that the usual path calls, of which the log says nothing."""
    is_task_whole: bool = True
    is_log_whole: bool = True
    compiler: Compiler = C2
    states: tuple[MethodState, ...] = ()
    """The JIT's own data on the methods that were asked for. Only a JVM's memory has it."""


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
        return not focus or any(focus(places.method_of(place[n:])) for n in range(len(place)))

    history = calls = None
    found = list(escapes.remaining(verdict, task, places, flags)) if verdict else []
    if task:
        calls = tuple(x for x in call_sites.placed(task, verdict, flags) if is_wanted(x.place))
        found += escapes.eliminated(task)
    if (fired := recording.deoptimizations(compilation.method)) is not None:
        lost = 0 if focus else recording.lost_compilations(compilation.method)
        history = history_of((each for each in fired if is_wanted(each.place)), lost)
        # A console shows traps only if it was asked to, and does not say whether it was.
        if recording.coverage.decisions != "logged" and not (history.traps or lost):
            history = None
    allocations = tuple(each for each in found if is_wanted(each.place))
    usual = (x for at, x in verdict.callees.items() if at not in verdict.cold) if verdict else ()
    routines = (x.name for x in usual if x.is_usual and x.kind != "java" and is_wanted(x.stack))
    states = recording.method_states(compilation)
    return Why(
        places,
        flags,
        calls,
        allocations,
        knows_remaining=bool(verdict and verdict.is_followed and verdict.is_decoded),
        history=history,
        routines=tuple(dict.fromkeys(routines)),
        is_task_whole=not task or task.is_whole,
        is_log_whole=recording.coverage.is_whole,
        compiler=compilation.jit,
        states=tuple(x for x in states if focus(x.method)) if focus else tuple(states[:1]),
    )
