"""Finds each overload that a name means, and judges it in every JVM that ran it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.asm import failure
from hsdisctl.asm.absence import AbsenceDiagnosis
from hsdisctl.asm.answer import histories
from hsdisctl.asm.following import is_usual
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.check import allocation, compiling, loops, throwing
from hsdisctl.check.executed import CodeFinder
from hsdisctl.check.model import CheckReport, Judgement, Observation, Property
from hsdisctl.model.java.classfile import ABSTRACT, BRIDGE, NATIVE, ClassFile
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, java_name, parse, stable
from hsdisctl.model.java.spellings import is_hidden_class

DEPTH = 10

_RULES = {
    "vectorised": loops.vectorised,
    "no-range-checks": loops.no_range_checks,
    "no-allocation": allocation.no_allocation,
    "compiled": compiling.compiled,
}
_NEVER_COMPILED = ("never-hot", "jit-off", "excluded", "too-big", "failed", "code-cache-full")
"""The causes of an absence that prove it."""


def check(
    patterns: Sequence[Pattern],
    properties: Sequence[Property],
    subject: Subject,
    depth: int = DEPTH,
) -> CheckReport:
    question = Question(tuple(patterns), needs_code=True, depth=depth, shows_code=False)
    judge = _Judge(question, subject, properties)
    judgements = [each for pattern in patterns for each in judge.of_name(pattern)]
    if subject.run and not any(each.method for each in judgements):
        failure.require_a_good_run(subject.run, patterns)
    unique = {(x.name, x.method, x.label, x.property): x for x in judgements}
    return CheckReport(subject, tuple(unique.values()), tuple(judge.unlisted))


class _Judge:
    def __init__(
        self, question: Question, subject: Subject, properties: Sequence[Property]
    ) -> None:
        self._question, self._subject, self._properties = question, subject, properties
        self._finder = CodeFinder(question, subject)
        self.unlisted: dict[str, None] = {}

    def of_name(self, pattern: Pattern) -> Iterator[Judgement]:
        found, own_only = histories(pattern, self._question, self._subject)
        if not found:
            yield from self._absent(pattern, None, own_only)
        known = [stable(each.method) for each in found]
        overloads = dict.fromkeys([*known, *self._declared(pattern, found)])
        for method in sorted(overloads, key=java_name):
            by_label: dict[str, list[MethodHistory]] = {}
            for each in found:
                if stable(each.method) == method and self._finder.has_top_code(each):
                    by_label.setdefault(each.label, []).append(each)
            if not by_label:
                yield from self._absent(parse(java_name(method)), method)
            # Where JMH's forks have the code, the JVM that only started them is beside the point.
            for label in [each for each in by_label if each] or by_label:
                yield from (self._judged(method, by_label[label], x) for x in self._properties)

    def _judged(self, method: Method, jvms: list[MethodHistory], wanted: Property) -> Judgement:
        observations: list[Observation] = []
        read = 0
        for history in jvms:
            if wanted == "inlined":
                observations += compiling.inlined(history, self._subject, self._finder.analyser)
                continue
            takes = is_usual if wanted == "compiled" else throwing.may_have_run
            code = self._finder.executed(history, takes)
            found = _RULES[wanted](code)
            observations += (replace(x, way=code.way_to(x.code)) if x.code else x for x in found)
            read += len(code.pieces)
        label = jvms[0].label
        return Judgement(java_name(method), method, label, wanted, tuple(observations), read)

    def _absent(
        self, pattern: Pattern, method: Method | None, own_only: bool = False
    ) -> Iterator[Judgement]:
        if run := self._subject.run:
            failure.require_room(run)
            if not run.recordings:
                failure.require_a_good_run(run, [pattern])
        absence = AbsenceDiagnosis(pattern, own_only, self._question, self._subject).why()
        for wanted in self._properties:
            is_disproved = wanted == "compiled" and absence.cause in _NEVER_COMPILED
            found = Observation("fails" if is_disproved else "unknown", "absent", absence=absence)
            yield Judgement(pattern.typed, method, "", wanted, (found,))

    def _declared(self, pattern: Pattern, found: Sequence[MethodHistory]) -> Iterator[Method]:
        """A log knows nothing of an overload that hardly ran, but the class file does."""
        if pattern.parameters is not None and "*" not in pattern.name:
            return
        for holder, history in {each.method.holder: each for each in found}.items():
            if file := self._class_file(holder, history):
                has_code = (x for x in file.methods if not x.flags & (ABSTRACT | NATIVE | BRIDGE))
                methods = (each.method for each in has_code if each.method.name != "<clinit>")
                yield from filter(pattern.matches, methods)
            elif not is_hidden_class(holder):
                self.unlisted[holder] = None

    def _class_file(self, holder: str, history: MethodHistory) -> ClassFile | None:
        subject = self._subject
        if subject.run:  # a run of javac, for a program that ran from source, takes too long
            return subject.classes_at_hand.find(holder)
        return subject.classes_run_by(history.recording)(holder)
