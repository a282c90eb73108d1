"""What a loaded library exports, read from memory: its file may have been replaced since."""

import struct
from collections.abc import Iterator

from msgspec import Struct

from hsdisctl.native.binary.elf import MAGIC, DynamicSection
from hsdisctl.native.binary.source import DamageError
from hsdisctl.sources.live.memory import MappedLibrary, ProcessMemory, TornError

_ELF_CPUS = {
    "EM_X86_64": "x86_64",
    "EM_AARCH64": "aarch64",
    "EM_PPC64": "ppc64le",
    "EM_RISCV": "riscv64",
}
_PE_CPUS = {0x8664: "x86_64", 0xAA64: "aarch64"}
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
        cpu = _PE_CPUS.get(struct.unpack("<H", process.read(pe + 4, 2))[0])
        return Exports(cpu, dict(_of_pe(process, base, pe, prefix)) if cpu else {})
    try:
        return _of_elf(process, library, prefix) if header.startswith(MAGIC) else Exports(None, {})
    except DamageError as error:
        raise TornError from error


def _of_elf(process: ProcessMemory, library: MappedLibrary, prefix: str) -> Exports:
    base = library.base
    image = process.image_of(library)
    if (image.bits, image.byte_order) != (64, "little"):
        return Exports(None, {})
    dynamic = DynamicSection(image, lambda address, size: process.read(base + address, size), base)
    if not dynamic.strings:
        raise TornError
    table = dynamic.symbol_table()
    addresses = {
        name: base + table.values[index]
        for index, name in table.definitions()
        if name.startswith(prefix)
    }
    return Exports(_ELF_CPUS.get(image.header["e_machine"]), addresses)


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
