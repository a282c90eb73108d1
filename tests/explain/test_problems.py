"""The figures and places in the message for each kind of JIT problem."""

import pytest

from hsdisctl.analysis.decisions.problems import Problem
from hsdisctl.explain import glossary
from hsdisctl.explain.problems import fix_for, fix_for_failure, message, trap_words
from hsdisctl.explain.wording import counted
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import CallSite, Deoptimization, History, MissedCall

WORK, STEP = Method("a.Foo", "work"), Method("a.Foo", "step")


def missed_at(*places, bytecodes=400):
    return [
        MissedCall(CallSite(bci, STEP, "direct", bytecodes=bytecodes), Frame(WORK, bci), WORK)
        for bci in places
    ]


def storm(discarded, *counts, action="reinterpret"):
    traps = tuple(
        Deoptimization(1, reason, action, (Frame(STEP, 3), Frame(WORK, 9)), count)
        for reason, count in zip(("unstable_if", "null_check"), counts, strict=False)
    )
    return Problem("deoptimization-storm", WORK, history=History(traps, discarded))


@pytest.mark.parametrize(
    ("places", "others"),
    [([7], ""), ([7, 7], ""), ([7, 2], " and 1 other place"), ([7, 2, 9], " and 2 other places")],
)
def test_the_hottest_site_is_named_and_the_others_are_counted(places, others):
    problem = Problem("not-inlined", STEP, missed=missed_at(*places))
    expected = f"a.Foo::step is not inlined in a.Foo::work at bytecode 7{others}. "
    assert message(problem, {}).startswith(expected)


@pytest.mark.parametrize(
    ("problem", "phrase"),
    [
        (Problem("code-cache-full", None), "The code cache was full"),
        (
            Problem("huge-method", STEP, missed=missed_at(7, bytecodes=9000)),
            "it has 9,000 bytes of bytecode, and HotSpot compiles no more than 8,000.",
        ),
        (
            Problem("huge-compilation", WORK, code_bytes=40000),
            "a.Foo::work has 40,000 bytes of code, and outgrows an instruction cache.",
        ),
        (
            Problem("huge-compilation", WORK, missed=missed_at(7, 9)),
            "a.Foo::work had no budget left to inline 2 hot calls.",
        ),
        (storm(8), "a.Foo::work lost its C2 code 8 times."),
        (storm(1, 300, 4), "lost its C2 code 1 time, and left it for the interpreter 304 times"),
        (storm(0, 300), "a.Foo::work left its C2 code for the interpreter 300 times"),
        (storm(0, 300, 4), "most often for unstable_if in a.Foo::step at bytecode 3."),
    ],
)
def test_each_kind_gives_its_figures(problem, phrase):
    assert phrase in message(problem, {})


def test_the_fix_fits_the_cause():
    assert fix_for(storm(8, 300)).startswith("Warm the method up")
    assert fix_for(storm(8)).startswith("Warm the method up")
    too_big = MissedCall(CallSite(0, STEP, "direct", "hot method too big"), None, None)
    assert fix_for(Problem("not-inlined", STEP, missed=[too_big, *missed_at(7)]))
    assert fix_for(storm(0, 300, action="none")).startswith("The code is kept")
    assert fix_for(Problem("failed-compilation", WORK, reason="out of nodes")).startswith("Split")
    assert fix_for(Problem("failed-compilation", WORK, reason="unbalanced monitors")) is None


@pytest.mark.parametrize(
    ("reason", "beginning"),
    [
        ("OSR starts with non-empty stack", "The loop runs inside an expression."),
        ("stack not empty at OSR entry point", "The loop runs inside an expression."),
        ("java.lang.StackOverflowError: overflow", "The compiler itself threw that"),
    ],
)
def test_a_failures_fix_follows_its_reason(reason, beginning):
    assert fix_for_failure(reason).startswith(beginning)


@pytest.mark.parametrize(
    ("reason", "entry"),
    [
        ("unstable_if", "reason-unstable-if"),
        ("bimorphic_or_optimized_type_check", "reason-bimorphic"),
        ("unheard_of", None),
    ],
)
def test_a_trap_is_explained_by_its_first_name(reason, entry):
    words = f"{reason}. {glossary.entry(entry).summary}" if entry else reason
    assert trap_words(Deoptimization(1, reason, "none", (), 1)) == words


def test_what_the_log_does_not_say_is_left_out():
    trap = Deoptimization(1, "null_check", "none", (), 2)
    problems = [
        Problem("deoptimization-storm", WORK, history=History((trap,), 0)),
        Problem("failed-compilation", WORK),
        Problem("not-inlined", STEP, missed=[MissedCall(CallSite(0, STEP, "direct"), None, None)]),
    ]
    assert [message(each, {}) for each in problems] == [
        "a.Foo::work left its C2 code for the interpreter 2 times, most often for null_check.",
        "C2 could not compile a.Foo::work: no reason is given.",
        "a.Foo::step is not inlined. HotSpot gives no reason.",
    ]


def test_a_count_has_its_nouns_plural():
    counts = [(0, "call"), (1, "switch"), (1200, "switch")]
    assert [counted(*each) for each in counts] == ["0 calls", "1 switch", "1,200 switches"]
