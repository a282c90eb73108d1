"""The names in a loaded library's file, for what the library does not export."""

import os
import stat
from contextlib import suppress

from hsdisctl.native.binary.elf import MAGIC, ElfImage
from hsdisctl.native.binary.elf_symbols import SymbolTable
from hsdisctl.native.binary.source import BinaryFile, DamageError
from hsdisctl.sources.live.memory import MappedLibrary, ProcessMemory, TornError

_SAME_START = 1024
"""Bytes. They hold the headers and the build id."""


class NativeSymbols:
    """Empty if the file is not the one that was loaded, or is no ELF file."""

    def __init__(self, process: ProcessMemory, library: MappedLibrary) -> None:
        self._base = library.base
        self._table: SymbolTable | None = None
        with suppress(OSError, ValueError, DamageError, TornError):
            self._table = _read_table(process, library)

    def name_at(self, address: int) -> str | None:
        """The symbol of the function that holds the address."""
        return self._table.name_at(address - self._base) if self._table else None


def _read_table(process: ProcessMemory, library: MappedLibrary) -> SymbolTable | None:
    """The process chose this path, so it may lead to a pipe, a device or another's file."""
    path = process.local_path(library.path)
    start = process.read(library.base, _SAME_START)
    if not start.startswith(MAGIC) or not stat.S_ISREG(path.stat().st_mode):
        return None
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:  # noqa: PTH123
        source = BinaryFile(path, file)
        is_same = source.read(0, _SAME_START) == start
        return ElfImage(source.read).symbol_table() if is_same else None
