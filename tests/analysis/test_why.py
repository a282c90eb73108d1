"""One compilation's log, joined to its code."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions.why import answer
from hsdisctl.model.compilers import C1
from hsdisctl.model.jit_state import MethodState
from hsdisctl.model.task import Deoptimization, Removal, Task
from tests.analysis.loops.support import RANGE_TRAP, verdict_of
from tests.support.listed import at, call, new, site
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, frame, method

RUN = compiled(1, "App::run")
OUTSIDE = (frame("App::run", 1),)
INSIDE = (frame("App::leaf", 2), frame("App::step", 4), frame("App::run", 3))
CONSOLE = replace(WHOLE_LOG, decisions="printed")


def why(verdict=None, task=None, focus=None, coverage=WHOLE_LOG, made=(RUN,), **facts):
    recording = MadeUpRecording(made, coverage=coverage, flags={"UseFMA": "false"})
    vars(recording).update(facts, task=lambda compilation: task)
    is_wanted = focus and (lambda each: each.name == focus)
    return answer(recording, made[0], verdict, lambda holder: None, is_wanted)


def routine(name, *frames):
    return f"callq *%r10{at(*frames)} ;{{runtime_call {name}}}"


def test_what_the_source_does_not_record_is_unknown():
    cut = replace(WHOLE_LOG, is_whole=False)
    found = why(coverage=cut, made=[compiled(1, "App::run", 3)])
    assert (found.calls, found.history, found.allocations, found.routines) == (None, None, (), ())
    assert (found.knows_remaining, found.is_task_whole, found.is_log_whole) == (False, True, False)
    assert (found.compiler, found.flags) == (C1, {"UseFMA": "false"})


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_task_may_be_cut_in_a_whole_log(is_whole):
    found = why(task=Task(RUN, is_whole=is_whole))
    assert (found.calls, found.is_task_whole, found.is_log_whole) == ((), is_whole, True)


@pytest.mark.parametrize(
    ("facts", "knows"),
    [({}, True), ({"is_followed": False}, False), ({"is_decoded": False}, False)],
)
def test_only_code_that_was_read_whole_tells_what_remains(facts, knows):
    assert why(replace(verdict_of("nop | retq"), **facts)).knows_remaining is knows


def test_routines_are_the_jvms_code_on_the_usual_path_each_once():
    usual = " | ".join(map(routine, ("dsin", "jint_fill", "dsin", "d2i_fixup")))
    listing = f"jae @cold | {usual} | {call('work')} | retq | cold: {routine('dcos')}"
    assert why(verdict_of(f"{listing} | {RANGE_TRAP}")).routines == ("dsin", "jint_fill")


@pytest.mark.parametrize(
    ("focus", "calls", "types", "routines", "counts"),
    [
        (None, ["step", "leaf", "other"], ["A", "B", "C", "D"], ("dsin", "dcos"), [7, 5]),
        ("step", ["leaf"], ["B", "D"], ("dcos",), [5]),
    ],
)
def test_a_focus_keeps_what_lies_within_the_method(focus, calls, types, routines, counts):
    inside = ("App::leaf@2", "App::step@4", "App::run@3")
    objects = f"{new('A', 'App::run@1')} | {new('B', *inside)}"
    verdict = verdict_of(
        f"{objects} | {routine('dsin', 'App::run@1')} | {routine('dcos', *inside)} | retq"
    )
    task = Task(
        RUN,
        calls=[site(3, "App::step", "inlined", site(4, "App::leaf")), site(9, "App::other")],
        removals=[Removal("allocation", "C", OUTSIDE), Removal("allocation", "D", INSIDE)],
    )
    traps = [Deoptimization(1, "null_check", "none", *x) for x in ((OUTSIDE, 7), (INSIDE, 5))]
    found = why(verdict, task, focus, deoptimized={RUN.method: traps})
    assert [each.call.callee.name for each in found.calls] == calls
    assert [each.type for each in found.allocations] == types
    assert found.routines == routines
    assert [each.count for each in found.history.traps] == counts


def test_lost_code_is_the_whole_methods_and_not_its_inlined_parts():
    made = [replace(RUN, discarded="replaced")]
    assert [why(made=made, focus=x).history.discarded for x in (None, "step")] == [1, 0]


def test_a_console_has_a_history_only_if_it_shows_a_trap_or_lost_code():
    traps = {RUN.method: [Deoptimization(1, "null_check", "none", OUTSIDE, 2)]}
    assert why().history.traps == ()
    assert why(coverage=CONSOLE).history is None
    assert why(coverage=CONSOLE, deoptimized=traps).history.fired == 2
    assert why(coverage=CONSOLE, made=[replace(RUN, discarded="replaced")]).history.discarded == 1


@pytest.mark.parametrize(("focus", "name"), [(None, "run"), ("step", "step")])
def test_the_jits_data_is_that_of_the_method_asked_for(focus, name):
    states = [MethodState(method(f"App::{each}"), 9) for each in ("run", "step", "leaf")]
    found = why(focus=focus, method_states=lambda compilation: states)
    assert [each.method.name for each in found.states] == [name]
