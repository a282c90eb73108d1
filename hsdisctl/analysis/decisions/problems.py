"""Ranks what went badly for the JIT in a whole run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from hsdisctl.model import guests
from hsdisctl.model.compilers import C2, TOP_TIER, TRUFFLE, Compiler, at_tier
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import is_in_jdk
from hsdisctl.model.recording import Recording
from hsdisctl.model.task import History, MissedCall, history_of

ProblemKind = Literal[
    "code-cache-full",
    "failed-compilation",
    "huge-method",
    "deoptimization-storm",
    "huge-compilation",
    "megamorphic-call",
    "not-inlined",
]
_SEVERITY: dict[ProblemKind, int] = {
    "failed-compilation": 3,
    "huge-method": 3,
    "deoptimization-storm": 2,
}
"""These keep a whole method slow. The others compete by the number of calls that they cost."""

HUGE_METHOD = 8000
"""Bytes of bytecode, above which HotSpot compiles nothing."""
HUGE_CODE = 32 * 1024
"""Bytes of machine code: all of a usual first-level instruction cache."""
_OUT_OF_BUDGET = ("size > DesiredMethodLimit", "NodeCountInliningCutoff")
_UNAVOIDABLE = ("native method", "exception method")


class Problem(Struct, frozen=True):
    kind: ProblemKind
    method: Method | None
    """The one to change."""
    compiled: Method | None = None
    """The one whose code shows it."""
    missed: Sequence[MissedCall] = ()
    """The hottest first."""
    reason: str = ""
    history: History | None = None
    code_bytes: int | None = None
    compiler: Compiler = C2

    @property
    def calls(self) -> int:
        """A site has one profile, however many compilations hold it, so its hottest copy counts."""
        coldest_first = reversed(self.missed)
        return sum({(x.site, x.call.callee): x.call.count or 0 for x in coldest_first}.values())

    @property
    def is_hint(self) -> bool:
        """Healthy programs have hundreds of these, and only a profile tells if one matters."""
        return self.kind != "code-cache-full" and self.kind not in _SEVERITY

    @property
    def is_own(self) -> bool:
        return self.method is None or not is_in_jdk(self.method.holder)


def find_problems(recording: Recording) -> list[Problem]:
    """The user's own code comes first, then the JDK's code that was inlined into it."""

    def rank(problem: Problem) -> tuple[object, ...]:
        in_own = problem.compiled is not None and not is_in_jdk(problem.compiled.holder)
        fired = problem.history.fired if problem.history else 0
        weight = (problem.calls, fired, len(problem.missed), problem.code_bytes or 0)
        is_global = problem.method is None
        return is_global, problem.is_own, in_own, _SEVERITY.get(problem.kind, 0), *weight

    found = [*_failures(recording), *_storms(recording), *_about_calls(recording)]
    if recording.cache_was_full:
        found.append(Problem("code-cache-full", None))
    return sorted(found, key=rank, reverse=True)


def _failures(recording: Recording) -> Iterator[Problem]:
    """A bailout is no problem if the method has code at that tier or above all the same."""
    reached: dict[Method, int] = {}
    for each in recording.compilations:
        if not each.discarded:
            reached[each.method] = max(each.tier or 0, reached.get(each.method, 0))
    for bailout in recording.bailouts:
        tier = bailout.tier or TOP_TIER
        is_from_full_cache = recording.cache_was_full and "cache" in bailout.reason.lower()
        is_expected = bailout.was_asked_for or is_from_full_cache
        if reached.get(bailout.method, 0) < tier and not is_expected:
            reached[bailout.method] = tier  # so that each method is named once
            method, reason = bailout.method, bailout.reason
            compiler = at_tier(tier, recording.top_compiler)
            yield Problem("failed-compilation", method, method, reason=reason, compiler=compiler)


def _storms(recording: Recording) -> Iterator[Problem]:
    discarded = Counter(x.method for x in recording.compilations if x.is_lost_c2_code)
    for method in dict.fromkeys([*discarded, *recording.deoptimized]):
        history = history_of(recording.deoptimized.get(method, ()), discarded[method])
        if history.is_storm:
            compiler = TRUFFLE if guests.is_function(method) else recording.top_compiler
            yield Problem(
                "deoptimization-storm", method, method, history=history, compiler=compiler
            )


def _about_calls(recording: Recording) -> Iterator[Problem]:
    sizes = {
        each.method: recording.code_bytes.get(each.id)
        for each in recording.compilations
        if each.tier == TOP_TIER
    }
    groups: dict[tuple[ProblemKind, Method, object], list[MissedCall]] = defaultdict(list)
    for method, size in sizes.items():
        if size and size > HUGE_CODE:
            groups["huge-compilation", method, None] = []
    compiles_huge = recording.jvm.flags.get("DontCompileHugeMethods") == "false"
    for missed in sorted(recording.missed_calls, key=lambda each: -(each.call.count or 0)):
        if missed.call.reason not in _UNAVOIDABLE:
            groups[_group_of(missed, compiles_huge)].append(missed)
    for (kind, method, _), group in groups.items():
        compiled = group[0].compiled if group else method
        size = sizes.get(method) if kind == "huge-compilation" else None
        reason = group[0].call.reason if group else ""
        yield Problem(kind, method, compiled, group, reason, code_bytes=size)


def _group_of(missed: MissedCall, compiles_huge: bool) -> tuple[ProblemKind, Method, object]:
    """Calls that one change would fix are one problem."""
    call, site = missed.call, missed.site
    if call.is_megamorphic:
        return "megamorphic-call", site.method if site else call.callee, site and site.bci
    if (call.bytecodes or 0) > HUGE_METHOD and not compiles_huge:
        return "huge-method", call.callee, None
    if call.reason in _OUT_OF_BUDGET and missed.compiled:
        return "huge-compilation", missed.compiled, None
    return "not-inlined", call.callee, call.reason
