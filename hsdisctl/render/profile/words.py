"""What the text and the page both say."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.errors import InputError
from hsdisctl.explain import glossary
from hsdisctl.model.java import names
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.recording import TOP_TIER
from hsdisctl.profile.model import ENOUGH_SAMPLES, Activity, HotCode, HotMethod, Other, Profile
from hsdisctl.render import verdicts
from hsdisctl.render.layout import labels_of
from hsdisctl.render.text import Fragment, Line

Table = tuple[list[str], list[list[Fragment]]]

LEAST_SHOWN = 0.005
_MUCH = 0.2
_MOST_ROWS = 15
_MOST_NAMES = 2
_LONGEST_NAME = 44
_KINDS: dict[Activity, str] = {
    "interpreter": "interpreter",
    "stubs": "JVM stubs",
    "collector": "garbage collector",
    "compiler": "JIT compilers",
    "jvm": "JVM runtime",
    "native": "native",
    "unknown": "unknown code",
}


def percent(share: float) -> str:
    return f"{share:6.1%}"


def heading(profile: Profile) -> str:
    samples = f"{profile.samples:,} sample{'s' * (profile.samples != 1)}"
    margin = f" Chance moves a share by up to {100 * profile.margin:.1f} points."
    return (
        f"Process {profile.pid}, JDK {profile.jvm.release}: {samples} of CPU time"
        f" in {profile.seconds:.1f} s.{margin * (not profile.has_too_few)}"
    )


def notes(profile: Profile) -> Iterator[str]:
    if not profile.samples and profile.ending == "exited":
        yield "Too few samples: none. The JVM ended before it had done any work."
    elif not profile.samples:
        yield "Too few samples: none. A thread that waits gives none, so put the JVM to work."
    elif profile.has_too_few:
        yield (
            f"Too few samples: under {ENOUGH_SAMPLES}, so a share may be off by"
            f" {100 * profile.margin:.0f} points. Sample for longer, or under more load."
        )
    yield from profile.notes
    if profile.ending == "interrupted":
        yield "The sampling was interrupted. This is what it had by then."
    if profile.lost:
        yield f"The kernel dropped {profile.lost:,} more samples, which hsdisctl was late for."
    if profile.unsampled_share > _MUCH:
        yield (
            f"The JVM spent {profile.unsampled_share:.0%} of its CPU time in the kernel, and the"
            " shares leave that out. --sampler ptrace counts it under the library that called it."
        )
    interpreted = sum(each.samples for each in profile.others if each.kind == "interpreter")
    if profile.share(interpreted) > _MUCH and not profile.has_too_few:
        yield (
            "Much of the time is in the interpreter. If the program is still warming up, give"
            " --delay. Otherwise a hot method may be too large for the JIT."
        )
    if profile.methods and not profile.has_all_positions:
        yield (
            "This JVM records source lines only for calls and safepoints, so inlined methods count"
            " as their callers. To see them, start it with -XX:+UnlockDiagnosticVMOptions"
            " -XX:+DebugNonSafepoints."
        )


def shown_methods(profile: Profile) -> list[HotMethod]:
    """The first rows of `shares`. In a large program, even the hottest have small shares."""
    hottest = max((each.samples for each in profile.methods), default=0)
    least = min(LEAST_SHOWN * profile.samples, hottest / 10)
    return [
        each
        for rank, each in enumerate(profile.methods)
        if each.code or (rank < _MOST_ROWS and each.samples >= least)
    ]


def shares(profile: Profile) -> Table:
    """Its rows add up to the whole."""
    shown, named = shown_methods(profile), _names(profile)
    rows: list[tuple[int, Fragment, Fragment]] = [
        (each.samples, compiler(each), (named[each.method], "bold")) for each in shown
    ]
    if rest := [each for each in profile.methods if each not in shown]:
        more = f"{len(rest):,} more compiled method{'s' * (len(rest) > 1)}"
        rows.append((sum(each.samples for each in rest), "", (more, "dim")))
    minor = [x for x in profile.others if x.library and profile.share(x.samples) < LEAST_SHOWN]
    rows += [
        (x.samples, _KINDS[x.kind], _parts(x, profile)) for x in profile.others if x not in minor
    ]
    if minor:
        libraries = f"{minor[0].library}" + f" and {len(minor) - 1} more" * (len(minor) > 1)
        rows.append((sum(each.samples for each in minor), _KINDS["native"], (libraries, "dim")))
    cells = [[percent(profile.share(samples)), *others] for samples, *others in rows]
    return [" Share", "Code", "Method"], cells


def inlined(profile: Profile) -> Table:
    hot = [each for each in profile.inlined if profile.share(each.samples) >= 2 * LEAST_SHOWN]
    named = _names(profile)
    cells: list[list[Fragment]] = [
        [
            percent(profile.share(each.samples)),
            percent(profile.share(each.own_samples)),
            (named[each.method], "bold"),
            names.short_name(each.callers[0])
            + f" and {len(each.callers) - 1} more" * bool(each.callers[1:]),
        ]
        for each in hot[:_MOST_ROWS]
    ]
    return [" Share", "   Own", "Inlined method", "Inside"], cells


def loops(
    profile: Profile, code: HotCode, sources: Sources
) -> tuple[list[str], list[tuple[Loop, list[Fragment]]]]:
    """Those that took time, after the Java loops that enclose them."""
    share = {
        loop.address: profile.share(code.in_loops[loop.address]) for loop in code.verdict.loops
    }
    chosen: list[Loop] = []
    depth = 0
    for loop in reversed(code.verdict.loops):
        is_hot = share[loop.address] >= LEAST_SHOWN / 5
        if is_hot or (loop.depth < depth and loop.is_from_java):
            chosen.insert(0, loop)
        if is_hot or loop.depth < depth:
            depth = loop.depth
    headings, table = verdicts.table(chosen, labels_of(code.verdict), sources, every=True)
    shown = [(loop, [percent(share[loop.address]), *row]) for loop, row in table]
    return [" Share", *headings], shown


def remarks(profile: Profile, code: HotCode) -> list[Line]:
    """Only on the loops that took time."""
    all_loops = code.verdict.loops
    hot = tuple(x for x in all_loops if profile.share(code.in_loops[x.address]) >= LEAST_SHOWN)
    if all_loops and not hot:
        is_outside = code.in_loops.total() < code.samples.total() / 2
        return [["Most of its time is outside its loops."]] if is_outside else []
    return verdicts.remarks(replace(code.verdict, loops=hot), labels_of(code.verdict))


def compiler(method: HotMethod) -> str:
    tier = "" if method.tier == TOP_TIER else f" tier {method.tier}"
    return f"{method.compiler.upper()}{tier}{', OSR' * method.osr}"


def other_compilations(profile: Profile, method: HotMethod, code: HotCode) -> str | None:
    rest = profile.share(method.samples - code.samples.total())
    if rest < LEAST_SHOWN:
        return None
    return f"It was compiled more than once. This is the hottest code; the rest took {rest:.1%}."


def skid() -> str:
    return glossary.entry("skid").summary


def next_command(profile: Profile, target: Sequence[str]) -> str | None:
    """`asm` for the hottest method that it can name. `target` says which JVM or program."""
    named = _names(profile)
    for each in profile.methods:
        inside = [
            x for x in profile.inlined if each.method in x.callers and _can_be_typed(x.method)
        ]
        # A loop that never returns, as in `main`, often does nothing but call what matters.
        is_driver = each.osr and inside and inside[0].samples > each.samples / 2
        if _can_be_typed(each.method) and not is_driver:
            options = ["--tier", str(each.tier)] * (each.tier != TOP_TIER) + ["--osr"] * each.osr
            return process.quote(["hsdisctl", "asm", named[each.method], *options, *target])
        if inside:
            return process.quote(["hsdisctl", "asm", named[inside[0].method], *target])
    return None


def _names(profile: Profile) -> dict[Method, str]:
    own, inlined = (x.method for x in profile.methods), (x.method for x in profile.inlined)
    return names.told_apart((*own, *inlined))


def _can_be_typed(method: Method) -> bool:
    """The class that the JVM makes for a lambda has another name in each run."""
    with suppress(InputError):
        return "$$Lambda" not in method.holder and names.parse(str(method)).matches(method)
    return False


def _parts(other: Other, profile: Profile) -> Fragment:
    hot = [(name, n) for name, n in other.parts if profile.share(n) >= LEAST_SHOWN][:_MOST_NAMES]
    named = ", ".join(f"{_function(name)} {profile.share(n):.1%}" for name, n in hot)
    return ": ".join(filter(None, (other.library, named))), "dim"


def _function(name: str) -> str:
    """Without C++'s parameters, and within a column."""
    name = name.partition("(")[0].strip().removesuffix(" const") or name
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
