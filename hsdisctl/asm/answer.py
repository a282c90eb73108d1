"""From a question to its answer: pick the compilations, and analyse them."""

import gc
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.decisions import why
from hsdisctl.analysis.verdict import Verdict, analyse
from hsdisctl.asm import failure, notes, pick
from hsdisctl.asm.absence import Inquiry
from hsdisctl.asm.copies import narrowed
from hsdisctl.asm.frames import SourceMapper
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.listing import CodeBlob, Origin
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, is_in_jdk, stable
from hsdisctl.model.java.spellings import is_lambda_class
from hsdisctl.model.recording import TOP_TIER, Compilation, Recording
from hsdisctl.sources.launched import plugins


class _Picked(Struct):
    compilation: Compilation
    pattern: Pattern
    findings: list[MethodHistory] = []
    """On the methods that it is shown for."""


_Picks = dict[tuple[Recording, int], _Picked]


def answer(question: Question, subject: Subject) -> Answer:
    inquiry = Inquiry(question, subject)
    owns: _Picks = {}
    copies: _Picks = {}
    missing = []
    for pattern in question.patterns:
        found = pick.find(pattern, subject.recordings, question.every)
        is_jdks = any(is_in_jdk(each.method.holder) for each in found)
        own_only = is_jdks and not is_in_jdk(pattern.holder) and inquiry.means_own_method(pattern)
        if own_only or not _pick(pattern, found, question, subject, owns, copies):
            missing.append((pattern, own_only))
    if subject.run and missing:
        failure.require_room(subject.run)
    if subject.run and not owns and not copies:
        failure.require_a_good_run(subject.run, question.patterns)

    maker = _Maker(question, subject)
    shown = list(filter(None, map(maker.own, owns.values())))
    inlined = filter(None, (maker.copy(each) for key, each in copies.items() if key not in owns))
    shown += sorted(inlined, key=lambda each: not each.verdict.loops)
    absences = tuple(inquiry.why(*each) for each in missing)
    return Answer(subject, tuple(shown), absences)


def keep(found: Answer, question: Question, folder: Path) -> Path:
    """Saves what it takes to give this answer again."""
    from hsdisctl.sources.saved import save

    shown: dict[Recording, list[Compilation]] = {}
    for each in found.shown:
        each.recording.jvm = replace(each.recording.jvm, label=each.label)
        shown.setdefault(each.recording, []).append(each.compilation)
    return save(folder, shown.items(), question.patterns)


def _pick(
    pattern: Pattern,
    found: list[MethodHistory],
    question: Question,
    subject: Subject,
    owns: _Picks,
    copies: _Picks,
) -> bool:
    """Adds to `owns` and `copies`, and tells whether there was anything."""

    def own(each: MethodHistory) -> list[Compilation]:
        """If a run did not print what it was told to, that is reported later."""
        recording = each.recording
        return [
            x
            for x in pick.own(each, question)
            if subject.run
            or recording.has_code(x)
            or (not question.needs_code and recording.task(x))
        ]

    chosen = pick.from_last_jvm(x for x in found if own(x) or pick.copies(x, question))
    room = {each.recording: pick.MOST_COPIES for each in chosen}
    for each in chosen:
        mine, callers = own(each), pick.copies(each, question)
        # The class that the JVM makes for a lambda adds nothing to it.
        mine = mine or [x for x in callers if is_lambda_class(x.method.holder)][:1]
        for compilation in mine:
            owns[each.recording, compilation.id] = _Picked(compilation, pattern, [each])
        for caller in (x for x in callers if x not in mine and not pattern.matches(x.method)):
            key = each.recording, caller.id
            if key not in copies and (question.every or room[each.recording] > 0):
                copies[key] = _Picked(caller, pattern)
                room[each.recording] -= 1
            if key in copies and not any(x.method == each.method for x in copies[key].findings):
                copies[key].findings.append(each)
    return bool(chosen)


class _Maker:
    def __init__(self, question: Question, subject: Subject) -> None:
        self._question, self._subject = question, subject
        self._mapper = SourceMapper(subject.sources)
        self._called = cache(Recording.calls_by_name)

    def own(self, picked: _Picked) -> Shown | None:
        (findings,) = picked.findings
        if not (shown := self._analysed(picked, findings.method)):
            return None
        inliners = [x for x in findings.callers("inlined") if x.id != picked.compilation.id]
        knows_calls = findings.recording.deoptimizations(picked.compilation.method) is not None
        shown = replace(
            shown,
            inlined_into=notes.names(inliners),
            intrinsic=bool(findings.callers("intrinsic")) if knows_calls else None,
        )
        if shown.compilation.tier == TOP_TIER and (inliners or shown.intrinsic):
            shown = replace(shown, superseded=self._is_superseded(picked) if knows_calls else None)
        return self._noted(shown, notes.on_callers(shown, findings, self._subject))

    def copy(self, picked: _Picked) -> Shown | None:
        methods = tuple(each.method for each in picked.findings)
        if not (shown := self._analysed(picked, stable(picked.compilation.method), methods)):
            return None
        shown = replace(shown, inlined_into=(str(shown.method),), intrinsic=False)
        first = picked.findings[0]
        is_first = (
            not pick.own(first, self._question)
            and pick.copies(first, self._question)[0] == picked.compilation
        )
        return self._noted(
            shown, notes.on_callers(shown, first, self._subject) if is_first else iter(())
        )

    def _analysed(
        self, picked: _Picked, method: Method, copy_of: tuple[Method, ...] = ()
    ) -> Shown | None:
        """None if a running JVM has freed the code since."""
        compilation, findings = picked.compilation, picked.findings[0]
        recording = findings.recording
        if block := self._block(recording, compilation):
            block = self._mapper.mapped(block)
            verdict = analyse(block, recording.jvm, recording.stub_at)
            gc.collect(0)  # the analysis leaves cycles, which would else pile up by the megabyte
        elif recording.has_code(compilation):
            return None
        else:
            origin = Origin(compile_id=compilation.id)
            verdict = Verdict(CodeBlob(origin, recording.jvm.cpu, ()), None)
        question, subject = self._question, self._subject
        classes = subject.classes if question.needs_classes else subject.classes_at_hand
        names = set(map(str, copy_of))
        focus = (lambda each: str(each) in names) if names else None
        reasons = why.answer(
            recording, compilation, verdict if block else None, classes.find, focus
        )
        extent = None
        if copy_of:
            verdict, extent = narrowed(verdict, copy_of, recording.task(compilation))
        opto = recording.opto(compilation) if question.opto else None
        label = findings.label
        return Shown(
            method, recording, compilation, verdict, reasons, label, copy_of, extent, opto=opto
        )

    def _block(self, recording: Recording, compilation: Compilation) -> CodeBlob | None:
        question, run = self._question, self._subject.run
        blocks = recording.blocks([compilation], question.syntax, question.constants)
        block = blocks.get(compilation.id)
        if not run or not run.plugin:
            return block
        if not block or run.disk_was_full:
            failure.require_room(run)
            failure.require_our_commands(run, recording.jvm.flags.get("CompileCommandFile"))
        return plugins.checked(block, compilation.method, run)

    def _is_superseded(self, picked: _Picked) -> bool | None:
        (findings,) = picked.findings
        if findings.callers("called") or is_lambda_class(picked.compilation.method.holder):
            return False
        if (calls := self._called(findings.recording, picked.pattern)) is None:
            return None
        called = {(use.method.name, use.method.signature) for use in calls}
        return (findings.method.name, findings.method.signature) not in called

    def _noted(self, shown: Shown, on_callers: Iterator[str]) -> Shown:
        question, subject = self._question, self._subject
        said = (
            *notes.on_origin(shown, question, subject),
            *on_callers,
            *notes.on_code(shown, question),
        )
        return replace(shown, notes=said)
