"""The sentences and tables that the text and the page of a profile share."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.analysis.hot_methods import HotCode, HotMethod, OtherCode
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.slowdowns import hints
from hsdisctl.explain.wording import counted
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java import jmh, names
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Activity, Weight
from hsdisctl.profile.model import ENOUGH_SAMPLES, Profile
from hsdisctl.render import verdicts
from hsdisctl.render.layout import labels_of
from hsdisctl.render.profile.collapsed import function_name
from hsdisctl.render.text import Fragment, Line

Table = tuple[list[str], list[list[Fragment]]]

LEAST_SHOWN = 0.005
_MUCH, _NOTICEABLE = 0.2, 0.05
_MOST_ROWS = 15
_MOST_NAMES = 2
_LONGEST_NAME = 44
ACTIVITIES: dict[Activity, str] = {
    "interpreter": "interpreter",
    "stubs": "JVM stubs",
    "collector": "garbage collector",
    "compiler": "JIT compilers",
    "jvm": "JVM runtime",
    "native": "native",
    "unknown": "unknown code",
}


def percents(profile: Profile, *weights: Weight) -> list[Fragment]:
    """The cells that a row starts with."""
    return [f"{profile.share(weight):6.1%}" for weight in weights]


def heading(profile: Profile) -> str:
    samples = counted(round(profile.samples.total), "sample")
    margin = f" Chance moves a share by up to {100 * profile.margin:.1f} points."
    forks = profile.benchmark.forks if profile.benchmark else 1
    jvms = f"{forks} forks" if forks > 1 else f"Process {profile.pid}"
    return (
        f"{jvms}, JDK {profile.jvm.release}: {samples} of CPU time"
        f" in {profile.seconds:.1f} s.{margin * (not profile.has_too_few)}"
    )


def notes(profile: Profile) -> Iterator[str]:
    if not profile.samples.total and profile.benchmark:
        yield "Too few samples: none. It failed, only waited, or had too short iterations."
    elif not profile.samples.total and profile.ending == "exited":
        yield "Too few samples: none. The JVM ended too soon, so give it more work."
    elif not profile.samples.total:
        yield "Too few samples: none. A thread that waits gives none, so put the JVM to work."
    elif profile.has_too_few:
        more = (
            "Measure for longer" if profile.benchmark else "Sample for longer, or under more load"
        )
        yield (
            f"Too few samples: under {ENOUGH_SAMPLES}, so a share may be off by"
            f" {100 * profile.margin:.0f} points. {more}."
        )
    yield from profile.notes
    if profile.benchmark and profile.benchmark.score and profile.benchmark.score.is_unfinished:
        yield "JMH did not finish this benchmark. The score is the mean of its iterations so far."
    if profile.ending == "interrupted":
        yield "The sampling was interrupted. This is what it had by then."
    yield from _gaps(profile)
    if not profile.causes and (branch := hints.even_branch(profile.samples)):
        yield (
            f"A hint, and no proven cause: the branch at {branch.site.in_words} jumped"
            f" {branch.taken_share:.0%} of the time during the warm-up. If its ways follow no"
            " pattern, the CPU often guesses wrongly, and arithmetic in its place may be faster."
        )
    if profile.methods and not profile.samples.has_all_positions:
        yield (
            "This JVM records source lines only for calls and safepoints, so inlined methods count"
            " as their callers. To see them, start it with -XX:+UnlockDiagnosticVMOptions"
            " -XX:+DebugNonSafepoints."
        )


def _gaps(profile: Profile) -> Iterator[str]:
    """What the samples leave out."""
    cpu_time, total = profile.cpu_time, profile.samples.total
    if profile.walked and profile.share(profile.walked) < 1 - _MUCH:
        yield (
            f"There was more to sample than hsdisctl could follow, so it lowered the rate evenly:"
            f" {profile.walked:,} stacks stand for the {total:,} samples."
        )
    if profile.share(profile.lost) > _NOTICEABLE:
        yield f"The kernel dropped {profile.lost:,} more samples, which hsdisctl was late for."
    if cpu_time.kernel_share > _MUCH:
        remedy = " --sampler ptrace counts it under the library that called it."
        yield (
            f"The JVM spent {cpu_time.kernel_share:.0%} of its CPU time in the kernel, and the"
            f" shares leave that out.{remedy * (profile.sampler == 'perf')}"
        )
    if cpu_time.missing_share > _MUCH / 2:
        yield (
            f"The samples miss {cpu_time.missing_share:.0%} of the JVM's CPU time, so some shares"
            " may be far too low. Threads that run only for a moment are the most easily missed."
        )
    if profile.cut_share > _NOTICEABLE and any(x.is_whole for x in profile.samples.stacks):
        yield (
            f"{profile.cut_share:.0%} of the stacks are cut, so their outer callers get too small"
            " a share. Very deep stacks are, and so are those of virtual threads."
        )


def shown_methods(profile: Profile) -> list[HotMethod]:
    """The first rows of `shares`. In a large program, even the hottest have small shares."""
    hottest = max((each.weight for each in profile.methods), default=0)
    least = min(LEAST_SHOWN * profile.samples.total, hottest / 10)
    return [
        each
        for rank, each in enumerate(profile.methods)
        if each.code or (rank < _MOST_ROWS and each.weight >= least)
    ]


def shares(profile: Profile) -> Table:
    """Its rows add up to the whole."""
    rows = [*_method_rows(profile), *_other_rows(profile)]
    cells = [[*percents(profile, weight), code, name] for weight, code, name in rows]
    return [" Share", "Code", "Method"], cells


def _method_rows(profile: Profile) -> Iterator[tuple[Weight, Fragment, Fragment]]:
    shown = shown_methods(profile)
    for each in shown:
        name = profile.names[each.compilation.method]
        yield each.weight, compiler(each.compilation), (name, "bold")
    if rest := [each for each in profile.methods if each not in shown]:
        more = counted(len(rest), "more compiled method")
        yield sum(each.weight for each in rest), "", (more, "dim")


def _other_rows(profile: Profile) -> Iterator[tuple[Weight, Fragment, Fragment]]:
    minor = []
    for each in profile.others:
        if each.library and profile.share(each.weight) < LEAST_SHOWN:
            minor.append(each)
        else:
            yield each.weight, ACTIVITIES[each.activity], _functions(each, profile)
    if minor:
        libraries = _first_of([str(each.library) for each in minor])
        yield sum(each.weight for each in minor), ACTIVITIES["native"], (libraries, "dim")


def _first_of(items: Sequence[str]) -> str:
    return f"{items[0]} and {len(items) - 1} more" if items[1:] else items[0]


def inlined(profile: Profile) -> Table:
    hot = [each for each in profile.inlined if profile.share(each.weight) >= 2 * LEAST_SHOWN]
    cells: list[list[Fragment]] = [
        [
            *percents(profile, each.weight, each.own_weight),
            (profile.names[each.method], "bold"),
            _first_of([names.short_name(caller) for caller in each.callers]),
        ]
        for each in hot[:_MOST_ROWS]
    ]
    return [" Share", "   Own", "Inlined method", "Inside"], cells


def loops(
    profile: Profile, code: HotCode, sources: Sources
) -> tuple[list[str], list[tuple[Loop, list[Fragment]]]]:
    """The loops that took time, each below the Java loops that enclose it."""
    chosen: list[Loop] = []
    depth = 0
    for loop in reversed(code.verdict.loops):  # inner loops first
        is_hot = profile.share(code.in_loops[loop.address]) >= LEAST_SHOWN / 5
        if is_hot or (loop.depth < depth and loop.is_from_java):
            chosen.insert(0, loop)
        if is_hot or loop.depth < depth:
            depth = loop.depth
    headings, table = verdicts.table(chosen, labels_of(code.verdict), sources, every=True)
    shown = [(loop, percents(profile, code.in_loops[loop.address]) + row) for loop, row in table]
    return [" Share", *headings], shown


def remarks(profile: Profile, code: HotCode) -> list[Line]:
    """What the verdicts add in words, on the loops that took time."""
    all_loops = code.verdict.loops
    hot = tuple(x for x in all_loops if profile.share(code.in_loops[x.address]) >= LEAST_SHOWN)
    if all_loops and not hot:
        is_outside = sum(code.in_loops.values()) < code.weight / 2
        return [["Most of its time is outside its loops."]] if is_outside else []
    if hot and all(each.role == "harness" for each in hot):
        return []  # its row says it all, and the rest of JMH's stub runs once
    return verdicts.remarks(replace(code.verdict, loops=hot), labels_of(code.verdict))


def title(method: Method) -> str:
    """JMH's stubs all have the same nine parameters."""
    return str(method) if jmh.is_stub(method) else names.java_name(method)


def compiler(compilation: Compilation) -> str:
    tier = "" if compilation.tier == TOP_TIER else f" tier {compilation.tier}"
    return f"{compilation.jit.title}{tier}{', OSR' * compilation.osr}"


def other_compilations(profile: Profile, method: HotMethod, code: HotCode) -> str | None:
    rest = profile.share(method.weight - code.weight)
    if rest < LEAST_SHOWN:
        return None
    why = "It was compiled more than once"
    if profile.benchmark and profile.benchmark.forks > 1:
        why = "Its code differs between forks or over time"
    return f"{why}. This is the hottest code; the rest took {rest:.1%}."


def _functions(other: OtherCode, profile: Profile) -> Fragment:
    hot = [(x, n) for x, n in other.functions[:_MOST_NAMES] if profile.share(n) >= LEAST_SHOWN]
    is_java = other.activity == "interpreter"
    named = ", ".join(f"{_function(name, is_java)} {profile.share(n):.1%}" for name, n in hot)
    return ": ".join(filter(None, (other.library, named))), "dim"


def _function(symbol: str, is_java: bool) -> str:
    """Within a column. The end of a Java method's name says most, and the start of any other."""
    name, room = function_name(symbol), _LONGEST_NAME - len("...")
    if len(name) <= _LONGEST_NAME:
        return name
    return f"...{name[-room:]}" if is_java else f"{name[:room]}..."
