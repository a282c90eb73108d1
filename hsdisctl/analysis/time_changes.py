"""Finds where the CPU time of two runs differs by more than that of one program's runs does.

Chance has four sources. Samples are a random draw, which is allowed for over all the methods that
are tested at once. The machine's speed and the JIT's decisions differ from run to run: one run
of each side cannot measure that, so it has a fixed allowance. And the samples of inlined code
slip between the methods that were compiled together, which `_Stacks.slipped` allows for.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from math import sqrt
from statistics import NormalDist

from msgspec import Struct

from hsdisctl.model.java import names, spellings
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation, Activity, SampledStack, Samples, totals
from hsdisctl.patterns import regex

RUN_TO_RUN = 1.25
"""The factor by which the time of unchanged code may differ."""
FORK_TO_FORK = 1.5
"""That for one tight loop, whose speed may hang on where its arrays happen to lie."""
_LEAST_SHARE = 0.01
"""Of the longer run's time. So much comes and goes with the moment at which the JIT compiles."""
_FALSE_ALARMS = 0.05
"""The most that the chance of a false report may be, if runs differ by all that is allowed."""
_DEEPEST_INLINING = 15
_JVMS_OWN_WORK = ("collector", "compiler")
_GENERATED = regex(r"\$Proxy\d|Generated\w+Accessor\d|\$\$\w*(?:CGLIB|Guice)|\$\w+(?:Mock|Proxy)\$")
"""Classes that are made at run time, and numbered anew in each run."""

Consumer = Method | Activity
"""A method with all that it calls, or the JVM's collector or compilers."""


class ScaledSamples(Struct, frozen=True):
    samples: Samples
    unit: float
    """What one sample is worth, in the measure that both sides share."""
    effective_count: float
    """The number of plain samples that would be as exact."""

    @property
    def total(self) -> float:
        return self.samples.total * self.unit


class TimeChange(Struct, frozen=True):
    """A sample counts for one change at most: that of the innermost method, the user's if any."""

    consumer: Consumer
    before: float
    after: float
    stacks: tuple[tuple[SampledStack, ...], tuple[SampledStack, ...]]
    """Those that count for it, before and after."""
    callee: Method | None = None
    """The call under which most of the change lies."""


class Chance(Struct, frozen=True):
    """How far an amount of time may move between two runs of one program."""

    floor: float
    grain: float
    """The worth of one independent sample, on the coarser side."""
    deviations: float
    are_shares: bool
    factor: float = RUN_TO_RUN

    def is_beyond(self, less: float, more: float) -> bool:
        """A share cannot grow past the whole, so it is enough that the rest has shrunk."""
        rest_has_shrunk = self.are_shares and 1 - less >= self.least_above(max(1 - more, 0))
        return more >= self.least_above(less) or rest_has_shrunk

    def least_above(self, amount: float) -> float:
        """The smallest amount that counts as more than this one."""
        allowed = self.factor * amount + self.floor
        # It solves x - allowed = deviations * sqrt(factor * grain * (amount + x)), which is
        # the score test of two Poisson counts whose means are that factor apart.
        spread = self.deviations**2 * self.factor * self.grain
        return allowed + spread / 2 + sqrt(spread * (spread / 4 + allowed + amount))


class TimeChanges(Struct, frozen=True):
    found: tuple[TimeChange, ...]
    """Largest first."""
    chance: Chance


def find_changes(
    before: ScaledSamples,
    after: ScaledSamples,
    own: Container[str],
    are_shares: bool,
    factor: float,
) -> TimeChanges:
    """Both sides have samples. `own` has the user's own classes."""
    sides = _Stacks(before), _Stacks(after)
    floor = _LEAST_SHARE * max(before.total, after.total)
    tested = dict.fromkeys(x for side in sides for x, time in side.times.items() if time > floor)
    chance = Chance(
        floor,
        max(each.total / each.effective_count for each in (before, after)),
        NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / (len(tested) + 1)),
        are_shares,
        factor,
    )
    slipped: dict[Consumer, float] = {}
    for consumer in tested:
        less, more = sorted(sides, key=lambda side: side.times.get(consumer, 0))
        times = less.times.get(consumer, 0), more.times[consumer]
        if chance.is_beyond(*times):
            doubt = less.slipped(consumer, more)
            if chance.is_beyond(times[0] + doubt, times[1]):
                slipped[consumer] = doubt
    return TimeChanges(_apportioned(slipped, sides, own, chance), chance)


class _Stacks:
    """One side's stacks, under names that are the same in each run."""

    def __init__(self, scaled: ScaledSamples) -> None:
        self.scaled = scaled
        consumers_in = cache(_consumers_in)
        self.rows = [
            (stack, tuple(dict.fromkeys(x for y in stack.activations for x in consumers_in(y))))
            for stack in scaled.samples.stacks
        ]
        """Each with its consumers, innermost first."""
        weights = totals((x, stack.weight) for stack, consumers in self.rows for x in consumers)
        self.times = {consumer: weight * scaled.unit for consumer, weight in weights.items()}

    def time_in(self, stacks: Iterable[SampledStack]) -> float:
        return sum(each.weight for each in stacks) * self.scaled.unit

    def slipped(self, consumer: Consumer, grown: "_Stacks") -> float:
        """How much of the consumer's time in `grown` may have gone under another name here.

        It is what the code that may have inlined it, and the cut stacks, have lost in `grown`.
        """
        if not isinstance(consumer, Method):
            return 0
        callers = {*self._callers(consumer), *grown._callers(consumer)}
        sides = self, grown
        here, there = (side._time_that_may_hide(consumer, callers) for side in sides)
        rest_here, rest_there = (
            side.scaled.total - side.times.get(consumer, 0) - hiding
            for side, hiding in zip(sides, (here, there), strict=True)
        )
        # All other code shows how much slower the machine ran, unless there is little of it.
        damping = _LEAST_SHARE * self.scaled.total
        slowing = (rest_there + damping) / (rest_here + damping)
        vanished = max(here - there / min(slowing, RUN_TO_RUN), 0)
        if consumer in self.times or not self.scaled.samples.has_all_positions:
            return vanished
        # Had it run here, a sample or a cut stack would have it. But `grown` may name it wrongly.
        cut = self.time_in(each for each in self.scaled.samples.stacks if each.is_cut)
        return min(vanished, cut + grown._time_inlined(consumer))

    def _time_inlined(self, method: Method) -> float:
        """Where it is inlined in the innermost code. At a call, a position is exact."""
        stacks = (stack for stack, named in self.rows if method in named)
        return self.time_in(
            each
            for each in stacks
            if any(_stable(frame.method) == method for frame in each.activations[0].stack[:-1])
        )

    def _callers(self, method: Method) -> Iterator[Consumer]:
        for _, consumers in self.rows:
            if method in consumers:
                yield from consumers[consumers.index(method) + 1 :][:_DEEPEST_INLINING]

    def _time_that_may_hide(self, method: Method, callers: Container[Consumer]) -> float:
        def may_hide(stack: SampledStack) -> bool:
            code = stack.activations[0].compilation
            if not code or stack.is_cut:
                return stack.is_cut
            return _is_renamed(code.method) or _stable(code.method) in callers

        return self.time_in(x for x, named in self.rows if method not in named and may_hide(x))


def _apportioned(
    slipped: dict[Consumer, float], sides: Sequence[_Stacks], own: Container[str], chance: Chance
) -> tuple[TimeChange, ...]:
    """A method's callers change with it. Each stays only if it has a change of its own."""
    paths: dict[tuple[Consumer, ...], tuple[list[SampledStack], ...]] = defaultdict(
        lambda: ([], [])
    )
    for number, side in enumerate(sides):
        for stack, consumers in side.rows:
            paths[tuple(each for each in consumers if each in slipped)][number].append(stack)

    def is_own(consumer: Consumer) -> bool:
        return isinstance(consumer, Method) and consumer.holder in own

    def change_of(consumer: Consumer, its_paths: Sequence[tuple[Consumer, ...]]) -> TimeChange:
        old, new = (tuple(x for path in its_paths for x in paths[path][n]) for n in (0, 1))
        before, after = sides[0].time_in(old), sides[1].time_in(new)
        callees = totals(
            (path[path.index(consumer) - 1], gain(path) / (after - before or 1))
            for path in its_paths
            if path.index(consumer)
        )
        most = next((x for x, part in callees.items() if part > 0.5), None)
        callee = most if isinstance(most, Method) else None
        return TimeChange(consumer, before, after, (old, new), callee)

    def gain(path: tuple[Consumer, ...]) -> float:
        return sides[1].time_in(paths[path][1]) - sides[0].time_in(paths[path][0])

    def stands(change: TimeChange) -> bool:
        less, more = sorted((change.before, change.after))
        return chance.is_beyond(less + slipped[change.consumer], more)

    left = set(slipped)
    while True:
        claims = defaultdict(list)
        for path in paths:
            if claimants := [each for each in path if each in left]:
                claims[next(filter(is_own, claimants), claimants[0])].append(path)
        changes = sorted(
            (change_of(*each) for each in claims.items()), key=lambda x: -abs(x.after - x.before)
        )
        if not (failing := [each.consumer for each in changes if not stands(each)]):
            return tuple(changes)
        # A callee goes before its callers, so that what it leaves can add up in them.
        left.remove(min(failing, key=lambda each: sum(x.times.get(each, 0) for x in sides)))


def _consumers_in(activation: Activation) -> tuple[Consumer, ...]:
    if activation.activity in _JVMS_OWN_WORK:
        return (activation.activity,)
    return tuple(_stable(x.method) for x in activation.frames if not _is_renamed(x.method))


def _is_renamed(method: Method) -> bool:
    """Such a method cannot be paired with itself, so its time counts for its callers."""
    return spellings.is_hidden_class(method.holder) or bool(_GENERATED.search(method.holder))


_stable = cache(names.stable)
