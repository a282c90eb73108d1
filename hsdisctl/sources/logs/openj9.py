"""The machine code in OpenJ9's trace logs, as a Recording."""

from collections.abc import Sequence
from pathlib import Path

from hsdisctl.listing import CodeBlob, Options, Syntax, read_blocks
from hsdisctl.model.compilers import OPENJ9, Compilation, Compiler
from hsdisctl.model.recording import Coverage, Jvm, Recording


class Traces(Recording):
    def __init__(self, logs: Sequence[Path], jvm: Jvm | None = None) -> None:
        self._logs = logs
        self._blobs = _machine_code(logs, constants=False)
        self.jvm = jvm or Jvm(cpu=next((x.cpu for x in self._blobs.values() if x.cpu), None))
        self.coverage = Coverage(code="all")
        self.compilations = [
            Compilation(number, blob.origin.method, OPENJ9.name, None, blob.origin.osr)
            for number, blob in self._blobs.items()
            if blob.origin.method
        ]

    @property
    def top_compiler(self) -> Compiler:
        return OPENJ9

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        return (_machine_code(self._logs, constants) if constants else self._blobs)[compiled.id]


def _machine_code(logs: Sequence[Path], constants: bool) -> dict[int, CodeBlob]:
    """Each compiler thread has a log of its own, so only the levels tell what came after what."""
    options = Options(constants=constants)
    blobs = (blob for path in logs for blob in read_blocks(path, options=options))
    code = [blob for blob in blobs if not blob.origin.stage]
    return dict(enumerate(sorted(code, key=_level) if len(logs) > 1 else code, 1))


def _level(blob: CodeBlob) -> int:
    levels = ("cold", "warm", "hot", "very-hot", "scorching")
    return levels.index(blob.origin.hotness) if blob.origin.hotness in levels else -1
