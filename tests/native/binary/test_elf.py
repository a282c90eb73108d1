"""ElfImage against pyelftools' own ELFFile, which goes by the section headers."""

import pytest
from elftools.elf.elffile import ELFFile

from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.native.binary.elf import DynamicSection, ElfImage
from tests.lab.libraries import build

BASE = 0x70000000


@pytest.fixture(params=["aarch64-linux", "x86-linux", "s390x-linux"])
def library(request, tmp_path):
    options = {"exports": ["f", "g"], "linker_flags": ["--build-id=0xc0ffee"]}
    return build(tmp_path / "a.so", request.param, **options)


def image_of(content):
    return ElfImage(lambda offset, size: bytes(content[offset : offset + size]))


def test_notes(library):
    notes = list(image_of(library.read_bytes()).notes())
    assert notes == [("GNU", "NT_GNU_BUILD_ID", b"\xc0\xff\xee")]


def test_each_address_of_a_function_has_its_name(library):
    table = image_of(library.read_bytes()).symbol_table()
    with library.open("rb") as file:
        symbols = list(ELFFile(file).get_section_by_name(".symtab").iter_symbols())
    sized = {each.name: (each["st_value"], each["st_size"]) for each in symbols if each["st_size"]}

    assert sized.keys() >= {"f", "g", "use_imports"}
    for name, (start, size) in sized.items():
        assert table.name_at(start) == table.name_at(start + size - 1) == name
        assert table.name_at(start + size) != name
    assert table.name_at(0) is None


@pytest.mark.parametrize("tags_are_relocated", [False, True])
def test_the_symbols_of_a_loaded_library(tags_are_relocated, library):
    content = bytearray(library.read_bytes())
    image = image_of(content)
    if tags_are_relocated:  # as glibc leaves them
        word, start = image.bits // 8, image.segment("PT_DYNAMIC")["p_offset"]
        for index, (tag, value) in enumerate(DynamicSection(image).tags):
            if tag in ("DT_SYMTAB", "DT_STRTAB"):
                at = start + (2 * index + 1) * word
                content[at : at + word] = (BASE + value).to_bytes(word, image.byte_order)

    table = DynamicSection(image, image.read_at, BASE).symbol_table()

    with library.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        expected = {each.name: each["st_value"] for each in symbols if each.name}
    assert {name: table.values[index] for index, name in table.definitions()} == expected


def test_a_loader_needs_no_section_headers(library):
    content = library.read_bytes()
    library.write_bytes(content[: image_of(content).header["e_shoff"]])
    assert read_binary(library).exports("f")


@pytest.mark.parametrize("offset", [4, 5])
def test_an_unknown_class_or_byte_order_is_damage(offset, library):
    content = library.read_bytes()
    library.write_bytes(content[:offset] + b"\x03" + content[offset + 1 :])
    with pytest.raises(NotABinaryError, match="is damaged"):
        read_binary(library)


def test_an_unknown_cpu_is_described(tmp_path):
    path = build(tmp_path / "a.so", "aarch64-linux")
    content = path.read_bytes()
    path.write_bytes(content[:18] + b"\x08\0" + content[20:])
    assert read_binary(path).cpu == "64-bit little-endian ELF machine 8"


def test_a_symbol_kept_for_old_programs_needs_its_version(tmp_path):
    body = 'void old(void) {} __asm__(".symver old, f@V1");'
    binary = read_binary(build(tmp_path / "a.so", "aarch64-linux", exports=["g@V1"], body=body))
    assert (binary.exports("f", "V1"), binary.exports("f"), binary.exports("g")) == (
        True,
        False,
        True,
    )
