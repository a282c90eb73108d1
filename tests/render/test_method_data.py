"""What `--why` takes from a recording, and what it shows of a running JVM's own counts."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.why import answer
from hsdisctl.model.compilers import JVMCI, OPENJ9
from hsdisctl.model.jit_state import BranchProfile, MethodState, TypeProfile
from hsdisctl.model.task import CallSite, Deoptimization, History, Removal, Task
from hsdisctl.render import why
from tests.analysis.loops.support import CALL, NEW, RANGE_TRAP, verdict_of
from tests.render.test_why_words import NOTHING, at, call, costs, in_full
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, frame, method

ADD, INNER = compiled(1, "Foo::add"), method("Bar::inner")
TYPES = (
    TypeProfile(9, True, (("A", 2000), ("B", 1)), 3),
    TypeProfile(2, False, (("C", 1),), 0),
    TypeProfile(4, True, (), 0),
)
STATE = MethodState(
    ADD.method,
    20,
    ("C2", "C2 OSR"),
    TYPES,
    (BranchProfile(5, 1000, 2),),
    {"null_check": 3, "unstable_if": 1},
    True,
)
CUT = "the log ends before the compilation does, so some may be missing"


def test_the_counts_stand_in_the_order_of_the_bytecode():
    assert in_full(states=(STATE, MethodState(INNER, 5)))[3:] == [
        (
            "Profile of Foo::add: these counts describe the warm-up, since the top tier's code "
            "does not count"
        ),
        "  Foo::add@2  type test  C 1",
        "  Foo::add@5  branch     jumped 1,000, went on 2",
        "  Foo::add@9  call       A 2,000, B 1, others 3",
        "  Traps: null_check 3, unstable_if 1",
        "  It is marked as not compilable by C2 and C2 OSR.",
        "Profile of Bar::inner: the JVM has none, or does not describe it",
    ]


def test_the_counts_as_json():
    counted, bare = why.as_json(replace(NOTHING, states=(STATE, MethodState(INNER, 5))))[
        "method_data"
    ]
    assert counted == {
        "method": "Foo::add",
        "not_compilable_by": ["C2", "C2 OSR"],
        "types": [
            {"bci": 9, "is_call": True, "classes": {"A": 2000, "B": 1}, "others": 3},
            {"bci": 2, "is_call": False, "classes": {"C": 1}, "others": 0},
        ],
        "branches": [{"bci": 5, "taken": 1000, "not_taken": 2}],
        "traps": {"null_check": 3, "unstable_if": 1},
    }
    assert [bare[key] for key in ("types", "branches", "traps")] == [None] * 3
    assert why.as_json(NOTHING)["method_data"] is None


def test_a_task_that_is_cut_short_claims_nothing():
    assert in_full(is_task_whole=False)[:2] == [f"Calls: {CUT}", f"Allocations and locks: {CUT}"]
    described = why.as_json(replace(NOTHING, is_task_whole=False))
    assert [described[key] for key in ("call_sites", "allocations", "locks")] == [None] * 3
    some = replace(
        NOTHING,
        is_task_whole=False,
        calls=(call("B::f", at(1)),),
        allocations=(Allocation("lock", None, (), False),),
    )
    assert [len(why.as_json(some)[key]) for key in ("call_sites", "locks")] == [1, 1]


def test_other_compilers_say_why_it_is_unknown():
    unread = "unknown, since hsdisctl does not read {}'s own account of them"
    assert in_full(compiler=JVMCI, calls=None)[0] == f"Calls: {unread.format('Graal')}"
    _, remaining, traps = in_full(compiler=OPENJ9, calls=None, history=None, knows_remaining=False)
    assert "since OpenJ9's code is not analysed;" in remaining
    assert traps == f"Deoptimisations: {unread.format('OpenJ9')}"


def test_lost_code_without_traps():
    history = History((), 8)
    assert in_full(history=history)[-1] == "Deoptimisations: it lost its C2 code 8 times."
    assert costs(history=history) == ["? deoptimised This method lost its C2 code 8 times."]
    described = why.as_json(replace(NOTHING, history=history))
    assert (described["discarded_compilations"], described["deoptimization_storm"]) == (8, True)


def test_all_notes_have_the_costly_ones_first():
    calls = (
        call("B::inlined", at(1), "inlined", bytecodes=5, count=9),
        call("B::cold", at(2), is_hot=False),
        call("B::hot", at(3)),
    )
    history = History((Deoptimization(1, "odd", "none", at(4), 1),), 0)
    found = replace(
        NOTHING, calls=calls, allocations=(Allocation("lock", None, at(5), True),), history=history
    )
    assert [(x.place[0].bci, x.costs) for x in why.notes(found)] == [
        (3, True),
        (1, False),
        (2, False),
        (5, False),
        (4, False),
    ]
    assert (
        in_full(calls=calls, routines=("fill",))[0]
        == "Calls: besides those below, it calls the JVM's fill"
    )


@pytest.fixture
def recording():
    lost = compiled(2, "Foo::add", discarded="it was replaced")
    made, inside = MadeUpRecording((ADD, lost)), (frame("Bar::inner", 1), frame("Foo::add", 3))
    calls = [CallSite(3, INNER, "inlined", calls=[CallSite(1, method("Baz::f"), "direct")])]
    made.task = lambda compilation: Task(
        ADD, calls=calls, removals=[Removal("lock", None, inside), Removal("box", "a", at(7))]
    )
    made.deoptimized = {
        ADD.method: [Deoptimization(1, "odd", "none", place, 1) for place in (inside, at(8))]
    }
    made.method_states = lambda compilation: (STATE, MethodState(INNER, 5))
    return made


@pytest.mark.parametrize(
    ("focus", "counts", "state"),
    [(None, (2, 3, 2, 1), "add"), (lambda x: x.name == "inner", (1, 1, 1, 0), "inner")],
)
def test_a_focus_keeps_only_what_lies_within_the_inlined_method(focus, counts, state, recording):
    stub = "callq *%r10 ;{{runtime_call {}}}".format
    code = (
        f"{stub('outer')} | {stub('fill')} ; - Bar::inner@1 | {CALL} | {NEW} | jo @cold | retq | "
        f"cold: {stub('rare')} | {RANGE_TRAP}"
    )
    found = answer(recording, ADD, verdict_of(code), lambda holder: None, focus)
    assert (
        len(found.calls),
        len(found.allocations),
        len(found.history.traps),
        found.history.discarded,
    ) == counts
    assert ([x.method.name for x in found.states], found.routines) == (
        [state],
        ("fill",) if focus else ("outer", "fill"),
    )
    assert (found.knows_remaining, found.is_task_whole) == (True, False)


@pytest.mark.parametrize(
    ("decisions", "has_traps", "has_lost", "is_known"),
    [
        ("logged", False, False, True),
        ("printed", False, False, False),
        ("printed", True, False, True),
        ("printed", False, True, True),
    ],
)
def test_a_console_without_traps_proves_nothing(
    decisions, has_traps, has_lost, is_known, recording
):
    recording.coverage = replace(WHOLE_LOG, decisions=decisions)
    recording.deoptimized = recording.deoptimized if has_traps else {}
    recording.compilations, recording.task = (
        recording.compilations[: 1 + has_lost],
        lambda compilation: None,
    )
    found = answer(recording, ADD, None, lambda holder: None)
    assert (found.history is not None, found.calls, found.knows_remaining, found.is_task_whole) == (
        is_known,
        None,
        False,
        True,
    )


@pytest.mark.parametrize("lack", ["is_followed", "is_decoded"])
def test_what_remains_is_known_only_from_all_the_code(lack, recording):
    verdict = replace(verdict_of("nop | retq"), **{lack: False})
    assert not answer(recording, ADD, verdict, lambda holder: None).knows_remaining
