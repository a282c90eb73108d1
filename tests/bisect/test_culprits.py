"""The narrowing down to methods, settings and callees, apart from the rest of the search."""

import pytest

from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.model import UNCHANGED, Findings, Inlining, Outcome, Setup, Tunable
from hsdisctl.bisect.trials import TrialListener, Trials
from hsdisctl.model.compilers import C2
from hsdisctl.model.java.method import Method
from tests.bisect.simulated import CALLEES, WRONG, Simulated, method

CULPRIT = method(3)
LOGGED = Outcome(WRONG)


def culprits_of(fails, callees=(), stabilisers=(), **facts):
    """After one failure of the unchanged program, which compiles ten methods."""
    trials = Trials(lambda setup, _: Outcome(WRONG if fails(setup) else None), TrialListener())
    trials.sample(UNCHANGED)
    vm = Simulated(size=10)
    vars(vm).update(facts, inlining=lambda *_: Inlining(callees))
    return Culprits(trials, vm, Setup(compiler=C2, stabilisers=stabilisers))


def compiles(setup, *methods):
    return all(x not in setup.excluded and (setup.only is None or x in setup.only) for x in methods)


def findings(culprits):
    culprits.find(LOGGED, found := Findings())
    return found


def test_a_suspect_that_fails_alone_takes_one_logged_run():
    culprits = culprits_of(lambda setup: compiles(setup, CULPRIT))
    assert culprits.among(Outcome(WRONG, (CULPRIT,))) == (CULPRIT,)
    assert [(x.setup.only, x.logged) for x in culprits.trials.history[1:]] == [((CULPRIT,), True)]


def test_a_suspect_that_is_not_enough_is_searched_first_and_once():
    culprits = culprits_of(lambda setup: compiles(setup, method(1), method(9)))
    assert culprits.among(Outcome(WRONG, (method(9),))) == (method(9), method(1))
    sets = [x.setup.only for x in culprits.trials.history[1:]]
    assert all(len(each) == len(set(each)) for each in sets)


def test_only_a_single_method_is_run_with_a_log_and_only_once():
    culprits = culprits_of(lambda setup: compiles(setup, method(1), method(4)))
    culprits.among(LOGGED)
    history = culprits.trials.history[1:]
    singles = dict.fromkeys(x.setup for x in history if len(x.setup.only) == 1)
    assert [x.setup for x in history if x.logged] == list(singles)


@pytest.mark.parametrize(("place", "is_checked"), [(0, True), (3, False)])
def test_a_run_with_nothing_compiled_is_needed_only_for_the_first_method(place, is_checked):
    culprits = culprits_of(lambda setup: compiles(setup, method(place)))
    assert culprits.among(LOGGED) == (method(place),)
    assert any(x.setup.only == () for x in culprits.trials.history) is is_checked


def test_an_excluded_method_stays_so_in_every_run():
    culprits = culprits_of(lambda setup: compiles(setup, CULPRIT) or compiles(setup, method(0)))
    assert culprits.among(Outcome(WRONG, ()), (CULPRIT,)) == (method(0),)
    assert culprits.among(Outcome(WRONG, (method(0),)), (CULPRIT,)) == (method(0),)
    assert {x.setup.excluded for x in culprits.trials.history[1:]} == {(CULPRIT,)}


@pytest.mark.parametrize(("count", "first_tried"), [(8, "level=0"), (9, "level=2")])
def test_more_than_eight_values_are_halved(count, first_tried):
    tunables = (Tunable("level", range(count)),)
    culprits = culprits_of(lambda setup: compiles(setup, CULPRIT), tunables=tunables)
    assert findings(culprits).settings == ("level=0",)
    tried = [x.setup.settings for x in culprits.trials.history if x.setup.settings]
    assert tried[0] == (first_tried,)


def test_a_tunable_that_never_fails_leaves_the_next_one_to_be_tried():
    culprits = culprits_of(
        lambda setup: compiles(setup, CULPRIT) and not {"a=0", "b=0"} & {*setup.settings},
        tunables=(Tunable("a", [0]), Tunable("b", [0, 1]), Tunable("c", [0])),
    )
    assert findings(culprits).settings == ("b=1", "c=0")
    assert culprits.trials.series(Setup(only=(CULPRIT,), compiler=C2, settings=("b=1", "c=0")))


def test_the_programs_own_callee_is_blamed_before_the_jdks():
    both = (Method("java.lang.String", "length"), CALLEES[0])
    culprits = culprits_of(lambda setup: compiles(setup, CULPRIT) and not setup.not_inlined, both)
    assert findings(culprits).callees == (CALLEES[0],)


@pytest.mark.parametrize(("count", "is_named"), [(6, True), (7, False)])
def test_up_to_six_callees_are_named(count, is_named):
    needed = CALLEES[:count]
    culprits = culprits_of(
        lambda setup: compiles(setup, CULPRIT) and not {*needed} <= {*setup.not_inlined}, needed
    )
    assert findings(culprits).callees == needed * is_named


@pytest.mark.parametrize(("stabilisers", "only"), [((), None), (("-Xbatch",), (CULPRIT,))])
def test_callees_are_sought_in_the_whole_program_unless_it_needs_a_stabiliser(stabilisers, only):
    culprits = culprits_of(
        lambda setup: compiles(setup, CULPRIT) and not setup.not_inlined, CALLEES[:2], stabilisers
    )
    findings(culprits)
    assert next(x.setup for x in culprits.trials.history if x.setup.not_inlined).only == only


def test_two_callees_never_take_the_culprits_place():
    pair = CALLEES[:2]
    culprits = culprits_of(
        lambda setup: (
            (compiles(setup, CULPRIT) or compiles(setup, *pair)) and setup.not_inlined != pair
        ),
        pair,
    )
    found = findings(culprits)
    assert (found.methods, found.callees, found.callers) == ((CULPRIT,), pair, ())


def test_a_method_that_must_be_inlined_into_itself_is_not_its_own_caller():
    culprits = culprits_of(
        lambda setup: compiles(setup, CULPRIT) and not setup.not_inlined, (CULPRIT,)
    )
    found = findings(culprits)
    assert (found.methods, found.callees, found.callers) == ((CULPRIT,), (CULPRIT,), ())
