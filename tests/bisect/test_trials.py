"""How often each setup is run, and the figures behind that."""

import math
from itertools import chain, repeat

import pytest

from hsdisctl.bisect import halving
from hsdisctl.bisect.model import UNCHANGED, Outcome, Setup
from hsdisctl.bisect.statistics import Expectation, FailureRate, LikelihoodRatio, rate_ruled_out
from hsdisctl.bisect.trials import TrialListener, Trials
from tests.bisect.simulated import OTHER, WRONG, method

QUICK = Setup(tiers="quick")


class Listener(TrialListener):
    def __init__(self):
        self.heard = []

    def starting(self, number, stage, setup, suspects):
        self.heard.append((number, suspects))

    def ended(self, trial):
        self.heard.append((trial.number, trial.result))


def scripted(script, listener=None, **options):
    """Runs that end in turn as these letters say: Failed, Passed or Other. The last one repeats."""
    ends = enumerate(chain(script, repeat(script[-1])), 1)

    def run(setup, with_log):
        number, letter = next(ends)
        return Outcome({"F": WRONG, "P": None, "O": OTHER}[letter], seconds=number)

    return Trials(run, listener or Listener(), **options)


def after_a_failure(script, **options):
    trials = scripted("F" + script, **options)
    trials.sample(UNCHANGED)
    return trials


@pytest.mark.parametrize(
    ("script", "rounds", "result", "runs"),
    [
        ("P", 1, "passed", 2),
        ("P", 3, "passed", 6),
        ("PF", 3, "failed", 2),
        ("F", 1, "failed", 1),
        ("PO", 1, "other", 2),
        ("OP", 2, "passed", 4),
    ],
)
def test_a_setup_runs_until_it_fails_or_has_had_its_rounds(script, rounds, result, runs):
    trials = after_a_failure(script, repeat=2)
    assert (trials.judge(QUICK, rounds=rounds), len(trials.series(QUICK))) == (result, runs)


@pytest.mark.parametrize(
    ("script", "repeats", "clears", "runs"),
    [
        ("P", 1, True, 3),
        ("P", 2, True, 4),
        ("P", 3, True, 6),
        ("PO", 1, False, 2),
        ("PPF", 1, False, 3),
    ],
)
def test_a_workaround_needs_more_runs_and_no_failure_at_all(script, repeats, clears, runs):
    trials = after_a_failure(script, repeat=repeats)
    assert (trials.clears(QUICK), len(trials.series(QUICK))) == (clears, runs)


def test_runs_at_once_never_outnumber_those_that_are_needed():
    trials = after_a_failure("P", repeat=3, jobs=2)
    trials.judge(QUICK)
    assert len(trials.series(QUICK)) == 3
    trials.clears(QUICK)
    assert len(trials.series(QUICK)) == 6
    trials.top_up(QUICK, 7)
    assert len(trials.series(QUICK)) == 7


@pytest.mark.parametrize(
    ("script", "repeats", "chosen", "runs"),
    [
        ("PPF", 5, 4, 3),
        ("P", 1, 2, 1),
        ("P", 3, 2, 3),
        ("P", 12, 2, 12),
    ],
)
def test_a_logged_run_is_one_that_failed_or_else_the_first(script, repeats, chosen, runs):
    trials = after_a_failure(script, repeat=repeats)
    assert trials.logged_run(QUICK).seconds == chosen
    assert [each.logged for each in trials.series(QUICK).trials] == [True] * runs


def test_no_more_than_ten_runs_are_logged_for_a_rare_fault():
    trials = after_a_failure("P")
    trials.top_up(UNCHANGED, 4)
    trials.logged_run(QUICK)
    assert len(trials.series(QUICK)) == 10


def test_the_listener_hears_of_the_narrowest_set_that_has_failed():
    trials = scripted("FPFFO", listener := Listener())
    for size in (3, 1, 2, 4, 1):
        trials.sample(Setup(only=tuple(map(method, range(size)))))
    assert listener.heard[::2] == [(1, 0), (2, 3), (3, 3), (4, 2), (5, 2)]
    assert listener.heard[1::2] == list(
        enumerate(["failed", "passed", "failed", "failed", "other"], 1)
    )


def test_a_stabiliser_has_a_failure_rate_of_its_own():
    trials, steady = scripted("FPF"), Setup(stabilisers=("-Xbatch",))
    trials.top_up(UNCHANGED, 2)
    trials.sample(steady)
    assert (trials.repeats(QUICK), trials.repeats(steady)) == (22, 1)  # 6 / (24 * 25) is 1%


def test_a_workarounds_chance_rests_on_the_flakier_of_two_rates():
    trials = scripted("FFFP")
    for setup in (UNCHANGED, Setup(excluded=(method(1),)), Setup(only=()), QUICK):
        trials.sample(setup)
    assert trials.chance_of_passing(QUICK) == pytest.approx(1 / 4)
    trials.sample(UNCHANGED)
    assert trials.chance_of_passing(QUICK) == pytest.approx(2 / 4)


def test_laplaces_rule_of_succession():
    assert FailureRate(3, 4).chance_of_passing(2) == pytest.approx(2 / 6 * 3 / 7)
    assert (FailureRate(4, 4).repeats, FailureRate(1, 500).repeats) == (1, 100)


def evidence(*runs):
    ratio = LikelihoodRatio()
    for expected, failed in runs:
        ratio.add(Expectation[expected], failed)
    return ratio


@pytest.mark.parametrize(
    ("runs", "by_chance", "predicted"),
    [
        ([("FAILS", True), ("PASSES", False)], 1 / 4, 1 / 1.1 / 1.05),
        ([("MAY_FAIL", True), ("MAY_PASS", False)] * 2, 1 / 16, (4 / 4.5 * 5 / 5.5) ** 2),
        ([("EITHER", True)] * 2 + [("PASSES", False)] * 2, 1 / 16, 21 / 82 / 1.05 * 2 / 2.05),
        ([("FAILS", False), ("PASSES", True)], 1, 1),
    ],
)
def test_the_p_value_is_a_ratio_of_likelihoods_up_to_one(runs, by_chance, predicted):
    assert evidence(*runs).p_value == pytest.approx(by_chance / predicted)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("FAILS", True), ("PASSES", False)], False),
        ([("FAILS", False), ("MAY_FAIL", True), ("PASSES", False)], True),
        ([("EITHER", True)], True),
        ([("EITHER", False)], False),
    ],
)
def test_which_kind_of_run_the_evidence_has_more_of(runs, expected):
    assert evidence(*runs).mostly_expected_failures == expected


@pytest.mark.parametrize(
    ("count", "answer", "questions"),
    [
        (100, 1, [10, 3, 1]),
        (100, 5, [10, 3, 6, 4, 5]),
        (100, 30, [10, 33, 19, 25, 29, 31, 30]),
        (100, None, [10, 33, 58, 100]),
        (1, 1, [1]),
        (0, None, []),
    ],
)
def test_a_range_is_cut_at_its_geometric_mean(count, answer, questions):
    asked = []

    def is_enough(number):
        asked.append(number)
        return number >= (answer or math.inf)

    assert (halving.fewest(count, is_enough), asked) == (answer, questions)


def test_the_last_two_items_are_asked_about_alone():
    asked = []
    assert (
        halving.fewest(100, lambda count: count >= 3, lambda one: asked.append(one) or one == 3)
        == 3
    )
    assert asked == [2, 3]


@pytest.mark.parametrize(("size", "expected"), [(6, range(2, 8)), (7, range(9))])
def test_a_set_of_over_six_is_not_narrowed_to_the_end(size, expected):
    needed = set(range(2, 2 + size))
    assert halving.smallest(range(20), needed.issubset) == tuple(expected)


@pytest.mark.parametrize(
    ("needed", "factors"), [({3}, {1}), ({3, 5}, {1, 2, 4}), (set(range(8)), {1, 2})]
)
def test_only_a_set_of_several_is_checked_with_more_runs(needed, factors):
    used = set()
    found = halving.checked(range(9), lambda some, runs: used.add(runs) or needed.issubset(some))
    assert (set(found), used) == (needed, factors)


def test_an_item_that_seemed_needed_by_chance_is_dropped():
    assert halving.checked(range(9), lambda some, runs: 3 in some and (runs == 4 or 5 in some)) == (
        3,
    )


def test_each_asks_first_about_the_root_of_the_items_and_then_halves():
    asked = []
    assert list(halving.each(range(9), lambda some: asked.append(some) or 4 in some)) == [4]
    assert asked == [tuple(range(9)), (0, 1, 2), (3, 4, 5), (3,), (4,), (5, 6, 7, 8)]


def test_the_rate_that_so_many_passes_rule_out():
    assert [rate_ruled_out(1), rate_ruled_out(5)] == pytest.approx([0.95, 0.45072], abs=1e-5)


def test_a_series_gives_the_latest_run_of_each_kind():
    trials = scripted("FPFP")
    trials.top_up(QUICK, 4)
    series = trials.series(QUICK)
    assert (series.last("failed").seconds, series.last("passed").seconds) == (3, 4)
    assert series.last("other") is None


def test_a_setup_that_has_failed_is_expected_to_fail_again():
    trials = after_a_failure("FP")
    trials.sample(UNCHANGED, Expectation.PASSES)
    trials.sample(QUICK, Expectation.PASSES)
    assert trials.evidence.p_value == evidence(("FAILS", True), ("PASSES", False)).p_value


def test_another_failure_is_no_evidence_of_the_fault():
    trials = after_a_failure("FO")
    trials.sample(UNCHANGED)
    trials.sample(QUICK, Expectation.PASSES)
    assert trials.evidence.p_value == evidence(("FAILS", True), ("PASSES", False)).p_value


def test_a_workaround_is_expected_to_pass_once_it_has_had_its_repeats():
    trials = after_a_failure("FP", repeat=2)
    trials.sample(UNCHANGED)
    trials.clears(QUICK)
    runs = [("FAILS", True), *[("MAY_PASS", False)] * 2, *[("PASSES", False)] * 2]
    assert trials.evidence.p_value == pytest.approx(evidence(*runs).p_value)


def test_the_first_of_two_sets_of_one_size_stays_the_narrowest():
    trials = scripted("F")
    for only in ((method(1),), (method(2),), ()):
        trials.sample(Setup(only=only))
    assert trials.narrowest == (method(1),)


@pytest.mark.parametrize(("jobs", "most", "runs"), [(1, 3, 1), (2, 3, 2), (3, 2, 2)])
def test_one_sample_has_no_more_runs_than_jobs(jobs, most, runs):
    logs = []
    trials = Trials(lambda setup, log: logs.append(log) or Outcome(None), Listener(), jobs=jobs)
    trials.sample(QUICK, most=most, with_log=True)
    assert logs == [True] * runs


def test_a_fault_that_is_flaky_only_with_methods_held_back_raises_the_repeats():
    trials = after_a_failure("FP")
    trials.top_up(Setup(only=(method(1),)), 2)
    assert trials.repeats(QUICK) == 11  # 24 / (13 * 14 * 15) is the first under 1%


def test_an_unchanged_program_that_is_flakier_than_the_rest_sets_the_chance():
    trials = scripted("FPFFP")
    trials.top_up(UNCHANGED, 2)
    trials.top_up(Setup(excluded=(method(1),)), 2)
    trials.sample(QUICK)
    assert trials.chance_of_passing(QUICK) == pytest.approx(2 / 4)


def test_of_two_items_that_each_will_do_the_earlier_is_kept():
    def holds(some, runs):
        return bool({3, 5} & {*some}) if runs == 4 else {3, 5} <= {*some}

    assert halving.checked(range(9), holds) == (3,)
