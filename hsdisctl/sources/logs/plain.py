"""What PrintAssembly wrote to the console, as a Recording. It has code, and no decisions."""

import re
from collections.abc import Iterator
from pathlib import Path

from hsdisctl.listing import CodeBlob, Options, Origin, Syntax, cpus, read_blocks
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Coverage, Jvm, Recording, Use
from hsdisctl.privacy.code import without_output
from hsdisctl.sources.logs import spans
from hsdisctl.sources.logs.code import CodeIndex, blob_in
from hsdisctl.sources.logs.spans import Span, may_mention

_START = re.compile(rb"\n[ \t]*(Compiled method \(.*|Decoding compiled method .*)")


class PlainLog(Recording):
    def __init__(self, cpu: str | None) -> None:
        self.jvm = Jvm(cpu=cpu)
        self.coverage = Coverage(code="all")
        self.compilations: list[Compilation] = []
        self.spans: dict[int, Span] = {}

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        blob = blob_in(_text(self.spans[compiled.id]), compiled, self.jvm.cpu, syntax, constants)
        return without_output(blob) if blob and not constants else blob

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        """Only the copies that the comments on the code show."""
        is_candidate = may_mention(pattern)
        for each in self.compilations:
            if not is_candidate(self.spans[each.id].read()):
                continue
            for blob in self.blocks([each]).values():
                stacks = (x.annotations.stack for x in blob.instructions)
                inlined = {x.method: None for stack in stacks for x in stack[:-1]}
                for method in filter(pattern.matches, inlined):
                    yield Use("inlined", method, each.method, each.id, each.tier)


def read_plain(path: Path, arch: str | None) -> list[PlainLog]:
    """One for each JVM that printed into it, such as JMH's forks. A repeated id starts the next."""
    code = CodeIndex()
    cpu = cpus.cpu_called(arch) if arch else None
    with path.open("rb") as file:
        for offset, piece in spans.pieces(file):
            cpu = cpu or cpus.stated_cpu(piece.decode(errors="replace"))
            for start in _START.finditer(piece):
                code.begin(start[1], Span(path, offset + start.start() + 1))

    name = cpu.name if cpu else None
    logs = [PlainLog(name)]
    for number, span in enumerate(code.spans or [Span(path, 0)], 1):
        origin = _origin(span, name)
        if not (origin and origin.method) or (origin.compile_id and not origin.compiler):
            continue  # a stub, or a native method's wrapper
        id_ = origin.compile_id or -number
        if id_ in logs[-1].spans:
            logs.append(PlainLog(name))
        compiler = origin.compiler or "unknown"
        tier = origin.tier or origin.jit.tier
        logs[-1].compilations.append(Compilation(id_, origin.method, compiler, tier, origin.osr))
        logs[-1].spans[id_] = span
    return logs


def _origin(span: Span, cpu: str | None) -> Origin | None:
    seen: list[Origin] = []

    def note(origin: Origin) -> bool:
        seen.append(origin)
        return False

    next(read_blocks(_text(span), cpu, Options(wanted=note)), None)
    return seen[0] if seen else None


def _text(span: Span) -> str:
    return span.read().decode(errors="replace")
