"""The tables beside a compiled method, decoded from a few bytes that were encoded by hand."""

import struct
from types import SimpleNamespace

import pytest

from hsdisctl.sources.live.debuginfo import DebugInfo, Position, Relocation, ScopeDesc
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.packed import Packed

CONSTANTS, CODE, TABLES = 0x1000, 0x1020, 0x2000


def debug_info(relocation_unit=1, **tables):
    """Of a method with these tables, laid end to end, in a JVM that has 4 bits for a type."""
    memory, sections = b"", SimpleNamespace(constants=CONSTANTS, code=CODE)
    for name, content in tables.items():
        setattr(sections, name, TABLES + len(memory))
        memory += content
        setattr(sections, f"{name}_end", TABLES + len(memory))

    def read(address, size):
        return memory[address - TABLES :][:size]

    layout = SimpleNamespace(
        sections=lambda blob: sections,
        bias=0,
        relocation_type_bits=4,
        relocation_format_bits=2,
        relocation_unit=relocation_unit,
    )
    process = SimpleNamespace(read=read, word=lambda at: int.from_bytes(read(at, 8), "little"))
    return DebugInfo(SimpleNamespace(layout=layout, process=process), blob=0)


@pytest.mark.parametrize(
    ("content", "bias", "number"),
    [
        (b"\xbf", 0, 191),
        (b"\xc0\x00", 0, 192),
        (b"\xe8\x0c", 0, 1000),
        (b"\x01", 1, 0),
        (b"\xe9\x0d", 1, 1000),
        (b"\xff\xfc\xfc\xfc\xfc", 0, 2**32 - 1),
    ],
)
def test_an_unsigned_number(content, bias, number):
    assert Packed(content, bias).unsigned() == number


def test_a_signed_number_has_its_sign_in_the_lowest_bit():
    numbers = Packed(b"\x00\x01\x02\x05\xe7\x0c", bias=0)
    assert [numbers.signed() for _ in range(5)] == [0, -1, 1, -3, -500]


def test_a_number_that_is_cut_off_is_a_torn_read():
    with pytest.raises(TornError):
        Packed(b"\xc0", bias=0).unsigned()


@pytest.mark.parametrize("unit", [1, 4])
def test_relocations_count_on_from_the_constants_and_take_the_data_before_them(unit):
    words = (0xA024, 0xF007, 0x1405, 0xF802, 0x1234, 0x5678, 0x6010, 0xB001)
    info = debug_info(unit, relocations=struct.pack("<8H", *words))
    assert list(info.relocations()) == [
        Relocation(CONSTANTS + 0x24 * unit, 10, ()),
        Relocation(CONSTANTS + 0x29 * unit, 1, (7,)),  # its format bit is no part of the distance
        Relocation(CONSTANTS + 0x39 * unit, 6, (0x1234, 0x5678)),
        Relocation(CONSTANTS + 0x3A * unit, 11, ()),
    ]


def test_null_checks_count_from_the_code():
    info = debug_info(null_checks=struct.pack("<7I", 2, 4, 80, 9, 9, 0, 0))
    assert list(info.null_checks()) == [(CODE + 4, CODE + 80), (CODE + 9, CODE + 9)]


def test_a_scope_leads_to_its_callers():
    caller, inlined = bytes([0, 1, 13]), bytes([1, 2, 0])
    info = debug_info(metadata=struct.pack("<2Q", 0xAAA0, 0xBBB0), scopes=b"\0" + caller + inlined)
    assert info.stack(Position(CODE, 4, 0)) == [ScopeDesc(0xBBB0, -1), ScopeDesc(0xAAA0, 12)]


def test_a_scope_that_is_its_own_caller_is_a_torn_read():
    info = debug_info(metadata=bytes(8), scopes=bytes([0, 1, 1, 1]))
    with pytest.raises(TornError):
        info.stack(Position(CODE, 1, 0))
