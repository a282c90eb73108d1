"""Runs plans as often as the fault's steadiness demands, and remembers how each run ended."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from hsdisctl.bisect import odds
from hsdisctl.bisect.odds import Bet, Rate
from hsdisctl.bisect.plan import Failure, Methods, Outcome, RunTrial, Setup

UNCHANGED = Setup()

TrialResult = Literal["failed", "passed", "other"]
"""`other` is a failure that is not the fault being searched for."""


class Trial(Struct, frozen=True):
    number: int
    stage: str
    plan: Setup
    outcome: Outcome
    ending: TrialResult
    watched: bool


class TrialCount(Struct):
    trials: list[Trial] = []

    def __len__(self) -> int:
        return len(self.trials)

    def count(self, ending: TrialResult) -> int:
        return sum(trial.ending == ending for trial in self.trials)

    def last(self, ending: TrialResult) -> Outcome | None:
        return next((it.outcome for it in reversed(self.trials) if it.ending == ending), None)

    @property
    def ending(self) -> TrialResult:
        """One run with the fault settles it. Other failures must not be the rule."""
        if self.count("failed"):
            return "failed"
        return "passed" if self.count("passed") > self.count("other") else "other"


class Watcher:
    """Shows nothing. The command line passes a subclass."""

    def starting(self, number: int, stage: str, plan: Setup, suspects: int) -> None:
        """`suspects` is the size of the narrowest set of methods that has failed, or 0."""

    def ended(self, trial: Trial) -> None:
        pass


class Trials:
    """A question that the runs so far can answer costs no new run."""

    def __init__(self, run: RunTrial, watcher: Watcher, repeat: int = 1, jobs: int = 1) -> None:
        self._run, self._watcher, self._jobs = run, watcher, jobs
        self._tallies: dict[Setup, TrialCount] = defaultdict(TrialCount)
        self.least_repeats = repeat
        self.history: list[Trial] = []
        self.evidence = odds.Evidence()
        self.fault: Failure | None = None
        """The first failure."""
        self.narrowest: Methods = ()
        """The fewest methods that have been enough for the fault."""
        self.stage = ""

    def tally(self, plan: Setup) -> TrialCount:
        return self._tallies[plan]

    def fails(self, plan: Setup, rounds: int = 1) -> bool:
        return self.judge(plan, rounds=rounds) == "failed"

    def judge(self, plan: Setup, bet: Bet | None = None, rounds: int = 1) -> TrialResult:
        """Run until the fault shows, or has had `rounds` fair chances to."""
        tally = self.tally(plan)
        while not tally.count("failed") and len(tally) < (wanted := rounds * self.repeats(plan)):
            self.sample(plan, bet, wanted - len(tally))
        return tally.ending

    def clears(self, plan: Setup, bet: Bet | None = Bet.MAY_PASS, least: int = 3) -> bool:
        """The stricter test for what will be reported: more runs, and no failure of any kind."""
        tally = self.tally(plan)
        while tally.count("passed") == len(tally):
            repeats = self.repeats(plan)
            if (missing := max(least, 2 * repeats) - len(tally)) <= 0:
                return True
            self.sample(plan, Bet.PASSES if len(tally) >= repeats else bet, missing)
        return False

    def top_up(self, plan: Setup, runs: int) -> None:
        while (missing := runs - len(self.tally(plan))) > 0:
            self.sample(plan, most=missing)

    def watch(self, plan: Setup) -> Outcome:
        """A run with a log: one that failed, if a fair number of tries gives one."""
        tally = self.tally(plan)
        while True:
            watched = TrialCount([trial for trial in tally.trials if trial.watched])
            if failed := watched.last("failed"):
                return failed
            if len(watched) >= self.repeats(plan):
                return watched.trials[0].outcome
            self.sample(plan, watch=True)

    def repeats(self, plan: Setup) -> int:
        return max(self.least_repeats, *(rate.repeats for rate in self._rates(plan.aids)))

    def luck(self, workaround: Setup) -> float:
        """The chance of its passes if it made no difference."""
        _, whole, unchanged = self._rates(())
        rate = unchanged if unchanged.repeats > whole.repeats else whole
        return rate.luck(len(self.tally(workaround)))

    def _rates(self, aids: tuple[str, ...]) -> tuple[Rate, Rate, Rate]:
        """In all plans that have failed, in those that compile everything, and in the plainest.

        Holding methods back can make a fault steadier, so the first alone may flatter it.
        """

        def rate(plans: list[Setup]) -> Rate:
            tallies = [tally for plan in plans if (tally := self.tally(plan)).count("failed")]
            return Rate(sum(it.count("failed") for it in tallies), sum(map(len, tallies)))

        alike = [plan for plan in self._tallies if plan.aids == aids]
        return rate(alike), rate([it for it in alike if it.only is None]), rate([Setup(aids=aids)])

    def sample(
        self, plan: Setup, bet: Bet | None = None, most: int = 1, watch: bool = False
    ) -> None:
        """One more run, or up to `most` at once if the user allows that."""
        if self.tally(plan).count("failed"):
            bet = Bet.FAILS
        self._watcher.starting(len(self.history) + 1, self.stage, plan, len(self.narrowest))
        for outcome in self._outcomes(plan, min(most, self._jobs), watch):
            self._record(plan, outcome, bet, watch)

    def _outcomes(self, plan: Setup, count: int, watch: bool) -> list[Outcome]:
        if count == 1:
            return [self._run(plan, watch)]
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

        pool = ThreadPoolExecutor(count)
        try:
            return list(pool.map(self._run, [plan] * count, [watch] * count))
        finally:
            pool.shutdown(wait=False)  # after Ctrl-C, the owner of the processes ends them

    def _record(self, plan: Setup, outcome: Outcome, bet: Bet | None, watch: bool) -> None:
        self.fault = self.fault or outcome.failure
        ending: TrialResult = "passed"
        if outcome.failure:
            ending = "failed" if outcome.failure == self.fault else "other"
        trial = Trial(len(self.history) + 1, self.stage, plan, outcome, ending, watch)
        self.history.append(trial)
        self.tally(plan).trials.append(trial)
        if bet:
            self.evidence.add(bet, ending == "failed")
        if ending == "failed" and plan.only:
            self.narrowest = min(self.narrowest or plan.only, plan.only, key=len)
        self._watcher.ended(trial)
