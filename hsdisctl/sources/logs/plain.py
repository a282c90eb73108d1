"""What PrintAssembly wrote to the console, as a Recording. It has code, and no decisions."""

from collections.abc import Iterator
from pathlib import Path

from hsdisctl.listing import CodeBlob, Syntax, cpus
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Coverage, Jvm, Recording, Use
from hsdisctl.patterns import regex
from hsdisctl.privacy.code import without_output
from hsdisctl.sources.logs import spans
from hsdisctl.sources.logs.code import CodeIndex, blob_in, compilation_in
from hsdisctl.sources.logs.spans import Span, may_mention

_START = regex(rb"Compiled method \(.*|Decoding compiled method .*")
"""Anywhere in a line: JDK 11 does not end the one before, and the program may not either."""


class PlainLog(Recording):
    def __init__(self, cpu: str | None) -> None:
        self.jvm = Jvm(cpu=cpu)
        self.coverage = Coverage(code="all")
        self.compilations: list[Compilation] = []
        self.spans: dict[int, Span] = {}

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        blob = blob_in(self.spans[compiled.id].text(), compiled, self.jvm.cpu, syntax, constants)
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
                code.begin(start[0], Span(path, offset + start.start()))

    name = cpu.name if cpu else None
    logs = [PlainLog(name)]
    for number, span in enumerate(code.spans or [Span(path, 0)], 1):
        if not (compilation := compilation_in(span, number, name)):
            continue
        if compilation.id in logs[-1].spans:
            logs.append(PlainLog(name))
        logs[-1].compilations.append(compilation)
        logs[-1].spans[compilation.id] = span
    return logs
