"""How a run's problems are grouped and ranked, and what each says."""

from typing import get_args

from hsdisctl.analysis.decisions.problems import Problem, ProblemKind, find_problems
from hsdisctl.model.compilers import C1, C2, JVMCI, TRUFFLE
from hsdisctl.model.java.method import Method
from hsdisctl.model.task import Bailout, CallSite, Deoptimization, MissedCall
from tests.support.made_up import MadeUpRecording, compiled, frame, method

ADD, RUN = method("Foo::add"), method("Foo::run")
GRAAL = {"UseJVMCICompiler": "true"}


def problems(*compilations, flags=(), **facts):
    recording = MadeUpRecording(compilations, flags=dict(flags))
    vars(recording).update(facts)
    return find_problems(recording)


def names(**facts):
    return [each.method.name for each in problems(**facts)]


def missed(name, count=1, outcome="direct", bci=0, within=ADD, **facts):
    call = CallSite(bci, method(name), outcome, count=count, **facts)
    return MissedCall(call, frame("Foo::add", bci), within)


def fired(count):
    return [Deoptimization(1, "null_check", "none", (), count)]


def test_each_site_and_callee_counts_once_by_its_hottest_copy():
    calls = [missed("A::f", 50), missed("A::f", 20), missed("A::g", 7), missed("A::f", 3, bci=4)]
    assert Problem("not-inlined", ADD, missed=[*calls, missed("A::h", None)]).calls == 60


def test_only_what_healthy_programs_have_too_is_a_hint():
    hints = [kind for kind in get_args(ProblemKind) if Problem(kind, ADD).is_hint]
    assert hints == ["huge-compilation", "megamorphic-call", "not-inlined"]


def test_a_problem_is_the_users_unless_its_method_is_the_jdks():
    methods = (None, ADD, method("java.A::f"))
    assert [Problem("not-inlined", each).is_own for each in methods] == [True, True, False]


def test_storms_rank_by_how_often_their_traps_fired():
    assert names(deoptimized={ADD: fired(200), RUN: fired(300)}) == ["run", "add"]


def test_a_failure_ranks_above_any_storm_and_a_storm_above_any_call():
    assert names(
        bailouts=[Bailout(ADD, 4, "odd")],
        deoptimized={RUN: fired(900)},
        missed_calls=[missed("A::f", 9000)],
    ) == ["add", "run", "f"]


def test_a_huge_method_ranks_with_failures():
    calls = [missed("A::huge", None, bytecodes=9000)]
    bailouts = [Bailout(ADD, 4, "odd")]
    assert names(missed_calls=calls, bailouts=bailouts) == ["huge", "add"]


def test_the_number_of_sites_only_breaks_a_tie_of_calls():
    calls = [missed("A::f", 4), missed("A::g", 2), missed("A::g", 2, bci=1), missed("A::h", 5)]
    assert names(missed_calls=calls) == ["h", "g", "f"]


def test_the_users_callee_comes_before_the_jdks_wherever_it_was_compiled():
    calls = [missed("java.A::f", 9), missed("A::g", 1, within=None), missed("A::h", 1)]
    assert names(missed_calls=calls) == ["h", "g", "f"]


def test_huge_code_ranks_by_size_and_only_the_top_tiers_counts():
    made = compiled(1, "Foo::add"), compiled(2, "Foo::run"), compiled(3, "Foo::add", 3)
    found = problems(*made, code_bytes={1: 40_000, 2: 50_000, 3: 60_000})
    assert found == [
        Problem("huge-compilation", RUN, RUN, [], code_bytes=50_000),
        Problem("huge-compilation", ADD, ADD, [], code_bytes=40_000),
    ]


def test_a_compilation_out_of_budget_is_told_by_its_hottest_call():
    cold = missed("A::f", 1, reason="NodeCountInliningCutoff")
    hot = missed("A::g", 2, reason="size > DesiredMethodLimit")
    found = problems(compiled(1, "Foo::add"), code_bytes={1: 99}, missed_calls=[cold, hot])
    assert found == [
        Problem("huge-compilation", ADD, ADD, [hot, cold], hot.call.reason, code_bytes=99)
    ]


def test_a_callee_that_was_not_inlined_shows_in_its_hottest_caller_and_has_no_size():
    cold, hot = missed("Foo::run", None), missed("Foo::run", 1, within=method("Foo::main"))
    found = problems(compiled(1, "Foo::run"), code_bytes={1: 99}, missed_calls=[cold, hot])
    assert found == [Problem("not-inlined", RUN, hot.compiled, [hot, cold])]


def test_calls_are_one_problem_only_if_one_change_would_fix_them():
    assert names(missed_calls=[missed("A::f", reason=each) for each in "aab"]) == ["f", "f"]
    assert names(missed_calls=[missed("A::f", reason=x, bytecodes=9000) for x in "ab"]) == ["f"]
    assert names(missed_calls=[missed("A::f", 1, "virtual", x) for x in (1, 1, 2)]) == ["add"] * 2


def test_a_call_with_no_known_place_is_put_down_to_its_callee():
    virtual = MissedCall(CallSite(0, RUN, "virtual"), None, None)
    crowded = missed("A::f", within=None, reason="NodeCountInliningCutoff")
    assert [(x.kind, x.method.name) for x in problems(missed_calls=[virtual, crowded])] == [
        ("not-inlined", "f"),
        ("megamorphic-call", "run"),
    ]


def test_a_call_that_only_makes_an_exception_is_no_problem():
    assert problems(missed_calls=[missed("A::f", reason="exception method")]) == []


def test_a_failure_names_its_reason_and_the_compiler_of_its_tier():
    assert problems(bailouts=[Bailout(ADD, 1, "odd"), Bailout(RUN, None, "big")], flags=GRAAL) == [
        Problem("failed-compilation", ADD, ADD, reason="odd", compiler=C1),
        Problem("failed-compilation", RUN, RUN, reason="big", compiler=JVMCI),
    ]


def test_the_highest_tier_that_a_method_reached_excuses_a_bailout():
    bailouts = [Bailout(ADD, 4, "odd")]
    assert problems(compiled(1, "Foo::add"), compiled(2, "Foo::add", 3), bailouts=bailouts) == []
    assert len(problems(compiled(1, "Foo::add", None), bailouts=[Bailout(ADD, 1, "odd")])) == 1


def test_only_a_cache_that_was_full_excuses_a_bailout_that_blames_it():
    assert names(bailouts=[Bailout(ADD, 4, "CodeCache is full")]) == ["add"]


def test_lost_c2_code_alone_makes_a_storm():
    def lost(tier):
        return [compiled(n, "Foo::add", tier, discarded="replaced") for n in range(8)]

    (storm,) = problems(*lost(4))
    assert (storm.compiled, storm.history.discarded, storm.compiler) == (ADD, 8, C2)
    assert len(problems(*lost(4), deoptimized={ADD: fired(1)})) == 1
    assert problems(*lost(3), deoptimized={ADD: fired(1)}) == []


def test_a_storm_in_a_guests_function_is_truffles():
    found = problems(deoptimized={Method("", "sum"): fired(300), ADD: fired(200)}, flags=GRAAL)
    assert [each.compiler for each in found] == [TRUFFLE, JVMCI]
