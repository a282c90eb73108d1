"""The kernel's side of perf: events on threads' CPU clocks, and the rings that they write to."""

import ctypes
import errno
import fcntl
import mmap
import os
import platform
import struct
from collections.abc import Iterator

from hsdisctl.profile.sampler import Sample

_SYSTEM_CALLS = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
_ENABLE = 0x20002400 if platform.machine() == "ppc64le" else 0x2400
_DISABLE, _SET_OUTPUT = _ENABLE + 1, _ENABLE + 5
_CLOSE_ON_EXEC = 8

_SOFTWARE, _CPU_CLOCK = 1, 0
_ADDRESS_THREAD_EVENT_AND_PERIOD = 0x1 | 0x2 | 0x40 | 0x100
_REGISTERS_AND_STACK = 0x1000 | 0x2000
_INHERIT, _NO_KERNEL, _NO_HYPERVISOR, _NEW_THREADS = 1 << 1, 1 << 5, 1 << 6, 1 << 13
_ATTRIBUTES = struct.Struct("IIQQQ8xQ32xQI4x")

_REGISTER_NUMBERS = {
    "x86_64": dict(enumerate(("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "fp", "sp", "pc")))
    | {8 + number: f"r{number}" for number in range(8, 16)},
    "aarch64": dict(enumerate((*(f"x{number}" for number in range(29)), "fp", "lr", "sp", "pc"))),
}.get(platform.machine(), {})
"""For other CPUs, whose stacks are not walked, the sampled address is enough."""

_HEAD, _TAIL = 1024 // 8, 1032 // 8
_RECORD = struct.Struct("I2xH")
LOSS, ENDED_THREAD, NEW_THREAD, SAMPLE = 2, 4, 7, 9
LOSS_FIELDS = struct.Struct("16xQ")
NEW_THREAD_FIELDS = struct.Struct("8xI8xI")
"""Its process, and the thread that started it."""
SAMPLE_FIELDS = struct.Struct("8xQIIQQ")
"""The address, process, thread, event and period."""
_REGISTERS = struct.Struct(f"Q{len(_REGISTER_NUMBERS)}QQ")
"""Whether there are any, their values, and the room for the stack."""
_STACK_SIZE = struct.Struct("Q")

_libc = ctypes.CDLL(None, use_errno=True)


class LockedMemoryError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.ENOMEM, "this user may lock no more memory; see ulimit -l")


class Ring:
    """Where the kernel puts the records of one CPU. A record's place counts on past the end."""

    def __init__(self, event: int, size: int) -> None:
        self._event = event
        self._size = size
        try:
            self._memory = mmap.mmap(event, mmap.PAGESIZE + size)
        except PermissionError:
            raise LockedMemoryError from None
        self._control = memoryview(self._memory).cast("Q")
        self._read_up_to = self._control[_TAIL]

    def share_with(self, event: int) -> None:
        fcntl.ioctl(event, _SET_OUTPUT, self._event)

    def records(self) -> Iterator[tuple[int, int]]:
        """The kind and place of each. They stay readable until `release`."""
        head = self._control[_HEAD]
        while (place := self._read_up_to) < head:
            kind, size = self.unpack(_RECORD, place)
            self._read_up_to = place + size if size else head
            yield kind, place

    def release(self) -> None:
        self._control[_TAIL] = self._read_up_to

    def unpack(self, fields: struct.Struct, place: int) -> tuple[int, ...]:
        return fields.unpack(self._bytes(place, fields.size))

    def sample(self, place: int, weight: int) -> Sample:
        address, _, thread, _, _ = self.unpack(SAMPLE_FIELDS, place)
        place += SAMPLE_FIELDS.size
        has_registers, *values, room = self.unpack(_REGISTERS, place)
        if not (_REGISTER_NUMBERS and has_registers and room):
            return Sample(thread, {"pc": address}, weight=weight)
        place += _REGISTERS.size
        (size,) = self.unpack(_STACK_SIZE, place + room)
        registers = dict(zip(_REGISTER_NUMBERS.values(), values, strict=True))
        return Sample(thread, registers, self._bytes(place, min(size, room)), weight)

    def close(self) -> None:
        self._control.release()
        self._memory.close()

    def _bytes(self, place: int, size: int) -> bytes:
        start = mmap.PAGESIZE + place % self._size
        content = self._memory[start : start + size]
        if len(content) < size:
            content += self._memory[mmap.PAGESIZE : mmap.PAGESIZE + size - len(content)]
        return content


def switch(event: int, is_on: bool) -> None:
    """With its copies in the threads that have inherited it."""
    fcntl.ioctl(event, _ENABLE if is_on else _DISABLE)


def open_event(thread: int, cpu: int, nanoseconds: int, stack_bytes: int) -> int:
    """It covers that thread on that CPU, and the threads that it starts. Raises OSError."""
    if platform.machine() not in _SYSTEM_CALLS:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    attributes = _ATTRIBUTES.pack(
        _SOFTWARE,
        _ATTRIBUTES.size,
        _CPU_CLOCK,
        nanoseconds,
        _ADDRESS_THREAD_EVENT_AND_PERIOD | (_REGISTERS_AND_STACK if _REGISTER_NUMBERS else 0),
        _INHERIT | _NO_KERNEL | _NO_HYPERVISOR | _NEW_THREADS,
        sum(1 << number for number in _REGISTER_NUMBERS),
        stack_bytes,
    )
    number, *rest = map(
        ctypes.c_long, (_SYSTEM_CALLS[platform.machine()], thread, cpu, -1, _CLOSE_ON_EXEC)
    )
    event: int = _libc.syscall(number, ctypes.create_string_buffer(attributes), *rest)
    if event < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return event
