"""From a question to its answer: pick the compilations, and analyse them."""

from collections import Counter
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.asm import failure, namesakes, notes, pick
from hsdisctl.asm.absence import AbsenceDiagnosis
from hsdisctl.asm.analyser import Analyser
from hsdisctl.asm.evidence import means_own_method
from hsdisctl.asm.following import CallFollower, is_hot
from hsdisctl.asm.frames import SourceMapper
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.model.compilers import C1, TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, is_in_jdk, stable, with_loader
from hsdisctl.model.java.spellings import is_hidden_class, is_lambda_class
from hsdisctl.model.recording import Recording
from hsdisctl.sources import saved

_MOST_CALLEES = 12

_Key = tuple[Recording, int]
"""A compilation, by its JVM and id."""


class _Picked(Struct):
    compilation: Compilation
    pattern: Pattern
    histories: list[MethodHistory] = []
    """Of the methods that it is shown for."""
    jvms: int = 1
    """How many JVMs have code for the same name."""


def answer(question: Question, subject: Subject) -> Answer:
    selection = _Selection(question, subject)
    picks = []
    for pattern in question.patterns:
        found, own_only = histories(pattern, question, subject)
        picks.append((pattern, own_only, selection.add(pattern, found)))
    if subject.run and not all(chosen for _, _, chosen in picks):
        failure.require_room(subject.run)
    if subject.run and not selection.own and not selection.copies:
        failure.require_a_good_run(subject.run, question.patterns)

    analyser = Analyser(question, subject)
    describer = _Describer(question, subject, analyser)
    shown = list(filter(None, map(describer.own, selection.own.values())))
    callers = (each for key, each in selection.copies.items() if key not in selection.own)
    copies = filter(None, map(describer.copy, callers))
    shown += sorted(copies, key=lambda each: not each.verdict.loops)
    shown = list(namesakes.told_apart(shown, question))
    if question.depth:
        follower = CallFollower(analyser, question.depth, _MOST_CALLEES)
        # C1 compiles every call, whether it runs or not, and inlines few.
        shown = [
            replace(x, callees=follower.follow([x], is_hot)) if x.compilation.jit != C1 else x
            for x in shown
        ]
    # A running JVM may have freed what was picked.
    freed = {*selection.own, *selection.copies} - {(x.recording, x.compilation.id) for x in shown}
    absences = (
        AbsenceDiagnosis(pattern, own_only, question, subject).why()
        for pattern, own_only, chosen in picks
        if chosen <= freed
    )
    return Answer(subject, tuple(shown), tuple(absences))


def histories(
    pattern: Pattern, question: Question, subject: Subject
) -> tuple[list[MethodHistory], bool]:
    """Of the methods that the name means, and whether it means none of the JDK's that it fits."""
    found = pick.find(pattern, subject.recordings, question.every)
    in_jdk = any(is_in_jdk(each.method.holder) for each in found)
    own_only = in_jdk and not is_in_jdk(pattern.holder) and means_own_method(pattern, subject)
    return [] if own_only else found, own_only


def keep(found: Answer, question: Question, folder: Path) -> Path:
    """Saves what it takes to give this answer again."""
    subject, mapper = found.subject, SourceMapper(found.subject.sources)
    shown: dict[Recording, list[Shown]] = {}
    for each in found.shown:
        each.recording.jvm = replace(each.recording.jvm, label=each.label)
        called = (callee.code for callee in each.callees if callee.code)
        shown.setdefault(each.recording, []).extend((each, *called))
    shortlists = []
    for recording, code in shown.items():
        classes = {holder for each in code for holder in each.classes}
        checksums = subject.sources.checksums(classes, recording.jvm.started)
        recording.jvm = replace(recording.jvm, source_checksums=checksums)
        picked = list(dict.fromkeys(each.compilation for each in code))
        find_class = subject.classes_run_by(recording)
        shortlists.append(saved.Shortlist(recording, picked, find_class, mapper.mapped))
    selection = saved.Selection(
        question.patterns, question.tier, question.osr, question.every, question.copies
    )
    return saved.save(folder, shortlists, selection)


class _Selection:
    """The compilations to show: the methods' own, and those that inlined them."""

    def __init__(self, question: Question, subject: Subject) -> None:
        self._question, self._subject = question, subject
        self.own: dict[_Key, _Picked] = {}
        self.copies: dict[_Key, _Picked] = {}

    def add(self, pattern: Pattern, found: list[MethodHistory]) -> set[_Key]:
        """Gives all that these methods have to show."""
        question = self._question
        with_code = [x for x in found if self._own(x) or pick.copies(x, question)]
        keys: set[_Key] = set()
        jvms = Counter(
            key for key, _ in {((stable(x.method), x.label), x.recording) for x in with_code}
        )
        for history in pick.from_last_jvm(with_code):
            callers = pick.copies(history, question)
            # The class that the JVM makes for a lambda only calls it, so it counts as the lambda's.
            own = self._own(history) or [x for x in callers if is_lambda_class(x.method.holder)][:1]
            for each in own:
                count = jvms[stable(history.method), history.label]
                self.own[history.recording, each.id] = _Picked(each, pattern, [history], count)
            for caller in callers:
                if caller not in own and not pattern.matches(caller.method):
                    self._add_copy(caller, pattern, history)
            keys.update((history.recording, each.id) for each in (*own, *callers))
        return keys

    def _own(self, history: MethodHistory) -> list[Compilation]:
        found, recording = pick.own(history, self._question), history.recording
        question = self._question
        if self._subject.run:
            # If it did not print what it was told to, that is reported later. But a name without
            # a wildcard does not tell it to print a hidden class.
            return [
                x for x in found if recording.has_code(x) or not is_hidden_class(x.method.holder)
            ]
        is_plain_name = not (question.tier or question.osr)
        if self._subject.kind == "process" and is_plain_name and not (found or history.uses):
            return pick.lower_tier(history)
        takes_task = not question.needs_code
        return [x for x in found if recording.has_code(x) or (takes_task and recording.task(x))]

    def _add_copy(self, caller: Compilation, pattern: Pattern, history: MethodHistory) -> None:
        key = history.recording, caller.id
        if key not in self.copies and self._has_room(history.recording, pattern):
            self.copies[key] = _Picked(caller, pattern)
        picked = self.copies.get(key)
        if picked and all(each.method != history.method for each in picked.histories):
            picked.histories.append(history)

    def _has_room(self, recording: Recording, pattern: Pattern) -> bool:
        taken = (jvm is recording and x.pattern is pattern for (jvm, _), x in self.copies.items())
        return self._question.every or sum(taken) < pick.MOST_COPIES


class _Describer:
    """Adds to a compilation's code what its callers tell of it."""

    def __init__(self, question: Question, subject: Subject, analyser: Analyser) -> None:
        self._question, self._subject, self._analyser = question, subject, analyser
        self._called = cache(Recording.calls_by_name)
        self._described: set[tuple[Recording, Method]] = set()

    def own(self, picked: _Picked) -> Shown | None:
        (history,) = picked.histories
        shown = self._analyser.analysed(history.recording, picked.compilation, history.label)
        if not shown:
            return None
        inliners = [x for x in history.callers("inlined") if x.id != picked.compilation.id]
        knows_uses = history.recording.has_every_use(history.method)
        is_one_of_several = history.namesakes > 1 or picked.pattern.is_of_one_jvm
        shown = replace(
            shown,
            method=stable(history.method),
            inlined_into=tuple(dict.fromkeys(stable(each.method) for each in inliners)),
            intrinsic=True if history.callers("intrinsic") else False if knows_uses else None,
            exact=with_loader(history.method) if is_one_of_several else None,
        )
        if shown.compilation.tier == TOP_TIER:
            shown = replace(shown, superseded=self._is_superseded(picked, shown))
        self._described.add((history.recording, history.method))
        return notes.added_to(shown, history, self._question, self._subject, picked.jvms)

    def copy(self, picked: _Picked) -> Shown | None:
        methods = tuple(dict.fromkeys(stable(each.method) for each in picked.histories))
        first = picked.histories[0]
        shown = self._analyser.analysed(first.recording, picked.compilation, first.label, methods)
        if not shown:
            return None
        shown = replace(shown, inlined_into=(shown.method,), intrinsic=False)
        # What holds for all of a method's code is said once: here, if it has none of its own.
        is_first = (first.recording, first.method) not in self._described
        self._described.add((first.recording, first.method))
        return notes.added_to(shown, first if is_first else None, self._question, self._subject)

    def _is_superseded(self, picked: _Picked, shown: Shown) -> bool | None:
        (history,) = picked.histories
        if history.callers("called") or is_lambda_class(picked.compilation.method.holder):
            return False
        if not history.recording.has_every_use(history.method):
            return None
        if not (shown.inlined_into or shown.intrinsic):
            return False
        if (calls := self._called(history.recording, picked.pattern)) is None:
            return None
        called = {(use.method.name, use.method.signature) for use in calls}
        return (history.method.name, history.method.signature) not in called
