"""A core file as a Recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.model.compilers import Compilation
from hsdisctl.progress import SILENT, Progress
from hsdisctl.sources.core.failure import find_failure
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.core.opening import notes_on, open_core
from hsdisctl.sources.core.stacks import ThreadStacks
from hsdisctl.sources.live.recording import LiveRecording
from hsdisctl.sources.live.vm import HotSpotVm


class CoreRecording(LiveRecording):
    """The methods that the JVM had compiled when the core was written."""

    def __init__(self, memory: CoreMemory, vm: HotSpotVm) -> None:
        super().__init__(vm)
        self.jvm = replace(self.jvm, home=memory.jdk_home)
        failure = find_failure(memory, self._reader, ThreadStacks(memory, self._reader))
        is_fault = failure and failure.fault and failure.fault.sender is None
        self._pc = failure.registers["pc"] if failure and is_fault else 0
        if blob := self._reader.code_cache.blob_at(self._pc):
            self.crashed_in = next(
                (x for x in self.compilations if x.address == blob.address), None
            )

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        blob = super()._read_blob(compiled, syntax, constants)
        return replace(blob, fault=self._pc) if blob and compiled == self.crashed_in else blob


@contextmanager
def open_recording(
    path: Path, jdk: Path | None, progress: Progress = SILENT
) -> Iterator[CoreRecording]:
    """What the core lacks shows only as it is read, so that is noted at the end."""
    with open_core(path, jdk) as (memory, vm):
        recording = CoreRecording(memory, vm)
        try:
            yield recording
        finally:
            for note in notes_on(memory, jdk):
                progress.note(note)
