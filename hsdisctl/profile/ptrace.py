"""Sampling by stopping each running thread for some microseconds, through ptrace.

A thread is traced only during its stop. A traced thread would otherwise wait for us at each of
the signals that HotSpot uses all the time. If hsdisctl dies, the kernel lets the thread go.
"""

import ctypes
import os
import platform
import signal
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import repeat

from hsdisctl.profile.busy import StoppingSampler
from hsdisctl.profile.linux_threads import LinuxClocks
from hsdisctl.profile.sampler import DEEPEST_COPY, Sample
from hsdisctl.sources.live.stacks import registers

_SEIZE, _INTERRUPT, _GET_REGISTERS, _DETACH = 0x4206, 0x4207, 0x4204, 17
_GENERAL_REGISTERS = 1
_THREADS_TOO, _ONLY_THIS_THREADS = 0x40000000, 0x20000000
# The stop is only looked at. So if we die, a signal that it holds is still delivered.
_PEEK = os.WSTOPPED | os.WEXITED | os.WNOWAIT | _THREADS_TOO | _ONLY_THIS_THREADS
_WAKE_AFTER = (20 * 10**6, 500 * 10**6, 10 * 10**9)
"""Nanoseconds. One timer that repeats would not do: the kernel ends it if its signal is ignored."""

_libc = ctypes.CDLL(None, use_errno=True)
_ptrace = _libc.ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
_librt = ctypes.CDLL("librt.so.1")
_Span = ctypes.c_size_t * 2


class _Watchdog:
    """Has the kernel wake hsdisctl if that is stopped while it holds a thread of the JVM."""

    def __init__(self) -> None:
        self._timers: list[ctypes.c_void_p] = []
        event = struct.pack("8xi52x", signal.SIGCONT)
        for timer in (ctypes.c_void_p() for _ in _WAKE_AFTER):
            if not _librt.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)):
                self._timers.append(timer)

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._set(_WAKE_AFTER)
        try:
            yield
        finally:
            self._set(repeat(0))

    def close(self) -> None:
        while self._timers:
            _librt.timer_delete(self._timers.pop())

    def _set(self, delays: Iterable[int]) -> None:
        for timer, delay in zip(self._timers, delays, strict=False):
            _librt.timer_settime(timer, 0, struct.pack("16x2q", *divmod(delay, 10**9)), None)


class PtraceSampler(StoppingSampler):
    """Raises PermissionError where the kernel refuses. Its thread must have started no program."""

    name = "ptrace"
    counts_kernel = True

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._buffer = ctypes.create_string_buffer(DEEPEST_COPY)
        self._clocks = LinuxClocks(pid)
        super().__init__(self._clocks)
        self._watchdog = _Watchdog()
        with self._watchdog.watching():
            if trial := next(filter(_seize, sorted(self._clocks.ids(), reverse=True)), None):
                self._sample({trial: 0})
        if not trial:
            self.close()
            raise PermissionError

    def close(self) -> None:
        self._watchdog.close()

    def _stop(self, due: dict[int, int]) -> list[Sample]:
        with self._watchdog.watching():
            return self._sample({thread: due[thread] for thread in filter(_seize, due)})

    def _sample(self, traced: dict[int, int]) -> list[Sample]:
        """`traced` has the weight of each thread's sample."""
        for thread in traced:
            _ptrace(_INTERRUPT, thread, None, None)
        samples = []
        with suppress(ChildProcessError):  # the JVM was our child, and has been waited for
            while traced:
                event = os.waitid(os.P_ALL, 0, _PEEK)
                assert event is not None
                thread = event.si_pid
                if event.si_code != os.CLD_TRAPPED:
                    if thread != self._pid:  # whose exit status may be for another of our threads
                        os.waitpid(thread, _THREADS_TOO)  # it has ended, and its tracer must say so
                    del traced[thread]
                    continue
                sample = self._read(thread, traced[thread])
                if sample and self._clocks.was_on_cpu(thread):
                    samples.append(sample)
                held = 0 if event.si_status >> 8 else event.si_status
                if _ptrace(_DETACH, thread, None, held) == 0:  # else it was killed meanwhile
                    del traced[thread]
        return samples

    def _read(self, thread: int, weight: int) -> Sample | None:
        ours = ctypes.addressof(self._buffer), len(self._buffer)
        if _ptrace(_GET_REGISTERS, thread, _GENERAL_REGISTERS, _Span(*ours)):
            return None
        values = registers.of_thread_status(platform.machine(), ctypes.string_at(ours[0], 512))
        theirs = _Span(values.get("sp", 0), DEEPEST_COPY)
        one, no_flags = ctypes.c_ulong(1), ctypes.c_ulong(0)
        size = _libc.process_vm_readv(thread, _Span(*ours), one, theirs, one, no_flags)
        return Sample(thread, values, ctypes.string_at(ours[0], max(size, 0)), weight)


def _seize(thread: int) -> bool:
    return not _ptrace(_SEIZE, thread, None, None)
