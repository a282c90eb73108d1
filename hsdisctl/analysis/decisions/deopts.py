"""A method's deoptimisations, summed over all of its compilations."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.stack import Stack
from hsdisctl.model.task import Deoptimization

MANY_COMPILATIONS = 8
"""While a program warms up, a method commonly loses up to five."""
MANY_FIRINGS = 200
"""A trap that discards its code fires a few times, and once more for each thread inside."""


class History(Struct, frozen=True):
    traps: tuple[Deoptimization, ...]
    """Summed by reason and place, each with its last action. The most frequent is first."""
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
    summed: dict[tuple[str, Stack], Deoptimization] = {}
    for each in deoptimizations:
        key = each.reason, each.place
        summed[key] = replace(each, count=each.count + summed[key].count) if key in summed else each
    return History(tuple(sorted(summed.values(), key=lambda trap: -trap.count)), discarded)
