"""ELF symbol tables in each width and byte order, packed by hand after the specification."""

import struct

import pytest

from hsdisctl.native.binary import Import
from hsdisctl.native.binary.elf_symbols import DynamicSymbols, Relocations, SymbolTable

LOCAL, GLOBAL, WEAK = 0, 1, 2
HIDDEN = 0x8000
GLOB_DAT, ABSOLUTE, JUMP_SLOT = 6, 1, 7
# Name, binding, section, address, size and version.
SYMBOLS = [
    ("", LOCAL, 0, 0, 0, 0),
    ("plain", GLOBAL, 1, 0x200, 8, 1),
    ("new", GLOBAL, 1, 0x100, 16, 2),
    ("old", GLOBAL, 1, 0x104, 0, 2 | HIDDEN),
    ("own", LOCAL, 1, 0x300, 4, 1),
    ("called", GLOBAL, 0, 0, 0, 3),
    ("read", GLOBAL, 0, 0, 0, 1),
    ("stored", GLOBAL, 0, 0, 0, 1),
    ("optional", WEAK, 0, 0, 0, 1),
]


@pytest.fixture(params=[(64, "little"), (64, "big"), (32, "little"), (32, "big")])
def symbols(request):
    bits, byte_order = request.param
    order = "<" if byte_order == "little" else ">"
    entries = strings = b""
    for name, binding, section, address, size, _ in SYMBOLS:
        at, info = len(strings), binding << 4 | 2
        strings += name.encode() + b"\0"
        if bits == 64:
            entries += struct.pack(f"{order}IBxHQQ", at, info, section, address, size)
        else:
            entries += struct.pack(f"{order}IIIBxH", at, address, size, info, section)

    def relocations(*pairs):
        layout, shift = (f"{order}QQ", 32) if bits == 64 else (f"{order}II", 8)
        rows = (struct.pack(layout, 0, index << shift | kind) for index, kind in pairs)
        return Relocations(b"".join(rows), 2)

    return DynamicSymbols(
        SymbolTable(bits, byte_order, entries, strings),
        gnu_hash=b"",
        version_indexes=b"".join(each[-1].to_bytes(2, byte_order) for each in SYMBOLS),
        defined_versions={2: "V2"},
        needed_versions={3: ("liba.so", "V3")},
        relocations=(relocations((6, GLOB_DAT), (7, ABSOLUTE), (8, ABSOLUTE), (1, ABSOLUTE)),),
        call_relocations=relocations((5, JUMP_SLOT)),
        got_relocation=GLOB_DAT,
        binds_now=False,
    )


def test_an_address_belongs_to_the_symbol_that_spans_it(symbols):
    expected = {0xFF: None, 0x100: "new", 0x10F: "new", 0x110: None, 0x207: "plain"}
    assert {address: symbols.table.name_at(address) for address in expected} == expected


def test_what_is_exported_under_each_version(symbols):
    def exported(version):
        return [name for name, *_ in SYMBOLS if symbols.defines(name, version)]

    assert exported(None) == ["plain", "new"]
    assert exported("V2") == ["plain", "new", "old"]
    assert exported("V1") == ["plain"]


def test_when_each_import_is_bound(symbols):
    assert symbols.imports() == [
        Import("called", "liba.so", "V3", lazy=True, deferrable=True),
        Import("read", deferrable=True),
        Import("stored"),
    ]
    symbols.binds_now = True
    assert not any(each.lazy or each.deferrable for each in symbols.imports())
