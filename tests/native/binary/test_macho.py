"""Mach-O's load commands, packed by hand after <mach-o/loader.h>."""

import struct

import pytest

from hsdisctl.native.binary import Import, Need, NotABinaryError, read_binary

X86_64, ARM64 = 0x01000007, 0x0100000C
EXECUTE, DYLIB, BUNDLE = 2, 6, 8
LOAD, LOAD_WEAK, REEXPORT, RPATH = 0xC, 0x80000018, 0x8000001F, 0x8000001C
BUILD_VERSION, VERSION_MIN = 0x32, 0x24


def command(kind, *words, text=b""):
    body = struct.pack(f"<{len(words)}I", *words) + text.ljust(8, b"\0")
    return struct.pack("<II", kind, 8 + len(body)) + body


def image(*commands, cpu=X86_64, kind=DYLIB):
    table = b"".join(commands)
    return struct.pack("<8I", 0xFEEDFACF, cpu, 0, kind, len(commands), len(table), 0, 0) + table


@pytest.fixture
def read(tmp_path):
    def read(content, cpu=None):
        (tmp_path / "file").write_bytes(content)
        return read_binary(tmp_path / "file", cpu)

    return read


def test_each_kind_of_need(read):
    kinds = {LOAD: b"a", LOAD_WEAK: b"b", REEXPORT: b"c"}
    needs = [command(kind, 24, 0, 0, 0, text=name) for kind, name in kinds.items()]
    found = read(image(*needs, command(RPATH, 12, text=b"/x")))
    assert found.needed == (Need("a"), Need("b", weak=True), Need("c", reexported=True))
    assert (found.rpath, found.signed, found.sdk_version) == (("/x",), False, 0)
    assert not found.exports("a")


@pytest.mark.parametrize(
    "stated",
    [command(BUILD_VERSION, 1, 0xB0000, 0x10E0201, 0), command(VERSION_MIN, 0xA0900, 0x10E0201)],
    ids=["new", "old"],
)
def test_the_sdks_major_version(stated, read):
    assert read(image(stated)).sdk_version == 0x10E


@pytest.mark.parametrize(("kind", "is_library"), [(EXECUTE, False), (DYLIB, True), (BUNDLE, True)])
def test_a_bundle_can_be_loaded_too(kind, is_library, read):
    assert read(image(kind=kind)).is_library is is_library


@pytest.mark.parametrize(
    ("asked", "cpus"), [("aarch64", ["aarch64", "x86_64"]), ("arm", ["x86_64", "aarch64"])]
)
def test_a_fat_file_gives_the_slice_asked_for_or_its_first(asked, cpus, read):
    index = struct.pack(">12I", 0xCAFEBABE, 2, X86_64, 0, 48, 32, 0, ARM64, 0, 80, 32, 0)
    found = read(index + image() + image(cpu=ARM64), asked)
    assert [found.cpu, *found.other_cpus] == cpus


def test_the_oldest_class_file_is_no_fat_file(read):
    with pytest.raises(NotABinaryError, match="is a Java class file"):
        read(struct.pack(">II", 0xCAFEBABE, 45))


SEGMENT_64, SYMTAB, DYSYMTAB, DYLD_INFO, EXPORTS_TRIE = 0x19, 0x2, 0xB, 0x22, 0x80000033
TABLES = 512
"""Where the tables that the commands point to begin."""


def with_tables(tables, *commands):
    return image(*commands).ljust(TABLES, b"\0") + tables


@pytest.mark.parametrize("is_fat", [False, True])
def test_a_segment_must_end_within_the_file(is_fat, read):
    segment = command(SEGMENT_64, *[0] * 8, TABLES, 0, 4, 0, 0, 0)
    index = struct.pack(">7I", 0xCAFEBABE, 1, X86_64, 0, 28, 0, 0) * is_fat
    assert read(index + with_tables(b"code", segment)).is_library
    with pytest.raises(NotABinaryError, match="is truncated"):
        read(index + with_tables(b"cod", segment))


@pytest.mark.parametrize(
    "content",
    [
        image(struct.pack("<II", 0x99, 7)),
        struct.pack(">7I", 0xCAFEBABE, 1, X86_64, 0, 28, 0, 0) + bytes(32),
    ],
    ids=["a command shorter than its head", "a slice that is no image"],
)
def test_damage(content, read):
    with pytest.raises(NotABinaryError, match="is damaged"):
        read(content)


def test_an_import_names_its_library_and_is_lazy_if_only_the_lazy_table_binds_it(read):
    # Each has a name's offset and n_desc: the library's number, and 0x40 if it is weak.
    symbols = [(1, 0), (4, 0x100), (7, 0x200), (10, 0), (13, 0x300), (1, 0x140), (0, 0x100)]
    entries = b"".join(struct.pack("<I2xH8x", *each) for each in symbols)
    strings, bindings, lazy = b"\0_a\0_b\0_c\0_d\0_e\0", b"\x40_c\0", b"\x40_b\0\x40_c\0"
    at = TABLES + len(entries)
    found = read(
        with_tables(
            entries + strings + bindings + lazy,
            *(command(LOAD, 24, 0, 0, 0, text=name) for name in (b"one", b"two")),
            command(SYMTAB, TABLES, len(symbols), at, len(strings)),
            command(DYSYMTAB, 0, 0, 0, 1, 1, len(symbols) - 1, *[0] * 12),
            command(DYLD_INFO, 0, 0, at + 16, 4, 0, 0, at + 20, 8, 0, 0),
        )
    )
    assert found.symbols.imports() == [
        Import("b", "one", lazy=True),
        Import("c", "two"),
        Import("d"),
        Import("e"),
    ]


def test_a_name_is_exported_only_where_the_trie_has_a_leaf(read):
    root, inner = b"\0\1_f\0\x80\1", b"\0\2oo\0\x8b\1x\0\xff\x7f"
    trie = root.ljust(0x80, b"\0") + inner + b"\2\0\0\1d\0\x8b\1"
    found = read(with_tables(trie, command(EXPORTS_TRIE, TABLES, len(trie))))
    names = ["foo", "food", "f", "fo", "fx", "g"]
    assert list(filter(found.exports, names)) == names[:2]


@pytest.mark.parametrize(("cpu", "name"), [(7, "x86"), (12, "arm"), (18, "Mach-O CPU 0x12")])
def test_a_32_bit_image_has_a_shorter_header(cpu, name, read):
    upward = command(0x80000023, 24, 0, 0, 0, text=b"a")
    found = read(struct.pack("<7I", 0xFEEDFACE, cpu, 0, DYLIB, 1, len(upward), 0) + upward)
    assert (found.cpu, found.needed) == (name, (Need("a"),))


def test_the_first_of_two_slices_for_one_cpu_counts_in_a_64_bit_index(read):
    slices = b"".join(struct.pack(">IIQQII", X86_64, 0, at, 32, 0, 0) for at in (72, 104))
    found = read(struct.pack(">II", 0xCAFEBABF, 2) + slices + image() + image(kind=EXECUTE))
    assert (found.is_library, found.other_cpus) == (True, ())


def test_symbols_without_their_ranges_are_no_imports(read):
    assert read(image(command(SYMTAB, 0, 0, 0, 0))).symbols.imports() == []


def test_a_symbol_that_is_listed_twice_is_imported_once(read):
    tables = struct.pack("<I2xH8x", 1, 0) * 2 + b"\0__a\0"
    symbols = command(SYMTAB, TABLES, 2, TABLES + 32, 5)
    ranges = command(DYSYMTAB, 0, 0, 0, 0, 0, 2, *[0] * 12)
    assert read(with_tables(tables, symbols, ranges)).symbols.imports() == [Import("_a")]


def test_an_edge_without_a_label_is_not_followed(read):
    trie = b"\0\2\0\x08_f\0\x0a" + b"\0\0" + b"\1\0\0"
    assert read(with_tables(trie, command(EXPORTS_TRIE, TABLES, len(trie)))).exports("f")


def test_a_command_may_be_all_head(read):
    assert read(image(struct.pack("<II", 0x99, 8))).is_library


def test_a_32_bit_image_has_shorter_symbols_and_its_first_tables_count(read):
    tables = struct.pack("<I2xH4x", 1, 0) + struct.pack("<I2xH4x", 4, 0) + b"\0_a\0_b\0"
    commands = b"".join(
        [
            command(SYMTAB, TABLES, 2, TABLES + 24, 7),
            command(DYSYMTAB, 0, 0, 0, 0, 0, 2, *[0] * 12),
            command(SYMTAB, 0, 0, 0, 0),
            command(DYSYMTAB, 0, 0, 0, 0, 1, 0, *[0] * 12),
        ]
    )
    head = struct.pack("<7I", 0xFEEDFACE, 7, 0, DYLIB, 4, len(commands), 0) + commands
    assert read(head.ljust(TABLES, b"\0") + tables).symbols.imports() == [Import("a"), Import("b")]
