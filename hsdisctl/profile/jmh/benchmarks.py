"""Joins the trials that were sampled to JMH's report, and gives a profile of each benchmark."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.analysis.dead_work import find_dead_work
from hsdisctl.model.benchmark import Benchmark, DeadWork
from hsdisctl.model.java import jmh
from hsdisctl.profile.jmh.merging import merged
from hsdisctl.profile.jmh.trials import BenchmarkTrial
from hsdisctl.profile.model import Profile
from hsdisctl.sources.launched.jmh_report import (
    JmhReport,
    ReportedBenchmark,
    ReportedTrial,
    numbered,
    short_name,
)

_UNREPORTED = (
    "hsdisctl could not match a fork to JMH's report, which `-v SILENT` turns off. Such a fork is"
    " shown alone, with no parameters and no score, and may be a warm-up fork."
)


def profiles(
    trials: Sequence[BenchmarkTrial], report: JmhReport, is_cut_short: bool
) -> list[Profile]:
    """`trials` are in the order in which they ran."""
    by_benchmark: dict[ReportedBenchmark, list[BenchmarkTrial]] = defaultdict(list)
    unreported = []
    for trial, reported in zip(trials, _paired(trials, report.trials, is_cut_short), strict=True):
        if not reported:
            unreported.append(trial)
        elif not reported.is_warm_up:
            by_benchmark[reported.benchmark].append(trial)
    labels = report.labels(each.profile.jvm for each in trials)
    found = [_of_reported(each, labels[each], its) for each, its in by_benchmark.items()]
    missed = [label for each, label in labels.items() if each not in by_benchmark]
    if found and missed and not any(each.stub for each in unreported):
        note = f"No measured iteration was sampled of {', '.join(missed)}."
        found[0] = replace(found[0], notes=(*found[0].notes, note))
    return [*found, *_of_unreported(unreported)]


def _paired(
    trials: Sequence[BenchmarkTrial], reported: Sequence[ReportedTrial], is_cut_short: bool
) -> Sequence[ReportedTrial | None]:
    """By their order if none was missed. Else by name, where that leaves no doubt."""

    def agrees(trial: BenchmarkTrial, other: ReportedTrial) -> bool:
        named = other.benchmark
        return bool(trial.stub and jmh.is_stub_of(trial.stub, named.name, named.mode))

    def by_name(trial: BenchmarkTrial) -> ReportedTrial | None:
        named = [each for each in reported if agrees(trial, each)]
        seen = [each for each in trials if named and agrees(each, named[0])]
        if named and len(seen) == len(named):
            return next(y for x, y in zip(seen, named, strict=True) if x is trial)
        are_alike = len({(each.benchmark, each.is_warm_up) for each in named}) == 1
        return named[0] if are_alike and len(seen) < len(named) else None

    is_all_seen = len(reported) - len(trials) in (0, int(is_cut_short))
    if is_all_seen and all(agrees(x, y) for x, y in zip(trials, reported, strict=False) if x.stub):
        return reported[: len(trials)]
    return list(map(by_name, trials))


def _of_reported(
    reported: ReportedBenchmark, label: str, trials: Sequence[BenchmarkTrial]
) -> Profile:
    rate = reported.operations_per_second
    benchmark = Benchmark(
        label,
        reported.name,
        reported.mode,
        score=reported.score,
        operations=rate and rate * sum(each.profile.seconds for each in trials),
        allocation_per_operation=reported.allocation_per_operation,
    )
    return _profile(benchmark, trials)


def _of_unreported(trials: Sequence[BenchmarkTrial]) -> Iterator[Profile]:
    """Their parameters may differ, so they are not merged."""
    named = [(x, jmh.benchmark_of(x.stub), jmh.mode_of(x.stub)) for x in trials if x.stub]
    labels = numbered([short_name(name) for _, name, _ in named])
    for label, (trial, name, mode) in zip(labels, named, strict=True):
        profile = _profile(Benchmark(label, name, mode), [trial])
        yield replace(profile, notes=(*profile.notes, _UNREPORTED))


def _profile(benchmark: Benchmark, trials: Sequence[BenchmarkTrial]) -> Profile:
    size = max(sum(each.allocation.size for each in trials), 0)
    seconds = sum(each.allocation.seconds for each in trials)
    benchmark = replace(
        benchmark,
        forks=len(trials),
        allocation_rate=size / seconds if seconds else None,
        dead_work=_dead_work(trials),
    )
    return replace(merged([each.profile for each in trials]), benchmark=benchmark)


def _dead_work(trials: Sequence[BenchmarkTrial]) -> DeadWork | None:
    """Only if it is dead in every fork whose code was read."""
    found = None
    for each in (x for x in trials if x.profile.samples.code):
        if not (found := find_dead_work(each.profile.samples, each.warm_up, each.profile.jvm)):
            break
    return found
