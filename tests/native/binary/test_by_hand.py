"""ELF's tables, each laid out by hand as the specification has it."""

import struct

import pytest

from hsdisctl.native.binary.elf import ElfImage
from hsdisctl.native.binary.elf_symbols import DynamicSymbols, Relocations, SymbolTable
from hsdisctl.native.binary.source import DamageError

LOCAL, GLOBAL, WEAK = range(3)
GLOB_DAT, JUMP_SLOT, ABSOLUTE = 6, 7, 1


def table_of(*symbols, bits=64, order="little"):
    """Each is a name, a binding, a section, a value and a size. Entry 0 is empty."""
    entries, strings, prefix = b"", b"\0", "<" if order == "little" else ">"
    for name, binding, section, *place in [("", 0, 0), *symbols]:
        at, info, place = len(strings) * bool(name), binding << 4 | 2, place or (0, 0)
        if bits == 64:
            entries += struct.pack(f"{prefix}IBxHQQ", at, info, section, *place)
        else:
            entries += struct.pack(f"{prefix}IIIBxH", at, *place, info, section)
        strings += name.encode() + b"\0"
    return SymbolTable(bits, order, entries + b"\1\2\3", strings)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("order", ["little", "big"])
def test_a_symbol_holds_its_addresses(bits, order):
    symbols = [("b", GLOBAL, 1, 20, 5), ("a", LOCAL, 1, 10, 4), ("mark", WEAK, 1, 12, 0)]
    table = table_of(*symbols, ("far", GLOBAL, 0), bits=bits, order=order)
    found = [table.name_at(each) for each in (9, 10, 13, 14, 20, 24, 25)]
    assert found == [None, "a", "a", None, "b", "b", None]
    assert list(table.definitions()) == [(1, "b"), (2, "a"), (3, "mark")]
    assert (table.undefined, table.entry(3)) == ({4}, ("mark", WEAK, True))


def dynamic(table, versions=(), gnu_hash=(), calls=(), others=(), binds_now=False):
    def relocations(rows):
        code, shift = ("<QQ", 32) if table.bits == 64 else ("<II", 8)
        return Relocations(b"".join(struct.pack(code, 0, x << shift | kind) for x, kind in rows), 2)

    return DynamicSymbols(
        table,
        struct.pack(f"<{len(gnu_hash)}I", *gnu_hash),
        struct.pack(f"<{len(versions)}H", *versions),
        {2: "V2", 3: "V3"},
        {4: ("libc.so.6", "GLIBC_2.4")},
        (relocations(others),),
        relocations(calls),
        GLOB_DAT,
        binds_now,
    )


@pytest.mark.parametrize(
    ("index", "fitting"),
    [([], "- V2 V3"), ([1], "- V2 V3"), ([2], "- V2"), ([0x8003], "V3")],
)
def test_which_version_a_definition_has(index, fitting):
    symbols = dynamic(table_of(("f", WEAK, 1)), [0, *index])
    assert " ".join(x or "-" for x in (None, "V2", "V3") if symbols.defines("f", x)) == fitting


HASH_OF_F = 5381 * 33 + ord("f")
F, OTHER = ("f", GLOBAL, 1), ("g", GLOBAL, 1)
HEAD = (1, 1, 1, 0, 0, 0)
"""One bucket, whose symbols start at 1, after a filter of one 64-bit word."""


@pytest.mark.parametrize(
    ("symbols", "gnu_hash", "is_found"),
    [
        ([OTHER, F], (*HEAD, 1, 0, HASH_OF_F), True),
        ([OTHER, F], (*HEAD, 1, HASH_OF_F - 1, HASH_OF_F - 1), True),
        ([OTHER, F], (*HEAD, 1, 1, HASH_OF_F), False),
        ([OTHER, F], (*HEAD, 1, 0, 1), False),
        ([OTHER], (*HEAD, 1, 0, HASH_OF_F), False),
        ([("f", LOCAL, 1)], (*HEAD, 1, HASH_OF_F), False),
        ([("f", GLOBAL, 0)], (*HEAD, 1, HASH_OF_F), False),
        ([F], (*HEAD, 0, HASH_OF_F), False),
        ([F], (1, 0, 1, 0, 0, 0, 0, 0, HASH_OF_F), False),
        ([F], (0, *HEAD[1:], 1, HASH_OF_F), False),
        ([F], HEAD, False),
        ([F], (1, 1), False),
    ],
)
def test_the_loader_finds_a_name_only_through_its_hash_chain(symbols, gnu_hash, is_found):
    assert dynamic(table_of(*symbols), gnu_hash=gnu_hash).defines("f", None) is is_found


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("binds_now", [False, True])
def test_when_an_import_is_bound(bits, binds_now):
    needed = [(name, GLOBAL, 0) for name in ("called", "in_got", "in_data", "unused")]
    table = table_of(*needed, ("weak", WEAK, 0), ("own", GLOBAL, 1), bits=bits)
    calls = [(index, JUMP_SLOT) for index in (1, 2, 5, 6)]
    found = dynamic(table, [0, 4], (), calls, [(2, GLOB_DAT), (3, ABSOLUTE)], binds_now).imports()
    assert [(x.name, x.version, x.lazy, x.deferrable) for x in found] == [
        ("called", "GLIBC_2.4", not binds_now, not binds_now),
        ("in_got", None, False, not binds_now),
        ("in_data", None, False, False),
    ]


def image_of(content, *segments):
    """Each segment is a type, an address and an alignment, and holds `content`."""
    header = struct.pack("<4sBB10xHH12xQ16xH6x", b"\x7fELF", 2, 1, 3, 62, 64, len(segments))
    offset = 64 + 56 * len(segments)
    rows = (
        struct.pack("<I4xQQ8xQ8xQ", kind, offset, at, len(content), x) for kind, at, x in segments
    )
    whole = header + b"".join(rows) + content
    return ElfImage(lambda offset, size: whole[offset : offset + size])


def test_an_address_is_in_a_loadable_segment():
    image = image_of(b"abcd", (4, 200, 0), (1, 100, 0))
    assert (image.read_at(100, 1), image.read_at(103, 1), image.symbol_table()) == (
        b"a",
        b"d",
        None,
    )
    for address in (99, 104, 200):
        with pytest.raises(DamageError):
            image.read_at(address, 1)


@pytest.mark.parametrize(("alignment", "padded"), [(0, b"ab\0\0"), (8, b"ab\0\0\0\0\0\0")])
@pytest.mark.parametrize("end", [b"", bytes(24)])
def test_notes_are_aligned_and_end_at_padding(alignment, padded, end):
    notes = struct.pack("<III4s", 4, 2, 3, b"GNU") + padded
    image = image_of(notes * 2 + end, (1, 0, 0), (4, 0, alignment))
    assert list(image.notes()) == [("GNU", "NT_GNU_BUILD_ID", b"ab")] * 2


def test_another_name_with_the_same_hash_is_not_it():
    assert not dynamic(table_of(OTHER), gnu_hash=(*HEAD, 1, HASH_OF_F)).defines("f", None)


def test_a_table_that_is_shorter_than_its_records_is_damage():
    image = image_of(b"")
    assert len(list(image.records("Elf_Dyn", bytes(32), 2))) == 2
    with pytest.raises(DamageError):
        image.records("Elf_Dyn", bytes(31), 2)


def test_a_cores_notes_have_numbers_of_their_own():
    library = image_of(struct.pack("<III4s", 4, 0, 1, b"X"), (4, 0, 0))
    whole = library.read(0, 16) + b"\4" + library.read(17, 999)
    core = ElfImage(lambda offset, size: whole[offset : offset + size])
    assert [next(each.notes())[1] for each in (library, core)] == ["NT_GNU_ABI_TAG", "NT_PRSTATUS"]


def test_the_first_segment_of_a_type_counts():
    image = image_of(b"", (1, 10, 0), (4, 20, 0), (4, 30, 0))
    assert (image.segment("PT_NOTE")["p_vaddr"], image.segment("PT_INTERP")) == (20, None)


def test_no_more_than_sixteen_segments_of_notes_are_read():
    image = image_of(struct.pack("<III4s", 4, 0, 3, b"GNU"), *[(4, 0, 0)] * 17)
    assert len(list(image.notes())) == 16


def test_a_notes_content_starts_after_its_padded_name():
    image = image_of(struct.pack("<III8s2s", 5, 2, 3, b"CORE", b"ab"), (4, 0, 0))
    assert [(owner, content) for owner, _, content in image.notes()] == [("CORE", b"ab")]


def with_sections(*sections, kind=3, segments=0):
    """Each is a type, a link, sh_info and its content. One empty segment is laid out too."""
    start = 120 + 64 * len(sections)
    whole = struct.pack(
        "<4sBB10xHH12xQQ8xH2xH2x56x", b"\x7fELF", 2, 1, kind, 62, 64, 120, segments, len(sections)
    )
    for section, link, info, content in sections:
        whole += struct.pack("<4xI16xQQII16x", section, start, len(content), link, info)
        start += len(content)
    whole += b"".join(each[-1] for each in sections)
    return ElfImage(lambda offset, size: whole[offset : offset + size])


@pytest.mark.parametrize(("link", "entries"), [(0, b"full"), (3, b"dynamic")])
def test_the_full_symbol_table_is_preferred_if_it_has_strings(link, entries):
    image = with_sections((3, 0, 0, b"names"), (11, 0, 0, b"dynamic"), (2, link, 0, b"full"))
    assert (image.symbol_table().entries, image.symbol_table().strings) == (entries, b"names")


def test_only_a_core_keeps_a_large_count_of_segments_in_its_first_section():
    assert len(with_sections((0, 0, 1, b""), kind=4, segments=0xFFFF).segments) == 1
    assert with_sections((0, 0, 1, b""), kind=4).segments == []
    with pytest.raises(DamageError):
        len(with_sections((0, 0, 1, b""), segments=0xFFFF).segments)


def test_each_version_of_a_name_is_found_without_a_hash_table():
    symbols = dynamic(table_of(F, F), [0, 0x8002, 3])
    assert [symbols.defines("f", x) for x in ("V2", "V3", "V4")] == [True, True, False]


def test_a_local_symbol_is_never_imported():
    symbols = dynamic(table_of(("f", LOCAL, 0)), calls=[(1, JUMP_SLOT)])
    assert symbols.imports() == []


@pytest.mark.parametrize(("before", "is_found"), [(4095, True), (4096, False)])
def test_a_chain_is_followed_for_4096_symbols(before, is_found):
    gnu_hash = (*HEAD, 1, *[0] * before, HASH_OF_F)
    symbols = dynamic(table_of(*[("", LOCAL, 0)] * before, F), gnu_hash=gnu_hash)
    assert symbols.defines("f", None) is is_found
