"""What is said of JMH's benchmarks, side by side and each alone."""

from collections.abc import Sequence

from msgspec.structs import asdict

from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.explain.wording import counted
from hsdisctl.model.benchmark import Benchmark, Score
from hsdisctl.model.java.sources import Sources
from hsdisctl.profile.model import Profile
from hsdisctl.render import verdicts
from hsdisctl.render.profile import answer
from hsdisctl.render.profile.content import Table
from hsdisctl.render.text import Fragment

_LEAST_IN_LOOP = 0.1
_LEAST_RATE = 1e5
"""Bytes per second. JMH itself allocates a little as an iteration begins and ends."""
_DEAD_TITLES = {"unused": "Dead code", "constant": "Constant folding"}
_REASONS = {
    "unused": "its result is unused",
    "constant": "its result never changes, so the JIT worked it out in advance",
}
_FIXES = {
    "unused": "Return the result, or give it to a Blackhole.",
    "constant": "Read the inputs from fields of a @State that are not final.",
}


def heading(profiles: Sequence[Profile]) -> str:
    return f"{counted(len(profiles), 'JMH benchmark')}, sampled in the measured iterations only."


def table(profiles: Sequence[Profile], sources: Sources) -> Table:
    rows = [_row(each, each.benchmark, sources) for each in profiles if each.benchmark]
    return ["Benchmark", "Score", "Hottest loop", "Share", "Vectors", "Allocation", "Cause"], rows


def dead_work(profile: Profile, sources: Sources) -> str | None:
    dead = profile.benchmark and profile.benchmark.dead_work
    if not dead:
        return None
    what = f"the {'loop' if dead.passes else 'work'} at {verdicts.place((dead.place,), sources)}"
    passes = (
        f", and in the warm-up this loop alone made {dead.passes:,} passes" if dead.passes else ""
    )
    return (
        f"Nothing is left of {what}: {_REASONS[dead.reason]}. JMH's whole measuring loop is"
        f" {dead.instructions} instructions{passes}. {_FIXES[dead.reason]}"
    )


def as_json(profile: Profile, benchmark: Benchmark, sources: Sources) -> dict[str, object]:
    """The keys that a benchmark adds to its profile's."""
    score, dead, hottest = benchmark.score, benchmark.dead_work, _hottest_loop(profile)
    return {
        "label": benchmark.label,
        "benchmark": benchmark.name,
        "mode": benchmark.mode,
        "forks": benchmark.forks,
        "score": score and asdict(score),
        "hottest_loop": hottest and verdicts.loop_json(hottest[0]) | {"share": hottest[1]},
        "allocated_bytes_per_second": benchmark.allocation_rate,
        "allocated_bytes_per_operation": benchmark.allocation_per_operation,
        "dead_work": dead
        and {
            "reason": dead.reason,
            "source": verdicts.frames_json((dead.place,)),
            "message": dead_work(profile, sources),
        },
    }


def _row(profile: Profile, benchmark: Benchmark, sources: Sources) -> list[Fragment]:
    loop_cells: list[Fragment] = [("-", "dim")] * 3
    if hottest := _hottest_loop(profile):
        loop, share = hottest
        place = verdicts.place(loop.place, sources)
        loop_cells = [place, f"{share:4.0%}", verdicts.facts(loop)["Vectors"]]
    return [
        (benchmark.label, "bold"),
        _score(benchmark.score),
        *loop_cells,
        _allocation(benchmark),
        _cause(profile, benchmark, sources),
    ]


def _hottest_loop(profile: Profile) -> tuple[Loop, float] | None:
    """With its share, if that is worth naming."""
    loop, weight = next(iter(profile.loops), (None, 0))
    share = profile.share(weight)
    return (loop, share) if loop and share >= _LEAST_IN_LOOP else None


def _score(score: Score | None) -> Fragment:
    if not score:
        return "unknown", "dim"
    error = "" if score.error is None else f" +- {score.error:,.3f}"
    value = f"about {score.value:.0e}" if score.is_rough else f"{score.value:,.3f}{error}"
    text = f"{value} {score.unit}"
    return (f"{text}, unfinished", "warning") if score.is_unfinished else text


def _allocation(benchmark: Benchmark) -> Fragment:
    each, rate = benchmark.allocation_per_operation, benchmark.allocation_rate
    if each is not None and each >= 1:
        return f"{each:,.0f} B/op", "warning"
    if rate is None:
        return "unknown", "dim"
    if rate < _LEAST_RATE:
        return f"under {_LEAST_RATE / 1e6} MB/s"
    return f"{rate / 1e6:,.1f} MB/s", "warning"


def _cause(profile: Profile, benchmark: Benchmark, sources: Sources) -> Fragment:
    if benchmark.dead_work:
        return _DEAD_TITLES[benchmark.dead_work.reason], "bad"
    if causes := answer.findings(profile, sources):
        return f"{causes[0].title} ({causes[0].share:.0%})", "warning"
    return ("-" if profile.samples.total else "no samples"), "dim"
