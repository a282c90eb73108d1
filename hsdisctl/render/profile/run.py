"""The views of a whole run, which has one profile, or one for each of JMH's benchmarks."""

from collections.abc import Iterator, Sequence

from hsdisctl.model.java.sources import Sources
from hsdisctl.profile.model import Profile
from hsdisctl.render.profile import answer, benchmarks, collapsed, report
from hsdisctl.render.profile.as_json import as_json as profile_json
from hsdisctl.render.text import Line, table


def lines(
    profiles: Sequence[Profile], sources: Sources, target: Sequence[str], is_brief: bool
) -> Iterator[Line]:
    """`target` says which JVM or program a suggested command is for."""
    if profiles[0].benchmark:
        yield [(benchmarks.heading(profiles), "bold")]
        yield []
        yield from table(*benchmarks.table(profiles, sources))
    for profile in profiles:
        if profile.benchmark:
            yield []
            yield [(f"== {profile.benchmark.label}", "bold")]
        next_command = answer.next_command(profile, target)
        yield from report.lines(profile, sources, next_command, is_brief, profile is profiles[-1])


def as_json(
    profiles: Sequence[Profile], sources: Sources, target: Sequence[str] | None
) -> dict[str, object]:
    """A JMH run has a profile's own keys too, which are those of its busiest benchmark."""
    found = [
        profile_json(x, answer.next_command(x, target) if target else None, sources)
        for x in profiles
    ]
    busiest = max(range(len(profiles)), key=lambda at: profiles[at].samples.total)
    named = [
        benchmarks.as_json(profile, profile.benchmark, sources) | keys
        for profile, keys in zip(profiles, found, strict=True)
        if profile.benchmark
    ]
    return found[busiest] | ({"benchmarks": named} if named else {})


def folded(profiles: Sequence[Profile]) -> Iterator[str]:
    """A benchmark's label is the outermost frame of its stacks."""
    for each in profiles:
        yield from collapsed.lines(each.samples, each.benchmark.label if each.benchmark else None)
