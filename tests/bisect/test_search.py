"""The search, against a simulated VM."""

import math
import random
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsdisctl.bisect import halving, statistics
from hsdisctl.bisect.model import Failure, Inlining, Outcome, Setup, Switch
from hsdisctl.model.compilers import C1, C2
from tests.bisect.simulated import CALLEES, OTHER, SWITCHES, WRONG, Simulated, method


def in_lab(*rates):
    """A rare failure takes many runs."""
    return [pytest.param(rate, marks=pytest.mark.lab) for rate in rates]


@st.composite
def programs(draw, needed, rates=(1,)):
    size = draw(st.integers(needed, 3000))
    places = st.lists(st.integers(0, size - 1), min_size=needed, max_size=needed, unique=True)
    return Simulated(
        size,
        faults=(tuple(map(method, draw(places))),),
        compiler=draw(st.sampled_from([C1, C2])),
        fixes=tuple(draw(st.lists(st.sampled_from(SWITCHES), max_size=2, unique=True))),
        callee=draw(st.none() | st.sampled_from(CALLEES)),
        rate=draw(st.sampled_from(rates)),
        seed=draw(st.integers(0, 1000)),
    )


def assert_solved(program, found):
    assert (found.verdict, found.compiler) == ("jit", program.compiler)
    assert set(found.methods) == set(program.faults[0])
    assert found.callees == ((program.callee,) if program.callee else ())
    assert {fix[0] for fix in found.fixes} == set(program.fixes)
    assert any(setup.excluded for setup in found.workarounds)
    for setup in found.workarounds:
        assert setup in program.setups
        assert not program.can_fail(setup)
        assert setup.only is None
    assert program.can_fail(found.reproducer)


@pytest.mark.parametrize("needed", [1, 2, 3])
@settings(max_examples=20)
@given(data=st.data())
def test_a_steady_fault_is_solved(needed, data):
    program = data.draw(programs(needed))
    assert_solved(program, program.search())
    assert len(program.setups) <= 50 + (2 * needed - 1) * (math.log2(program.size) + 5)


@pytest.mark.parametrize("needed", [1, 2])
@settings(max_examples=10)
@given(data=st.data())
def test_a_flaky_fault_is_solved_when_its_runs_are_repeated(needed, data):
    program = data.draw(programs(needed, rates=(0.4, 0.6, 0.8)))
    assert_solved(program, program.search(repeat=20))


@pytest.mark.parametrize("rate", [*in_lab(0.3, 0.5), 0.8])
def test_repeats_rise_by_themselves(rate):
    right = reproduced = 0
    for seed in range(25):
        program = Simulated(200, ((method(77),),), fixes=SWITCHES[9:10], rate=rate, seed=seed)
        found = program.search()
        if found.verdict != "not-reproduced":
            reproduced += 1
            safe = bool(found.workarounds) and not any(map(program.can_fail, found.workarounds))
            right += found.verdict == "jit" and found.methods == (method(77),) and safe
    assert right >= 0.95 * reproduced > 15


TWO_PLACES = ((method(1),), (method(60),))


class Lucky(Simulated):
    """Steady, but for the first `passes` runs of each plan that `spared` picks."""

    def run(self, setup, with_log):
        outcome = super().run(setup, with_log)
        is_spared = self.spared(setup) and self.setups.count(setup) <= self.passes
        return Outcome(None) if is_spared else outcome


@pytest.mark.parametrize(
    ("spared", "passes", "truth"),
    [
        (lambda setup: SWITCHES[0] in setup.switches, 3, {}),
        (lambda setup: setup.excluded == (method(1),), 2, {"faults": TWO_PLACES, "fixes": ()}),
        (lambda setup: CALLEES[0] in setup.not_inlined, 2, {}),
        (lambda setup: setup.only == (method(1),), 3, {}),
        (lambda setup: setup.tiers != "all", 1, {"compiler": C1}),
    ],
    ids=["switch", "exclusion", "callee", "second-method", "compiler"],
)
def test_lucky_passes_of_a_fault_that_looks_steady_prove_nothing(spared, passes, truth):
    usual = {"faults": ((method(1),),), "crash_names": (method(1),), "fixes": SWITCHES[1:2]}
    program = Lucky(**usual | truth)
    program.spared, program.passes = spared, passes
    assert_solved(program, program.search())


def test_only_runs_of_the_whole_program_vouch_for_a_workaround():
    """Many failures with methods held back say nothing of how steady the whole program's is."""
    program = Simulated(3000, ((method(2000),),), fixes=SWITCHES[:1])
    found = program.search()
    failures = sum(setup.only is None and program.can_fail(setup) for setup in program.setups)
    assert [setup.excluded or setup.switches for setup in found.workarounds] == [
        (method(2000),),
        SWITCHES[:1],
    ]
    for setup in found.workarounds:
        passes = program.setups.count(setup)
        assert program.trials.chance_of_passing(setup) == pytest.approx(
            1 / math.comb(failures + passes + 1, passes)
        )
        assert program.trials.chance_of_passing(setup) <= 0.01


@pytest.mark.parametrize("noise", [*in_lab(0.05, 0.2), 0.5, 0.8, 0.95])
def test_random_failures_are_never_blamed_on_the_jit(noise):
    for seed in range(60):
        found = Simulated(noise=noise, seed=seed).search()
        assert found.verdict != "jit"
        assert not found.methods
        assert not found.workarounds


def test_the_stated_p_value_is_a_true_bound():
    """However the runs are predicted, and wherever one stops."""
    dice, fooled = random.Random(1), 0
    for _ in range(1000):
        evidence, p_values = statistics.LikelihoodRatio(), []
        for run in range(30):
            evidence.add(list(statistics.Expectation)[run % 2], dice.random() < 0.5)
            p_values.append(evidence.p_value)
        fooled += min(p_values) <= 0.05
    assert 0 < fooled <= 50


def test_runs_grow_with_the_logarithm_of_the_methods():
    def runs(size):
        programs = [Simulated(size, ((method(size * part // 8),),)) for part in range(8)]
        for program in programs:
            assert program.search().methods == program.faults[0]
        return mean(len(program.setups) for program in programs)

    assert runs(4096) - runs(16) <= math.log2(256) + 3


def test_a_crash_report_saves_the_search_but_is_not_trusted():
    def runs(named):
        program = Simulated(2000, ((method(1500),),), crash_names=named)
        assert program.search().methods == (method(1500),)
        return len(program.setups)

    assert runs((method(1500),)) + 10 < runs((method(3),))


def test_a_plain_bug_and_a_passing_program_take_few_runs():
    plain, passing = Simulated(noise=1), Simulated()
    assert (plain.search().verdict, len(plain.setups)) == ("not-jit", 4)
    assert (passing.search().verdict, len(passing.setups)) == ("not-reproduced", 5)


def test_a_fault_that_moves_is_excluded_wherever_it_goes():
    program = Simulated(faults=((method(5),), (method(60),)))
    narrowest = program.search().workarounds[0]
    assert set(narrowest.excluded) == {method(5), method(60)}


def test_a_callee_that_fails_alone_is_the_culprit():
    program = Simulated(faults=((method(5),), CALLEES[3:4]), callee=CALLEES[3])
    found = program.search()
    assert (found.methods, found.callers) == (CALLEES[3:4], (method(5),))


def test_a_switch_that_brings_another_failure_is_no_fix_and_hides_none():
    program = Simulated(faults=((method(5),),), fixes=SWITCHES[30:31])
    program.breaks_otherwise = SWITCHES[2:3]
    assert program.search().fixes == [SWITCHES[30:31]]


def test_another_failure_is_not_the_same_fault():
    class Mixed(Simulated):
        def run(self, setup, with_log):
            outcome = super().run(setup, with_log)
            has_decoy = setup.only and method(1) in setup.only and not outcome.failure
            return Outcome(OTHER) if has_decoy else outcome

    assert Mixed(faults=((method(40),),)).search().methods == (method(40),)


@pytest.mark.parametrize(
    ("failures", "verdict", "obstacle"),
    [
        (lambda run, setup: WRONG if run == 0 else None, "inconclusive", "too-rare"),
        (lambda run, setup: WRONG if run < 2 else None, "inconclusive", "unsteady"),
        (lambda run, setup: WRONG if run % 2 == 0 else None, "not-jit", None),
        (
            lambda run, setup: WRONG if setup == Setup() else Failure("hang"),
            "inconclusive",
            "fails-otherwise",
        ),
    ],
    ids=["once", "twice", "every-other-run", "too-slow-without-the-jit"],
)
def test_programs_that_keep_state_or_fail_otherwise(failures, verdict, obstacle):
    class Stateful(Simulated):
        def run(self, setup, with_log):
            self.setups.append(setup)
            return Outcome(failures(len(self.setups) - 1, setup))

    found = Stateful().search()
    assert (found.verdict, found.obstacle, found.workarounds) == (verdict, obstacle, [])


@pytest.mark.parametrize(
    ("is_vague", "gets_as_far", "passing_run", "obstacle"),
    [
        (True, False, None, "may-end-early"),
        (True, False, 1, "may-end-early"),
        (True, False, 2, None),
        (True, True, None, None),
        (False, False, None, None),
    ],
    ids=["no evidence", "passed before", "passed since", "got as far", "an exception"],
)
def test_not_jit_needs_evidence_that_the_later_failures_are_the_same(
    is_vague, gets_as_far, passing_run, obstacle
):
    class Failing(Simulated):
        def run(self, setup, with_log):
            self.setups.append(setup)
            failure = Failure("exit", "3", is_vague=is_vague)
            return Outcome(None if len(self.setups) == passing_run else failure)

    found = Failing(gets_as_far=gets_as_far).search()
    assert (found.verdict, found.obstacle) == ("inconclusive" if obstacle else "not-jit", obstacle)


@pytest.mark.parametrize(("heeded_by", "runs"), [(C2, 1), (None, 2)])
def test_a_switch_of_c2_alone_confirms_the_compiler(heeded_by, runs):
    fix = Switch("-Optimisation", compiler=heeded_by)
    program = Simulated(faults=((method(5),),), crash_names=(method(5),), fixes=(fix,))
    program.switches = lambda *asked: [(fix,)]
    program.inlining = lambda *asked: Inlining()
    assert program.search().fixes == [(fix,)]
    assert program.setups.count(Setup(tiers="profiling")) == runs


@given(st.sets(st.integers(0, 11)))
def test_each_finds_every_item_that_holds(holding):
    asked = []
    found = halving.each(range(12), lambda items: asked.append(items) or bool(holding & {*items}))
    assert list(found) == sorted(holding)
    assert len(asked) <= 6 * len(holding) + 1


def test_a_failure_that_does_not_come_back_is_given_up_after_twenty_runs():
    class Once(Simulated):
        def run(self, setup, with_log):
            self.setups.append(setup)
            return Outcome(WRONG if len(self.setups) == 1 else None)

    program = Once()
    assert (program.search().obstacle, len(program.setups)) == ("too-rare", 20)


def test_every_likely_switch_that_stops_the_fault_is_reported():
    program = Simulated(faults=((method(5),),), fixes=(*SWITCHES[1:12:5], SWITCHES[40]))
    assert program.search(switches=None).fixes == [(each,) for each in SWITCHES[1:12:5]]


@given(st.integers(0, 24))
def test_an_interrupt_gives_what_is_known(runs):
    program = Simulated(3000, ((method(700),),), fixes=SWITCHES[20:21], interrupt_at=runs)
    found = program.search()
    failing = [setup.only for setup in program.setups if setup.only and program.can_fail(setup)]
    assert found.obstacle == "interrupted"
    assert found.methods == min(failing, key=len, default=())


def test_repeats_may_run_at_once():
    program = Simulated(faults=((method(40),),))
    assert program.search(repeat=4, jobs=4).methods == (method(40),)


@given(st.integers(1, 5000), st.data())
def test_fewest_needs_few_questions(count, data):
    answer, asked = data.draw(st.integers(1, count + 1)), []
    found = halving.fewest(count, lambda number: asked.append(number) or number >= answer)
    assert found == (answer if answer <= count else None)
    assert len(asked) <= math.log2(min(answer, count)) + 6


@pytest.mark.parametrize("failed", [True, False])
def test_a_run_without_a_prediction_counts_as_what_it_did(failed):
    evidence = statistics.LikelihoodRatio()
    evidence.add(statistics.Expectation.FAILS, True)
    evidence.add(statistics.Expectation.PASSES, False)
    evidence.add(statistics.Expectation.EITHER, failed)
    assert evidence.mostly_expected_failures == failed
