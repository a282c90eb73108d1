"""What a loaded library exports, read from memory: its file may have been replaced since."""

import struct
from collections.abc import Iterator
from itertools import count

from msgspec import Struct

from hsdisctl.sources.live.memory import MappedLibrary, ProcessMemory, TornError

_CPUS = {
    62: "x86_64",
    183: "aarch64",
    21: "ppc64le",
    243: "riscv64",
    0x8664: "x86_64",
    0xAA64: "aarch64",
}
"""By ELF's and PE's numbers for machines."""

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_PT_DYNAMIC = 2
_DT_STRTAB, _DT_SYMTAB, _DT_STRSZ = 5, 6, 10
_SEGMENT = struct.Struct("<I12xQ16xQ8x")
_SYMBOL = struct.Struct("<I4xQ8x")
_MOST_EXPORTS = 1 << 18


class Exports(Struct, frozen=True):
    cpu: str | None
    """None for one that is not 64-bit and little-endian, whose exports are not read."""
    addresses: dict[str, int]


def exports(process: ProcessMemory, library: MappedLibrary, prefix: str) -> Exports:
    """Those whose names start with `prefix`."""
    base = library.base
    header = process.read(base, 64)
    if header.startswith(b"MZ"):
        pe = base + struct.unpack_from("<I", header, 0x3C)[0]
        cpu = _CPUS.get(struct.unpack("<H", process.read(pe + 4, 2))[0])
        return Exports(cpu, dict(_of_pe(process, base, pe, prefix)) if cpu else {})
    if not header.startswith(_ELF_64_LITTLE_ENDIAN):
        return Exports(None, {})
    machine, segments_at, segments = struct.unpack_from("<18xH12xQ16xH", header)
    # patchelf, which conda and Nix use, may move this table to the file's end.
    table = process.read(process.address_in(library, segments_at), segments * _SEGMENT.size)
    return Exports(_CPUS.get(machine), dict(_of_elf(process, base, table, prefix)))


def _of_elf(
    process: ProcessMemory, base: int, segments: bytes, prefix: str
) -> Iterator[tuple[str, int]]:
    tags: dict[int, int] = {}
    for kind, address, size in _SEGMENT.iter_unpack(segments):
        if kind == _PT_DYNAMIC:
            tags = dict(struct.iter_unpack("<QQ", process.read(base + address, size & ~15)))
    if not tags.keys() >= {_DT_STRTAB, _DT_SYMTAB, _DT_STRSZ}:
        raise TornError
    # glibc turns these offsets into addresses, and musl does not.
    strings_at, symbols_at = (tags[x] + base * (tags[x] < base) for x in (_DT_STRTAB, _DT_SYMTAB))
    strings = process.read(strings_at, tags[_DT_STRSZ])
    # Nothing gives the table's length, so it is read until each such name has been met.
    wanted = prefix.encode()
    missing = strings.count(wanted)
    for index in count():
        if not missing or index == _MOST_EXPORTS:
            return
        name, value = _SYMBOL.unpack(process.read(symbols_at + index * _SYMBOL.size, _SYMBOL.size))
        if strings.startswith(wanted, name):
            missing -= 1
            yield strings[name : name + 128].partition(b"\0")[0].decode("latin-1"), base + value


def _of_pe(process: ProcessMemory, base: int, pe: int, prefix: str) -> Iterator[tuple[str, int]]:
    (directory,) = struct.unpack("<I", process.read(pe + 136, 4))
    total, values, names, ordinals = struct.unpack("<24x4I", process.read(base + directory, 40))
    total = min(total, _MOST_EXPORTS)
    for (name_at,), (ordinal,) in zip(
        struct.iter_unpack("<I", process.read(base + names, 4 * total)),
        struct.iter_unpack("<H", process.read(base + ordinals, 2 * total)),
        strict=True,
    ):
        if (name := process.string(base + name_at)).startswith(prefix):
            yield name, base + struct.unpack("<I", process.read(base + values + 4 * ordinal, 4))[0]
