"""From a tally to the lists of a profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from hsdisctl.analysis import hot_instructions
from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.java.method import Method
from hsdisctl.profile.model import (
    Activity,
    HotCode,
    HotMethod,
    Inlined,
    Other,
    records_all_positions,
)
from hsdisctl.profile.tally import Tally, Tracked
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.symbols import demangled

_LEAST_ON_INSTRUCTION = 5
"""Samples. With fewer, chance decides which instruction is the hottest."""
_MOST_PARTS = 5


def methods(tally: Tally, analysed: int) -> Iterator[HotMethod]:
    """At most the first `analysed` get their code."""
    by_heat = sorted(tally.tracked.values(), key=lambda each: each.total)
    hottest = {each.version: each for each in by_heat}
    for rank, (version, samples) in enumerate(tally.versions.most_common()):
        tracked = hottest.get(version) if rank < analysed and samples >= tally.hot_from else None
        yield HotMethod(*version, samples, _code(tally, tracked) if tracked else None)


def inlined(tally: Tally) -> list[Inlined]:
    callers: dict[Method, Counter[Method]] = defaultdict(Counter)
    for (method, caller), samples in tally.inlined.items():
        callers[method][caller] = samples
    found = (
        Inlined(method, its.total(), tally.innermost[method], tuple(dict(its.most_common())))
        for method, its in callers.items()
    )
    return sorted(found, key=lambda each: (-each.samples, -each.own_samples))


def others(tally: Tally) -> list[Other]:
    groups: dict[tuple[Activity, str | None], Counter[str | None]] = defaultdict(Counter)
    for (kind, library, name), samples in tally.elsewhere.items():
        groups[kind, library][name] = samples
    found = (Other(*group, parts.total(), _named(parts)) for group, parts in groups.items())
    return sorted(found, key=lambda each: -each.samples)


def _named(parts: Counter[str | None]) -> tuple[tuple[str, int], ...]:
    named = [(name, samples) for name, samples in parts.most_common() if name]
    return tuple((demangled(name), samples) for name, samples in named[:_MOST_PARTS])


def _code(tally: Tally, tracked: Tracked) -> HotCode | None:
    if not tracked.block:
        with suppress(ExitedError, TornError):
            tally.copy_code(tracked)
    if not tracked.block:
        return None
    verdict = analyse(tracked.block, tally.jvm, tracked.stub_names.get)
    hottest = hot_instructions.hottest(tracked.block, tracked.samples)
    hottest = [each for each in hottest if each.weight >= _LEAST_ON_INSTRUCTION]
    if not records_all_positions(tally.jvm.flags):  # then the next position may be any other code's
        hottest = [each if each.source_is_own else replace(each, source=()) for each in hottest]
    in_loops: Counter[int] = Counter()
    for address, samples in tracked.samples.items():
        if loop := verdict.loop_at(address):
            in_loops[loop.address] += samples
    return HotCode(verdict, tracked.samples, in_loops, tuple(hottest))
