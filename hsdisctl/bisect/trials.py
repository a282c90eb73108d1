"""Runs each setup as often as the fault's steadiness demands, and remembers how each run ended."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from msgspec import Struct

from hsdisctl.bisect import statistics
from hsdisctl.bisect.model import Failure, Methods, Outcome, Setup
from hsdisctl.bisect.statistics import Expectation, FailureRate

_MOST_LOGGED = 10
"""Tries for a failing run with a log. The log of one that passed will mostly do."""

RunTrial = Callable[[Setup, bool], Outcome]
"""Runs the program once. If the second argument is true, the VM logs what it compiles."""

TrialResult = Literal["failed", "passed", "other"]
"""`other` is a failure that is not the fault being searched for."""


class Trial(Struct, frozen=True):
    number: int
    stage: str
    setup: Setup
    outcome: Outcome
    result: TrialResult
    logged: bool


class TrialSeries(Struct):
    """The runs of one setup."""

    trials: list[Trial] = []

    def __len__(self) -> int:
        return len(self.trials)

    def count(self, result: TrialResult) -> int:
        return sum(trial.result == result for trial in self.trials)

    def last(self, result: TrialResult) -> Outcome | None:
        return next((it.outcome for it in reversed(self.trials) if it.result == result), None)

    @property
    def result(self) -> TrialResult:
        """Failed if any run had the fault. Passed if passes outnumber the other failures."""
        if self.count("failed"):
            return "failed"
        return "passed" if self.count("passed") > self.count("other") else "other"


class TrialListener:
    """Shows nothing. The command line passes a subclass."""

    def starting(self, number: int, stage: str, setup: Setup, suspects: int) -> None:
        """`suspects` is the size of the narrowest set of methods that has failed, or 0."""

    def ended(self, trial: Trial) -> None:
        pass


class Trials:
    """A question that the runs so far can answer costs no new run."""

    def __init__(
        self, run: RunTrial, listener: TrialListener, repeat: int = 1, jobs: int = 1
    ) -> None:
        self._run, self._listener, self._jobs = run, listener, jobs
        self._series: dict[Setup, TrialSeries] = defaultdict(TrialSeries)
        self.least_repeats = repeat
        self.history: list[Trial] = []
        self.evidence = statistics.LikelihoodRatio()
        self.fault: Failure | None = None
        """The first failure."""
        self.narrowest: Methods = ()
        """The fewest methods that have been enough for the fault."""
        self.stage = ""

    def series(self, setup: Setup) -> TrialSeries:
        return self._series[setup]

    def fails(self, setup: Setup, rounds: int = 1) -> bool:
        return self.judge(setup, rounds=rounds) == "failed"

    def judge(
        self, setup: Setup, expected: Expectation | None = None, rounds: int = 1
    ) -> TrialResult:
        """Run until the fault shows, or has stayed away `rounds` times as often as a step needs."""
        series = self.series(setup)
        while not series.count("failed") and len(series) < (wanted := rounds * self.repeats(setup)):
            self.sample(setup, expected, wanted - len(series))
        return series.result

    def clears(
        self, setup: Setup, expected: Expectation | None = Expectation.MAY_PASS, least: int = 3
    ) -> bool:
        """The stricter test for what will be reported: more runs, and no failure of any kind."""
        series = self.series(setup)
        while series.count("passed") == len(series):
            repeats = self.repeats(setup)
            if (missing := max(least, 2 * repeats) - len(series)) <= 0:
                return True
            self.sample(setup, Expectation.PASSES if len(series) >= repeats else expected, missing)
        return False

    def top_up(self, setup: Setup, runs: int) -> None:
        while (missing := runs - len(self.series(setup))) > 0:
            self.sample(setup, most=missing)

    def logged_run(self, setup: Setup) -> Outcome:
        """A run with a compile log: one that failed, if the usual number of tries gives one."""
        series = self.series(setup)
        while True:
            logged = TrialSeries([trial for trial in series.trials if trial.logged])
            if failed := logged.last("failed"):
                return failed
            if len(logged) >= min(self.repeats(setup), max(_MOST_LOGGED, self.least_repeats)):
                return logged.trials[0].outcome
            self.sample(setup, with_log=True)

    def repeats(self, setup: Setup) -> int:
        return max(self.least_repeats, *(rate.repeats for rate in self._rates(setup.stabilisers)))

    def chance_of_passing(self, workaround: Setup) -> float:
        """The chance that it would pass as often as it has, if it made no difference."""
        _, whole, unchanged = self._rates(())
        rate = unchanged if unchanged.repeats > whole.repeats else whole
        return rate.chance_of_passing(len(self.series(workaround)))

    def _rates(self, stabilisers: tuple[str, ...]) -> tuple[FailureRate, FailureRate, FailureRate]:
        """The fault's rate in three groups of runs, from the widest to the narrowest.

        They are all setups that have failed, those of them that compile every method, and the
        unchanged program. Holding methods back can make a fault steadier than it really is.
        """

        def rate(setups: list[Setup]) -> FailureRate:
            failing = [series for setup in setups if (series := self.series(setup)).count("failed")]
            return FailureRate(sum(it.count("failed") for it in failing), sum(map(len, failing)))

        alike = [setup for setup in self._series if setup.stabilisers == stabilisers]
        whole = [setup for setup in alike if setup.only is None]
        return rate(alike), rate(whole), rate([Setup(stabilisers=stabilisers)])

    def sample(
        self,
        setup: Setup,
        expected: Expectation | None = None,
        most: int = 1,
        with_log: bool = False,
    ) -> None:
        """One more run, or up to `most` at once if the user allows that."""
        if self.series(setup).count("failed"):
            expected = Expectation.FAILS
        self._listener.starting(len(self.history) + 1, self.stage, setup, len(self.narrowest))
        for outcome in self._outcomes(setup, min(most, self._jobs), with_log):
            self._record(setup, outcome, expected, with_log)

    def _outcomes(self, setup: Setup, count: int, with_log: bool) -> list[Outcome]:
        if count == 1:
            return [self._run(setup, with_log)]
        pool = ThreadPoolExecutor(count)
        try:
            return list(pool.map(self._run, [setup] * count, [with_log] * count))
        finally:
            pool.shutdown(wait=False)  # after Ctrl-C, the owner of the processes ends them

    def _record(
        self, setup: Setup, outcome: Outcome, expected: Expectation | None, with_log: bool
    ) -> None:
        self.fault = self.fault or outcome.failure
        result: TrialResult = "passed"
        if outcome.failure:
            result = "failed" if outcome.failure == self.fault else "other"
        trial = Trial(len(self.history) + 1, self.stage, setup, outcome, result, with_log)
        self.history.append(trial)
        self.series(setup).trials.append(trial)
        if expected:
            self.evidence.add(expected, result == "failed")
        if result == "failed" and setup.only:
            self.narrowest = min(self.narrowest or setup.only, setup.only, key=len)
        self._listener.ended(trial)
