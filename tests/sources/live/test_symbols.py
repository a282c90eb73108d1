"""A library's exports in memory and its symbols on disk, of an ELF file laid out by hand."""

import struct

import pytest

from hsdisctl.sources.live.exports import Exports, exports
from hsdisctl.sources.live.memory import MappedLibrary, MappedRange, TornError
from hsdisctl.sources.live.symbols import NativeSymbols, open_if_same
from tests.sources.core.made_up import RW, elf_head
from tests.sources.live.made_up import LIBRARY, PAGE, MadeUpMemory, words

LOADED = MappedLibrary("libfoo.so", LIBRARY)
NAMES = b"\0one\0two\0only\0"
DYNAMIC, HASH, STRINGS, SYMBOLS, SECTIONS = range(512, 1792, 256)


def library(machine=62, bits=2, has_strings=True):
    """It defines `one`, `two` and `only`, of 8 bytes each, from 0x10 on in steps of 0x10."""
    content = bytearray(elf_head((1, RW, 0, 0, PAGE), (2, RW, DYNAMIC, DYNAMIC, 128)))
    entries = (struct.pack("<IBxHQQ", 4 * n - 3, 0x12, 1, 16 * n, 8) for n in (1, 2, 3))
    section = struct.Struct("<4xI16xQQI20x").pack
    parts = {
        4: bytes([bits]),
        18: struct.pack("<H", machine),
        40: words(SECTIONS),
        60: b"\2\0",
        DYNAMIC: words(4, HASH, 6, SYMBOLS, *((5, STRINGS, 10, len(NAMES)) * has_strings)),
        HASH: struct.pack("<II", 1, 4),
        STRINGS: NAMES,
        SYMBOLS: bytes(24) + b"".join(entries),
        SECTIONS: section(2, SYMBOLS, 96, 1) + section(3, STRINGS, len(NAMES), 0),
    }
    for offset, part in parts.items():
        content[offset : offset + len(part)] = part
    return bytes(content)


def loaded(content):
    memory = MadeUpMemory()
    memory.ranges = [MappedRange(LIBRARY, LIBRARY + PAGE, 0, LOADED.path)]
    memory.write(LIBRARY, content)
    return memory


@pytest.mark.parametrize(
    ("machine", "cpu"), [(62, "x86_64"), (183, "aarch64"), (21, "ppc64le"), (243, "riscv64")]
)
def test_exports_by_their_prefix(machine, cpu):
    found = exports(loaded(library(machine)), LOADED, "on")
    assert found == Exports(cpu, {"one": LIBRARY + 0x10, "only": LIBRARY + 0x30})


def test_exports_that_cannot_be_read():
    assert exports(loaded(library(bits=1)), LOADED, "") == Exports(None, {})
    for content in (library(bits=3), library(has_strings=False)):
        with pytest.raises(TornError):
            exports(loaded(content), LOADED, "")


@pytest.mark.parametrize("is_same", [True, False])
def test_symbols_come_only_from_the_file_that_was_loaded(is_same, tmp_path):
    memory, path = loaded(library()), tmp_path / "libfoo.so"
    path.write_bytes(library(62 if is_same else 183))
    memory.local_path = tmp_path.joinpath
    symbols = NativeSymbols(memory, LOADED)
    assert symbols.name_at(LIBRARY + 0x27) == ("two" if is_same else None)
    found = symbols.addresses_of(["only", "absent", "one"])
    assert found == ([LIBRARY + 0x30, LIBRARY + 0x10] if is_same else [])


@pytest.mark.parametrize(("size", "is_opened"), [(1023, False), (1024, True)])
def test_a_file_shorter_than_a_page_is_mapped_with_zeroes(size, is_opened, tmp_path):
    (tmp_path / "lib").write_bytes(b"x" * size)
    found = open_if_same(tmp_path / "lib", (b"x" * size).ljust(PAGE, b"\0"))
    assert bool(found) == is_opened
    if found:
        found.file.close()
