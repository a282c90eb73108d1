"""What is read from an ELF library's segments and dynamic tags, packed by hand."""

import struct

import pytest
from elftools.elf.enums import ENUM_D_TAG

from hsdisctl.native.binary import Import, Need, NotABinaryError, read_binary

X86, PPC64, S390, ARM, X86_64, AARCH64, RISCV = 3, 21, 22, 40, 62, 183, 243
LOAD, DYNAMIC, INTERP, GNU_STACK = 1, 2, 3, 0x6474E551
EXECUTABLE, SHARED = 2, 3
TAGS, STRINGS, TABLES = 512, 1024, 1280
"""Where each begins, in the file and in memory."""
NAMES = b"\0a\0b\0c\0/lib/ld-musl-x.so.1\0"
A, B, C, MUSL_LOADER = 1, 3, 5, 7


def elf(*tags, segments=(), machine=X86_64, kind=SHARED, bits=64, order="<"):
    """A tag's value is a number, a text or a table. A segment is a type, flags, start and size."""
    word, strings, tables, dynamic = "Q" if bits == 64 else "I", NAMES, b"", b""
    for tag, given in [*tags, ("STRTAB", STRINGS), ("STRSZ", TABLES - STRINGS)]:
        value = given
        if isinstance(given, str):
            value, strings = len(strings), strings + given.encode() + b"\0"
        elif isinstance(given, bytes):
            value, tables = TABLES + len(tables), tables + given
        dynamic += struct.pack(f"{order}2{word}", ENUM_D_TAG[f"DT_{tag}"], value)
    rows = [(LOAD, 4, 0, TABLES + len(tables)), (DYNAMIC, 4, TAGS, len(dynamic)), *segments]
    identity = b"\x7fELF", bits // 32, " <>".index(order), kind, machine
    head = struct.pack(f"{order}4sBB10xHH4x3{word}8xH", *identity, 0, 64, 0, len(rows))
    head = head.ljust(64, b"\0")
    for segment, flags, at, size in rows:
        if bits == 64:
            head += struct.pack(f"{order}II6Q", segment, flags, at, at, 0, size, 0, 0)
        else:
            head += struct.pack(f"{order}8I", segment, at, at, 0, size, 0, flags, 0)
    start = (head.ljust(TAGS, b"\0") + dynamic).ljust(STRINGS, b"\0") + strings
    return start.ljust(TABLES, b"\0") + tables


@pytest.fixture
def read(tmp_path):
    def read(*tags, cut=None, **layout):
        (tmp_path / "file").write_bytes(elf(*tags, **layout)[:cut])
        return read_binary(tmp_path / "file")

    return read


@pytest.mark.parametrize(
    ("machine", "bits", "order", "cpu", "executable_stack"),
    [
        (X86_64, 64, "<", "x86_64", True),
        (X86, 32, "<", "x86", True),
        (ARM, 32, "<", "arm", True),
        (S390, 64, ">", "s390x", True),
        (AARCH64, 64, "<", "aarch64", False),
        (PPC64, 64, "<", "ppc64le", False),
        (PPC64, 64, ">", "ppc64", False),
        (RISCV, 64, "<", "riscv64", False),
        (X86_64, 32, "<", "32-bit little-endian ELF machine 62", False),
    ],
)
def test_each_cpu_and_its_default_stack(machine, bits, order, cpu, executable_stack, read):
    found = read(machine=machine, bits=bits, order=order)
    assert (found.cpu, found.executable_stack) == (cpu, executable_stack)


@pytest.mark.parametrize(("flags", "is_executable"), [(6, False), (7, True)])
def test_a_stack_segment_overrides_the_default(flags, is_executable, read):
    assert read(segments=[(GNU_STACK, flags, 0, 0)]).executable_stack is is_executable


@pytest.mark.parametrize(
    ("library", "system"),
    [
        ("libc.so", "linux-musl"),
        ("libc.musl-x86_64.so.1", "linux-musl"),
        ("ld-musl-x86_64.so.1", "linux-musl"),
        ("libc.so.6", "linux"),
    ],
)
def test_one_need_of_musl_marks_the_system(library, system, read):
    assert read(("NEEDED", "libz.so"), ("NEEDED", library)).system == system


def test_musls_loader_marks_the_system(read):
    found = read(segments=[(INTERP, 4, STRINGS + MUSL_LOADER, 20)])
    assert (found.interpreter, found.system) == ("/lib/ld-musl-x.so.1", "linux-musl")


@pytest.mark.parametrize(
    ("kind", "flags", "expected"),
    [
        (SHARED, 0, (True, False)),
        (SHARED, 0x800, (True, True)),
        (SHARED, 0x8000000, (False, False)),
        (EXECUTABLE, 0, (False, False)),
    ],
    ids=["library", "nodefaultlib", "position-independent program", "program"],
)
def test_what_the_type_and_flags_say(kind, flags, expected, read):
    found = read(("FLAGS_1", flags), kind=kind)
    assert (found.is_library, found.skips_system_folders) == expected


def test_tags_end_at_the_null_tag_and_a_library_has_some(read):
    found = read(("NULL", 0), ("NEEDED", "a.so"))
    assert (found.is_library, found.needed) == (False, ())


def test_every_search_path_is_split_in_order(read):
    found = read(("RPATH", "/b:/a"), ("RUNPATH", "/d"), ("RPATH", "/c"), ("SONAME", "own"))
    assert (found.rpath, found.runpath, found.soname) == (("/b", "/a", "/c"), ("/d",), "own")


def test_a_loadable_segment_must_end_within_the_file_and_no_other_need(read):
    assert read(segments=[(GNU_STACK, 6, 0, 9999)]).is_library
    with pytest.raises(NotABinaryError, match="is truncated"):
        read(("FINI", b"code"), cut=-1)


def test_each_library_must_have_its_own_versions_but_not_the_weak_ones(read):
    def need(library, *versions):
        head = struct.pack("<HHIII", 1, len(versions), library, 16, 16 + 16 * len(versions))
        return head + b"".join(struct.pack("<4xHHII", weak, 2, name, 16) for name, weak in versions)

    table = need(A, (C, 0), (A, 2), (B, 0)) + need(B, (A, 0))
    found = read(*(("NEEDED", x) for x in (A, B, C)), ("VERNEED", table), ("VERNEEDNUM", 2))
    assert found.needed == (Need("a", ("c", "b")), Need("b", ("a",)), Need("c"))


def test_every_defined_version_is_read(read):
    table = b"".join(struct.pack("<4xHH4xIII4x", x, 1, 20, 28, x) for x in (A, B, C))
    assert read(("VERDEF", table), ("VERDEFNUM", 2)).versions == {"a", "b"}


UNDEFINED = ("SYMTAB", bytes(24) + b"".join(struct.pack("<IB19x", x, 0x12) for x in (A, B, C)))


def relocations(tag, size_tag, words, *rows, order="<"):
    """Each row is a symbol's index and a type."""
    layout = f"{order}8xQ{8 * (words - 2)}x"
    table = b"".join(struct.pack(layout, index << 32 | kind) for index, kind in rows)
    return (tag, table), (size_tag, len(table))


@pytest.mark.parametrize(("tag", "words"), [("REL", 2), ("RELA", 3)])
def test_relocations_that_are_counted_as_relative_are_skipped(tag, words, read):
    table = relocations(tag, f"{tag}SZ", words, (1, 1), (2, 1), (3, 1))
    found = read(UNDEFINED, *table, (f"{tag}COUNT", 1))
    assert found.symbols.imports() == [Import("b"), Import("c")]


@pytest.mark.parametrize(("tag", "words"), [("REL", 2), ("RELA", 3)])
@pytest.mark.parametrize(
    ("flag", "is_lazy"),
    [
        (("FLAGS", 8), False),
        (("BIND_NOW", 0), False),
        (("FLAGS_1", 1), False),
        (("FLAGS", 1), True),
        (("FLAGS_1", 8), True),
    ],
)
def test_each_of_three_flags_binds_calls_at_once(tag, words, flag, is_lazy, read):
    calls = relocations("JMPREL", "PLTRELSZ", words, (3, 7), (1, 7))
    found = read(UNDEFINED, *calls, ("PLTREL", ENUM_D_TAG[f"DT_{tag}"]), flag)
    assert [(x.name, x.lazy) for x in found.symbols.imports()] == [("a", is_lazy), ("c", is_lazy)]


@pytest.mark.parametrize(("machine", "glob_dat"), [(X86_64, 6), (AARCH64, 1025), (PPC64, 20)])
def test_each_cpu_has_its_own_number_for_a_got_entry(machine, glob_dat, read):
    table = relocations("RELA", "RELASZ", 3, (1, glob_dat), (2, glob_dat + 1))
    found = read(UNDEFINED, *table, machine=machine)
    assert found.symbols.imports() == [Import("a", deferrable=True), Import("b")]


def test_a_file_without_a_dynamic_segment_is_no_library(tmp_path):
    content = bytearray(elf(("NEEDED", "a.so")))
    struct.pack_into("<I", content, 64 + 56, 0)
    (tmp_path / "file").write_bytes(content)
    found = read_binary(tmp_path / "file")
    assert (found.is_library, found.needed) == (False, ())
