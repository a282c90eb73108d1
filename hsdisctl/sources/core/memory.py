"""The memory in a core, and the pages of libraries that it leaves out."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from hsdisctl.native.binary.elf import MAGIC, WRITABLE, ElfImage
from hsdisctl.native.binary.source import BinaryFile, DamageError
from hsdisctl.sources.core.file import CoreFile
from hsdisctl.sources.live.memory import (
    PAGE,
    MappedFiles,
    MappedLibrary,
    MappedRange,
    ProcessMemory,
)
from hsdisctl.sources.live.symbols import open_if_same

_KERNEL_FOLDERS = ("/proc/", "/sys/")
"""Their files pass for plain ones, but reading one may block or have an effect."""
_MOST_OPEN_FILES = 200
_MOST_PAGES = 2048


class CoreMemory(ProcessMemory):
    """A file stands in for pages only if the core shows it to be the one that was loaded."""

    def __init__(self, core: CoreFile, jdk: Path | None = None) -> None:
        """`jdk` is where this machine has the JDK that the process ran."""
        self.core = core
        self.pid = core.pid
        self.started = core.written  # a core does not tell, and it was no later
        self.missed: dict[MappedLibrary, None] = {}
        """The files whose pages were asked for in vain."""
        self.archive_start = b""
        """How the JVM's class data archive begins, with its checksum. That part is not mapped."""
        self.mapping_at = MappedFiles(core.mappings).at
        self._page = lru_cache(_MOST_PAGES)(lambda start: self._gathered(start, PAGE))
        self._libraries = {each.path: each for each in self.libraries()}
        self.jvm = next((each for each in self._libraries.values() if each.is_jvm), None)
        self._jdk = jdk
        self._files: dict[MappedLibrary, BinaryFile | None] = {}

    @property
    def jdk_home(self) -> Path | None:
        """Where this machine has the very JDK that ran, if it has."""
        file = self.jvm and self.file_of(self.jvm)
        return Path(MappedLibrary(file.path.as_posix(), 0).home) if file else None

    def mappings(self) -> list[MappedRange]:
        return self.core.mappings

    def local_path(self, path: str) -> Path:
        """A relative path is taken from the core's folder, which as a rule was the process's."""
        if (library := self._libraries.get(path)) and self.first_page(library):
            local = file.path if (file := self.file_of(library)) else None
        else:
            local = self._if_harmless(path)
        return local or self.core.path / "absent"

    def first_page(self, library: MappedLibrary) -> bytes:
        """Empty unless the core has it whole, and it is a library's."""
        page = self.core.stored_at(library.base, PAGE)
        return page if len(page) == PAGE and page.startswith(MAGIC) else b""

    def file_of(self, library: MappedLibrary) -> BinaryFile | None:
        if library not in self._files and len(self._files) < _MOST_OPEN_FILES:
            self._files[library] = self._find(library)
        return self._files.get(library)

    def close(self) -> None:
        self.core.close()
        for each in filter(None, self._files.values()):
            each.file.close()

    def _read(self, address: int, size: int) -> bytes:
        """Most reads are of a few bytes, next to those of the last."""
        offset = address % PAGE
        if offset + size > PAGE:
            return self._gathered(address, size)
        return self._page(address - offset)[offset : offset + size]

    def _gathered(self, address: int, size: int) -> bytes:
        content = self.core.stored_at(address, size)
        while (lacking := size - len(content)) > 0:
            start = address + len(content)
            if not (more := self.core.stored_at(start, lacking) or self._left_out(start, lacking)):
                break
            content += more
        return content

    def _left_out(self, address: int, size: int) -> bytes:
        """What a cut core has lost, or the process could write to, may have differed on disk."""
        segment, found = self.core.segment_at(address), self.mapping_at(address)
        if not found or (segment and (segment.is_writable or address < segment.stored_end)):
            return b""
        mapped, library = found
        if not (file := self.file_of(library)):
            self.missed[library] = None
            return b""
        offset = mapped.offset + address - mapped.start
        with suppress(DamageError, OSError):
            return file.read(offset, min(size, mapped.end - address, file.size - offset))
        return b""

    def _find(self, library: MappedLibrary) -> BinaryFile | None:
        is_archive = library.name.endswith(".jsa")
        start = self.archive_start if is_archive else self.first_page(library)
        given = self._in_given_jdk(library.path)
        for place in [*given, library.path] if start else ():
            if (path := self._if_harmless(place)) and (file := open_if_same(path, start)):
                with suppress(DamageError, OSError):
                    if is_archive or self._is_same(library, ElfImage(file.read), place in given):
                        return file
                file.file.close()
        return None

    def _is_same(self, library: MappedLibrary, image: ElfImage, is_vouched_for: bool) -> bool:
        """The first page is not enough: a library that is built again may well keep it.

        With no build id, the core must have all the code, unless the user has given the file.
        """
        loaded = [each for each in image.segments if each["p_type"] == "PT_LOAD"]
        shift = library.base - min((each["p_vaddr"] for each in loaded), default=0)
        notes = [each for each in image.segments if each["p_type"] == "PT_NOTE"]
        id_ = build_id(image)
        for part in [*notes, *(each for each in loaded if not each["p_flags"] & WRITABLE)]:
            stored = self.core.stored_at(shift + part["p_vaddr"], part["p_filesz"])
            if stored != image.read(part["p_offset"], len(stored)):
                return False
            if id_ and id_ in stored:
                return True
            if len(stored) < part["p_filesz"] and not is_vouched_for:
                return False
        return True

    def _in_given_jdk(self, path: str) -> list[str]:
        """A JRE of version 8 is the folder `jre` of its JDK."""
        if not (self._jdk and self.jvm and PurePosixPath(path).is_relative_to(self.jvm.home)):
            return []
        inner = PurePosixPath(path).relative_to(self.jvm.home).as_posix().removeprefix("jre/")
        return [f"{self._jdk.absolute().as_posix()}/{each}{inner}" for each in ("", "jre/")]

    def _if_harmless(self, path: str) -> Path | None:
        """On Windows, two slashes or backslashes would lead to another machine."""
        if path.startswith("//") or "\\" in path or "\0" in path:
            return None
        local = self.core.path.absolute().parent / path
        return None if f"{os.path.realpath(local)}/".startswith(_KERNEL_FOLDERS) else local


def build_id(image: ElfImage) -> bytes:
    """Empty if it has none."""
    return next((x for _, kind, x in image.notes() if kind == "NT_GNU_BUILD_ID"), b"")
