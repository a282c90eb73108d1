"""The arithmetic that keeps chance from passing for an answer."""

import math
from collections import Counter
from enum import Enum

from msgspec import Struct

DOUBT = 0.001
"""The JIT is blamed only when random failures would look this convincing at most this often."""
MISS = 0.01
"""How often a set of flags may seem to pass, though the fault is still there."""
MOST_REPEATS = 100


class Bet(Enum):
    """What the search predicts before a run, as imagined earlier runs: (failed, passed)."""

    FAILS = (1, 0.1)
    PASSES = (0.05, 1)
    MAY_FAIL = (4, 0.5)
    MAY_PASS = (0.5, 4)


class Evidence:
    """Compares the search's predictions with the idea that failures ignore the flags.

    This is a likelihood ratio against the failure rate that fits the runs best. Every bet is made
    before its run, so by Ville's inequality `doubt` holds whenever the search chooses to stop.
    """

    def __init__(self) -> None:
        self._seen: Counter[tuple[Bet, bool]] = Counter()
        self._log_predicted = 0.0

    def add(self, bet: Bet, failed: bool) -> None:
        failures, passes = (
            bet.value[0] + self._seen[bet, True],
            bet.value[1] + self._seen[bet, False],
        )
        self._log_predicted += math.log((failures if failed else passes) / (failures + passes))
        self._seen[bet, failed] += 1

    @property
    def is_mostly_of_failures(self) -> bool:
        """Whether most bets were on a failure, so that one on a pass now says more."""
        bets = (Bet.FAILS, Bet.MAY_FAIL)
        return 2 * sum(n for (bet, _), n in self._seen.items() if bet in bets) > self._seen.total()

    @property
    def doubt(self) -> float:
        total = self._seen.total()
        failed = sum(self._seen[bet, True] for bet in Bet)
        log_by_chance = sum(n * math.log(n / total) for n in (failed, total - failed) if n)
        return math.exp(min(log_by_chance - self._log_predicted, 0))


class Rate(Struct, frozen=True):
    """How often the fault came, in runs that are known to have had it in them."""

    failed: int
    runs: int

    def luck(self, passes: int) -> float:
        """The chance that it stays away this many times in a row.

        This is Laplace's rule of succession. It allows for every rate that could have given these
        runs, so even a fault that has come each time is not taken to be certain.
        """
        missed = self.runs - self.failed
        return math.prod((missed + more) / (self.runs + 1 + more) for more in range(1, passes + 1))

    @property
    def repeats(self) -> int:
        """For one step of the search. While no runs disagree, only its results are repeated."""
        if self.failed == self.runs:
            return 1
        return next((it for it in range(MOST_REPEATS) if self.luck(it) <= MISS), MOST_REPEATS)


def rate_ruled_out(passes: int) -> float:
    """A fault that came this often would have shown in that many runs, 19 times in 20."""
    return float(1 - 0.05 ** (1 / passes))
