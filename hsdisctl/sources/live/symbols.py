"""The names in a loaded library's file, for what the library does not export."""

import os
import stat
import struct
from array import array
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property, lru_cache

import itanium_demangler

from hsdisctl.native.binary.source import BinaryFile, DamageError, string_at
from hsdisctl.sources.live.memory import MappedLibrary, ProcessMemory, TornError

_SECTION = struct.Struct("<4xI16xQQI20x")
_SYMTAB, _DYNSYM = 2, 11
_SAME_START = 1024
"""Bytes. They hold the headers and the build id."""
_LONGEST_MANGLED = 400


class NativeSymbols:
    """Empty if the file is not the one that was loaded, or is no ELF file."""

    def __init__(self, process: ProcessMemory, library: MappedLibrary) -> None:
        self._base = library.base
        entries, self._strings = b"", b""
        with suppress(OSError, ValueError, DamageError, TornError, struct.error):
            entries, self._strings = _read_tables(process, library)
        words = array("Q", entries[: len(entries) // 24 * 24])
        self._heads, self._values, self._sizes = words[0::3], words[1::3], words[2::3]

    def name_at(self, address: int) -> str | None:
        """The symbol of the function that holds the address."""
        offset = address - self._base
        if place := bisect_right(self._by_address, offset, key=self._values.__getitem__):
            row = self._by_address[place - 1]
            if offset < self._values[row] + self._sizes[row]:
                return string_at(self._strings, self._heads[row] & 0xFFFFFFFF)
        return None

    @cached_property
    def _by_address(self) -> "array[int]":
        sized = (row for row, size in enumerate(self._sizes) if size)
        return array("I", sorted(sized, key=self._values.__getitem__))


def _read_tables(process: ProcessMemory, library: MappedLibrary) -> tuple[bytes, bytes]:
    """The process chose this path, so it may lead to a pipe, a device or another's file."""
    path = process.local_path(library.path)
    start = process.read(library.base, _SAME_START)
    if not start.startswith(b"\x7fELF\x02\x01") or not stat.S_ISREG(path.stat().st_mode):
        return b"", b""
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:  # noqa: PTH123
        source = BinaryFile(path, file)
        if source.read(0, _SAME_START) != start:
            return b"", b""
        sections_at, count = struct.unpack_from("<40xQ12xH", start)
        sections = list(_SECTION.iter_unpack(source.read(sections_at, count * _SECTION.size)))
        for wanted in (_SYMTAB, _DYNSYM):
            for kind, offset, size, link in sections:
                if kind == wanted and link < count:
                    return source.read(offset, size), source.read(*sections[link][1:3])
    return b"", b""


@lru_cache(maxsize=4096)
def demangled(name: str) -> str:
    if name.startswith("_Z") and len(name) < _LONGEST_MANGLED:
        with suppress(Exception):  # it raises several kinds on what it does not cover
            whole = name.partition(".")[0]  # GCC's clones end in .part.0, .isra.0 or .cold
            return str(itanium_demangler.parse(whole) or name)
    return name
