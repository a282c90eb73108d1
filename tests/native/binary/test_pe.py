"""What is read from a DLL that a real linker made, and from ones packed by hand."""

import struct

import pytest

from hsdisctl.native.binary import Import, Need, NotABinaryError, pe, read_binary
from tests.lab.libraries import build


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("pe") / "stone.dll"
    needs = {"imports": {"a.dll": ["f", "#7"]}, "delay_imports": {"b.dll": ["g"]}}
    offers = {"exports": ["own", "#12"], "forwards": {"passed": "c.h"}}
    return read_binary(build(path, "x86_64-windows", **needs, **offers))


def test_its_name_and_needs(library):
    assert (library.soname, library.is_library, library.other_cpus) == ("stone.dll", True, ())
    assert library.needed == (Need("a.dll"), Need("b.dll", delayed=True))
    imports = {Import("f", "a.dll"), Import("#7", "a.dll"), Import("g", "b.dll", lazy=True)}
    assert set(library.symbols.imports()) == imports


def test_its_exports_by_name_and_by_ordinal(library):
    names = ["own", "passed", "#12", "#11", "#99", "#x", "f"]
    assert [name for name in names if library.exports(name)] == names[:3]
    forwards = [library.symbols.forwarded_to(name) for name in names[:2]]
    assert forwards == [None, Import("h", "c.dll")]


SECTION = 0x1000


def dll(*exports, machine=0x8664, section=b".edata", directories=16):
    """Each export is a name and an address or a forward. Ordinals start at 5."""
    count = len(exports)
    functions, names, indexes, texts = (SECTION + 40 + count * x for x in (0, 4, 8, 10))
    strings = bytearray()

    def address(value):
        if isinstance(value, int):
            return value
        strings.extend(value.encode() + b"\0")
        return texts + len(strings) - len(value) - 1

    table = struct.pack("<12x7I", 0, 5, count, count, functions, names, indexes)
    table += b"".join(struct.pack("<I", address(target)) for _, target in exports)
    table += b"".join(struct.pack("<I", address(name)) for name, _ in exports)
    table += struct.pack(f"<{count}H", *range(count)) + strings
    head = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", machine, 1, 240, 0x2022)
    head += struct.pack("<H30xII16xII44xI", 0x20B, SECTION, 512, 2 * SECTION, 512, directories)
    head += struct.pack("<II120x8s4I16x", SECTION, len(table), section, 512, SECTION, 512, 512)
    return head.ljust(512, b"\0") + table.ljust(512, b"\0")


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        return read_binary(tmp_path / "file")

    return read


@pytest.mark.parametrize(
    ("machine", "section", "cpus"),
    [
        (0x14C, b".text", ["x86"]),
        (0x1C4, b".text", ["arm"]),
        (0x200, b".text", ["PE machine 0x200"]),
        (0xAA64, b".text", ["aarch64"]),
        (0xAA64, b".hexpthk", ["aarch64", "x86_64"]),
        (0xAA64, b".a64xrm", ["aarch64", "x86_64"]),
        (0x8664, b".hexpthk", ["x86_64"]),
    ],
)
def test_only_an_arm64_dll_can_be_a_hybrid(machine, section, cpus, read):
    found = read(dll(machine=machine, section=section))
    assert [found.cpu, *found.other_cpus] == cpus


def test_an_ordinal_counts_from_the_base_and_a_gap_is_no_export(read):
    found = read(dll(("a", 16), ("gap", 0), ("c", 32)))
    names = ["#5", "#7", "#00005", "a", "c", "#4", "#6", "#8", "#000005", "x5", "gap", "other"]
    assert list(filter(found.exports, names)) == names[:5]
    assert found.soname is None


def test_a_forward_gets_a_suffix_only_if_its_library_has_none(read):
    found = read(dll(("a", "one.f"), ("b", "two.exe.#3"), ("c", SECTION - 6)))
    forwards = [found.symbols.forwarded_to(name) for name in "abc"]
    assert forwards == [Import("f", "one.dll"), Import("#3", "two.exe"), None]


def test_a_dll_without_directories_exports_nothing(read):
    assert not read(dll(("a", 16), directories=0)).exports("a")


@pytest.mark.parametrize("size", [500, 1023], ids=["in its headers", "in its section"])
def test_a_dll_that_is_cut_short(size, read):
    with pytest.raises(NotABinaryError, match="is truncated"):
        read(dll()[:size])


@pytest.mark.parametrize("field", [0, 4], ids=["address", "size"])
def test_an_export_directory_needs_an_address_and_a_size(field, read):
    content = bytearray(dll(("a", 16)))
    struct.pack_into("<I", content, 200 + field, 0)
    assert not read(content).exports("a")


def test_a_header_cannot_have_a_huge_range_copied(read, monkeypatch):
    monkeypatch.setattr(pe, "MAX_TABLE", 100)
    with pytest.raises(NotABinaryError, match="is damaged"):
        read(dll(("a", 16)))
