"""What a loader needs to know about an ELF library or program."""

from collections.abc import Iterator

from elftools.elf.constants import P_FLAGS, VER_FLAGS
from elftools.elf.enums import ENUM_D_TAG, ENUM_DT_FLAGS, ENUM_DT_FLAGS_1, ENUM_E_MACHINE

from hsdisctl.native.binary.elf import DynamicSection, ElfImage
from hsdisctl.native.binary.elf_symbols import DynamicSymbols, Relocations
from hsdisctl.native.binary.record import Binary, Need
from hsdisctl.native.binary.source import BinaryFile, counted, string_at

_CPUS = {
    ("EM_X86_64", 64, "little"): "x86_64",
    ("EM_386", 32, "little"): "x86",
    ("EM_AARCH64", 64, "little"): "aarch64",
    ("EM_ARM", 32, "little"): "arm",
    ("EM_PPC64", 64, "little"): "ppc64le",
    ("EM_PPC64", 64, "big"): "ppc64",
    ("EM_S390", 64, "big"): "s390x",
    ("EM_RISCV", 64, "little"): "riscv64",
}
# Where glibc takes a library without PT_GNU_STACK to need an executable stack.
_STACK_EXECUTABLE_BY_DEFAULT = ("x86_64", "x86", "arm", "s390x")
_GLOB_DAT = {"x86_64": 6, "x86": 6, "aarch64": 1025, "arm": 21, "ppc64le": 20, "s390x": 10}


def read(source: BinaryFile) -> Binary:
    image = ElfImage(source.read)
    counted(image.header["e_phnum"])
    for segment in image.segments:
        if segment["p_type"] == "PT_LOAD":
            source.require(segment["p_offset"], segment["p_filesz"])
    dynamic = DynamicSection(image)
    symbols, needed, interpreter = _symbols(image, dynamic), _needed(dynamic), _interpreter(image)
    is_musl = "ld-musl-" in (interpreter or "") or any(_is_musl(need.name) for need in needed)
    is_shared = image.header["e_type"] == "ET_DYN" and bool(dynamic.tags)
    return Binary(
        path=source.path,
        format="elf",
        cpu=_cpu(image),
        system="linux-musl" if is_musl else "linux",
        is_library=is_shared and not _has_flag_1(dynamic, "DF_1_PIE"),
        symbols=symbols,
        needed=needed,
        soname=next(iter(dynamic.texts("DT_SONAME")), None),
        rpath=_folders(dynamic, "DT_RPATH"),
        runpath=_folders(dynamic, "DT_RUNPATH"),
        versions=frozenset(symbols.defined_versions.values()),
        interpreter=interpreter,
        executable_stack=_has_executable_stack(image),
        skips_system_folders=_has_flag_1(dynamic, "DF_1_NODEFLIB"),
    )


def _cpu(image: ElfImage) -> str:
    machine = image.header["e_machine"]
    number = ENUM_E_MACHINE.get(machine, machine)
    description = f"{image.bits}-bit {image.byte_order}-endian ELF machine {number}"
    return _CPUS.get((machine, image.bits, image.byte_order), description)


def _is_musl(library: str) -> bool:
    return library == "libc.so" or library.startswith(("libc.musl-", "ld-musl-"))


def _folders(dynamic: DynamicSection, tag: str) -> tuple[str, ...]:
    return tuple(folder for text in dynamic.texts(tag) for folder in text.split(":"))


def _has_flag_1(dynamic: DynamicSection, flag: str) -> bool:
    return bool(dynamic.values.get("DT_FLAGS_1", 0) & ENUM_DT_FLAGS_1[flag])


def _needed(dynamic: DynamicSection) -> tuple[Need, ...]:
    versions: dict[str, list[str]] = {}
    for library, version, record in dynamic.needed_versions:
        if not record["vna_flags"] & VER_FLAGS.VER_FLG_WEAK:
            versions.setdefault(library, []).append(version)
    return tuple(Need(name, tuple(versions.get(name, ()))) for name in dynamic.texts("DT_NEEDED"))


def _interpreter(image: ElfImage) -> str | None:
    segment = image.segment("PT_INTERP")
    return string_at(image.read(segment["p_offset"], segment["p_filesz"]), 0) if segment else None


def _has_executable_stack(image: ElfImage) -> bool:
    if segment := image.segment("PT_GNU_STACK"):
        return bool(segment["p_flags"] & P_FLAGS.PF_X)
    return _cpu(image) in _STACK_EXECUTABLE_BY_DEFAULT


def _symbols(image: ElfImage, dynamic: DynamicSection) -> DynamicSymbols:
    return DynamicSymbols(
        table=dynamic.symbol_table(),
        gnu_hash=dynamic.table("DT_GNU_HASH"),
        version_indexes=dynamic.table("DT_VERSYM"),
        defined_versions=dict(dynamic.defined_versions()),
        needed_versions={
            record["vna_other"]: (library, version)
            for library, version, record in dynamic.needed_versions
        },
        relocations=tuple(_relocations(dynamic, image.bits)),
        call_relocations=_call_relocations(dynamic),
        got_relocation=_GLOB_DAT.get(_cpu(image)),
        binds_now=_binds_now(dynamic),
    )


def _relocations(dynamic: DynamicSection, bits: int) -> Iterator[Relocations]:
    for tag, words in (("DT_REL", 2), ("DT_RELA", 3)):
        # Relative ones come first and name no symbol; they are most of a large library's.
        relative = dynamic.values.get(f"{tag}COUNT", 0) * words * bits // 8
        table = dynamic.table(tag, dynamic.values.get(f"{tag}SZ", 0), skip=relative)
        yield Relocations(table, words)


def _call_relocations(dynamic: DynamicSection) -> Relocations:
    table = dynamic.table("DT_JMPREL", dynamic.values.get("DT_PLTRELSZ", 0))
    has_addends = dynamic.values.get("DT_PLTREL") == ENUM_D_TAG["DT_RELA"]
    return Relocations(table, 3 if has_addends else 2)


def _binds_now(dynamic: DynamicSection) -> bool:
    has_flag = bool(dynamic.values.get("DT_FLAGS", 0) & ENUM_DT_FLAGS["DF_BIND_NOW"])
    return has_flag or "DT_BIND_NOW" in dynamic.values or _has_flag_1(dynamic, "DF_1_NOW")
