"""The names in a loaded library's file, for what the library does not export."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hsdisctl.native.binary.elf import MAGIC, ElfImage
from hsdisctl.native.binary.elf_symbols import SymbolTable
from hsdisctl.native.binary.source import BinaryFile, DamageError
from hsdisctl.sources.live.memory import PAGE, MappedLibrary, ProcessMemory, TornError

_SMALLEST_LIBRARY = 1024
_WITHOUT_WAITING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class NativeSymbols:
    """Empty unless the file's first page, with the sizes of its parts, is the loaded one."""

    def __init__(self, process: ProcessMemory, library: MappedLibrary) -> None:
        self._base = library.base
        self._table: SymbolTable | None = None
        with suppress(OSError, DamageError, TornError):
            start = process.read(library.base, PAGE)
            path = process.local_path(library.path)
            if start.startswith(MAGIC) and (source := open_if_same(path, start)):
                with source.file:
                    self._table = ElfImage(source.read).symbol_table()

    def name_at(self, address: int) -> str | None:
        """The symbol of the function that holds the address."""
        return self._table.name_at(address - self._base) if self._table else None

    def addresses_of(self, names: Sequence[str]) -> list[int]:
        """Of those that it has, in the same order."""
        if not (table := self._table):
            return []
        found = {name: index for index, name in table.definitions() if name in names}
        return [self._base + table.values[found[name]] for name in names if name in found]


def open_if_same(path: Path, start: bytes) -> BinaryFile | None:
    """A process chose this path, so it may lead to a pipe, a device or another library."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size >= _SMALLEST_LIBRARY:
            source = BinaryFile(path, open(os.open(path, _WITHOUT_WAITING), "rb"))  # noqa: PTH123, SIM115
            if source.file.read(len(start)).ljust(len(start), b"\0") == start:
                return source
            source.file.close()
    return None
