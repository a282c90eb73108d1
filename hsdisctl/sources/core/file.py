"""What a core file says of itself: its memory's segments, its mapped files and its threads."""

import os
import struct
from bisect import bisect_right
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from hsdisctl import files
from hsdisctl.errors import InputError
from hsdisctl.listing.crash.cores import process_id
from hsdisctl.native.binary.elf import EXECUTABLE, MAGIC, WRITABLE, ElfImage
from hsdisctl.native.binary.source import DAMAGED, TRUNCATED, DamageError
from hsdisctl.sources.core.signals import Signal, signal_in
from hsdisctl.sources.live.memory import MappedRange
from hsdisctl.sources.live.stacks import registers
from hsdisctl.sources.live.stacks.rules import Registers

USE_THE_REPORT = "If the JVM wrote an hs_err_pid file, give that to `hsdisctl decode`."

_CPUS = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
_LARGEST_TABLE = 256 << 20
"""Bytes. The notes take up to 12 KB for each thread."""
_MOST_NOTES = 200_000
_THREAD_STATUS = struct.Struct("<12xh18xi76x")
"""The signal and the thread's id. Its registers follow."""
_FILES_HEADER, _FILE_RANGE = struct.Struct("<QQ"), struct.Struct("<QQQ")


class Segment(Struct, frozen=True):
    """A mapping of the process. The core may store only the start of it, or nothing."""

    start: int
    end: int
    stored_end: int
    offset: int
    """In the core."""
    is_writable: bool
    is_executable: bool


class DumpedThread(Struct, frozen=True):
    id: int
    registers: Registers


class CutCoreError(InputError):
    def __init__(self, path: Path, has: int, needs: int) -> None:
        super().__init__(
            f"{path} is a core that was cut short: it has {has:,} of at least {needs:,} bytes.",
            "Copy it again. If it was written so, check `ulimit -c`, systemd's ProcessSizeMax and "
            f"the disk's free space before the next crash. {USE_THE_REPORT}",
        )


class DamagedCoreError(InputError):
    def __init__(self, path: Path, what: str) -> None:
        super().__init__(
            f"{path} is a damaged core: {what}.", f"Copy it again, as binary. {USE_THE_REPORT}"
        )


class CoreFile:
    """Raises InputError unless it is a Linux core of a CPU whose stacks can be walked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pid = 0
        self.threads: list[DumpedThread] = []
        """The one that got `signal` comes first."""
        self.signal: Signal | None = None
        """What ended the process. None where a debugger took the core."""
        self.mappings: list[MappedRange] = []
        self._file = _open(path)
        status = os.fstat(self._file.fileno())
        self.size, self.written = status.st_size, status.st_mtime
        try:
            image = ElfImage(self._read_table)
            self.cpu = self._cpu_of(image)
            self.segments = _segments(image)
            self._read_notes(image)
        except BaseException as error:
            self.close()
            if isinstance(error, DamageError | struct.error):
                raise DamagedCoreError(path, "its headers make no sense") from error
            raise
        self._starts = [each.start for each in self.segments]

    @property
    def whole_size(self) -> int:
        """More than `size` if it was cut short."""
        stored = (
            x.offset + x.stored_end - x.start for x in self.segments if x.stored_end > x.start
        )
        return max(stored, default=0)

    def segment_at(self, address: int) -> Segment | None:
        index = bisect_right(self._starts, address) - 1
        return self.segments[index] if index >= 0 and address < self.segments[index].end else None

    def stored_at(self, address: int, size: int) -> bytes:
        """As much of that memory as one segment has in the file."""
        segment = self.segment_at(address)
        if not segment or address >= segment.stored_end:
            return b""
        return self._read(
            segment.offset + address - segment.start, min(size, segment.stored_end - address)
        )

    def close(self) -> None:
        self._file.close()

    def _read(self, offset: int, size: int) -> bytes:
        if offset >= self.size:
            return b""
        self._file.seek(offset)
        return self._file.read(size)

    def _read_table(self, offset: int, size: int) -> bytes:
        if size > _LARGEST_TABLE:
            raise DamageError(DAMAGED)
        if offset + size > self.size:
            raise CutCoreError(self.path, self.size, offset + size)
        return self._read(offset, size)

    def _cpu_of(self, image: ElfImage) -> str:
        if image.header["e_type"] != "ET_CORE":
            raise InputError(
                f"{self.path} is a program or library, and no core.",
                "Give the core file alone: it names the JDK itself.",
            )
        machine = image.header["e_machine"]
        if machine not in _CPUS or (image.bits, image.byte_order) != (64, "little"):
            raise InputError(
                f"{self.path} is a core of another CPU ({image.bits}-bit {machine}). "
                "hsdisctl reads those of x86-64 and AArch64.",
                USE_THE_REPORT,
            )
        return _CPUS[machine]

    def _read_notes(self, image: ElfImage) -> None:
        number, details = 0, b""
        for owner, kind, content in islice(image.notes(), _MOST_NOTES):
            if owner != "CORE":
                continue
            if kind == "NT_PRSTATUS":
                signal, id_ = _THREAD_STATUS.unpack_from(content)
                number = number if self.threads else signal
                values = registers.of_thread_status(self.cpu, content[_THREAD_STATUS.size :])
                self.threads.append(DumpedThread(id_, values))
            elif kind == "NT_PRPSINFO":
                self.pid = process_id(content)
            elif kind == "NT_SIGINFO":
                details = details or content
            elif kind == "NT_FILE":
                self.mappings = _mappings(content)
        if not self.threads:
            raise InputError(
                f"{self.path} lists no Linux threads, so it is damaged or of another system.",
                USE_THE_REPORT,
            )
        self.signal = signal_in(details, number)


def _open(path: Path) -> BinaryIO:
    if not files.exists(path):
        raise InputError(f"There is no file {path}.", "Give the path of a core file.")
    if not files.is_file(path):
        raise InputError(
            f"{path} is not a file, and a core is read out of order.",
            "Write the core to a file first, and give that.",
        )
    file = path.open("rb", buffering=0)
    if file.read(len(MAGIC)) != MAGIC:
        file.close()
        raise InputError(
            f"{path} is not a Linux core file.",
            "If it is packed, unpack it first: for systemd's, use `coredumpctl dump PID -o core`. "
            + USE_THE_REPORT,
        )
    return file


def _segments(image: ElfImage) -> list[Segment]:
    segments = (
        Segment(
            each["p_vaddr"],
            each["p_vaddr"] + each["p_memsz"],
            each["p_vaddr"] + min(each["p_filesz"], each["p_memsz"]),
            each["p_offset"],
            is_writable=bool(each["p_flags"] & WRITABLE),
            is_executable=bool(each["p_flags"] & EXECUTABLE),
        )
        for each in image.segments
        if each["p_type"] == "PT_LOAD"
    )
    return sorted(segments, key=attrgetter("start"))


def _mappings(note: bytes) -> list[MappedRange]:
    """A count and a page size, then each range, then each range's path."""
    count, page = _FILES_HEADER.unpack_from(note)
    names_at = _FILES_HEADER.size + count * _FILE_RANGE.size
    if names_at > len(note):
        raise DamageError(TRUNCATED)
    ranges = _FILE_RANGE.iter_unpack(note[_FILES_HEADER.size : names_at])
    named = zip(ranges, note[names_at:].split(b"\0", count), strict=False)
    found = (
        MappedRange.of_kernel(start, end, pages * page, name)
        for (start, end, pages), name in named
        if name
    )
    return sorted(found, key=attrgetter("start"))
