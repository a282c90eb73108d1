"""The structure of ELF, in a file or in a process's memory, decoded by pyelftools.

This uses pyelftools' records but not its ELFFile, which needs the section headers to open a file.
A loader does without them, and a process has not mapped them.

A record is indexed by the names of the ELF specification: `segment["p_type"] == "PT_LOAD"`.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import islice, takewhile
from typing import Any

from hsdisctl.native.binary.elf_symbols import SymbolTable
from hsdisctl.native.binary.source import (
    DAMAGED,
    MAX_ENTRIES,
    MAX_TABLE,
    DamageError,
    counted,
    string_at,
)

MAGIC = b"\x7fELF"
EXECUTABLE, WRITABLE = 1, 2
"""A segment's flags."""
Read = Callable[[int, int], bytes]
"""Takes a position and a size. It returns that many bytes, or raises."""

_MANY_SEGMENTS = 0xFFFF
"""In place of a count, it says that the first section's header has the count."""
_MOST_SEGMENTS = 1 << 18
_MOST_NOTE_SEGMENTS = 16
_TABLE_TAGS = (
    *("DT_SYMTAB", "DT_STRTAB", "DT_HASH", "DT_GNU_HASH", "DT_VERSYM", "DT_VERDEF", "DT_VERNEED"),
    *("DT_REL", "DT_RELA", "DT_JMPREL", "DT_INIT"),
)


class ElfImage:
    """`read` takes offsets in the file. Bad content raises DamageError."""

    def __init__(self, read: Read) -> None:
        self.read = read
        start = read(0, 64)
        if not start.startswith(MAGIC) or not {start[4], start[5]} <= {1, 2}:
            raise DamageError(DAMAGED)
        self.bits = 32 * start[4]
        self.byte_order = "little" if start[5] == 1 else "big"
        self._structs = _structs(self.bits, self.byte_order, is_core=False)
        self.header = self.record("Elf_Ehdr", start)
        if self.header["e_type"] == "ET_CORE":  # its notes are numbered differently
            self._structs = _structs(self.bits, self.byte_order, is_core=True)

    def size_of(self, kind: str) -> int:
        return int(getattr(self._structs, kind).sizeof())

    def record(self, kind: str, table: bytes, offset: int = 0) -> Any:
        """`kind` is one of pyelftools' names, such as Elf_Phdr."""
        return next(self.records(kind, table[offset : offset + self.size_of(kind)], 1))

    def records(self, kind: str, table: bytes, count: int) -> Iterator[Any]:
        layout, size = getattr(self._structs, kind), self.size_of(kind)
        if len(table) < count * size:
            raise DamageError(DAMAGED)
        return (layout.parse(table[at : at + size]) for at in range(0, count * size, size))

    @cached_property
    def segments(self) -> list[Any]:
        count = self.header["e_phnum"]
        if count == _MANY_SEGMENTS and self.header["e_type"] == "ET_CORE":
            count = self._headers("Elf_Shdr", self.header["e_shoff"], 1)[0]["sh_info"]
        if count > _MOST_SEGMENTS:
            raise DamageError(DAMAGED)
        return self._headers("Elf_Phdr", self.header["e_phoff"], count)

    @cached_property
    def sections(self) -> list[Any]:
        return self._headers("Elf_Shdr", self.header["e_shoff"], self.header["e_shnum"])

    def segment(self, kind: str) -> Any:
        """The first of that type, or None."""
        return next((segment for segment in self.segments if segment["p_type"] == kind), None)

    def segment_at(self, address: int) -> Any:
        """The loadable segment whose bytes in the file include this virtual address."""
        for segment in self.segments:
            within = 0 <= address - segment["p_vaddr"] < segment["p_filesz"]
            if within and segment["p_type"] == "PT_LOAD":
                return segment
        raise DamageError(DAMAGED)

    def read_at(self, address: int, size: int) -> bytes:
        segment = self.segment_at(address)
        return self.read(segment["p_offset"] + address - segment["p_vaddr"], size)

    def notes(self) -> Iterator[tuple[str, str | int, bytes]]:
        """The owner, type and content of each note: ("GNU", "NT_GNU_BUILD_ID", b"...")."""
        holders = (each for each in self.segments if each["p_type"] == "PT_NOTE")
        for segment in islice(holders, _MOST_NOTE_SEGMENTS):
            table, offset = self.read(segment["p_offset"], segment["p_filesz"]), 0
            alignment = 8 if segment["p_align"] == 8 else 4
            while (name_at := offset + self.size_of("Elf_Nhdr")) <= len(table):
                note = self.record("Elf_Nhdr", table, offset)
                if not note["n_namesz"]:  # padding
                    break
                start = _aligned(name_at + note["n_namesz"], alignment)
                end = start + note["n_descsz"]
                yield string_at(table, name_at), note["n_type"], table[start:end]
                offset = _aligned(end, alignment)

    def symbol_table(self) -> SymbolTable | None:
        """The full table, or the dynamic one if the file is stripped."""
        for kind in ("SHT_SYMTAB", "SHT_DYNSYM"):
            for section in self.sections:
                if section["sh_type"] == kind and section["sh_link"] < len(self.sections):
                    entries = self._content(section)
                    strings = self._content(self.sections[section["sh_link"]])
                    return SymbolTable(self.bits, self.byte_order, entries, strings)
        return None

    def _content(self, section: Any) -> bytes:
        return self.read(section["sh_offset"], section["sh_size"])

    def _headers(self, kind: str, offset: int, count: int) -> list[Any]:
        return list(self.records(kind, self.read(offset, count * self.size_of(kind)), count))


class DynamicSection:
    """The dynamic tags and their tables, found as a loader finds them: through the segments.

    For a loaded library, give its `base`, and a `read_at` that takes addresses relative to it.
    """

    def __init__(self, image: ElfImage, read_at: Read | None = None, base: int = 0) -> None:
        self._image = image
        self._read_at = read_at or image.read_at
        self.tags = list(self._tags())
        self.values = dict(self.tags)
        # In memory, glibc has added the base to some of these addresses, and musl to none.
        self._addresses = {
            tag: value - base if value >= base else value
            for tag, value in self.tags
            if tag in _TABLE_TAGS
        }
        self.strings = self.table("DT_STRTAB", self.values.get("DT_STRSZ"))

    def texts(self, tag: str) -> list[str]:
        return [string_at(self.strings, value) for name, value in self.tags if name == tag]

    def table(self, tag: str, size: int | None = None, skip: int = 0) -> bytes:
        """The table that `tag` points at. One of unstated size ends where the next begins."""
        if tag not in self._addresses or size in (0, skip):
            return b""
        address = self._addresses[tag]
        if size is None:
            segment = self._image.segment_at(address)
            later = [other for other in self._addresses.values() if other > address]
            end = min(segment["p_vaddr"] + segment["p_filesz"], address + MAX_TABLE, *later)
            size = end - address
        return self._read_at(address + skip, size - skip)

    def symbol_table(self) -> SymbolTable:
        image = self._image
        return SymbolTable(image.bits, image.byte_order, self.table("DT_SYMTAB"), self.strings)

    def defined_versions(self) -> Iterator[tuple[int, str]]:
        """The index and name of each."""
        table, count = self.table("DT_VERDEF"), self.values.get("DT_VERDEFNUM", 0)
        for offset, version in self._chain("Elf_Verdef", "vd_next", table, 0, count):
            name = self._image.record("Elf_Verdaux", table, offset + version["vd_aux"])
            yield version["vd_ndx"], string_at(self.strings, name["vda_name"])

    @cached_property
    def needed_versions(self) -> list[tuple[str, str, Any]]:
        """The library, the version's name and its Elf_Vernaux record."""
        table, count = self.table("DT_VERNEED"), self.values.get("DT_VERNEEDNUM", 0)
        needs = list(self._chain("Elf_Verneed", "vn_next", table, 0, count))
        counted(sum(need["vn_cnt"] for _, need in needs))
        versions = []
        for offset, need in needs:
            library, first = string_at(self.strings, need["vn_file"]), offset + need["vn_aux"]
            for _, version in self._chain("Elf_Vernaux", "vna_next", table, first, need["vn_cnt"]):
                versions.append((library, string_at(self.strings, version["vna_name"]), version))
        return versions

    def _tags(self) -> Iterator[tuple[str, int]]:
        segment, size = self._image.segment("PT_DYNAMIC"), self._image.size_of("Elf_Dyn")
        if segment and (count := min(segment["p_filesz"] // size, MAX_ENTRIES)):
            table = self._read_at(segment["p_vaddr"], count * size)
            tags = self._image.records("Elf_Dyn", table, count)
            for tag in takewhile(lambda tag: tag["d_tag"] != "DT_NULL", tags):
                yield tag["d_tag"], tag["d_val"]

    def _chain(
        self, kind: str, link: str, table: bytes, offset: int, count: int
    ) -> Iterator[tuple[int, Any]]:
        """Each record with its offset. The field `link` holds the distance to the next."""
        for _ in counted(count):
            record = self._image.record(kind, table, offset)
            yield offset, record
            offset += record[link]


def _aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


@cache
def _structs(bits: int, byte_order: str, *, is_core: bool) -> Any:
    from elftools.elf.structs import ELFStructs

    structs = ELFStructs(little_endian=byte_order == "little", elfclass=bits)
    structs.create_basic_structs()
    structs.create_advanced_structs("ET_CORE" if is_core else None)
    return structs
