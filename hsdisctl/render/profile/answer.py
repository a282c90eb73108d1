"""What a profile's report starts with: the causes, the user's own methods, and the totals."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil

from msgspec import Struct

from hsdisctl import process
from hsdisctl.analysis.hot_callers import OwnMethod
from hsdisctl.analysis.slowdowns.in_stacks import PROFILING_TIERS
from hsdisctl.analysis.slowdowns.model import Slowdown
from hsdisctl.analysis.slowdowns.ranking import LEAST_SHARE
from hsdisctl.errors import InputError
from hsdisctl.explain.slowdowns import words_for
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java import names
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Activity
from hsdisctl.profile.model import Profile
from hsdisctl.render.profile.content import ACTIVITIES, LEAST_SHOWN, Table, percents
from hsdisctl.render.text import Fragment

_MORE_WARM_UP = "So the score is too slow. Give JMH more warm-up iterations with -wi."
_WAIT_FOR_WARM_UP = "To see the warm program, keep it under load and sample later, as with --delay."
_MOST_CUT = 0.1
_MOST_METHODS, _MOST_PACKAGES = 8, 6
_WORTH_A_LOOK = 0.03
"""The share from which a method's code may matter."""


class ShownCause(Struct, frozen=True):
    id: str
    share: float
    title: str
    method: str | None
    """The user's own."""
    source: str | None
    """Such as `Prices.java:12`."""
    message: str
    evidence: tuple[str, ...]
    next_step: str

    @property
    def heading(self) -> str:
        method = f" in {self.method}" if self.method else ""
        return f"{self.title}{method}{f' ({self.source})' if self.source else ''}"


def findings(profile: Profile, sources: Sources | None = None) -> list[ShownCause]:
    """In the order of `profile.causes`."""
    sources = sources or Sources((), profile.jvm.class_path, None)
    return [_shown(each, profile, sources) for each in profile.causes]


def _shown(cause: Slowdown, profile: Profile, sources: Sources) -> ShownCause:
    words, site = words_for(cause), cause.site
    has_line = site and site.line and site.bci >= 0
    return ShownCause(
        cause.id,
        profile.share(cause.weight),
        words.title,
        profile.names[site.method] if site else None,
        f"{sources.name_of(site.method.holder)}:{site.line}" if site and has_line else None,
        words.message,
        words.evidence,
        (cause.id == "warm-up" and _after_warm_up(profile)) or words.next_step,
    )


def _after_warm_up(profile: Profile) -> str | None:
    """The usual advice is for a short program, and would slow a service down for good."""
    if profile.benchmark:
        return _MORE_WARM_UP
    return None if profile.is_whole_run else _WAIT_FOR_WARM_UP


def no_cause(profile: Profile) -> str | None:
    """What is said in place of causes. It rules them out only where the samples can."""
    is_dead = profile.benchmark and profile.benchmark.dead_work
    if profile.causes or is_dead or not profile.samples.total:
        return None
    if profile.has_too_few:
        return "No known cause shows, but the samples are too few to rule one out."
    if profile.cut_share > _MOST_CUT or profile.cpu_time.missing_share > _MOST_CUT:
        return "No known cause shows, but too many stacks are cut or missing to rule one out."
    if not profile.samples.jit:
        return "No known cause shows, but some take the JIT's own data, which was not read."
    if profile.share(sum(profile.tiers.get(each, 0) for each in PROFILING_TIERS)) > _MOST_CUT:
        return "No known cause shows, but much of the time is in the interpreter or C1's slow code."
    most = ceil(100 * max(profile.share(profile.slowdowns.largest_left_out), LEAST_SHARE))
    warm_up = round(100 * profile.share(profile.slowdowns.warm_up))
    exception = f", apart from {warm_up}% for ordinary warm-up" if warm_up > most else ""
    return f"No known cause costs over {most}% of the time{exception}."


def own_methods(profile: Profile) -> Table:
    """Those that spend the time, and not all that only pass a call on to them."""
    spenders = sorted(profile.own_methods, key=lambda each: -each.nearest_weight)[:_MOST_METHODS]
    return [" Total", "Direct", "Your method"], [
        [*percents(profile, x.weight, x.nearest_weight), (profile.names[x.method], "bold")]
        for x in sorted(spenders, key=lambda each: -each.weight)
        if profile.share(x.nearest_weight) >= LEAST_SHOWN
    ]


def tiers(profile: Profile) -> Table:
    hot = ((kind, n) for kind, n in profile.tiers.items() if profile.share(n) >= LEAST_SHOWN)
    return [" Share", "Kind of code"], [[*percents(profile, n), tier_name(kind)] for kind, n in hot]


def tier_name(kind: int | Activity) -> str:
    if isinstance(kind, str):
        return ACTIVITIES[kind]
    return {0: "interpreter", TOP_TIER: "top tier"}.get(kind, f"C1, tier {kind}")


def packages(profile: Profile) -> Table:
    """Empty if one package has nearly all of the time."""
    hot = [x for x in profile.packages if profile.share(x.own_weight) >= 2 * LEAST_SHOWN]
    rows: list[list[Fragment]] = [
        [*percents(profile, each.weight, each.own_weight), each.name or ("no package", "dim")]
        for each in hot[:_MOST_PACKAGES]
    ]
    return [" Total", "   Own", "Package"], rows if rows[1:] else []


def next_command(profile: Profile, target: Sequence[str]) -> str | None:
    """`asm` for the hot copy of the user's costliest code. `target` says which JVM or program."""
    blamed = next((each.site.method for each in profile.causes if each.site), None)
    copies = [
        (each, compilation, weight)
        for each in profile.own_methods
        for compilation, weight in each.copies
        if profile.share(weight) >= _WORTH_A_LOOK
    ]
    copies.sort(key=lambda copy: (copy[0].method != blamed, -copy[2]))
    named = (_naming(own, compilation, profile) for own, compilation, _ in copies)
    words = next(filter(None, named), None)
    if blamed and all(own.method != blamed for own, _, _ in copies):
        # Its cost lies in another of the user's methods, such as an exception's constructor.
        is_compiled = any(x.method == blamed and x.copies for x in profile.own_methods)
        words = [profile.names[blamed]] if is_compiled and _can_be_typed(blamed) else None
    return process.quote(["hsdisctl", "asm", *words, *target]) if words else None


def _naming(own: OwnMethod, compilation: Compilation, profile: Profile) -> list[str] | None:
    """A method may have many copies, so the one that holds this copy is named if it is the user's.

    A loop that never returns, as in `main`, often does nothing but call what matters.
    """
    holder, tier = compilation.method, compilation.tier
    options = ["--tier", str(tier)] * (tier != TOP_TIER)
    is_users = holder.holder in profile.own_classes and not compilation.osr
    if (holder == own.method or is_users) and _can_be_typed(holder):
        return [profile.names[holder], *options, *["--osr"] * compilation.osr]
    return [profile.names[own.method], *options] if _can_be_typed(own.method) else None


def _can_be_typed(method: Method) -> bool:
    with suppress(InputError):
        return names.parse(str(method)).matches(method)
    return False
