"""Sampling by stopping each running thread for some microseconds, through ptrace.

A thread is traced only during its stop. A traced thread would otherwise wait for us at each of
the signals that HotSpot uses all the time. If hsdisctl dies, the kernel lets the thread go.
"""

import ctypes
import os
import platform
import random
import time
from contextlib import suppress

import psutil

from hsdisctl.profile.busy import BusyThreads
from hsdisctl.profile.sampler import Sample, Sampler, threads_of

_PERIOD = 0.005
_BUSIEST = 0.03
"""The share of one CPU that looking for busy threads may take. With many, it samples less."""

_SEIZE, _INTERRUPT, _GET_REGISTERS, _DETACH = 0x4206, 0x4207, 0x4204, 17
_GENERAL_REGISTERS = 1
_PROGRAM_COUNTERS = {"x86_64": 16, "aarch64": 32, "ppc64le": 32, "riscv64": 0}
_THREADS_TOO, _ONLY_THIS_THREADS = 0x40000000, 0x20000000
# The stop is only looked at. So if we die, a signal that it holds is still delivered.
_PEEK = os.WSTOPPED | os.WEXITED | os.WNOWAIT | _THREADS_TOO | _ONLY_THIS_THREADS

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


class PtraceSampler(Sampler):
    """Raises PermissionError where the kernel refuses. Its thread must have started no program."""

    name = "ptrace"
    pause = _PERIOD

    def __init__(self, pid: int) -> None:
        self._registers = (ctypes.c_uint64 * 64)()
        self._program_counter = _PROGRAM_COUNTERS[platform.machine()]
        # Whoever waits for our own child would take a stop of its first thread for its end.
        spared = set()
        with suppress(psutil.Error):
            spared = {pid} if psutil.Process(pid).ppid() == os.getpid() else set()
        self._threads = BusyThreads(pid, spared)
        trial = next(filter(_seize, sorted(threads_of(pid) - spared)), None)
        if not trial:
            self.close()
            raise PermissionError
        self._sample({trial})

    def take(self) -> list[Sample]:
        started = time.thread_time()
        due = self._threads.due()
        period = max(_PERIOD, (time.thread_time() - started) / _BUSIEST)
        self.pause = period * random.uniform(0.5, 1.5)  # so as not to keep step with the program
        return self._sample(set(filter(_seize, due)))

    def close(self) -> None:
        self._threads.close()

    def _sample(self, traced: set[int]) -> list[Sample]:
        for thread in traced:
            _ptrace(_INTERRUPT, thread, None, None)
        samples = []
        while traced:
            event = os.waitid(os.P_ALL, 0, _PEEK)
            assert event is not None
            thread = event.si_pid
            if event.si_code != os.CLD_TRAPPED:
                os.waitpid(thread, _THREADS_TOO)  # it has ended, and its tracer must say so
                traced.discard(thread)
                continue
            if (address := self._address_of(thread)) and self._threads.accept(thread):
                samples.append((thread, address))
            signal = 0 if event.si_status >> 8 else event.si_status
            if _ptrace(_DETACH, thread, None, signal) == 0:  # else it was killed meanwhile
                traced.discard(thread)
        return samples

    def _address_of(self, thread: int) -> int | None:
        registers = self._registers
        buffer = (ctypes.c_size_t * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
        failed = _ptrace(_GET_REGISTERS, thread, _GENERAL_REGISTERS, buffer)
        return None if failed else int(registers[self._program_counter])


def _seize(thread: int) -> bool:
    return not _ptrace(_SEIZE, thread, None, None)
