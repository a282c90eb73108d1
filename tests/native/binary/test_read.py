import os
import re
from pathlib import Path

import pytest

from hsdisctl.native import binary as module
from hsdisctl.native.binary import Import, Need, NotABinaryError, read_binary
from hsdisctl.target import all_targets
from tests.lab import jvms
from tests.lab.cache import run
from tests.lab.libraries import build, fat

PLAIN = ("aarch64-linux", "x86-linux", "s390x-linux", "aarch64-windows", "aarch64-macos")


def targets(*names):
    """gcc builds those for x86_64 Linux, and only the lab is sure to have it."""
    return [
        pytest.param(name, marks=[] if str(name) in PLAIN else pytest.mark.lab) for name in names
    ]


@pytest.mark.parametrize("target", targets(*all_targets()), ids=str)
def test_every_target(target, tmp_path):
    path = build(tmp_path / "a.dll", str(target), exports=["f", "ff"], imports={"b.dll": ["g"]})

    binary = read_binary(path)
    path.unlink()

    assert (binary.target, binary.is_library) == (target, True)
    assert Need("b.dll") in binary.needed
    assert [name for name in ("f", "ff", "fff", "g", "") if binary.exports(name)] == ["f", "ff"]
    assert "g" in [symbol.name for symbol in binary.symbols.imports()]
    assert not binary.executable_stack
    assert binary.signed == (str(target) == "aarch64-macos")


@pytest.mark.parametrize("target", targets("x86_64-linux", *PLAIN))
def test_program_is_not_a_library(target, tmp_path):
    program = build(tmp_path / "a.exe", target, program=True, body="void start(void) {}")
    assert not read_binary(program).is_library


@pytest.mark.parametrize("target", targets("x86_64-linux", "arm-linux", *PLAIN[:3]))
def test_elf_details(target, tmp_path):
    binary = read_binary(
        build(
            tmp_path / "a.so",
            target,
            exports=["f@V1"],
            imports={"libb.so": ["call@B1", "*read", "&stored"]},
            soname="liba.so.1",
            runpath=["$ORIGIN", "/opt"],
            execstack=True,
        )
    )

    assert (binary.soname, binary.rpath, binary.runpath) == ("liba.so.1", (), ("$ORIGIN", "/opt"))
    assert binary.executable_stack
    assert binary.needed[0] == Need("libb.so", ("B1",))
    assert (binary.exports("f", "V1"), binary.exports("f", "V2")) == (True, False)
    assert set(binary.symbols.imports()) == {
        Import("call", "libb.so", "B1", lazy=True, deferrable=True),
        Import("read", deferrable=True),
        Import("stored"),
    }


def test_pe_details(tmp_path):
    binary = read_binary(
        build(
            tmp_path / "a.dll",
            "aarch64-windows",
            exports=["#9"],
            forwards={"f": "other.g"},
            delay_imports={"late.dll": ["h"]},
        )
    )

    assert (binary.soname, binary.needed) == ("a.dll", (Need("late.dll", delayed=True),))
    assert (binary.exports("#9"), binary.exports("#99")) == (True, False)
    assert binary.symbols.forwarded_to("f") == Import("g", "other.dll")
    assert binary.symbols.forwarded_to("#9") is None


def test_fat_file_gives_the_slice_asked_for(tmp_path):
    slices = [build(tmp_path / cpu, f"{cpu}-macos") for cpu in ("x86_64", "aarch64")]
    both = fat(tmp_path / "both", *slices)

    assert read_binary(both, "aarch64").soname == "@rpath/aarch64"
    assert (read_binary(both).cpu, read_binary(both).other_cpus) == ("x86_64", ("aarch64",))


@pytest.mark.lab
def test_symbols_of_the_jvm_agree_with_nm(machine_jdk):
    path = machine_jdk / "lib/server/libjvm.so"
    listed = re.findall(r" (\w) ([^@\s]+)", run("nm", "--dynamic", path))

    binary = read_binary(path)

    used = set(re.findall(r"R_\w+ +\w+ ([^@\s]+)", run("readelf", "--relocs", "--wide", path)))
    undefined = {name for kind, name in listed if kind == "U"} & used
    assert {symbol.name for symbol in binary.symbols.imports()} == undefined
    for kind, name in listed:
        assert binary.exports(name) == (kind not in "Uwv"), name


@pytest.mark.lab
def test_real_jvms_for_other_systems():
    windows = read_binary(jvms.windows_jdk(21) / "bin/server/jvm.dll")
    macos = read_binary(jvms.macos_jre() / "lib/server/libjvm.dylib")

    assert (str(windows.target), str(macos.target)) == ("x86_64-windows", "aarch64-macos")
    assert (windows.soname, macos.soname) == ("jvm.dll", "@rpath/libjvm.dylib")
    assert macos.signed
    assert 11 <= macos.sdk_version <= 30
    for binary in (windows, macos):
        assert (binary.exports("JNI_CreateJavaVM"), binary.exports("JNI_Create")) == (True, False)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (Path.touch, "is empty"),
        (Path.mkdir, "is a directory"),
        (os.mkfifo, "is a FIFO"),
        (lambda path: None, "cannot be read: No such file or directory"),
        (lambda path: path.symlink_to(path), "cannot be read: Too many levels of symbolic links"),
        (b"\xef\xbb\xbf\n<!DOCTYPE HTML>", "is an HTML page"),
        (b"404: Not Found", "is a text file"),
        (b"PK\x03\x04\0", "is a zip archive"),
        (b"\xca\xfe\xba\xbe\0\0\0\x41", "is a Java class file"),
        (b"\x7fELF\x02\x01", "is truncated"),
        (bytes(100), "is not a PE, ELF or Mach-O file"),
    ],
)
def test_what_a_file_is_instead(make, reason, tmp_path):
    path = tmp_path / "hsdis.so"
    make(path) if callable(make) else path.write_bytes(make)
    with pytest.raises(NotABinaryError) as raised:
        read_binary(path)
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\x1f\x8b\x08", "is a gzip archive"),
        (b"\xfd7zXZ\0", "is an xz archive"),
        (b"7z\xbc\xaf\x27", "is a 7-Zip archive"),
        (b"!<arch>\ndebian-binary", "is a Debian package"),
        (b"!<arch>\nmain.o", "is a static library"),
        (b"\xed\xab\xee\xdb\3", "is an RPM package"),
        (b"version https://git-lfs.example", "is a Git LFS pointer"),
        (b" " * 507 + b"<HTML", "is an HTML page"),
        (b" " * 508 + b"<HTML", "is a text file"),
    ],
    ids=range(9),
)
def test_a_lookalike_is_known_by_its_first_512_bytes(content, reason, tmp_path):
    (path := tmp_path / "hsdis.so").write_bytes(content)
    with pytest.raises(NotABinaryError) as raised:
        read_binary(path)
    assert (raised.value.path, raised.value.reason) == (path, reason)


def test_a_device_is_not_opened():
    with pytest.raises(NotABinaryError, match="is a device or socket"):
        read_binary(Path(os.devnull))


@pytest.mark.parametrize("error", [ImportError, MemoryError])
def test_our_own_failure_is_not_blamed_on_the_file(error, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(module, "BinaryFile", fail)
    with pytest.raises(error):
        read_binary(Path(__file__))
