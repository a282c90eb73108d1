"""Which compilations to show: a method's own, and those of the callers that inlined it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct

from hsdisctl.asm.question import Question
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, class_identity, is_in_jdk, stable
from hsdisctl.model.recording import Recording, Use
from hsdisctl.sources.launched import jmh

MOST_COPIES = 20

_JAVAC = "com.sun.tools."
_SOURCE_LAUNCHER = "com.sun.tools.javac.launcher."


class MethodHistory(Struct, eq=False):
    """What one JVM did with one method."""

    recording: Recording
    label: str
    method: Method
    """As this JVM names it, with a hidden class's address or the class's loader."""
    compilations: list[Compilation] = []
    """Its own, oldest first."""
    uses: list[tuple[Use, Compilation]] = []
    """In the C2 code of other methods, unless a later compilation replaced that code."""
    namesakes: int = 1
    """How many classes of its name have such a method, as far as the JVM compiled them."""

    def callers(self, *kinds: str) -> list[Compilation]:
        """After any that crashed, the program's own come first, and of those the latest."""
        found = {caller.id: caller for use, caller in self.uses if use.kind in kinds}.values()
        crashed = self.recording.crashed_in
        return sorted(found, key=lambda x: (x != crashed, is_in_jdk(x.method.holder), x.osr, -x.id))


def find(pattern: Pattern, recordings: Sequence[Recording], every: bool) -> list[MethodHistory]:
    """A name that fits the program's classes does not also mean the JDK's."""
    labelled = _labelled(recordings)
    found = [x for each, label in labelled for x in _in_one_jvm(pattern, each, label, every)]
    return [each for each in found if not is_in_jdk(each.method.holder)] or found


def own(history: MethodHistory, question: Question) -> list[Compilation]:
    crashed = history.recording.crashed_in
    usual_tier = crashed.tier if crashed and crashed in history.compilations else TOP_TIER
    tier = question.tier or (None if question.every else usual_tier)
    fitting = [
        each
        for each in history.compilations
        if (tier is None or each.tier in (tier, None)) and (each.osr or not question.osr)
    ]
    fitting = list(filter(history.recording.has_code, fitting)) or fitting
    return fitting if question.every or not fitting else _in_use(fitting, history.recording)


def lower_tier(history: MethodHistory) -> list[Compilation]:
    """The C1 code that a method runs in while it has no better."""
    alive = [each for each in history.compilations if not each.discarded]
    return [_best(alive)] if alive else []


def copies(history: MethodHistory, question: Question) -> list[Compilation]:
    if question.osr or question.tier not in (None, TOP_TIER) or not question.copies:
        return []
    printed = list(filter(history.recording.has_code, history.callers("inlined")))
    return printed if question.every else latest(printed, history.recording)


def latest(compilations: Iterable[Compilation], recording: Recording) -> list[Compilation]:
    """Of each method among these, the code that is in use. The methods keep their order."""
    by_method: dict[Method, list[Compilation]] = {}
    for each in compilations:
        by_method.setdefault(each.method, []).append(each)
    histories = (sorted(each, key=lambda x: abs(x.id)) for each in by_method.values())
    return [each for versions in histories for each in _in_use(versions, recording)]


def from_last_jvm(found: Iterable[MethodHistory]) -> list[MethodHistory]:
    """A build tool's own JVM starts first, so the last is the program's. JMH's forks all count."""
    named = [(stable(each.method), each) for each in found]
    last = {(method, each.label): each.recording for method, each in named}
    forked = {method for method, label in last if label}
    chosen = [
        (method, each)
        for method, each in named
        if each.recording is last[method, each.label] and (each.label or method not in forked)
    ]
    chosen.sort(key=lambda pair: (str(pair[0]), pair[0].signature or ""))
    return [each for _, each in chosen]


def is_noise(method: Method, pattern: Pattern, recording: Recording) -> bool:
    """The compiler that runs a source file is no part of the program, unless it is named."""
    is_javac = method.holder.startswith(_JAVAC) and not pattern.holder.startswith(_JAVAC)
    return is_javac and _SOURCE_LAUNCHER in recording.jvm.command


def _in_one_jvm(
    pattern: Pattern, recording: Recording, label: str, every: bool
) -> list[MethodHistory]:
    found: dict[tuple[object, str], list[MethodHistory]] = {}

    def of(method: Method) -> MethodHistory:
        """Some sources do not give the signature of what was inlined."""
        overloads = found.setdefault((class_identity(method), method.name), [])
        for each in overloads:
            if method.signature in (None, each.method.signature):
                return each
        overloads.append(MethodHistory(recording, label, method))
        return overloads[-1]

    matches = cache(pattern.matches)
    for each in recording.compilations:
        if matches(each.method) and not is_noise(each.method, pattern, recording):
            of(each.method).compilations.append(each)
    current = {each.id: each for each in _current(recording, every)}
    for use in recording.top_uses(pattern):
        caller = current.get(use.compile_id or 0)
        is_in_javac = is_noise(use.caller, pattern, recording)
        if caller and not is_in_javac and (use.caller != use.method or use.kind == "called"):
            of(use.method).uses.append((use, caller))
    histories = [each for overloads in found.values() for each in overloads]
    namesakes = Counter(stable(each.method) for each in histories)
    for history in histories:
        history.namesakes = namesakes[stable(history.method)]
    return histories


def _current(recording: Recording, every: bool) -> Iterator[Compilation]:
    """Each of a method's OSR versions may hold another loop, so none replaces the others."""
    whole = (each for each in recording.compilations if each.tier == TOP_TIER and not each.osr)
    yield from (each for each in recording.compilations if each.osr or every)
    yield from () if every else latest(whole, recording)


def _in_use(oldest_first: Sequence[Compilation], recording: Recording) -> list[Compilation]:
    """A method has one normal compilation in use. A compile log names no class loaders, so where
    it leaves several in use, they may be of several classes.
    """
    if recording.crashed_in and recording.crashed_in in oldest_first:
        return [recording.crashed_in]
    alive = [each for each in oldest_first if not (each.osr or each.discarded)]
    are_namesakes = len(alive) > 1 and recording.coverage.decisions == "logged"
    return alive if are_namesakes else [_best(oldest_first)]


def _best(oldest_first: Sequence[Compilation]) -> Compilation:
    return max(reversed(oldest_first), key=lambda each: (not each.osr, not each.discarded))


def _labelled(recordings: Sequence[Recording]) -> list[tuple[Recording, str]]:
    """Forks are numbered where JMH's report is not at hand to name them."""
    forks = [each for each in recordings if jmh.is_fork(each)]
    numbers = {each: f"fork {number}" for number, each in enumerate(forks, 1) if len(forks) > 1}
    return [(each, each.jvm.label or numbers.get(each, "")) for each in recordings]
