"""Mach-O's load commands, packed by hand after <mach-o/loader.h>."""

import struct

import pytest

from hsdisctl.native.binary import Need, NotABinaryError, read_binary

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
