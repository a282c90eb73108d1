"""Names the samples that are outside the code cache, by their thread and their library."""

import re
import time
from bisect import bisect_right
from contextlib import suppress

from hsdisctl.profile.model import Activity
from hsdisctl.sources.live.memory import ExitedError, MappedLibrary, library_ranges
from hsdisctl.sources.live.reader import Reader

Bucket = tuple[Activity, str | None, str | None]
"""With the library and the function."""

UNKNOWN: Bucket = ("unknown", None, None)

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
        self._thread_kinds: dict[int, Activity | None] = {}
        self._spans: list[tuple[int, int, MappedLibrary]] = []
        self._refreshed = 0.0
        self._may_look_again = True

    def begin_batch(self) -> None:
        self._may_look_again = True
        if time.monotonic() - self._refreshed > _STALE_AFTER:
            self._refreshed = time.monotonic()
            self._thread_kinds.clear()
            self._spans.clear()

    def place(self, thread: int, address: int) -> Bucket:
        library = self._library_at(address)
        function = self._reader.stubs.symbols(library).name_at(address) if library else None
        if kind := self._thread_kind(thread):
            return kind, None, function
        if not library:
            return UNKNOWN
        return ("jvm", None, function) if library.is_jvm else ("native", library.name, function)

    def _thread_kind(self, thread: int) -> Activity | None:
        if thread not in self._thread_kinds:
            self._thread_kinds[thread] = _kind_of(self._process.thread_name(thread))
        return self._thread_kinds[thread]

    def _library_at(self, address: int) -> MappedLibrary | None:
        place = bisect_right(self._spans, address, key=lambda span: span[0])
        if place and address < self._spans[place - 1][1]:
            return self._spans[place - 1][2]
        if not self._may_look_again:
            return None
        self._may_look_again = False
        self._read_spans()
        return self._library_at(address)

    def _read_spans(self) -> None:
        with suppress(ExitedError):
            self._spans = [
                (x.start, x.end, library) for x, library in library_ranges(self._process.mappings())
            ]


def _kind_of(thread_name: str) -> Activity | None:
    if _COLLECTOR_THREAD.match(thread_name):
        return "collector"
    return "compiler" if _COMPILER_THREAD.match(thread_name) else None
