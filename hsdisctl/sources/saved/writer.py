"""Picks from a Recording what a saved one may hold, and turns it into the stored records."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from hsdisctl import files
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.errors import InputError
from hsdisctl.listing.decoder import Decoder, decoder_for
from hsdisctl.model.code import CodeBlob, Instruction
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.isa.tokens import WITHHELD
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Recording, Use
from hsdisctl.sources.saved import stored
from hsdisctl.sources.saved.folding import ClassFinder, CompiledBytecode
from hsdisctl.sources.saved.reader import SavedRecording, literals_of, syntax_of, verdict_of
from hsdisctl.sources.saved.stored import convert
from hsdisctl.sources.saved.withholding import Withholder, call_addresses

_SHAPES_CODE = re.compile(
    r"^Use(?!Perf|Container|Large|Huge|NUMA)|^Tiered|Inlin|Vector|Loop|SuperWord|Eliminat|Escape"
    r"|TypeProfile|DebugNonSafepoints|ObjectAlignment"
)
_PLAIN_VALUE = re.compile(r"true|false|-?[\d.]+")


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


def require_vacant(folder: Path) -> None:
    if (folder / stored.FILE_NAME).exists():
        raise InputError(
            f"{folder} already holds a recording, and --save would replace it.",
            "Give --save another folder, or add --overwrite.",
        )


def save(folder: Path, shortlists: Iterable[Shortlist], selection: Selection) -> Path:
    """The compilations that were picked in each JVM, and what else it knows of these methods."""
    jvms = tuple(_jvm(each, selection.patterns) for each in shortlists)
    file = stored.StoredFile(stored.FORMAT, jvms, convert(selection, stored.StoredSelection))
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / stored.FILE_NAME, msgspec.json.encode(file) + b"\n", mode=None)
    return folder / stored.FILE_NAME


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
    targets = {target for blob in blobs.values() for target in _call_targets(blob)}
    return stored.StoredJvm(
        release=jvm.release,
        cpu=jvm.cpu or next((blob.cpu for blob in blobs.values()), None),
        flags={
            name: value
            for name, value in jvm.flags.items()
            if _SHAPES_CODE.search(name) and _PLAIN_VALUE.fullmatch(value)
        },
        label=jvm.label,
        is_whole=recording.coverage.is_whole,
        entries=entries,
        uses=convert(uses, tuple[stored.StoredUse, ...]),
        callers=convert(callers, tuple[stored.StoredCompilation, ...]),
        stubs={each: name for each in sorted(targets) if (name := recording.stub_at(each))},
        has_every_use=recording.coverage.proves_never_inlined,
    )


def _entry(shortlist: Shortlist, compilation: Compilation, blob: CodeBlob) -> stored.StoredEntry:
    recording, find = shortlist.recording, shortlist.find_class
    task, traps = recording.task(compilation), recording.deoptimizations(compilation.method)
    verdict = verdict_of(recording, compilation, blob, find)
    named = [each for each in verdict.callees.values() if each.method]
    entry = stored.StoredEntry(
        compilation=convert(compilation, stored.StoredCompilation),
        origin=convert(blob.origin, stored.StoredOrigin),
        instructions=tuple(map(_instruction, blob.instructions)),
        task=convert(asdict(task.compilation) | asdict(task), stored.StoredTask) if task else None,
        deoptimizations=(
            None if traps is None else convert(traps, tuple[stored.StoredDeoptimization, ...])
        ),
        lost_compilations=recording.lost_compilations(compilation.method),
        lost_bytes=blob.lost_bytes,
        words=dict(blob.constants),
        callees=convert(named, tuple[stored.StoredCallee, ...]),
        literals=literals_of(recording, compilation, blob, find),
    )
    if isinstance(recording, SavedRecording):
        if recording.selection:  # format 2, whose numbers have been vetted already
            return recording.entry(compilation)
    elif CompiledBytecode(compilation.method, blob, task, find).folds_only_literals:
        return entry
    return _without_numbers(entry, verdict)


def _without_numbers(entry: stored.StoredEntry, verdict: Verdict) -> stored.StoredEntry:
    blob, code = verdict.blob, Code(verdict.blob)
    withholder, decoder = Withholder(code, verdict.jdk), _other_decoder(blob)
    instructions, withheld = [], []
    for index, original in enumerate(blob.instructions):
        kept, other_syntax = withholder.instruction(index), ""
        if kept is not original:
            withheld.append(original.address)
            if decoder and original.bytes and kept.text != WITHHELD:
                text = decoder.first(original.bytes, original.address).text
                other_syntax = withholder.text(index, text)
        instructions.append(replace(_instruction(kept), other_syntax=other_syntax))
    jump_tables = {at: word for at, word in blob.constants.items() if word in code.index_at}
    withheld += blob.constants.keys() - jump_tables.keys()
    # A log may lack the table that the code reads.
    withheld += (
        instruction.address
        for instruction, operation in zip(blob.instructions, code.operations, strict=True)
        if operation.loads and operation.memory and operation.memory.area == "pc"
    )
    return replace(
        entry,
        instructions=tuple(instructions),
        words=jump_tables,
        withheld=tuple(sorted(set(withheld))),
        verdict=convert(verdict, stored.StoredVerdict) if withheld else None,
    )


def _other_decoder(blob: CodeBlob) -> Decoder | None:
    """For the syntax that x86 code is not in."""
    cpu = CPUS.get(blob.cpu or "")
    is_att = syntax_of(each.text for each in blob.instructions) == "att"
    has_other = cpu and cpu.is_x86 and blob.origin.jit.is_hotspot
    return decoder_for(cpu, "intel" if is_att else "att") if cpu and has_other else None


def _instruction(instruction: Instruction) -> stored.StoredInstruction:
    """The lines above it may include what the program printed meanwhile, so only labels stay."""
    labelled = replace(instruction, heading=tuple(map(str, instruction.sections)))
    return convert(labelled, stored.StoredInstruction)


def _call_targets(blob: CodeBlob) -> Iterator[int]:
    code = Code(blob)
    yield from filter(None, (each.target for each in blob.instructions))
    yield from filter(None, (code.operations[index].constant for index in call_addresses(code)))


def _uses(recording: Recording, pattern: Pattern) -> Iterator[Use]:
    yield from recording.top_uses(pattern)
    yield from recording.calls_by_name(pattern) or ()
