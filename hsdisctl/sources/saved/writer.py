"""Picks from a Recording what a saved one may hold, and turns it into the stored records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import asdict, replace

from hsdisctl import files
from hsdisctl.model.code import CodeBlob, section_labels
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import TOP_TIER, Compilation, Recording, Use
from hsdisctl.sources.saved import stored

T = TypeVar("T")

_SHAPES_CODE = re.compile(
    r"^Use(?!Perf|Container|Large|Huge|NUMA)|^Tiered|Inlin|Vector|Loop|SuperWord|Eliminat|Escape"
    r"|TypeProfile|DebugNonSafepoints|ObjectAlignment"
)
_PLAIN_VALUE = re.compile(r"true|false|-?[\d.]+")

Selection = tuple[Recording, Sequence[Compilation]]


def save(folder: Path, selections: Iterable[Selection], patterns: Sequence[Pattern]) -> Path:
    """The compilations that were picked in each JVM, and what else it knows of these methods."""
    jvms = tuple(_jvm(recording, picked, patterns) for recording, picked in selections)
    content = msgspec.json.encode(stored.StoredFile(stored.FORMAT, jvms))
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / stored.FILE_NAME, content + b"\n", mode=None)
    return folder / stored.FILE_NAME


def _jvm(
    recording: Recording, picked: Sequence[Compilation], patterns: Sequence[Pattern]
) -> stored.StoredJvm:
    blobs, jvm = recording.blocks(picked), recording.jvm
    entries = tuple(
        _entry(recording, each, blobs[each.id])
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
    targets = {each.target for entry in entries for each in entry.instructions if each.target}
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
        uses=_as(tuple[stored.StoredUse, ...], uses),
        callers=_as(tuple[stored.StoredCompilation, ...], callers),
        stubs={each: name for each in sorted(targets) if (name := recording.stub_at(each))},
    )


def _entry(recording: Recording, compilation: Compilation, blob: CodeBlob) -> stored.StoredEntry:
    task, traps = recording.task(compilation), recording.deoptimizations(compilation.method)
    # The other lines above an instruction may include what the program printed meanwhile.
    code = [replace(each, heading=section_labels(each.heading)) for each in blob.instructions]
    return stored.StoredEntry(
        compilation=_as(stored.StoredCompilation, compilation),
        origin=_as(stored.StoredOrigin, blob.origin),
        instructions=_as(tuple[stored.StoredInstruction, ...], code),
        task=_as(stored.StoredTask, asdict(task.compilation) | asdict(task)) if task else None,
        deoptimizations=(
            None if traps is None else _as(tuple[stored.StoredDeoptimization, ...], traps)
        ),
        lost_compilations=recording.lost_compilations(compilation.method),
        constants="".join(starmap(_constant_row, blob.constants.items())),
        lost_bytes=blob.lost_bytes,
    )


def _constant_row(address: int, word: int) -> str:
    return f"  {address:#018x}:   {word & 0xFFFFFFFF:#010x}      {word:#018x}\n"


def _uses(recording: Recording, pattern: Pattern) -> Iterator[Use]:
    yield from recording.top_uses(pattern)
    yield from recording.calls_by_name(pattern) or ()


def _as(stored_type: type[T], record: object) -> T:
    """Copies the attributes that the stored type names. A test fails if one is lost on the way."""
    return msgspec.convert(record, stored_type, from_attributes=True)
