"""Keeps some compilations of a Recording in a small file that is safe to commit.

It holds code, the compiler's decisions and the flags that shape code. It holds no run-time value,
property, argument or path. docs/formats.md describes it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import files
from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob, Instruction, Origin, Syntax
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.model.code import section_labels
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import TOP_TIER, Compilation, Jvm, Recording, Use
from hsdisctl.model.task import Deoptimization, Task
from hsdisctl.sources.logs.code import constant_words

FORMAT = 1
FILE_NAME = "hsdisctl-recording.json"

_SHAPES_CODE = re.compile(
    r"^Use(?!Perf|Container|Large|Huge|NUMA)|^Tiered|Inlin|Vector|Loop|SuperWord|Eliminat|Escape"
    r"|TypeProfile|DebugNonSafepoints|ObjectAlignment"
)
_PLAIN_VALUE = re.compile(r"true|false|-?[\d.]+")


class _Entry(Struct, omit_defaults=True):
    compilation: Compilation
    origin: Origin
    instructions: tuple[Instruction, ...]
    task: Task | None = None
    deoptimizations: Sequence[Deoptimization] | None = None
    lost_compilations: int = 0
    constants: str = ""
    lost_bytes: int = 0


class _Run(Struct):
    release: str | None
    cpu: str | None
    flags: dict[str, str]
    label: str
    is_whole: bool
    entries: list[_Entry]
    uses: list[Use]
    callers: list[Compilation]
    """The C2 compilations of the methods that have those uses, as far as they are no entries."""
    stubs: dict[int, str]


class _Versioned(Struct):
    format: int


class _File(_Versioned):
    jvms: list[_Run]


Selection = tuple[Recording, Sequence[Compilation]]


def save(folder: Path, selections: Iterable[Selection], patterns: Sequence[Pattern]) -> Path:
    """The compilations that were picked in each JVM, and what else it knows of these methods."""
    runs = [_run(recording, picked, patterns) for recording, picked in selections]
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / FILE_NAME, msgspec.json.encode(_File(FORMAT, runs)) + b"\n", mode=None)
    return folder / FILE_NAME


def load(content: bytes, path: Path) -> list["Saved"]:
    try:
        if (format_ := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise InputError(
                f"{path} has format {format_}, and this hsdisctl reads up to {FORMAT}.",
                "Upgrade hsdisctl.",
            )
        return [Saved(run) for run in msgspec.json.decode(content, type=_File).jvms]
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{path} is not a whole recording: {error}", "Save it again with `asm --save`."
        ) from error


class Saved(Recording):
    def __init__(self, run: _Run) -> None:
        self.jvm = Jvm(run.release, run.cpu, run.flags, label=run.label)
        with_code = (entry.compilation for entry in run.entries)
        self.compilations = sorted([*with_code, *run.callers], key=_age)
        self.is_whole = run.is_whole
        self._run = run
        self._entries = {entry.compilation.id: entry for entry in run.entries}
        self._of_method = {entry.compilation.method: entry for entry in run.entries}

    def blocks(
        self, compilations: Iterable[Compilation], syntax: Syntax = "att", constants: bool = False
    ) -> dict[int, CodeBlob]:
        kept = filter(self.has_code, compilations)
        return {each.id: self._block(self._entries[each.id], syntax) for each in kept}

    def has_code(self, compilation: Compilation) -> bool:
        return compilation.id in self._entries

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        return (use for use in self._run.uses if pattern.matches(use.method))

    def task(self, compilation: Compilation) -> Task | None:
        return self._entries[compilation.id].task if self.has_code(compilation) else None

    def deoptimizations(self, method: Method) -> Sequence[Deoptimization] | None:
        return self._of_method[method].deoptimizations

    def lost_compilations(self, method: Method) -> int:
        return self._of_method[method].lost_compilations

    def stub_at(self, address: int) -> str | None:
        return self._run.stubs.get(address)

    def _block(self, entry: _Entry, syntax: Syntax) -> CodeBlob:
        code = self._in_syntax(entry, syntax)
        return CodeBlob(
            entry.origin, self.jvm.cpu, code, entry.constants, lost_bytes=entry.lost_bytes
        )

    def _in_syntax(self, entry: _Entry, syntax: Syntax) -> tuple[Instruction, ...]:
        cpu = CPUS.get(self.jvm.cpu or "")
        stored = "att" if any("%" in each.text for each in entry.instructions) else "intel"
        if syntax == stored or not (cpu and cpu.is_x86):
            return entry.instructions
        decoder = decoder_for(cpu, syntax)
        return tuple(
            replace(each, text=decoder.first(each.bytes, each.address).text)
            if each.bytes and each.kind == "code"
            else each
            for each in entry.instructions
        )


def _run(recording: Recording, picked: Sequence[Compilation], patterns: Sequence[Pattern]) -> _Run:
    blocks, jvm = recording.blocks(picked), recording.jvm
    entries = [
        _Entry(
            each,
            block.origin,
            tuple(map(_without_intruders, block.instructions)),
            recording.task(each),
            recording.deoptimizations(each.method),
            recording.lost_compilations(each.method),
            constant_words(block),
            block.lost_bytes,
        )
        for each in sorted(set(picked), key=_age)
        if (block := blocks.get(each.id))
    ]
    targets = {x.target for each in entries for x in each.instructions if x.target}
    uses = list(dict.fromkeys(use for pattern in patterns for use in _uses(recording, pattern)))
    callers = {use.caller for use in uses}
    others = (x for x in recording.compilations if x.tier == TOP_TIER and x.id not in blocks)
    return _Run(
        jvm.release,
        jvm.cpu or next((block.cpu for block in blocks.values()), None),
        {
            name: value
            for name, value in jvm.flags.items()
            if _SHAPES_CODE.search(name) and _PLAIN_VALUE.fullmatch(value)
        },
        jvm.label,
        recording.is_whole,
        entries,
        uses,
        [each for each in others if each.method in callers],
        {address: name for address in sorted(targets) if (name := recording.stub_at(address))},
    )


def _uses(recording: Recording, pattern: Pattern) -> Iterator[Use]:
    yield from recording.top_uses(pattern)
    yield from recording.calls_by_name(pattern) or ()


def _age(compilation: Compilation) -> int:
    """A log that gives no ids has them counted down from -1."""
    return abs(compilation.id)


def _without_intruders(instruction: Instruction) -> Instruction:
    """The lines above an instruction may include what the program printed meanwhile."""
    return replace(instruction, heading=section_labels(instruction.heading))
