"""Names the samples that are outside the code cache, by their thread and their library."""

import re
import time
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

from hsdisctl.profile.model import Activity
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import MappedLibrary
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
        self._pid = reader.vm.process.pid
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
            name = ""
            with suppress(OSError):
                name = Path(f"/proc/{self._pid}/task/{thread}/comm").read_text("latin-1")
            self._thread_kinds[thread] = _kind_of(name)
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
        with suppress(OSError):
            self._spans = [
                (x.start, x.end, library) for x, library in linux.library_spans(self._pid)
            ]


def _kind_of(thread_name: str) -> Activity | None:
    if _COLLECTOR_THREAD.match(thread_name):
        return "collector"
    return "compiler" if _COMPILER_THREAD.match(thread_name) else None
