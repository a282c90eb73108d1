"""Pairs the profiles of two runs, and joins each change in time to its causes and verdicts."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis import hot_callers, hot_methods
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.slowdowns.model import Slowdown
from hsdisctl.analysis.time_changes import (
    FORK_TO_FORK,
    RUN_TO_RUN,
    Chance,
    ScaledSamples,
    TimeChange,
    TimeChanges,
    find_changes,
)
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java import names
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation, Activity, SampledStack, Samples, Weight, totals
from hsdisctl.profile.model import Profile
from hsdisctl.sources.saved import flags

Measure = Literal["run", "operation", "share"]
"""CPU seconds for a whole run or for a benchmark's operation. Shares where the work is unknown."""

_HOT_SHARE = 0.05
"""From this share of the samples, a loop is compared."""
_UNROLL_LIMITS_OF_C2 = frozenset({"16", "32", "64", "128", "256"})
"""C2 itself raises LoopMaxUnroll from 16, once it meets a loop whose vectors have more lanes."""
_COLLECTORS = ("G1GC", "ParallelGC", "SerialGC", "ZGC", "ShenandoahGC", "ConcMarkSweepGC")
_MOSTLY = 2 / 3
_AS_LONG = 1.1
_ENOUGH_FORKS = 3
_PART_OF_A_CHANGE = 1 / 3
"""A cause or a loop is joined to a change if its own time has moved by this much of it."""


class HotLoop(Struct, frozen=True):
    """A Java loop, by the code that has most of its samples."""

    loop: Loop
    weight: Weight
    """In all its copies and compilations."""
    is_typical: bool
    """Whether most of those samples are in code like this, and not in a tail or another copy."""


class LoopChange(Struct, frozen=True):
    before: HotLoop
    after: HotLoop
    gain: float
    """In its time."""

    @property
    def has_other_vectors(self) -> bool:
        old, new = self.before.loop.vectors, self.after.loop.vectors
        is_known = old.use and new.use and self.before.is_typical and self.after.is_typical
        return bool(is_known) and (old.use, old.bits) != (new.use, new.bits)


class CauseChange(Struct, frozen=True):
    cause: Slowdown
    before: float | None
    after: float | None
    """Its time. None on a side where it is absent, or too small to be named."""

    @property
    def gain(self) -> float:
        return (self.after or 0) - (self.before or 0)


class Collector(Struct, frozen=True):
    name: str
    time: float
    """In its own threads."""


class ExplainedChange(Struct, frozen=True):
    time: TimeChange
    tiers: tuple[int | Activity, int | Activity] | None
    """Where most of its time was on each side, if that differs."""
    causes: tuple[CauseChange, ...]
    loops: tuple[LoopChange, ...]


class ProfileComparison(Struct, frozen=True, dict=True):
    before: Profile
    after: Profile

    @property
    def sides(self) -> tuple[Profile, Profile]:
        return self.before, self.after

    @property
    def measure(self) -> Measure:
        if all(each.benchmark and each.benchmark.operations for each in self.sides):
            return "operation"
        are_whole = all(each.is_whole_run and not each.benchmark for each in self.sides)
        return "run" if are_whole else "share"

    @cached_property
    def may_run_by_the_clock(self) -> bool:
        """Whether all grew alike in runs of one length, as it does if the program stops at a set
        time and the machine's load differs."""
        shorter, longer = sorted(each.seconds for each in self.sides)
        if self.measure != "run" or longer >= _AS_LONG * shorter or not self.has_other_total:
            return False
        in_shares = ProfileComparison(replace(self.before, is_whole_run=False), self.after)
        return not (in_shares.changes or in_shares.other_loops)

    @cached_property
    def scaled(self) -> tuple[ScaledSamples, ScaledSamples]:
        return self._scaled(self.before), self._scaled(self.after)

    @property
    def chance(self) -> Chance | None:
        """None if a side has no samples."""
        return self._time_changes.chance if self._time_changes else None

    @property
    def has_other_total(self) -> bool:
        less, more = sorted(each.total for each in self.scaled)
        return self.chance is not None and more >= self.chance.least_above(less)

    @cached_property
    def changes(self) -> tuple[ExplainedChange, ...]:
        return tuple(map(self._explained, self._time_changes.found if self._time_changes else ()))

    @cached_property
    def other_loops(self) -> tuple[LoopChange, ...]:
        """Those that were vectorised differently, and that no change in time accounts for."""
        joined = [loop for each in self.changes for loop in each.loops]
        return tuple(x for x in self._loops if x.has_other_vectors and x not in joined)

    @cached_property
    def other_causes(self) -> tuple[CauseChange, ...]:
        """Those behind a change in the total, which belong to no one method."""
        if not self.has_other_total:
            return ()
        joined = [cause for each in self.changes for cause in each.causes]
        gain = self.scaled[1].total - self.scaled[0].total
        return tuple(x for x in self._causes if _goes_with(x, gain) and x not in joined)

    @property
    def other_flags(self) -> dict[str, tuple[str, str]]:
        """Of those that shape code, and that both JVMs have."""
        old, new = (flags.shaping_code(each.jvm.flags) for each in self.sides)
        differing = {name: (old[name], x) for name, x in new.items() if old.get(name, x) != x}
        if _UNROLL_LIMITS_OF_C2.issuperset(differing.get("LoopMaxUnroll", ())):
            differing.pop("LoopMaxUnroll", None)
        return differing

    @property
    def collectors(self) -> tuple[Collector, Collector] | None:
        """If they differ. That is certain, even where their times are too close to tell apart."""
        old, new = map(_collector, self.sides, self.scaled)
        return (old, new) if old and new and old.name != new.name else None

    @property
    def same(self) -> bool | None:
        """True means no more than that nothing differs beyond `chance`."""
        if self.changes or self.has_other_total or self.other_loops:
            return None if self.may_run_by_the_clock else False
        return None if any(each.has_too_few for each in self.sides) else True

    @cached_property
    def _own_classes(self) -> frozenset[str]:
        return self.before.own_classes | self.after.own_classes

    def _scaled(self, profile: Profile) -> ScaledSamples:
        total = profile.samples.total
        if self.measure == "share":
            unit = 1 / (total or 1)
        else:
            unit = profile.period / ((profile.benchmark and profile.benchmark.operations) or 1)
        return ScaledSamples(profile.samples, unit, profile.effective_count or total)

    @cached_property
    def _time_changes(self) -> TimeChanges | None:
        if not all(each.total for each in self.scaled):
            return None
        has_few_forks = any(x.benchmark and x.benchmark.forks < _ENOUGH_FORKS for x in self.sides)
        factor = FORK_TO_FORK if has_few_forks else RUN_TO_RUN
        return find_changes(*self.scaled, self._own_classes, self.measure == "share", factor)

    @cached_property
    def _loops(self) -> list[LoopChange]:
        old, new = self.scaled
        return [
            LoopChange(before, after, after.weight * new.unit - before.weight * old.unit)
            for before, after in _paired_loops(*self.sides)
        ]

    @cached_property
    def _causes(self) -> list[CauseChange]:
        old, new = (
            totals((_cause_key(each), each.weight * scaled.unit) for each in profile.causes)
            for profile, scaled in zip(self.sides, self.scaled, strict=True)
        )
        causes = {_cause_key(each): each for profile in self.sides for each in profile.causes}
        return [CauseChange(each, old.get(key), new.get(key)) for key, each in causes.items()]

    def _explained(self, change: TimeChange) -> ExplainedChange:
        gain = change.after - change.before
        working = {x for stack in chain(*change.stacks) for x in _at_work(stack, self._own_classes)}
        methods = {names.stable(frame.method) for each in working for frame in each.frames}

        def is_its_cause(cause: CauseChange) -> bool:
            id_, method = _cause_key(cause.cause)
            is_here = method in methods or (id_, change.consumer) == ("warm-up", "compiler")
            return is_here and _goes_with(cause, gain)

        def is_its_loop(loop: LoopChange) -> bool:
            is_here = names.stable(loop.after.loop.place[0].method) in methods
            return is_here and _goes_with(loop, gain)

        old, new = map(_usual_tier, change.stacks)
        return ExplainedChange(
            change,
            (old, new) if old is not None and new is not None and old != new else None,
            tuple(filter(is_its_cause, self._causes)),
            tuple(filter(is_its_loop, self._loops)),
        )


class RunComparison(Struct, frozen=True):
    pairs: tuple[ProfileComparison, ...]
    only_before: tuple[Profile, ...]
    only_after: tuple[Profile, ...]
    """Benchmarks that the other run lacks."""

    @property
    def same(self) -> bool | None:
        outcomes = {each.same for each in self.pairs}
        if False in outcomes:
            return False
        return None if None in outcomes or self.only_before or self.only_after else True


def compare(before: Sequence[Profile], after: Sequence[Profile]) -> RunComparison:
    old, new = ({label_of(each): each for each in side} for side in (before, after))
    return RunComparison(
        tuple(ProfileComparison(old[label], each) for label, each in new.items() if label in old),
        tuple(each for label, each in old.items() if label not in new),
        tuple(each for label, each in new.items() if label not in old),
    )


def label_of(profile: Profile) -> str | None:
    return profile.benchmark.label if profile.benchmark else None


def _collector(profile: Profile, scaled: ScaledSamples) -> Collector | None:
    name = next((x for x in _COLLECTORS if profile.jvm.flags.get(f"Use{x}") == "true"), None)
    return Collector(name, profile.tiers.get("collector", 0) * scaled.unit) if name else None


def _at_work(stack: SampledStack, own: Container[str]) -> Iterator[Activation]:
    """As far as the user's innermost method. The causes and loops of its callers are theirs."""
    for each in stack.activations:
        yield each
        if any(frame.method.holder in own for frame in each.frames):
            return


def _goes_with(part: CauseChange | LoopChange, gain: float) -> bool:
    return part.gain / gain >= _PART_OF_A_CHANGE


def _cause_key(cause: Slowdown) -> tuple[str, Method | None]:
    return cause.id, names.stable(cause.site.method) if cause.site else None


def _usual_tier(stacks: tuple[SampledStack, ...]) -> int | Activity | None:
    weights = hot_callers.tiers(samples := Samples(stacks))
    return next((tier for tier, n in weights.items() if n > _MOSTLY * samples.total), None)


_LoopsByLine = dict[Method, dict[int | None, HotLoop | None]]
"""None stands for a loop that is not hot."""


def _loops_by_line(profile: Profile) -> _LoopsByLine:
    """In the top tier's code. Finding those of code with few samples would take long."""
    codes = (
        each
        for each in hot_methods.hot_code(profile.samples, profile.jvm)
        if each.sampled.blob.origin.tier == TOP_TIER and profile.share(each.weight) >= _HOT_SHARE
    )
    versions = defaultdict(list)
    for loop, weight in hot_methods.hot_loops(codes):
        if loop.place:
            versions[names.stable(loop.place[0].method), loop.place[0].line].append((loop, weight))
    found: _LoopsByLine = defaultdict(dict)
    for (method, line), loops in versions.items():
        (hottest, its_weight), weight = loops[0], sum(n for _, n in loops)
        is_typical, is_hot = its_weight > _MOSTLY * weight, profile.share(weight) >= _HOT_SHARE
        found[method][line] = HotLoop(hottest, weight, is_typical) if is_hot else None
    return found


def _paired_loops(first: Profile, second: Profile) -> Iterator[tuple[HotLoop, HotLoop]]:
    """By line. An edit moves the lines, so a method's only hot loop is followed to a new one."""
    before = _loops_by_line(first)
    for method, new in _loops_by_line(second).items():
        old = before.get(method, {})
        was_hot, is_hot = ({line: x for line, x in side.items() if x} for side in (old, new))
        has_moved = was_hot.keys().isdisjoint(new) and is_hot.keys().isdisjoint(old)
        if has_moved and len(was_hot) == len(is_hot) == 1:
            yield from zip(was_hot.values(), is_hot.values(), strict=True)
        yield from ((was_hot[line], each) for line, each in is_hot.items() if line in was_hot)
