"""Adds samples up by stack and by time, in memory that does not grow with the time."""

import random
from collections import Counter

from hsdisctl.model.samples import Activation, Activity, Interval, SampledStack

_MOST_STACKS = 12_000
_MOST_FRAMES = 300_000
"""The report takes time in proportion to them."""
_MOST_ACTIVATIONS = 30_000
"""Different ones. Each holds names and Java frames, which the walker may have dropped."""
_SHORTEST_INTERVAL = 0.25
_MOST_INTERVALS = 64

_Key = tuple[tuple[Activation, ...], bool]


class StackCounts:
    """Past its limits, rare stacks are merged in pairs.

    One of a pair takes the weight of both, with a chance in proportion to its own. So every stack
    is one that was seen, and the share of any method stays right on average.
    """

    def __init__(self) -> None:
        self.total = 0
        self._weights: dict[_Key, int] = {}
        self._frames = 0
        self._shared: dict[Activation, Activation] = {}
        """So that equal activations are kept once."""
        self._variance = 0.0
        """The most that chance gives the total weight of any set of stacks."""

    def add(self, activations: tuple[Activation, ...], is_whole: bool, weight: int) -> None:
        self.total += weight
        self._variance += weight * weight / 4
        if earlier := self._weights.get((activations, is_whole)):
            self._weights[activations, is_whole] = earlier + weight
            return
        activations = tuple(map(self._shared.setdefault, activations, activations))
        self._weights[activations, is_whole] = weight
        self._frames += len(activations)
        while (
            len(self._weights) > _MOST_STACKS
            or self._frames > _MOST_FRAMES
            or len(self._shared) > _MOST_ACTIVATIONS
        ):
            self._merge_rare()

    def stacks(self) -> tuple[SampledStack, ...]:
        return tuple(SampledStack(x, n, is_whole) for (x, is_whole), n in self._weights.items())

    @property
    def effective_count(self) -> float:
        """The number of plain samples that would be as exact."""
        return self.total**2 / (4 * self._variance) if self.total else 0

    def _merge_rare(self) -> None:
        weights = self._weights
        rare = sorted(weights, key=weights.__getitem__)[: max(len(weights) // 2, 2)]
        # Pairs mostly share their innermost method, so that the methods' own shares hardly move.
        rare.sort(key=lambda each: _place_of(each[0][0]))
        for first, second in zip(rare[::2], rare[1::2], strict=False):
            both = weights[first] + weights[second]
            self._variance += weights[first] * weights[second]
            is_first = random.random() * both < weights[first]
            kept, dropped = (first, second) if is_first else (second, first)
            weights[kept] = both
            del weights[dropped]
            self._frames -= len(dropped[0])
        self._shared = {each: each for each in set().union(*(stack for stack, _ in weights))}


def _place_of(activation: Activation) -> tuple[str, int, str]:
    compile_id = activation.compilation.id if activation.compilation else 0
    name = activation.stack[0].method.name if activation.stack else activation.function
    return activation.activity, compile_id, name or ""


class Timeline:
    """Its intervals double in length whenever there would be too many."""

    def __init__(self) -> None:
        self._length = _SHORTEST_INTERVAL
        self._counts: Counter[tuple[int, Activity, int | None]] = Counter()
        self._end = 0.0

    def advance(self, seconds: float) -> None:
        """To this time since the start."""
        self._end = seconds
        while seconds >= self._length * _MOST_INTERVALS:
            self._length *= 2
            earlier, self._counts = self._counts, Counter()
            for (index, activity, tier), weight in earlier.items():
                self._counts[index // 2, activity, tier] += weight

    def add(self, innermost: Activation, weight: int) -> None:
        self._counts[int(self._end / self._length), innermost.activity, innermost.tier] += weight

    def intervals(self) -> tuple[Interval, ...]:
        indexes = range(int(self._end / self._length) + 1)
        activities: list[Counter[Activity]] = [Counter() for _ in indexes]
        tiers: list[Counter[int]] = [Counter() for _ in indexes]
        for (index, activity, tier), weight in self._counts.items():
            activities[index][activity] += weight
            if tier is not None:
                tiers[index][tier] += weight
        length = self._length
        return tuple(
            Interval(
                n * length, min((n + 1) * length, self._end), dict(activities[n]), dict(tiers[n])
            )
            for n in indexes
        )
