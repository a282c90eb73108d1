"""Picks from a Recording what a saved one may hold, and turns it into the stored records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from hsdisctl.model.code import CodeBlob
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Recording, Use
from hsdisctl.sources.saved import code, flags, stored
from hsdisctl.sources.saved.disk import RECORDING
from hsdisctl.sources.saved.folding import ClassFinder, CompiledBytecode
from hsdisctl.sources.saved.reader import SavedRecording, literals_of, verdict_of
from hsdisctl.sources.saved.stored import convert


class Shortlist(Struct, frozen=True):
    """What to save of one JVM."""

    recording: Recording
    compilations: Sequence[Compilation]
    find_class: ClassFinder
    """It must find only the class files that this JVM ran."""
    map_frames: Callable[[CodeBlob], CodeBlob]
    """Gives the frames the names and lines that an answer shows."""


class Selection(Struct, frozen=True):
    """The question that picked the compilations."""

    patterns: Sequence[Pattern]
    tier: int | None = None
    osr: bool = False
    every: bool = False
    copies: bool = True

    @property
    def names(self) -> list[str]:
        return [pattern.typed for pattern in self.patterns]


def save(folder: Path, shortlists: Iterable[Shortlist], selection: Selection) -> Path:
    """The compilations that were picked in each JVM, and what else it knows of these methods."""
    jvms = tuple(_jvm(each, selection.patterns) for each in shortlists)
    asked = convert(selection, stored.StoredSelection)
    return RECORDING.write(folder, stored.StoredFile(RECORDING.format, jvms, asked))


def _jvm(shortlist: Shortlist, patterns: Sequence[Pattern]) -> stored.StoredJvm:
    recording, jvm = shortlist.recording, shortlist.recording.jvm
    blobs = recording.blocks(shortlist.compilations, constants=False)
    entries = tuple(
        _entry(shortlist, each, shortlist.map_frames(blobs[each.id]))
        for each in recording.compilations
        if each.id in blobs
    )
    uses = list(dict.fromkeys(use for pattern in patterns for use in _uses(recording, pattern)))
    calling = {use.caller for use in uses}
    callers = [
        each
        for each in recording.compilations
        if each.tier == TOP_TIER and each.method in calling and each.id not in blobs
    ]
    return stored.StoredJvm(
        release=jvm.release,
        cpu=jvm.cpu or next((blob.cpu for blob in blobs.values()), None),
        flags=flags.shaping_code(jvm.flags),
        label=jvm.label,
        is_whole=recording.coverage.is_whole,
        entries=entries,
        uses=convert(uses, tuple[stored.StoredUse, ...]),
        callers=convert(callers, tuple[stored.StoredCompilation, ...]),
        stubs=code.called_stubs(blobs.values(), recording.stub_at),
        has_every_use=recording.coverage.proves_never_inlined,
        source_checksums=dict(jvm.source_checksums),
    )


def _entry(shortlist: Shortlist, compilation: Compilation, blob: CodeBlob) -> stored.StoredEntry:
    recording, find = shortlist.recording, shortlist.find_class
    if isinstance(recording, SavedRecording) and recording.selection:
        return recording.entry(compilation)  # format 2, whose numbers have been vetted already
    task, traps = recording.task(compilation), recording.deoptimizations(compilation.method)
    verdict = verdict_of(recording, compilation, blob, find)
    named = [each for each in verdict.callees.values() if each.method]
    # The class files that made a recording of format 1 may have changed since.
    bytecode = CompiledBytecode(compilation.method, blob, task, find)
    if bytecode.folds_only_literals and not isinstance(recording, SavedRecording):
        kept = code.whole(compilation, blob)
    else:
        kept = code.without_numbers(compilation, verdict)
    return stored.StoredEntry(
        **asdict(kept),
        task=convert(asdict(task.compilation) | asdict(task), stored.StoredTask) if task else None,
        deoptimizations=(
            None if traps is None else convert(traps, tuple[stored.StoredDeoptimization, ...])
        ),
        lost_compilations=recording.lost_compilations(compilation.method),
        callees=convert(named, tuple[stored.StoredCallee, ...]),
        literals=literals_of(recording, compilation, blob, find),
    )


def _uses(recording: Recording, pattern: Pattern) -> Iterator[Use]:
    yield from recording.top_uses(pattern)
    yield from recording.calls_by_name(pattern) or ()
