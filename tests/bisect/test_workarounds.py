"""Which workarounds are tried and offered, once the culprit is known."""

import pytest

from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.model import UNCHANGED, Findings, Inlining, Outcome, Setup, Switch, Tunable
from hsdisctl.bisect.trials import TrialListener, Trials
from hsdisctl.bisect.workarounds import INTERPRETED, QUICK, WITHOUT_TOP, Workarounds
from hsdisctl.model.compilers import C2
from tests.bisect.simulated import CALLEES, OTHER, SWITCHES, WRONG, Simulated, method

CULPRIT, SECOND = method(1), method(2)
KNOWN = {"methods": (CULPRIT,), "is_minimal": True}


def tried(passes, *groups, control=None, wanted=1, tunables=(), stabilisers=(), **known):
    """`passes` may also give a run's whole outcome."""

    def run(setup, with_log):
        ending = passes(setup)
        return ending if isinstance(ending, Outcome) else Outcome(None if ending else WRONG)

    trials, found, vm = Trials(run, TrialListener()), Findings(**known), Simulated(size=4)
    vm.switches, vm.tunables = lambda *_: groups, tunables
    trials.sample(UNCHANGED)
    culprits = Culprits(trials, vm, Setup(compiler=C2, stabilisers=stabilisers))
    Workarounds(culprits, found).find(Inlining(), control, wanted)
    return found, trials


def with_all(*switches):
    return lambda setup: set(switches) <= set(setup.switches)


def with_any(*switches):
    return lambda setup: set(switches) & set(setup.switches)


@pytest.mark.parametrize(
    ("control", "offered"), [(WITHOUT_TOP, [QUICK]), (INTERPRETED, [INTERPRETED]), (None, [])]
)
def test_a_wide_workaround_is_tried_only_after_its_control_has_passed(control, offered):
    found, _ = tried(lambda setup: setup.tiers != "all", control=control)
    assert found.workarounds == offered


def test_a_wide_workaround_that_fails_is_not_offered():
    assert tried(lambda setup: False, control=WITHOUT_TOP)[0].workarounds == []


def test_an_offered_switch_passes_four_times_and_a_named_one_twice():
    found, trials = tried(with_any(*SWITCHES[:2]), SWITCHES[:2], wanted=None)
    assert [len(trials.series(Setup(switches=fix))) for fix in found.fixes] == [4, 2]


def test_a_switch_that_brings_another_failure_is_not_named():
    def passes(setup):
        return Outcome(OTHER) if setup.switches == SWITCHES[1:2] else setup.switches

    assert tried(passes, SWITCHES[:2], wanted=None)[0].fixes == [SWITCHES[:1]]


def test_no_other_switch_is_sought_after_an_unlikely_one():
    found, _ = tried(with_any(*SWITCHES[2:4]), SWITCHES[:2], SWITCHES[2:4], wanted=None)
    assert found.fixes == [SWITCHES[2:3]]


def test_the_likely_switches_are_halved_at_once_and_the_others_first_tried_together():
    _, trials = tried(with_any(SWITCHES[0]), SWITCHES[:9], SWITCHES[9:18], wanted=2)
    assert trials.history[1].setup.switches == SWITCHES[:3]
    unlikely = [x.setup.switches for x in trials.history if with_any(*SWITCHES[9:18])(x.setup)]
    assert unlikely == [SWITCHES[9:18]]


@pytest.mark.parametrize(("count", "is_offered"), [(6, True), (7, False)])
def test_a_fix_has_up_to_six_switches(count, is_offered):
    found, _ = tried(with_all(*SWITCHES[:count]), SWITCHES[:count])
    assert found.fixes == [SWITCHES[:count]] * is_offered


@pytest.mark.parametrize("wanted", [None, 2])
def test_the_search_goes_on_after_the_last_switch_of_a_pair(wanted):
    pair = SWITCHES[:2]
    found, trials = tried(with_all(*pair), SWITCHES[:4], wanted=wanted)
    assert (found.fixes, trials.history[-1].setup.switches) == ([pair], SWITCHES[2:4])


def test_switches_are_sought_with_the_stabilisers_and_offered_without():
    found, trials = tried(with_any(SWITCHES[0]), SWITCHES[:1], stabilisers=("-Xbatch",))
    assert trials.history[1].setup == Setup(stabilisers=("-Xbatch",), switches=SWITCHES[:1])
    assert found.workarounds == [Setup(switches=SWITCHES[:1])]


def test_a_fix_is_limited_to_the_culprit_only_if_each_of_its_switches_can_be():
    pair = (Switch("-intrinsic", per_method=True), SWITCHES[0])
    assert tried(with_all(*pair), pair, **KNOWN)[0].workarounds == [Setup(switches=pair)]


def test_a_switch_does_not_count_among_the_two_offers_that_spare_an_exclusion():
    found, _ = tried(lambda setup: setup != UNCHANGED, SWITCHES[:1], callees=CALLEES[:1], **KNOWN)
    assert found.workarounds == [
        Setup(not_inlined=CALLEES[:1]),
        Setup(excluded=(CULPRIT,)),
        Setup(switches=SWITCHES[:1]),
    ]


def test_the_lowest_level_has_none_below_it_to_offer():
    tunables = (Tunable("level", "ab", per_method=True),)
    found, _ = tried(lambda setup: setup.scope, tunables=tunables, settings=("level=a",), **KNOWN)
    assert found.workarounds == []


@pytest.mark.parametrize(
    ("failure", "expected"),
    [(WRONG, [CULPRIT, method(9), CALLEES[0], SECOND]), (OTHER, [CULPRIT, method(9)])],
    ids=["the same fault", "another failure"],
)
def test_the_order_in_which_methods_are_excluded(failure, expected):
    _, trials = tried(
        lambda setup: Outcome(failure if setup.excluded else WRONG, (method(9),)),
        methods=(CULPRIT, SECOND),
        callees=CALLEES[:1],
        is_minimal=True,
    )
    excluded = [list(x.setup.excluded) for x in trials.history if x.setup.excluded]
    assert excluded == [expected[: count + 1] for count in range(len(expected))]


def test_a_vm_without_switches_has_no_other_ones_to_name():
    assert tried(lambda setup: False, wanted=None)[0].fixes == []


def test_no_other_switch_is_sought_if_a_part_of_the_fix_is_intended():
    pair = (Switch("-meant", intended="It is meant."), SWITCHES[0])
    found, _ = tried(
        lambda setup: with_all(*pair)(setup) or with_any(SWITCHES[1])(setup),
        (*pair, SWITCHES[1]),
        wanted=None,
    )
    assert found.fixes == [pair]
