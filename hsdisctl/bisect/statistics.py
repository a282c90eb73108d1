"""The statistics that keep a flaky program from giving a false answer."""

import math
from collections import Counter
from enum import Enum

from msgspec import Struct

SIGNIFICANCE = 0.001
"""The JIT is blamed only when random failures would look this convincing at most this often."""
MISS_RATE = 0.01
"""How often a set of flags may seem to pass, though the fault is still there."""
MOST_REPEATS = 100


class Expectation(Enum):
    """What the search predicts before a run. Its value is a beta prior: (failures, passes)."""

    FAILS = (1, 0.1)
    PASSES = (0.05, 1)
    MAY_FAIL = (4, 0.5)
    MAY_PASS = (0.5, 4)
    EITHER = (20, 20)


class LikelihoodRatio:
    """Compares the search's predictions with the idea that failures ignore the flags.

    This is a likelihood ratio against the failure rate that fits the runs best. Each prediction is
    made before its run, so by Ville's inequality `p_value` is valid wherever the search stops.
    """

    def __init__(self) -> None:
        self._seen: Counter[tuple[Expectation, bool]] = Counter()
        self._log_predicted = 0.0

    def add(self, expected: Expectation, failed: bool) -> None:
        failures, passes = (
            expected.value[0] + self._seen[expected, True],
            expected.value[1] + self._seen[expected, False],
        )
        self._log_predicted += math.log((failures if failed else passes) / (failures + passes))
        self._seen[expected, failed] += 1

    @property
    def mostly_expected_failures(self) -> bool:
        """If so, a run that is expected to pass adds more evidence than one expected to fail."""
        failing = (Expectation.FAILS, Expectation.MAY_FAIL)
        count = sum(n for (expected, _), n in self._seen.items() if expected in failing)
        return 2 * (count + self._seen[Expectation.EITHER, True]) > self._seen.total()

    @property
    def p_value(self) -> float:
        total = self._seen.total()
        failed = sum(self._seen[expected, True] for expected in Expectation)
        log_by_chance = sum(n * math.log(n / total) for n in (failed, total - failed) if n)
        return math.exp(min(log_by_chance - self._log_predicted, 0))


class FailureRate(Struct, frozen=True):
    """How often the fault came, in runs that are known to have had it in them."""

    failed: int
    runs: int

    def chance_of_passing(self, passes: int) -> float:
        """The chance that it stays away this many times in a row.

        This is Laplace's rule of succession. It allows for every rate that could have given these
        runs, so even a fault that has come each time is not taken to be certain.
        """
        missed = self.runs - self.failed
        return math.prod((missed + more) / (self.runs + 1 + more) for more in range(1, passes + 1))

    @property
    def repeats(self) -> int:
        """How many passes one step of the search needs. One will do while no runs disagree."""
        if self.failed == self.runs:
            return 1
        enough = (it for it in range(MOST_REPEATS) if self.chance_of_passing(it) <= MISS_RATE)
        return next(enough, MOST_REPEATS)


def rate_ruled_out(passes: int) -> float:
    """A fault that came this often would have shown in that many runs, 19 times in 20."""
    return float(1 - 0.05 ** (1 / passes))
