"""A method's deoptimisations, summed over all of its compilations."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from hsdisctl.model.stack import Stack
from hsdisctl.model.task import Deoptimization

MANY_COMPILATIONS = 8
"""While a program warms up, a method commonly loses up to five."""
MANY_FIRINGS = 200
"""A trap that discards its code fires a few times, and once more for each thread inside."""


class FiredTrap(Struct, frozen=True):
    reason: str
    action: str
    place: Stack
    count: int


class History(Struct, frozen=True):
    traps: tuple[FiredTrap, ...]
    """Only those that fired, the most frequent first."""
    discarded: int
    """How many of its C2 compilations were thrown away."""

    @property
    def fired(self) -> int:
        return sum(trap.count for trap in self.traps)

    @property
    def is_storm(self) -> bool:
        keeps_firing = any(trap.count >= MANY_FIRINGS for trap in self.traps)
        return keeps_firing or self.discarded >= MANY_COMPILATIONS


def history_of(deoptimizations: Iterable[Deoptimization], discarded: int) -> History:
    counts: Counter[tuple[str, Stack]] = Counter()
    last_actions = {}
    for each in deoptimizations:
        counts[each.reason, each.place] += each.count
        last_actions[each.reason, each.place] = each.action
    traps = (FiredTrap(key[0], last_actions[key], key[1], n) for key, n in counts.most_common())
    return History(tuple(traps), discarded)
