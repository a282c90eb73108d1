"""What Linux tells of a process's threads."""

import os
import time
from contextlib import suppress

from hsdisctl.profile.busy import ThreadClocks

_SCHEDULER_CLOCK = 2
_FIRST_MOMENT = 1e-9


class LinuxClocks(ThreadClocks):
    """It holds no file open, since a JVM may have more threads than we may have files."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._time_slices: dict[int, bytes] = {}
        self._has_schedstat = not (
            _read(os.getpid(), os.getpid(), "schedstat") or b"0 "
        ).startswith(b"0 ")

    def ids(self) -> set[int]:
        present = threads_of(self._pid)
        self._time_slices = {x: n for x, n in self._time_slices.items() if x in present}
        return present

    def of_process(self) -> float:
        with suppress(OSError):
            return time.clock_gettime(~self._pid << 3 | _SCHEDULER_CLOCK)
        return time.monotonic()  # so that every thread is looked at

    def of_thread(self, id_: int) -> float | None:
        if not self._has_schedstat:
            ticks = self._status(id_)[11:13]
            return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") if ticks else None
        if not (content := _read(self._pid, id_, "schedstat")):
            return None
        on_cpu, _, self._time_slices[id_] = content.split()
        # The kernel has not yet added up the first time slice of a thread that has just started.
        return int(on_cpu) / 1e9 or _FIRST_MOMENT * bool(int(self._time_slices[id_]))

    def is_running(self, id_: int) -> bool:
        return self._status(id_)[:1] == [b"R"]

    def was_on_cpu(self, id_: int) -> bool:
        """Whether the place where a thread has stopped is a fair sample.

        Threads mostly lose their CPU in a call that wakes another, and wait there for the next.
        """
        earlier = self._time_slices.get(id_)
        self.of_thread(id_)
        has_waited = self._time_slices.get(id_) != earlier
        return not (has_waited and _read(self._pid, id_, "syscall")[:1].isdigit())

    def _status(self, id_: int) -> list[bytes]:
        return _read(self._pid, id_, "stat").rpartition(b")")[2].split()


def threads_of(pid: int) -> set[int]:
    try:
        return set(map(int, os.listdir(f"/proc/{pid}/task")))  # noqa: PTH208 (it is thrice as fast)
    except (FileNotFoundError, ProcessLookupError):
        return set()


def _read(pid: int, thread: int, name: str) -> bytes:
    """Empty if the thread has ended."""
    with suppress(OSError):
        file = os.open(f"/proc/{pid}/task/{thread}/{name}", os.O_RDONLY)
        try:
            return os.read(file, 1024)
        finally:
            os.close(file)
    return b""
