"""PE: Windows' DLLs and programs."""

import mmap
import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pefile
from msgspec import Struct

from hsdisctl.native.binary.record import Binary, Import, Need
from hsdisctl.native.binary.source import DAMAGED, MAX_TABLE, BinaryFile, DamageError, string_at

_CPUS = {0x8664: "x86_64", 0x14C: "x86", 0xAA64: "aarch64", 0x1C4: "arm"}
_IMPORT = pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]
_DELAY_IMPORT = pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT"]
_EXPORT_HEADER = struct.Struct("<12x7I")
_E_LFANEW, _SIZE_OF_HEADERS = 0x3C, 0x54
_ARM64X_SECTIONS = (b".a64xrm", b".hexpthk")


class _BoundedMap(mmap.mmap):
    """pefile copies whatever range a header names, which in a damaged file can be gigabytes."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and len(range(*key.indices(len(self)))) > MAX_TABLE:
            raise DamageError(DAMAGED)
        return super().__getitem__(key)


def read(source: BinaryFile) -> Binary:
    _require_headers(source)
    with _BoundedMap(source.file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        image = pefile.PE(data=content, fast_load=True)
        for section in image.sections:
            source.require(section.PointerToRawData, section.SizeOfRawData)
        image.parse_data_directories([_IMPORT, _DELAY_IMPORT])
        libraries = list(_imported_libraries(image))
        imported = [symbol for _, symbols in libraries for symbol in symbols]
        symbols = _read_symbols(image, imported)
    machine = image.FILE_HEADER.Machine
    cpu = _CPUS.get(machine, f"PE machine {machine:#x}")
    is_hybrid = any(section.Name.startswith(_ARM64X_SECTIONS) for section in image.sections)
    return Binary(
        path=source.path,
        format="pe",
        cpu=cpu,
        system="windows",
        is_library=bool(image.FILE_HEADER.IMAGE_FILE_DLL),
        symbols=symbols,
        needed=tuple(dict.fromkeys(need for need, _ in libraries)),
        soname=symbols.text(symbols.name) or None,
        other_cpus=("x86_64",) if cpu == "aarch64" and is_hybrid else (),
    )


def _require_headers(source: BinaryFile) -> None:
    """pefile's errors do not tell a cut file from a damaged one."""
    nt_headers = int.from_bytes(source.read(_E_LFANEW, 4), "little")
    source.require(0, int.from_bytes(source.read(nt_headers + _SIZE_OF_HEADERS, 4), "little"))


def _imported_libraries(image: Any) -> Iterator[tuple[Need, list[Import]]]:
    for directory, name_field, delayed in (
        ("DIRECTORY_ENTRY_IMPORT", "Name", False),
        ("DIRECTORY_ENTRY_DELAY_IMPORT", "szName", True),
    ):
        for entry in getattr(image, directory, ()):
            # entry.dll is "*invalid*" for a name with a space in it.
            library = string_at(image.get_data(getattr(entry.struct, name_field), 260), 0)
            symbols = [Import(_import_name(item), library, lazy=delayed) for item in entry.imports]
            yield Need(library, delayed=delayed), symbols


def _import_name(item: Any) -> str:
    return f"#{item.ordinal}" if item.import_by_ordinal else item.name.decode(errors="replace")


class _PeSymbols(Struct, eq=False, dict=True):
    """The export directory is kept raw: pefile decodes it slowly, and stops at 8,192 names."""

    imported: list[Import]
    address: int = 0
    content: bytes = b""
    name: int = 0
    first_ordinal: int = 0
    functions: Sequence[int] = ()
    named: Sequence[tuple[int, int]] = []
    """The address of each name, and its index in `functions`."""

    def imports(self) -> Sequence[Import]:
        return self.imported

    def defines(self, name: str, version: str | None) -> bool:
        return self.address_of(name) != 0

    def forwarded_to(self, name: str) -> Import | None:
        # An export that points into the directory is the text "library.symbol".
        library, _, symbol = self.text(self.address_of(name)).rpartition(".")
        if not library:
            return None
        return Import(symbol, library if "." in library else f"{library}.dll")

    def text(self, address: int) -> str:
        """The string at an address, or "" if that is outside the directory."""
        return string_at(self.content, address - self.address) if address >= self.address else ""

    def address_of(self, name: str) -> int:
        if name.startswith("#") and name[1:].isdecimal() and len(name) <= len("#65535"):
            index = int(name[1:]) - self.first_ordinal
        else:
            index = self._indexes.get(name, -1)
        return self.functions[index] if 0 <= index < len(self.functions) else 0

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {self.text(address): index for address, index in self.named}


def _read_symbols(image: Any, imported: list[Import]) -> _PeSymbols:
    directories = ((at.VirtualAddress, at.Size) for at in image.OPTIONAL_HEADER.DATA_DIRECTORY)
    address, size = next(directories, (0, 0))  # the exports are the first
    if not address or not size:
        return _PeSymbols(imported)

    def table(code: str, at: int, count: int) -> tuple[int, ...]:
        layout = struct.Struct(f"<{count}{code}")
        return layout.unpack(image.get_data(at, layout.size)) if count else ()

    content = image.get_data(address, size)
    name, base, count, name_count, functions, names, indexes = _EXPORT_HEADER.unpack_from(content)
    named = zip(table("I", names, name_count), table("H", indexes, name_count), strict=True)
    addresses = table("I", functions, count)
    return _PeSymbols(imported, address, content, name, base, addresses, list(named))
