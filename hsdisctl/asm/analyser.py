"""Reads a compilation's code, and works out its verdict and the compiler's reasons."""

from functools import cache

from msgspec.structs import replace

from hsdisctl.analysis.decisions import why
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.asm import failure
from hsdisctl.asm.copies import may_be_same, narrowed
from hsdisctl.asm.frames import SourceMapper
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Shown
from hsdisctl.listing import CodeBlob, Origin
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import stable
from hsdisctl.model.recording import Recording
from hsdisctl.sources import saved
from hsdisctl.sources.launched import plugins

_Methods = tuple[Method, ...]


class Analyser:
    """One compilation may be asked for, hold copies, and be called. It is read only once."""

    def __init__(self, question: Question, subject: Subject) -> None:
        self._question, self._subject = question, subject
        self._mapper = SourceMapper(subject.sources)
        self._verdict = cache(self._read_verdict)
        self._analysed = cache(self._analyse)

    def analysed(
        self, recording: Recording, compiled: Compilation, label: str, copy_of: _Methods = ()
    ) -> Shown | None:
        """None if a running JVM has freed the code since."""
        return self._analysed(recording, compiled, label, copy_of)

    def with_code(
        self, recording: Recording, compiled: Compilation, label: str, copy_of: _Methods = ()
    ) -> Shown | None:
        """None too where a log has only the compiler's account of it."""
        has_code = recording.has_code(compiled)
        return self._analysed(recording, compiled, label, copy_of) if has_code else None

    def _analyse(
        self, recording: Recording, compiled: Compilation, label: str, copy_of: _Methods
    ) -> Shown | None:
        def is_copied(method: Method) -> bool:
            return any(may_be_same(method, each) for each in copy_of)

        verdict = self._verdict(recording, compiled)
        if not verdict and recording.has_code(compiled):
            return None
        find_class = self._subject.classes_to_quote(self._question.needs_classes)
        focus = is_copied if copy_of else None
        reasons = why.answer(recording, compiled, verdict, find_class, focus)
        verdict = verdict or Verdict(CodeBlob(Origin.of(compiled), recording.jvm.cpu, ()), None)
        opto = recording.opto(compiled) if self._question.opto else None
        method = stable(compiled.method)
        whole = Shown(method, recording, compiled, verdict, reasons, label, copy_of, opto=opto)
        if not copy_of:
            return whole
        narrow, extent = narrowed(verdict, copy_of, recording.task(compiled), self._any_class)
        # What C2 adds to a method has the position of its entry, which says nothing of a loop.
        places = (each.place for each in verdict.loops if each.is_from_java)
        is_unplaced = any(len(place) < 2 and all(x.bci < 0 for x in place) for place in places)
        return replace(whole, verdict=narrow, extent=extent, has_unplaced_loops=is_unplaced)

    def _any_class(self, holder: str) -> ClassFile | None:
        """A program's source file is compiled only for a class that is not at hand."""
        found = (
            self._subject.classes_to_quote(may_compile)(holder) for may_compile in (False, True)
        )
        return next(filter(None, found), None)

    def _read_verdict(self, recording: Recording, compilation: Compilation) -> Verdict | None:
        if not (blob := self._blob(recording, compilation)):
            return None
        find_class = self._subject.classes_to_quote(self._question.needs_classes)
        return saved.verdict_of(recording, compilation, self._mapper.mapped(blob), find_class)

    def _blob(self, recording: Recording, compilation: Compilation) -> CodeBlob | None:
        question, run = self._question, self._subject.run
        blocks = recording.blocks([compilation], question.syntax, question.constants)
        blob = blocks.get(compilation.id)
        if not run or not run.plugin:
            return blob
        if not blob or run.disk_was_full:
            failure.require_room(run)
            failure.require_our_commands(run, recording.jvm.flags.get("CompileCommandFile"))
        return plugins.checked(blob, compilation.method, run)
