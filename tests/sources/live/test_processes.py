"""A process as /proc shows it, its exports and its objects. The /proc is a folder of the test's."""

import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.code import Origin, Section
from hsdisctl.sources.live import linux, running
from hsdisctl.sources.live.blocks import BlockReader
from hsdisctl.sources.live.exports import Exports, exports
from hsdisctl.sources.live.memory import (
    ExitedError,
    MappedLibrary,
    MappedRange,
    NoSuchProcessError,
    TornError,
)
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.objects import class_of
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import CODE_SIZE, LIBRARY, MadeUpJvm, code_of, words
from tests.sources.live.test_code_tables import by_hand


@pytest.fixture
def proc(tmp_path, monkeypatch):
    """Process 7 has `jail` for its root."""

    def path(first, *rest):
        return Path(f"{tmp_path}{first}" if first.startswith("/proc") else first, *rest)

    def open_file(name, flags):
        if (tmp_path / "refused").exists():
            raise PermissionError
        return real.open(path(name), flags)

    real, folder = linux.os, tmp_path / "proc/7"
    (folder / "task/8").mkdir(parents=True)
    (tmp_path / "jail/work").mkdir(parents=True)
    (folder / "root").symlink_to(tmp_path / "jail")
    (folder / "cwd").symlink_to(tmp_path / "jail/work")
    (folder / "status").write_text("Name:\tjava\nTgid:\t7\nPid:\t8\nVmSize:\t1 kB\n")
    (folder / "mem").write_bytes(b"0123")
    monkeypatch.setattr(linux, "Path", path)
    monkeypatch.setattr(linux, "os", SimpleNamespace(**vars(real) | {"open": open_file}))
    monkeypatch.setattr(linux, "start_time", lambda pid: pid / 2)
    return folder


def test_a_process_until_it_ends(proc):
    (proc / "task/8/comm").write_bytes(b"GC \xe9\n")
    process = linux.LinuxProcess(7)
    assert (process.pid, process.started, process.read(1, 2)) == (7, 3.5, b"12")
    assert (process.thread_name(8), process.thread_name(9)) == ("GC é", "")
    for read in (lambda: process.read(4, 1), process.mappings):
        with pytest.raises(ExitedError):
            read()
    process.close()
    with pytest.raises(TornError):
        process.read(1, 2)


def test_paths_are_those_that_the_process_sees(proc, tmp_path):
    (proc / "maps").write_text(
        f"10-20 r-xp 00000030 08:01 5 {tmp_path}/jail/lib/a b.so (deleted)\n"
        "20-30 rw-p 00000000 00:00 0\n"
        f"30-40 r--p 00000000 08:01 6 {tmp_path}/jailed.so\n"
    )
    assert list(linux.mappings_of(7)) == [
        MappedRange(0x10, 0x20, 0x30, "/lib/a b.so", is_deleted=True),
        MappedRange(0x30, 0x40, 0, f"{tmp_path}/jailed.so"),
    ]
    assert linux.local_path(7, "a.jar") == proc / "root/work/a.jar"
    (proc / "root").unlink()
    (proc / "root").symlink_to("/")
    assert linux.local_path(7, ".") == tmp_path / "jail/work"


def test_a_process_that_is_ending_is_not_said_to_be_refused(proc, tmp_path, monkeypatch):
    monkeypatch.setattr(linux, "refusal", LookupError)
    (tmp_path / "refused").touch()
    with pytest.raises(LookupError):
        linux.LinuxProcess(7)
    (proc / "status").write_text("Name:\tjava\nTgid:\t7\n")
    for pid in (7, 9):
        with pytest.raises(NoSuchProcessError):
            linux.LinuxProcess(pid)


@pytest.mark.parametrize(
    ("pid", "is_valid"), [(0, False), (1, True), (2**31 - 1, True), (2**31, False)]
)
def test_which_numbers_are_pids(pid, is_valid, monkeypatch):
    closed = []
    process = SimpleNamespace(pid=pid, libraries=list, close=lambda: closed.append(pid))
    monkeypatch.setattr(linux, "LinuxProcess", lambda pid: process)
    with pytest.raises(InputError, match="not a HotSpot JVM" if is_valid else "no process"):
        running.open_vm(pid)
    assert closed == [pid] * is_valid


@pytest.mark.parametrize(
    ("machine", "cpu"), [(0x8664, "x86_64"), (0xAA64, "aarch64"), (0x14C, None)]
)
def test_a_dlls_exports(machine, cpu):
    jvm, library = MadeUpJvm(), MappedLibrary("jvm.dll", LIBRARY)
    jvm.write(LIBRARY + 68, struct.pack("<H", machine))
    found = exports(jvm, library, "gHotSpotVMTypeEntryArray")
    strides = [jvm.word(each) for each in found.addresses.values()]
    assert (found.cpu, strides) == (cpu, [24] if cpu else [])
    jvm.write(LIBRARY, b"no")
    assert exports(jvm, library, "") == Exports(None, {})
    with pytest.raises(InputError, match="32-bit or big-endian"):
        HotSpotVm(jvm)


GOOD_MASK, BAD_MASK = "ZGlobalsForVMStructs::_ZPointerStoreGoodMask", "::_XAddressBadMask"


@pytest.mark.parametrize(
    ("masks", "generational", "code", "is_read"),
    [
        ({GOOD_MASK: 1 << 32 | 0x1510}, "true", "90 41817f20 10150000", True),
        ({GOOD_MASK: 0x1510}, None, "4181bf00010000 10150000", True),
        ({GOOD_MASK: 0x1510}, "true", "41817f20 10250000", False),
        ({GOOD_MASK: 0x1510}, "true", "90", False),
        ({GOOD_MASK: 0x1510, f"XGlobalsForVMStructs{BAD_MASK}": 1}, "false", "90", True),
        ({f"XGlobalsForVMStructs{BAD_MASK}": LIBRARY}, "false", "90", False),
        ({"ZGlobalsForVMStructs::_ZAddressBadMask": 1}, None, "90", True),
        ({}, None, "90", False),
    ],
)
def test_zgc_has_updated_a_reference_if_its_colour_is_current(masks, generational, code, is_read):
    flags = {"UseZGC": "true", "ZGenerational": generational, "UseCompressedClassPointers": "false"}
    vm = by_hand({}, flags=flags)
    put = vm.process.allocate
    for name, mask in masks.items():
        instance = put(words(put(words(put(words(mask))))))
        vm.tables.fields |= {name: 0, f"{name.partition(':')[0]}::_instance_p": instance}
    oop, entry = put(words(1, 77)), put(bytes.fromhex(code).ljust(96, b"\x90"))
    if is_read:
        assert class_of(vm, oop, entry) == 77
    else:
        with pytest.raises(TornError):
            class_of(vm, oop, entry)


def compiled(code=b"", constants=0, signature="()V", **header):
    """Its constants take the place of the first of its code."""
    jvm = MadeUpJvm()
    address = jvm.nmethod(1, "a.Foo::add", frame_size=2, signature=signature, **header)
    start = code_of(address)
    places = {"content_begin": 0, "code_end": CODE_SIZE, "deopt_handler_begin": 56}
    places |= dict.fromkeys(["code_begin", "entry_point"], constants)
    for name, offset in (places | {"verified_entry_point": constants + 8}).items():
        jvm.set(address, "nmethod", f"_{name}", start + offset)
    jvm.write(start, code.ljust(CODE_SIZE, b"\x90"))
    reader = Reader(HotSpotVm(jvm))
    return reader, reader.code_cache.blob_at(address), Metadata(reader.vm)


def test_a_blob_has_its_constants_and_its_sections():
    reader, nmethod, metadata = compiled(words(5, 6), 16, stub_offset=296, exception_offset=304)
    blob, start = reader.block(nmethod, metadata, "att"), code_of(nmethod.address)
    assert blob.constants == {start: 5, start + 8: 6}
    assert {x.address - start: x.sections for x in blob.instructions if x.heading} == {
        16: (Section.ENTRY,),
        24: (Section.VERIFIED_ENTRY,),
        40: (Section.STUBS,),
        48: (Section.EXCEPTION_HANDLER,),
        56: (Section.DEOPT_HANDLER,),
    }


@pytest.mark.parametrize(("entry_bci", "osr_bci"), [(-1, None), (0, 0)])
def test_osr_code_is_never_patched_at_its_entry(entry_bci, osr_bci):
    reader, nmethod, metadata = compiled(b"\x90" * 8 + b"\xe9\0\0\0\0", entry_bci=entry_bci)
    blob = reader.block(nmethod, metadata, "att")
    assert (blob.origin.osr_bci, bool(blob.instructions[8].comments)) == (osr_bci, osr_bci is None)


def test_windows_passes_arguments_in_other_registers():
    reader, nmethod, metadata = compiled()
    reader.vm.is_windows = True
    heading = reader.block(nmethod, metadata, "att").instructions[0].heading
    assert heading[2].split() == ["#", "this:", "rdx:rdx", "=", "'a/Foo'"]


def test_code_that_keeps_changing_or_has_gone_is_not_given(monkeypatch):
    reader, nmethod, metadata = compiled()
    jvm, read = reader.vm.process, reader.vm.process.read
    block = BlockReader(reader.vm, reader.stubs, metadata, nmethod)
    copies = iter(range(99))
    monkeypatch.setattr(jvm, "read", lambda address, size: bytes([next(copies)]) * size)
    with pytest.raises(TornError):
        block.read(Origin(), "att")
    assert next(copies) == 10
    monkeypatch.setattr(jvm, "read", read)
    monkeypatch.setattr(BlockReader, "read", lambda *_: jvm.free(nmethod.address) or "code")
    assert reader.block(nmethod, metadata, "att") is None
    assert reader.compilation(nmethod, metadata) is None


def test_sections_out_of_order_are_a_torn_read():
    reader, nmethod, metadata = compiled(constants=56)
    assert reader.block(nmethod, metadata, "att") is None
