"""A process's memory. All that it holds is untrusted, and may change between two reads."""

import struct
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath

from msgspec import Struct

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.native.binary.elf import ElfImage

WORD, PAGE = 8, 4096
LONGEST_READ = 64 << 20
"""No method, table or symbol comes near it, so a longer read follows a stale pointer."""
SEE_THE_LIST = "`hsdisctl list --running` shows the running JVMs."

_USUAL_STRING = 128
_DELETED = b" (deleted)"
_WORD = struct.Struct("<Q")


class TornError(Exception):
    """A pointer led nowhere or a value made no sense, as when the JVM has freed what was read."""


class ExitedError(HsdisctlError):
    def __init__(self, pid: int) -> None:
        super().__init__(
            f"Process {pid} exited while it was being read.",
            "For a short program, put its java arguments after -- in place of --pid.",
        )


class NoSuchProcessError(InputError):
    def __init__(self, pid: int) -> None:
        super().__init__(f"There is no process {pid}.", SEE_THE_LIST)


class MappedLibrary(Struct, frozen=True):
    path: str
    """As the process names it."""
    base: int
    is_deleted: bool = False

    @property
    def name(self) -> str:
        return self.path.replace("\\", "/").rpartition("/")[2]

    @property
    def is_jvm(self) -> bool:
        return self.name.lower() in ("libjvm.so", "jvm.dll")

    @property
    def is_openj9(self) -> bool:
        return self.name.startswith(("libj9vm", "j9vm"))

    @property
    def home(self) -> str:
        """For a JVM's library, the folder of its JDK."""
        home = (PurePosixPath if self.path[:1] == "/" else PureWindowsPath)(self.path).parent.parent
        home = home.parent if home.name in ("lib", "bin") else home.parent.parent  # lib/amd64
        return str(home.parent if home.name == "jre" else home)


class MappedRange(Struct, frozen=True):
    """Addresses that hold a part of a file."""

    start: int
    end: int
    offset: int
    """In the file."""
    path: str
    is_deleted: bool = False
    """If so, a file that is at `path` now is another."""

    @classmethod
    def of_kernel(cls, start: int, end: int, offset: int, name: bytes) -> "MappedRange":
        """Linux marks the name of a file that has been deleted."""
        path = name.removesuffix(_DELETED).decode(sys.getfilesystemencoding(), "surrogateescape")
        return cls(start, end, offset, path, name.endswith(_DELETED))


class MappedFiles:
    """Which file an address is in."""

    def __init__(self, mappings: Iterable[MappedRange]) -> None:
        """They are in the order of their addresses."""
        self._ranges: list[tuple[MappedRange, MappedLibrary]] = []
        library = None
        for each in mappings:
            if not library or library.path != each.path:
                library = MappedLibrary(each.path, each.start - each.offset, each.is_deleted)
            self._ranges.append((each, library))
        self._starts = [each.start for each, _ in self._ranges]

    @property
    def libraries(self) -> list[MappedLibrary]:
        """The files that are mapped from their start."""
        return list(dict.fromkeys(file for each, file in self._ranges if each.start == file.base))

    def at(self, address: int) -> tuple[MappedRange, MappedLibrary] | None:
        index = bisect_right(self._starts, address) - 1
        return self._ranges[index] if index >= 0 and address < self._ranges[index][0].end else None


class ProcessMemory(ABC):
    """All that the reader knows of a process, so a core file can stand in for a running one."""

    pid: int
    """Only for messages."""
    started = 0.0
    """In seconds since 1970, or 0 if that is not known."""

    @abstractmethod
    def _read(self, address: int, size: int) -> bytes:
        """As much as is readable there. Raises ExitedError once the process has gone."""

    @abstractmethod
    def mappings(self) -> list[MappedRange]:
        """In the order of their addresses."""

    @abstractmethod
    def local_path(self, path: str) -> Path:
        """Where this machine finds what the process calls `path`."""

    @abstractmethod
    def close(self) -> None: ...

    def thread_name(self, thread: int) -> str:
        """The system's name for it. Empty if that is not known."""
        return ""

    def libraries(self) -> list[MappedLibrary]:
        return MappedFiles(self.mappings()).libraries

    def address_in(self, library: MappedLibrary, offset: int) -> int:
        """Where this offset of the library's file is loaded."""
        for each in self.mappings():
            if each.path == library.path and 0 <= offset - each.offset < each.end - each.start:
                return each.start + offset - each.offset
        raise TornError

    def image_of(self, library: MappedLibrary) -> ElfImage:
        """patchelf, which conda and Nix use, may move the program headers to the file's end."""
        return ElfImage(lambda offset, size: self.read(self.address_in(library, offset), size))

    def read(self, address: int, size: int) -> bytes:
        if not size:
            return b""
        if not (0 < address < 1 << 62 and 0 < size <= LONGEST_READ):
            raise TornError
        content = self._read(address, size)
        if len(content) != size:
            raise TornError
        return content

    def word(self, address: int) -> int:
        value: int = _WORD.unpack(self.read(address, WORD))[0]
        return value

    def words(self, address: int, count: int) -> tuple[int, ...]:
        content = self.read(address, count * WORD)
        return struct.unpack(f"<{count}Q", content)

    def string(self, address: int, longest: int = 1024, encoding: str = "utf-8") -> str:
        """A C string, cut at `longest` bytes. It may end just before a page that is not mapped."""
        content = b""
        while len(content) < longest and b"\0" not in content:
            start = address + len(content)
            content += self.read(start, min(PAGE - start % PAGE, _USUAL_STRING + len(content)))
        return content.partition(b"\0")[0][:longest].decode(encoding, "replace")

    def string_reader(self) -> Callable[[int], str]:
        """Like `string`, for thousands that never change: it reads each page once. Null is ""."""
        page_at = cache(lambda start: self.read(start, PAGE))

        def string_at(address: int) -> str:
            if not address:
                return ""
            start = address % PAGE
            page: bytes = page_at(address - start)
            end = page.find(0, start, start + _USUAL_STRING)
            return page[start:end].decode(errors="replace") if end >= 0 else self.string(address)

        return string_at
