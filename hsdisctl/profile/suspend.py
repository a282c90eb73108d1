"""Sampling on Windows, by suspending each busy thread for some microseconds.

Windows leaves a thread suspended if whoever suspended it dies. So a second process waits for
that, and then resumes the JVM. It is this module, run by itself.
"""

import ctypes
import re
import struct
import sys
from contextlib import ExitStack
from ctypes import wintypes

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.patterns import regex
from hsdisctl.process.standby import standing_by
from hsdisctl.profile.busy import StoppingSampler, ThreadClocks
from hsdisctl.profile.sampler import DEEPEST_COPY, Sample, Sampler, SamplerName
from hsdisctl.sources.live.stacks.rules import Registers

assert sys.platform == "win32"

_READ_QUERY_AND_RESUME = 0x10 | 0x400 | 0x800
_SUSPEND_READ_AND_QUERY = 0x2 | 0x8 | 0x40
_CONTROL_AND_INTEGERS = 0x100003
_CONTEXT_SIZE, _FLAGS_AT, _REGISTERS_AT = 1232, 48, 120
_REGISTERS = ("rax", "rcx", "rdx", "rbx", "sp", "fp", "rsi", "rdi")
_REGISTERS += (*(f"r{number}" for number in range(8, 16)), "pc")
_IN_SYSTEM_CALL = regex(rb"(?:.{5}\x0f\x05|.{5}\xcd\x2e|\xff\x14\x25\0\x10\xfe\x7f)\xc3", re.DOTALL)
"""The code around the address at which a thread waits for the kernel. The last form is wine's."""
_TICK = 1e-7

_kernel, _native = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel.OpenProcess.restype = wintypes.HANDLE


class _WindowsClocks(ThreadClocks):
    """Time in the kernel is left out: a suspended thread does not tell whether it ran there."""

    def __init__(self, process: wintypes.HANDLE) -> None:
        self.handles: dict[int, wintypes.HANDLE] = {}
        self._process = process

    def ids(self) -> set[int]:
        present: dict[int, wintypes.HANDLE] = {}
        last = None
        while not _native.NtGetNextThread(
            self._process,
            last,
            _SUSPEND_READ_AND_QUERY,
            0,
            0,
            ctypes.byref(new := wintypes.HANDLE()),
        ):
            present[_kernel.GetThreadId(new)] = last = new
        self.close()
        self.handles = present
        return set(present)

    def of_process(self) -> float:
        return _user_time(_kernel.GetProcessTimes, self._process)

    def of_thread(self, id_: int) -> float | None:
        handle = self.handles.get(id_)
        return _user_time(_kernel.GetThreadTimes, handle) if handle else None

    def close(self) -> None:
        while self.handles:
            _kernel.CloseHandle(self.handles.popitem()[1])


class SuspendSampler(StoppingSampler):
    name = "suspend"

    def __init__(self, pid: int) -> None:
        self._process = _open(pid)
        self._stack = ctypes.create_string_buffer(DEEPEST_COPY)
        self._cleanup = ExitStack()
        self._cleanup.callback(_kernel.CloseHandle, self._process)
        self._cleanup.enter_context(standing_by(__name__, pid))
        self._clocks = _WindowsClocks(self._process)
        self._cleanup.callback(self._clocks.close)
        super().__init__(self._clocks)

    def close(self) -> None:
        self._cleanup.close()

    def _stop(self, due: dict[int, int]) -> list[Sample]:
        return list(filter(None, (self._sample(*each) for each in due.items())))

    def _sample(self, thread: int, weight: int) -> Sample | None:
        handle = self._clocks.handles.get(thread)
        if not handle or _kernel.SuspendThread(handle) == -1:
            return None
        try:
            registers = _registers_of(handle)
            if not registers or _IN_SYSTEM_CALL.match(self._read(registers["pc"] - 7, 8)):
                return None
            return Sample(thread, registers, self._read_stack(registers["sp"]), weight)
        finally:
            _kernel.ResumeThread(handle)

    def _read_stack(self, sp: int) -> bytes:
        """A read fails as a whole if it goes past the stack's end."""
        region = (ctypes.c_size_t * 6)()
        size = ctypes.c_size_t(ctypes.sizeof(region))
        _kernel.VirtualQueryEx(self._process, ctypes.c_void_p(sp), region, size)
        return self._read(sp, min(max(region[0] + region[3] - sp, 0), DEEPEST_COPY))

    def _read(self, address: int, size: int) -> bytes:
        source, length = ctypes.c_void_p(address), ctypes.c_size_t(size)
        is_read = _kernel.ReadProcessMemory(self._process, source, self._stack, length, None)
        return ctypes.string_at(self._stack, size) if is_read else b""


def start_sampler(pid: int, wanted: SamplerName | None) -> Sampler:
    if wanted not in (None, "suspend"):
        raise InputError(f"The sampler {wanted} is for Linux.", "Leave --sampler out.")
    return SuspendSampler(pid)


def _open(pid: int) -> wintypes.HANDLE:
    if not (handle := _kernel.OpenProcess(_READ_QUERY_AND_RESUME, False, pid)):
        raise HsdisctlError(
            f"Windows does not let hsdisctl suspend the threads of process {pid}.",
            "Run this again in a terminal that was opened with 'Run as administrator'.",
        )
    return wintypes.HANDLE(handle)


def _registers_of(thread: wintypes.HANDLE) -> Registers | None:
    """The call also waits until the suspension has taken effect."""
    room = ctypes.create_string_buffer(_CONTEXT_SIZE + 16)
    start = -ctypes.addressof(room) % 16
    struct.pack_into("I", room, start + _FLAGS_AT, _CONTROL_AND_INTEGERS)
    if not _kernel.GetThreadContext(thread, ctypes.byref(room, start)):
        return None
    values = struct.unpack_from(f"{len(_REGISTERS)}Q", room, start + _REGISTERS_AT)
    return dict(zip(_REGISTERS, values, strict=True))


def _user_time(ask: "ctypes._NamedFuncPointer", handle: wintypes.HANDLE) -> float:
    created, ended, kernel, user = (ctypes.c_uint64() for _ in range(4))
    ask(handle, *map(ctypes.byref, (created, ended, kernel, user)))
    return user.value * _TICK


if __name__ == "__main__":
    jvm = _open(int(sys.argv[1]))
    if not sys.stdin.buffer.read():  # hsdisctl writes a line as it ends in good order
        _native.NtResumeProcess(jvm)
