"""The machine code in OpenJ9's trace logs, as a Recording."""

from collections.abc import Sequence
from pathlib import Path

from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import CodeBlob, Options, Syntax, read_blocks
from hsdisctl.model.compilers import OPENJ9, Compilation
from hsdisctl.model.recording import Coverage, Jvm, Recording


class Traces(Recording):
    def __init__(self, logs: Sequence[Path], jdk: Jdk) -> None:
        self.jvm = Jvm(jdk.version_text, jdk.target.cpu, home=jdk.home)
        self.coverage = Coverage(code="all")
        self._logs = logs
        self._blocks = _machine_code(logs, constants=False)
        self.compilations = [
            Compilation(number, block.origin.method, OPENJ9.name, None)
            for number, block in self._blocks.items()
            if block.origin.method
        ]

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        return (_machine_code(self._logs, constants) if constants else self._blocks)[compiled.id]


def _machine_code(logs: Sequence[Path], constants: bool) -> dict[int, CodeBlob]:
    options = Options(constants=constants)
    blocks = (block for path in logs for block in read_blocks(path, options=options))
    return dict(enumerate((block for block in blocks if not block.origin.stage), 1))
