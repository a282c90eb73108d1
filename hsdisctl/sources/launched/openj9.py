"""The machine code in OpenJ9's trace logs, as a Recording."""

from collections.abc import Sequence
from pathlib import Path

from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import CodeBlob, Syntax, read_blocks
from hsdisctl.model.compilers import OPENJ9, Compilation
from hsdisctl.model.recording import Coverage, Jvm, Recording


class Traces(Recording):
    def __init__(self, logs: Sequence[Path], jdk: Jdk) -> None:
        self.jvm = Jvm(jdk.version_text, jdk.target.cpu, home=jdk.home)
        self.coverage = Coverage(code="all")
        blocks = (block for path in logs for block in read_blocks(path) if not block.origin.stage)
        self._blocks = dict(enumerate(blocks, 1))
        self.compilations = [
            Compilation(number, block.origin.method, OPENJ9.name, None)
            for number, block in self._blocks.items()
            if block.origin.method
        ]

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        return self._blocks[compiled.id]
