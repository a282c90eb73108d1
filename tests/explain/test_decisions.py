"""The words for the JIT's decisions: inlining, escapes and the problems of a whole run."""

import pytest

from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.problems import Problem
from hsdisctl.explain import calls, escapes, problems
from hsdisctl.model.compilers import named
from hsdisctl.model.java.method import Method
from hsdisctl.model.task import CallSite, Receiver

WORK = Method("a.Foo", "work", "()V")


def call(reason, outcome="direct", **facts):
    return CallSite(3, WORK, outcome, reason, **facts)


@pytest.mark.parametrize(
    ("site", "ending"),
    [
        (call("hot method too big", bytecodes=400), "(400 bytes, and FreqInlineSize is 325)."),
        (call("too big", bytecodes=90), "(90 bytes, and MaxInlineSize is 70)."),
        (
            call("already compiled into a big method", code_bytes=3000),
            "(3000 bytes, and the limit is InlineSmallCode).",
        ),
        (call("inlining too deep"), "(the limit is MaxInlineLevel)."),
        (call("a new reason"), "HotSpot says: a new reason."),
        (call(""), "HotSpot gives no reason."),
        (
            call("virtual call", "virtual", receivers=(Receiver("a.A", 0.5), Receiver("a.B", 0.3))),
            "too many classes: A 50%, B 30%, others 20%.",
        ),
        (call("virtual call", "virtual", receivers=(Receiver("a.A", 1),)), "saw only A 100%."),
    ],
)
def test_why_a_call_is_not_inlined(site, ending):
    assert calls.why(site, {"MaxInlineSize": "70"}).endswith(ending)


@pytest.mark.parametrize(
    ("facts", "beginning"),
    [
        ({"kept_by": "flag", "flag": "DoEscapeAnalysis"}, "-XX:-DoEscapeAnalysis keeps it."),
        ({"kept_by": "returned"}, "The method returns it,"),
        ({"kept_by": "returned", "is_guess": True}, "The method returns this type,"),
        ({"kept_by": "call", "call": call("")}, "It probably escapes into Foo::work"),
        ({"kept_by": "call", "call": call(""), "is_guess": True}, "It may escape into Foo::work"),
    ],
)
def test_a_guess_at_an_escape_says_that_it_is_one(facts, beginning):
    allocation = Allocation("object", "a.Point", (), eliminated=False, **facts)
    assert escapes.what(allocation) == "new Point"
    assert escapes.why_kept(allocation, {}).startswith(beginning)


@pytest.mark.parametrize(("jit", "compiler"), [("c1", "C1"), ("c2", "C2"), ("jvmci", "Graal")])
def test_a_failed_compilation_names_its_compiler(jit, compiler):
    problem = Problem("failed-compilation", WORK, reason="out of nodes", compiler=named(jit))
    assert problems.message(problem, {}).startswith(f"{compiler} could not compile a.Foo::work")
