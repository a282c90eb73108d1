"""Which threads are due a sample, so that each gets them in proportion to its CPU time.

To be ready to run is not enough: on a loaded machine, a thread that wakes for a moment spends
far longer waiting for a CPU than using one.
"""

import os
import random
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from hsdisctl.profile.sampler import threads_of

_MOST_CREDIT = 3
"""The kernel adds a running thread's time up only every few milliseconds."""


class _Thread(Struct):
    clock: int | None
    """The descriptor of the file with its CPU time, if the kernel has one."""
    reading: bytes = b"0 0 0"
    """Its last `schedstat`: nanoseconds on a CPU, nanoseconds waiting, and time slices."""
    credit: float = field(default_factory=random.random)
    """The samples that it is owed. Running for a whole interval earns one."""


class BusyThreads:
    def __init__(self, pid: int, spared: set[int]) -> None:
        self._pid = pid
        self._spared = spared
        self._threads: dict[int, _Thread] = {}
        self._has_clocks = False
        with suppress(OSError):
            self._has_clocks = not Path("/proc/self/schedstat").read_text().startswith("0 ")
        self._looked = time.monotonic_ns()
        self.due()
        for thread in self._threads.values():  # what they did before earns nothing
            thread.credit = random.random()

    def due(self) -> list[int]:
        present = threads_of(self._pid) - self._spared
        self._forget(self._threads.keys() - present)
        earlier, self._looked = self._looked, time.monotonic_ns()
        due = []
        for id_ in present:
            try:
                thread = self._earn(id_, self._looked - earlier + 1)
                if thread.credit >= 1 and self._is_running(id_):
                    due.append(id_)
            except (FileNotFoundError, ProcessLookupError):
                self._forget({id_} & self._threads.keys())
        return due

    def accept(self, id_: int) -> bool:
        """Whether the place where a due thread has stopped is a fair sample. If not, it stays due.

        Threads mostly lose their CPU in a call that wakes another, and wait there for the next.
        """
        with suppress(KeyError, OSError):
            thread = self._threads[id_]
            now = thread.reading if thread.clock is None else os.pread(thread.clock, 64, 0)
            if now.split()[2] != thread.reading.split()[2]:
                call = Path(f"/proc/{self._pid}/task/{id_}/syscall").read_bytes()
                if call[:1].isdigit():
                    return False
            thread.credit -= 1
        return True

    def close(self) -> None:
        self._forget(set(self._threads))

    def _earn(self, id_: int, elapsed: int) -> _Thread:
        if id_ not in self._threads:
            path = f"/proc/{self._pid}/task/{id_}/schedstat"
            self._threads[id_] = _Thread(os.open(path, os.O_RDONLY) if self._has_clocks else None)
        thread = self._threads[id_]
        if thread.clock is None:
            thread.credit = 1
        elif (reading := os.pread(thread.clock, 64, 0)) != thread.reading:
            used = int(reading.split()[0]) - int(thread.reading.split()[0])
            thread.credit = min(thread.credit + used / elapsed, _MOST_CREDIT)
            thread.reading = reading
        return thread

    def _is_running(self, id_: int) -> bool:
        status = Path(f"/proc/{self._pid}/task/{id_}/stat").read_bytes()
        return status.startswith(b") R", status.rfind(b")"))

    def _forget(self, ids: set[int]) -> None:
        for id_ in ids:
            if (clock := self._threads.pop(id_).clock) is not None:
                os.close(clock)
