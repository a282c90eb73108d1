"""Names the samples that are outside the code cache, by their thread and their library."""

import re
import time
from bisect import bisect_right
from contextlib import suppress
from functools import cache

from hsdisctl.model.samples import Activation, Activity
from hsdisctl.sources.live.memory import ExitedError, MappedLibrary, library_ranges
from hsdisctl.sources.live.reader import Reader

UNKNOWN = Activation("unknown")

# The VM thread runs the serial collector, and the others' pauses.
_COLLECTOR_THREAD = re.compile(
    r"(?:Par)?GC |G1 |Gang worker|CMS |Shen(?:andoah|Worker|Control|Uncommit|Regulator)|"
    r"RuntimeWorker|StringDedup|VM Thread"
    r"|[ZX](?:Worker|Director|Driver|Stat|Uncommitter|Unmapper)"
)
_COMPILER_THREAD = re.compile(r"C[12] Comp|JVMCI")
_STALE_AFTER = 2
"""Seconds. Threads are renamed, their ids reused, and libraries unloaded."""


class NativeCode:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._process = reader.vm.process
        self._thread_kind = cache(lambda thread: _kind_of(self._process.thread_name(thread)))
        self._ranges: list[tuple[int, int, MappedLibrary]] = []
        self._refreshed = 0.0
        self._may_look_again = True

    def begin_batch(self) -> None:
        self._may_look_again = True
        if time.monotonic() - self._refreshed > _STALE_AFTER:
            self._refreshed = time.monotonic()
            self._thread_kind.cache_clear()
            self._ranges.clear()

    def activation(self, thread: int, address: int) -> Activation:
        library = self._library_at(address)
        function = self._reader.stubs.symbols(library).name_at(address) if library else None
        if kind := self._thread_kind(thread):
            return Activation(kind, function=function)
        if not library:
            return UNKNOWN
        if library.is_jvm:
            return Activation("jvm", function=function)
        return Activation("native", library=library.name, function=function)

    def _library_at(self, address: int) -> MappedLibrary | None:
        index = bisect_right(self._ranges, address, key=lambda each: each[0])
        if index and address < self._ranges[index - 1][1]:
            return self._ranges[index - 1][2]
        if not self._may_look_again:
            return None
        self._may_look_again = False
        self._read_ranges()
        return self._library_at(address)

    def _read_ranges(self) -> None:
        with suppress(ExitedError):
            self._ranges = [
                (x.start, x.end, library) for x, library in library_ranges(self._process.mappings())
            ]


def _kind_of(thread_name: str) -> Activity | None:
    if _COLLECTOR_THREAD.match(thread_name):
        return "collector"
    return "compiler" if _COMPILER_THREAD.match(thread_name) else None
