"""Sampling by the kernel's CPU-time timer, through perf_event_open. No thread is stopped."""

import ctypes
import errno
import fcntl
import mmap
import operator
import os
import platform
import struct
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from hsdisctl.profile.sampler import Sample, Sampler, threads_of

_PERIOD = 2_003_000
"""Nanoseconds. A round number would keep step with the program's own timers.

In a virtual machine a sample takes some 14 microseconds from the thread, which is 0.7% of this.
"""
_SYSTEM_CALLS = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
_SET_OUTPUT = 0x20002405 if platform.machine() == "ppc64le" else 0x2405

_SOFTWARE, _CPU_CLOCK = 1, 0
_ADDRESS_THREAD_AND_EVENT = 0x1 | 0x2 | 0x40
_INHERIT, _NO_KERNEL, _NO_HYPERVISOR = 1 << 1, 1 << 5, 1 << 6
_ATTRIBUTES = struct.pack(
    "IIQQQQQ16x",
    _SOFTWARE,
    64,
    _CPU_CLOCK,
    _PERIOD,
    _ADDRESS_THREAD_AND_EVENT,
    0,
    _INHERIT | _NO_KERNEL | _NO_HYPERVISOR,
)
_CLOSE_ON_EXEC = 8

_RING_BYTES = max(128 << 10, mmap.PAGESIZE)
_HEAD, _TAIL = 1024 // 8, 1032 // 8
_RECORD = struct.Struct("I2xH")
_SAMPLE, _LOSS = 9, 2
_SAMPLE_FIELDS = struct.Struct("8xQIIQ")
_LOSS_FIELDS = struct.Struct("16xQ")
_ROUNDS = 5
_LEAST_CPU_TIME = 0.5
"""Seconds. The kernel tells its own time from the program's only roughly."""
_REFRESH_PERIOD = 0.5

_libc = ctypes.CDLL(None, use_errno=True)


class _Ring:
    """Where the kernel puts the samples of one CPU."""

    def __init__(self, event: int) -> None:
        self.event = event
        self.event_of: dict[int, int] = {}
        """By thread. One that started while events were being opened may have two."""
        self._memory = mmap.mmap(event, mmap.PAGESIZE + _RING_BYTES)
        self._control = memoryview(self._memory).cast("Q")

    def records(self) -> Iterator[tuple[int, bytes]]:
        head, tail = self._control[_HEAD], self._control[_TAIL]
        start = mmap.PAGESIZE + tail % _RING_BYTES
        content = self._memory[start : start + head - tail]
        content += self._memory[mmap.PAGESIZE : mmap.PAGESIZE + head - tail - len(content)]
        self._control[_TAIL] = head
        offset = 0
        while offset < len(content):
            kind, size = _RECORD.unpack_from(content, offset)
            yield kind, content[offset : offset + size]
            offset += size or len(content)

    def close(self) -> None:
        self._control.release()
        self._memory.close()


class PerfSampler(Sampler):
    """Raises OSError where the kernel refuses.

    An event covers one thread on one CPU, and the threads that it starts.
    """

    name = "perf"
    pause = 0.025

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._events: list[int] = []
        self._rings: dict[int, _Ring] = {}
        self._refresh_due = time.monotonic() + _REFRESH_PERIOD
        self._cpu_time_before = _cpu_time(pid)
        covered: set[int] = set()
        try:
            for _ in range(_ROUNDS):  # a thread that was not covered yet may have started another
                for thread in (new := threads_of(pid) - covered):
                    with suppress(ProcessLookupError):
                        self._open_events(thread)
                covered |= new
        except OSError:
            self.close()
            raise

    def take(self) -> list[Sample]:
        samples = []
        for ring in self._rings.values():
            for kind, record in ring.records():
                if kind == _SAMPLE:
                    address, pid, thread, event = _SAMPLE_FIELDS.unpack(record)
                    if pid == self._pid and ring.event_of.setdefault(thread, event) == event:
                        samples.append((thread, address))
                elif kind == _LOSS:
                    self.lost += _LOSS_FIELDS.unpack_from(record)[0]
        if time.monotonic() > self._refresh_due:
            self._refresh()
        return samples

    def close(self) -> None:
        while self._rings:
            self._rings.popitem()[1].close()
        while self._events:
            os.close(self._events.pop())

    def _refresh(self) -> None:
        self._refresh_due = time.monotonic() + _REFRESH_PERIOD
        for ring in self._rings.values():
            ring.event_of.clear()  # thread ids are reused
        user, kernel = map(operator.sub, _cpu_time(self._pid), self._cpu_time_before)
        if user + kernel > _LEAST_CPU_TIME:
            self.unsampled_share = kernel / (user + kernel)

    def _open_events(self, thread: int) -> None:
        """On every CPU, since a thread may yet pin itself to one that it does not have now."""
        for cpu in range(os.sysconf("SC_NPROCESSORS_CONF")):
            try:
                self._events.append(event := _open_event(thread, cpu))
            except OSError as error:
                if error.errno == errno.ENODEV:  # it is offline
                    continue
                raise
            if cpu in self._rings:
                fcntl.ioctl(event, _SET_OUTPUT, self._rings[cpu].event)
            else:
                self._rings[cpu] = _Ring(event)


def _cpu_time(pid: int) -> tuple[float, float]:
    """In the program and in the kernel."""
    with suppress(psutil.Error):
        times = psutil.Process(pid).cpu_times()
        return times.user, times.system
    return 0, 0


def _open_event(thread: int, cpu: int) -> int:
    if platform.machine() not in _SYSTEM_CALLS:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    number, *rest = map(
        ctypes.c_long, (_SYSTEM_CALLS[platform.machine()], thread, cpu, -1, _CLOSE_ON_EXEC)
    )
    event: int = _libc.syscall(number, ctypes.create_string_buffer(_ATTRIBUTES), *rest)
    if event < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return event
