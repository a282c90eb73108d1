"""ELF, read as a loader reads it: through its segments, never its sections."""

import struct
from collections.abc import Iterator

from msgspec import Struct

from hsdisctl.native.binary import elf_format as fmt
from hsdisctl.native.binary.elf_symbols import ElfSymbols, Relocations
from hsdisctl.native.binary.record import Binary, Need
from hsdisctl.native.binary.source import (
    DAMAGED,
    MAX_ENTRIES,
    MAX_TABLE,
    BinaryFile,
    DamageError,
    counted,
    string_at,
)

# By e_machine, word size and byte order.
_CPUS = {
    (62, 64, "little"): "x86_64",
    (3, 32, "little"): "x86",
    (183, 64, "little"): "aarch64",
    (40, 32, "little"): "arm",
    (21, 64, "little"): "ppc64le",
    (21, 64, "big"): "ppc64",
    (22, 64, "big"): "s390x",
    (243, 64, "little"): "riscv64",
}
# Where glibc takes a library without PT_GNU_STACK to need an executable stack.
_STACK_EXECUTABLE_BY_DEFAULT = ("x86_64", "x86", "arm", "s390x")
_TABLES = (
    *("DT_SYMTAB", "DT_STRTAB", "DT_HASH", "DT_GNU_HASH", "DT_VERSYM", "DT_VERDEF", "DT_VERNEED"),
    *("DT_REL", "DT_RELA", "DT_JMPREL", "DT_INIT"),
)
_GLOB_DAT = {"x86_64": 6, "x86": 6, "aarch64": 1025, "arm": 21, "ppc64le": 20, "s390x": 10}


class _VersionNeed(Struct, frozen=True):
    library: str
    version: str
    number: int
    is_weak: bool


def read(source: BinaryFile) -> Binary:
    elf = _Elf(source)
    needed = elf.needed()
    interpreter = elf.interpreter()
    is_musl = "ld-musl-" in (interpreter or "") or any(_is_musl(need.name) for need in needed)
    is_program = elf.has_flag_1(fmt.DF_1_PIE)
    return Binary(
        path=source.path,
        format="elf",
        cpu=elf.cpu,
        system="linux-musl" if is_musl else "linux",
        is_library=elf.header.kind == fmt.ET_DYN and bool(elf.tags) and not is_program,
        symbols=elf.symbols(),
        needed=needed,
        soname=next(iter(elf.texts("DT_SONAME")), None),
        rpath=elf.folders("DT_RPATH"),
        runpath=elf.folders("DT_RUNPATH"),
        versions=frozenset(elf.defined_versions.values()),
        interpreter=interpreter,
        executable_stack=elf.has_executable_stack(),
        skips_system_folders=elf.has_flag_1(fmt.DF_1_NODEFLIB),
    )


def _is_musl(library: str) -> bool:
    return library == "libc.so" or library.startswith(("libc.musl-", "ld-musl-"))


class _Elf:
    def __init__(self, source: BinaryFile) -> None:
        self.source = source
        start = source.read(0, 64)
        self.bits = {1: 32, 2: 64}[start[4]]
        self.byte_order = {1: "little", 2: "big"}[start[5]]
        self.order = "<" if self.byte_order == "little" else ">"
        self.header = fmt.Header(*struct.unpack_from(self.order + fmt.HEADER[self.bits], start))
        self.segments = list(self._segments())
        self.tags = list(self._tags())
        self.values = dict(self.tags)
        self.strings = self._table("DT_STRTAB", self.values.get("DT_STRSZ"))
        self.defined_versions = dict(self._version_definitions())
        self.version_needs = list(self._version_needs())

    @property
    def cpu(self) -> str:
        machine = self.header.machine
        description = f"{self.bits}-bit {self.byte_order}-endian ELF machine {machine}"
        return _CPUS.get((machine, self.bits, self.byte_order), description)

    def texts(self, tag: str) -> list[str]:
        return [string_at(self.strings, value) for name, value in self.tags if name == tag]

    def folders(self, tag: str) -> tuple[str, ...]:
        return tuple(folder for text in self.texts(tag) for folder in text.split(":"))

    def has_flag_1(self, flag: int) -> bool:
        return bool(self.values.get("DT_FLAGS_1", 0) & flag)

    def needed(self) -> tuple[Need, ...]:
        versions: dict[str, list[str]] = {}
        for need in self.version_needs:
            if not need.is_weak:
                versions.setdefault(need.library, []).append(need.version)
        return tuple(Need(name, tuple(versions.get(name, ()))) for name in self.texts("DT_NEEDED"))

    def interpreter(self) -> str | None:
        segment = self._segment(fmt.PT_INTERP)
        if segment is None:
            return None
        return string_at(self.source.read(segment.offset, segment.size), 0)

    def has_executable_stack(self) -> bool:
        segment = self._segment(fmt.PT_GNU_STACK)
        if segment is None:
            return self.cpu in _STACK_EXECUTABLE_BY_DEFAULT
        return bool(segment.flags & fmt.PF_X)

    def symbols(self) -> ElfSymbols:
        return ElfSymbols(
            bits=self.bits,
            byte_order=self.byte_order,
            entries=self._table("DT_SYMTAB"),
            strings=self.strings,
            gnu_hash=self._table("DT_GNU_HASH"),
            version_indexes=self._table("DT_VERSYM"),
            defined_versions=self.defined_versions,
            needed_versions={
                each.number: (each.library, each.version) for each in self.version_needs
            },
            relocations=tuple(self._relocations()),
            call_relocations=self._call_relocations(),
            got_relocation=_GLOB_DAT.get(self.cpu),
            binds_now=self._binds_now(),
        )

    def _segments(self) -> Iterator[fmt.Segment]:
        layout = struct.Struct(self.order + fmt.SEGMENT[self.bits])
        count = len(counted(self.header.segment_count))
        table = self.source.read(self.header.segments_at, count * layout.size)
        for kind, *rest in layout.iter_unpack(table):
            flags = rest.pop(0 if self.bits == 64 else -1)
            segment = fmt.Segment(kind, flags, *rest)
            if kind == fmt.PT_LOAD:
                self.source.require(segment.offset, segment.size)
            yield segment

    def _segment(self, kind: int) -> fmt.Segment | None:
        return next((segment for segment in self.segments if segment.kind == kind), None)

    def _tags(self) -> Iterator[tuple[str, int]]:
        segment = self._segment(fmt.PT_DYNAMIC)
        if segment is None:
            return
        layout = struct.Struct(self.order + ("QQ" if self.bits == 64 else "II"))
        count = min(segment.size // layout.size, MAX_ENTRIES)
        table = self.source.read(segment.offset, count * layout.size)
        for tag, value in layout.iter_unpack(table):
            if not tag:
                return
            yield fmt.TAG_NAMES.get(tag, ""), value

    def _table(self, tag: str, size: int | None = None, skip: int = 0) -> bytes:
        """The table that `tag` points at. One of unstated size ends where the next begins."""
        if tag not in self.values or size == 0:
            return b""
        address = self.values[tag]
        for segment in self.segments:
            end = segment.address + segment.size
            if segment.kind == fmt.PT_LOAD and segment.address <= address < end:
                if size is None:
                    later = [at for name in _TABLES if (at := self.values.get(name, 0)) > address]
                    size = min(end, address + MAX_TABLE, *later) - address
                offset = segment.offset + address - segment.address
                return self.source.read(offset + skip, size - skip)
        raise DamageError(DAMAGED)

    def _version_definitions(self) -> Iterator[tuple[int, str]]:
        table, count = self._table("DT_VERDEF"), self.values.get("DT_VERDEFNUM", 0)
        for offset, number, names in self._chain(table, 0, count, fmt.VERDEF):
            (name,) = struct.unpack_from(f"{self.order}I", table, offset + names)
            yield number, string_at(self.strings, name)

    def _version_needs(self) -> Iterator[_VersionNeed]:
        table, count = self._table("DT_VERNEED"), self.values.get("DT_VERNEEDNUM", 0)
        libraries = list(self._chain(table, 0, count, fmt.VERNEED))
        counted(sum(versions for _, versions, _, _ in libraries))
        for offset, versions, file, first in libraries:
            library = string_at(self.strings, file)
            for _, flags, number, name in self._chain(table, offset + first, versions, fmt.VERNAUX):
                is_weak = bool(flags & fmt.VER_FLG_WEAK)
                yield _VersionNeed(library, string_at(self.strings, name), number, is_weak)

    def _chain(self, table: bytes, offset: int, count: int, layout: str) -> Iterator[list[int]]:
        """The offset and fields of each record. Its last field is the distance to the next."""
        for _ in counted(count):
            *fields, distance = struct.unpack_from(self.order + layout, table, offset)
            yield [offset, *fields]
            offset += distance

    def _relocations(self) -> Iterator[Relocations]:
        for tag, words in (("DT_REL", 2), ("DT_RELA", 3)):
            # Relative ones come first and name no symbol; they are most of a large library's.
            relative = self.values.get(f"{tag}COUNT", 0) * words * self.bits // 8
            table = self._table(tag, self.values.get(f"{tag}SZ", 0), skip=relative)
            yield Relocations(table, words)

    def _call_relocations(self) -> Relocations:
        table = self._table("DT_JMPREL", self.values.get("DT_PLTRELSZ", 0))
        has_addends = fmt.TAG_NAMES.get(self.values.get("DT_PLTREL", 0)) == "DT_RELA"
        return Relocations(table, 3 if has_addends else 2)

    def _binds_now(self) -> bool:
        has_flag = bool(self.values.get("DT_FLAGS", 0) & fmt.DF_BIND_NOW)
        return has_flag or "DT_BIND_NOW" in self.values or self.has_flag_1(fmt.DF_1_NOW)
