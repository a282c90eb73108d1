"""Opens a saved recording of any format, and turns its records into the model's."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from hsdisctl.analysis.calls import CalleeFinder
from hsdisctl.analysis.decisions.places import FrameResolver, bcis_of
from hsdisctl.analysis.verdict import Verdict, analyse
from hsdisctl.model.code import CodeBlob, Syntax
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, in_any_jvm, parse
from hsdisctl.model.recording import Coverage, Jvm, Recording, Use
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import Deoptimization, Task
from hsdisctl.sources.saved import code, stored
from hsdisctl.sources.saved.disk import RECORDING
from hsdisctl.sources.saved.folding import ClassFinder, CompiledBytecode, Literals
from hsdisctl.sources.saved.stored import convert


def load(content: bytes, path: Path) -> list["SavedRecording"]:
    file = RECORDING.decode(content, path, stored.StoredFile)
    try:
        return [SavedRecording(jvm, file.selection) for jvm in file.jvms]
    except msgspec.ValidationError as error:
        raise RECORDING.damaged(path, error) from error


def verdict_of(
    recording: Recording,
    compilation: Compilation,
    blob: CodeBlob,
    find: ClassFinder = lambda holder: None,
) -> Verdict:
    """Code whose numbers are withheld would mislead the analysis, so it has its run's verdict."""
    frames = FrameResolver(blob, recording.task(compilation), find)
    callee_at: CalleeFinder = frames.callee_at
    if isinstance(recording, SavedRecording):
        if blob.withheld:
            return replace(recording.verdicts[compilation.id], blob=blob)
        callee_at = partial(recording.callee_at, compilation)
    verdict = analyse(blob, recording.jvm, recording.stub_at, callee_at)
    loops = (
        replace(x, awaited=frames.field_tested_at(x.place)) if x.is_endless and x.place else x
        for x in verdict.loops
    )
    return replace(verdict, loops=tuple(loops))


def literals_of(
    recording: Recording, compilation: Compilation, blob: CodeBlob, find: ClassFinder
) -> Literals:
    """A saved recording has its own, since the class files may have changed."""
    if isinstance(recording, SavedRecording):
        return recording.entry(compilation).literals
    return CompiledBytecode(compilation.method, blob, recording.task(compilation), find).literals


class SavedRecording(Recording):
    def __init__(self, jvm: stored.StoredJvm, selection: stored.StoredSelection | None) -> None:
        self.selection = selection
        self.jvm = Jvm(
            jvm.release, jvm.cpu, jvm.flags, label=jvm.label, source_checksums=jvm.source_checksums
        )
        listed = [*(entry.compilation for entry in jvm.entries), *jvm.callers]
        compilations = convert(listed, list[Compilation])
        # A log that gives no ids has them counted down from -1.
        self.compilations = sorted(compilations, key=lambda each: abs(each.id))
        self.coverage = Coverage(
            is_whole=jvm.is_whole,
            code="some" if jvm.callers else "all",
            decisions="logged" if any(entry.task for entry in jvm.entries) else "none",
            lines=self.jvm.line_coverage,
        )
        self._stored = jvm
        self._entries = {entry.compilation.id: entry for entry in jvm.entries}
        self._by_method = {convert(x.compilation.method, Method): x for x in jvm.entries}
        self.verdicts = {
            each.compilation.id: code.runs_verdict(each) for each in jvm.entries if each.withheld
        }

    def entry(self, compilation: Compilation) -> stored.StoredEntry:
        return self._entries[compilation.id]

    def callee_at(self, compilation: Compilation, stack: Stack, name: str) -> Method | None:
        """As the run found it, since the class files may have changed."""
        for call in self.entry(compilation).callees:
            if call.name == name and tuple(each.bci for each in call.stack) == bcis_of(stack):
                return convert(call.method, Method)
        return None

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        entry = self._entries.get(compiled.id)
        return code.blob_of(entry, self.jvm.cpu, syntax) if entry else None

    def has_code(self, compilation: Compilation) -> bool:
        return compilation.id in self._entries

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        return (use for use in convert(self._stored.uses, list[Use]) if pattern.matches(use.method))

    def has_every_use(self, method: Method) -> bool:
        """Only the uses of the methods that were asked for are saved."""
        asked = (in_any_jvm(parse(name)) for name in self.selection.names) if self.selection else ()
        return self._stored.has_every_use and any(each.matches(method) for each in asked)

    def task(self, compilation: Compilation) -> Task | None:
        entry = self._entries.get(compilation.id)
        return _task(entry.task) if entry and entry.task else None

    def deoptimizations(self, method: Method) -> Sequence[Deoptimization] | None:
        entry = self._by_method.get(method)
        if not entry or entry.deoptimizations is None:
            return None
        return convert(entry.deoptimizations, list[Deoptimization])

    def lost_compilations(self, method: Method) -> int:
        return self._by_method[method].lost_compilations

    def stub_at(self, address: int) -> str | None:
        return self._stored.stubs.get(address)


def _task(task: stored.StoredTask) -> Task:
    compilation = Compilation(task.id, convert(task.method, Method), "", task.tier, task.osr)
    return convert(asdict(task) | {"compilation": compilation}, Task)
