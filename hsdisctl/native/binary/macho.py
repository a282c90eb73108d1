"""Mach-O, thin or fat.

This uses macholib's records but not its MachO class, which reads every section into memory.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

from macholib import mach_o
from macholib.ptypes import sizeof
from msgspec import Struct

from hsdisctl.native.binary.record import Binary, Import, Need
from hsdisctl.native.binary.source import (
    DAMAGED,
    MAX_TABLE,
    BinaryFile,
    DamageError,
    counted,
    string_at,
)

_CPUS = {0x01000007: "x86_64", 0x0100000C: "aarch64", 7: "x86", 12: "arm"}
_LIBRARY_COMMANDS = (
    mach_o.LC_LOAD_DYLIB,
    mach_o.LC_LOAD_WEAK_DYLIB,
    mach_o.LC_REEXPORT_DYLIB,
    mach_o.LC_LOAD_UPWARD_DYLIB,
)
# The upper half of the field `sdk`. Code that also runs before macOS 10.14 has the second command.
_SDK_MAJOR_AT = {mach_o.LC_BUILD_VERSION: 18, mach_o.LC_VERSION_MIN_MACOSX: 14}
# A class file has the same magic as a fat file, and its version where the slices are counted.
_OLDEST_CLASS_VERSION = 45


def read(source: BinaryFile, cpu: str | None) -> Binary:
    slices = _fat_slices(source)
    image = _Image(source, slices.get(cpu or "", next(iter(slices.values()), 0)))
    own_cpu = _cpu(image.header.cputype)
    needed = tuple(
        Need(
            name,
            weak=kind == mach_o.LC_LOAD_WEAK_DYLIB,
            reexported=kind == mach_o.LC_REEXPORT_DYLIB,
        )
        for kind, name in image.names(*_LIBRARY_COMMANDS)
    )
    return Binary(
        path=source.path,
        format="macho",
        cpu=own_cpu,
        system="macos",
        is_library=image.header.filetype in (mach_o.MH_DYLIB, mach_o.MH_BUNDLE),
        symbols=image.symbols(needed),
        needed=needed,
        soname=next((name for _, name in image.names(mach_o.LC_ID_DYLIB)), None),
        other_cpus=tuple(name for name in slices if name != own_cpu),
        rpath=tuple(folder for _, folder in image.names(mach_o.LC_RPATH)),
        signed=bool(image.records(mach_o.LC_CODE_SIGNATURE)),
        sdk_version=image.sdk_version(),
    )


def _cpu(cpu_type: int) -> str:
    return _CPUS.get(cpu_type, f"Mach-O CPU {cpu_type:#x}")


def _fat_slices(source: BinaryFile) -> dict[str, int]:
    """Where the image for each CPU starts; nothing for a thin file."""
    magic, count = struct.unpack(">II", source.read(0, 8))
    record = {mach_o.FAT_MAGIC: mach_o.fat_arch, mach_o.FAT_MAGIC_64: mach_o.fat_arch64}.get(magic)
    if record is None:
        return {}
    if count >= _OLDEST_CLASS_VERSION:
        raise DamageError("is a Java class file")
    slices: dict[str, int] = {}
    for index in range(count):
        entry = record.from_str(source.read(8 + index * sizeof(record), sizeof(record)))
        slices.setdefault(_cpu(entry.cputype), entry.offset)
    return slices


def _parse(record: Any, content: bytes) -> Any:
    return record.from_str(content[: sizeof(record)], _endian_="<")


class _Image:
    def __init__(self, source: BinaryFile, start: int) -> None:
        self.source = source
        self.start = start
        self.header = _parse(mach_o.mach_header, self._read(0, sizeof(mach_o.mach_header)))
        if self.header.magic not in (mach_o.MH_MAGIC, mach_o.MH_MAGIC_64):
            raise DamageError(DAMAGED)
        self.is_64_bit = self.header.magic == mach_o.MH_MAGIC_64
        self.commands = list(self._commands())
        for segment in self.records(mach_o.LC_SEGMENT, mach_o.LC_SEGMENT_64):
            source.require(start + segment.fileoff, segment.filesize)

    def records(self, *kinds: int) -> list[Any]:
        return [
            _parse(mach_o.LC_REGISTRY[kind], command[sizeof(mach_o.load_command) :])
            for kind, command in self.commands
            if kind in kinds
        ]

    def names(self, *kinds: int) -> Iterator[tuple[int, str]]:
        """The paths in these commands, whose first field is the path's offset."""
        for kind, command in self.commands:
            if kind in kinds:
                yield kind, string_at(command, int.from_bytes(command[8:12], "little"))

    def sdk_version(self) -> int:
        for kind, command in self.commands:
            if offset := _SDK_MAJOR_AT.get(kind):
                return int.from_bytes(command[offset : offset + 2], "little")
        return 0

    def symbols(self, needed: tuple[Need, ...]) -> "_MachOSymbols":
        trie = lazy_bindings = bindings = b""
        for info in self.records(mach_o.LC_DYLD_INFO, mach_o.LC_DYLD_INFO_ONLY)[:1]:
            trie = self._read(info.export_off, info.export_size)
            bindings = self._read(info.bind_off, info.bind_size)
            lazy_bindings = self._read(info.lazy_bind_off, info.lazy_bind_size)
        for data in self.records(mach_o.LC_DYLD_EXPORTS_TRIE)[:1]:
            trie = self._read(data.dataoff, data.datasize)
        imports = [
            Import(
                name.removeprefix("_"),
                needed[ordinal - 1].name if 0 < ordinal <= len(needed) else None,
                lazy=_binds(lazy_bindings, name) and not _binds(bindings, name),
            )
            for name, ordinal in self._undefined_symbols()
        ]
        return _MachOSymbols(imports, trie)

    def _read(self, offset: int, length: int) -> bytes:
        return self.source.read(self.start + offset, length)

    def _commands(self) -> Iterator[tuple[int, bytes]]:
        header = mach_o.mach_header_64 if self.is_64_bit else mach_o.mach_header
        table = self._read(sizeof(header), self.header.sizeofcmds)
        offset = 0
        for _ in counted(self.header.ncmds):
            kind, size = struct.unpack_from("<II", table, offset)
            if size < sizeof(mach_o.load_command):
                raise DamageError(DAMAGED)
            yield kind, table[offset : offset + size]
            offset += size

    def _undefined_symbols(self) -> Iterator[tuple[str, int]]:
        """Each required symbol, with the number of the library that it comes from."""
        tables, ranges = self.records(mach_o.LC_SYMTAB), self.records(mach_o.LC_DYSYMTAB)
        if not tables or not ranges:
            return
        table, first, count = tables[0], ranges[0].iundefsym, ranges[0].nundefsym
        layout = struct.Struct("<I2xH8x" if self.is_64_bit else "<I2xH4x")  # n_strx, n_desc
        entries = self._read(table.symoff + first * layout.size, count * layout.size)
        strings = self._read(table.stroff, min(table.strsize, MAX_TABLE))
        for name_offset, description in dict.fromkeys(layout.iter_unpack(entries)):
            name = string_at(strings, name_offset)
            if name and not description & mach_o.N_WEAK_REF:
                yield name, description >> 8


def _binds(opcodes: bytes, name: str) -> bool:
    """Whether a binding program has BIND_OPCODE_SET_SYMBOL for this name."""
    return b"\x40" + name.encode() + b"\0" in opcodes


class _MachOSymbols(Struct, eq=False, dict=True):
    imported: list[Import]
    trie: bytes

    def imports(self) -> Sequence[Import]:
        return self.imported

    def forwarded_to(self, name: str) -> None:
        return None

    def defines(self, name: str, version: str | None) -> bool:
        """Follows the export trie. Every edge takes up some of the name, so a loop ends too."""
        rest, node = f"_{name}".encode(errors="replace"), 0
        try:
            while rest:
                edges = self._edges(node)
                label, node = next(edge for edge in edges if edge[0] and rest.startswith(edge[0]))
                rest = rest[len(label) :]
            return self._number(node)[0] > 0
        except (StopIteration, IndexError, ValueError):
            return False

    def _edges(self, node: int) -> Iterator[tuple[bytes, int]]:
        export_size, offset = self._number(node)
        count, offset = self.trie[offset + export_size], offset + export_size + 1
        for _ in range(count):
            end = self.trie.index(b"\0", offset)
            label = self.trie[offset:end]
            child, offset = self._number(end + 1)
            yield label, child

    def _number(self, offset: int) -> tuple[int, int]:
        """The ULEB128 number there, and the offset after it."""
        value = 0
        for position, byte in enumerate(self.trie[offset : offset + 5]):
            value |= (byte & 0x7F) << 7 * position
            if byte < 0x80:
                return value, offset + position + 1
        raise ValueError("no number")
