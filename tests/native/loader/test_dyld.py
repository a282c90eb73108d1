"""The dyld model, on real Mach-O files. No dyld runs here: the rules come from its source."""

import os
import struct

import pytest
from macholib.mach_o import (
    LC_BUILD_VERSION,
    LC_CODE_SIGNATURE,
    LC_FUNCTION_STARTS,
    LC_LOAD_DYLIB,
    LC_REEXPORT_DYLIB,
)
from macholib.MachO import MachO

from hsdisctl.native.binary import read_binary
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import LoadState
from tests.lab import jvms
from tests.lab.libraries import build, fat
from tests.native.loader.setups import HTML, Lib, Link, Setup, assert_expected, summary

TARGET = "aarch64-macos"
P = "lib/server/hsdis.dylib"
A = Lib(exports=["f"])
NEEDS_A = Lib("@rpath/liba.dylib")
MISSING = "missing-dependency"

CASES = {
    "plain": Setup({P: A}, takes=P),
    "intel plugin": Setup({P: Lib(cpu="x86_64")}, "wrong-architecture"),
    "linux plugin": Setup({P: Lib(system="linux")}, "wrong-architecture"),
    "bare name by the jvm's rpath": Setup({P: A}, request="hsdis.dylib", takes=P),
    "bare name in the working directory": Setup({"cwd/hsdis.dylib": A}, request="hsdis.dylib"),
    "bare name in /usr/lib, before the working directory": Setup(
        {"cwd/hsdis.dylib": A, "mac/usr/lib/hsdis.dylib": A},
        request="hsdis.dylib",
        takes="mac/usr/lib/hsdis.dylib",
    ),
    "name in another case": Setup({"lib/server/HSDIS.dylib": A}, request=P),
    "the path overrides a full name": Setup(
        {P: A, "x/hsdis.dylib": A}, takes="x/hsdis.dylib", path=("x",)
    ),
    "junk is passed over": Setup({P: A, "x/hsdis.dylib": HTML}, takes=P, path=("x",)),
    "own rpath first": Setup(
        {P: Lib("@rpath/liba.dylib", rpath=["@loader_path/../../x"])}
        | {"x/liba.dylib": A, "lib/liba.dylib": A},
        takes="x/liba.dylib",
    ),
    "launcher's rpath": Setup({P: NEEDS_A, "lib/liba.dylib": A}, takes="lib/liba.dylib"),
    "rpath without a match": Setup({P: NEEDS_A, "x/liba.dylib": A}, MISSING),
    "loader path is past links": Setup(
        {P: Link("../../x/real.dylib"), "x/real.dylib": Lib("@loader_path/liba.dylib")}
        | {"x/liba.dylib": A}
    ),
    "executable path": Setup({P: Lib("@executable_path/liba.dylib"), "bin/liba.dylib": A}),
    "bare dependency ignores rpaths": Setup(
        {P: Lib("libcapstone.5.dylib"), "lib/server/libcapstone.5.dylib": A}, MISSING
    ),
    "absolute name in the sysroot": Setup(
        {P: Lib("/opt/homebrew/lib/liba.dylib"), "mac/opt/homebrew/lib/liba.dylib": A}
    ),
    "shared cache": Setup({P: Lib(imports={"/usr/lib/libc++.1.dylib": ["f"]})}),
    "not all of /usr/lib is in the shared cache": Setup({P: Lib("/usr/lib/liba.dylib")}, MISSING),
    "weak library missing": Setup({P: Lib(weak_imports={"@rpath/liba.dylib": ["f"]})}),
    "function missing": Setup(
        {P: Lib(imports={"@rpath/liba.dylib": ["g"]}), "lib/liba.dylib": A},
        "missing-symbol, first-call",
    ),
    "address missing": Setup(
        {P: Lib(imports={"@rpath/liba.dylib": ["&g"]}), "lib/liba.dylib": A}, "missing-symbol"
    ),
}


def java(root, path=()):
    launcher = build(
        root / "bin/java",
        TARGET,
        program=True,
        body="void start(void) {}",
        rpath=["@executable_path/../lib"],
    )
    jvm = build(root / "lib/server/libjvm.dylib", TARGET, rpath=["@loader_path"])
    # The machine's own spelling of a folder is the one beneath its sysroot.
    environment = {"DYLD_LIBRARY_PATH": ":".join(f"../{folder}" for folder in path)}
    return SimulatedProcess.java(
        Machine("macos", root / "mac", environment, root / "cwd"), launcher, jvm
    )


def last_command(content, wanted):
    offset, found = 32, None
    for _ in range(struct.unpack_from("<I", content, 16)[0]):
        kind, size = struct.unpack_from("<II", content, offset)
        found, offset = offset if kind == wanted else found, offset + size
    return found


def change_command(path, old, new):
    """Gives the last load command of one kind another kind, which zig's linker cannot write."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, last_command(content, old), new)
    path.write_bytes(content)


@pytest.mark.parametrize("name", CASES)
def test_named_setup(name, tmp_path):
    setup = CASES[name]
    setup.write(tmp_path, "aarch64", "macos")
    assert_expected(setup, tmp_path, java(tmp_path, setup.path).load(setup.request_in(tmp_path)))


def set_sdk(path, major):
    content = bytearray(path.read_bytes())
    struct.pack_into("<H", content, last_command(content, LC_BUILD_VERSION) + 18, major)
    path.write_bytes(content)


def java_of_sdk(root, major):
    java(root)
    launcher, jvm = root / "bin/java", root / "lib/server/libjvm.dylib"
    set_sdk(launcher, {13: 14, 14: 13}[major])  # which must not count
    set_sdk(jvm, major)
    return SimulatedProcess.java(Machine("macos", root / "mac"), launcher, jvm)


@pytest.mark.parametrize(("sdk", "by_name"), [(13, "ok"), (14, "absent")])
def test_only_a_bare_name_from_an_old_jvm_falls_back(sdk, by_name, tmp_path):
    build(tmp_path / "mac/usr/local/lib/hsdis.dylib", TARGET)
    process = java_of_sdk(tmp_path, sdk)
    assert summary(process.load(tmp_path / P)) == "absent"
    assert summary(process.load("hsdis.dylib")) == by_name


@pytest.mark.parametrize(("jvm_sdk", "plugin_sdk", "expected"), [(14, 13, "ok"), (13, 14, MISSING)])
def test_a_dependency_falls_back_by_the_plugins_sdk(jvm_sdk, plugin_sdk, expected, tmp_path):
    build(tmp_path / "mac/usr/local/lib/liba.dylib", TARGET)
    plugin = build(tmp_path / P, TARGET, imports={"/opt/gone/liba.dylib": []})
    set_sdk(plugin, plugin_sdk)
    assert summary(java_of_sdk(tmp_path, jvm_sdk).load(plugin)) == expected


@pytest.mark.lab
def test_the_sdk_is_read_from_either_load_command(plugin_for):
    for target in ("x86_64-macos", "aarch64-macos"):
        plugin = plugin_for(target)
        (stated,) = [
            record.sdk >> 16
            for _, record, _ in MachO(str(plugin)).headers[0].commands
            if hasattr(record, "sdk")
        ]
        assert read_binary(plugin).sdk_version == stated > 0


def test_fat_file_needs_the_right_slice(tmp_path):
    intel = build(tmp_path / "intel", "x86_64-macos")
    arm = build(tmp_path / "arm", TARGET, exports=["entry"])
    process = java(tmp_path)

    assert process.load(fat(tmp_path / "both", intel, arm)).provides("entry")
    assert summary(process.load(fat(tmp_path / "one", intel))) == "wrong-architecture"


def test_only_arm64_needs_a_signature(tmp_path):
    plugin = build(tmp_path / P, TARGET)
    change_command(plugin, LC_CODE_SIGNATURE, LC_FUNCTION_STARTS)
    intel = read_binary(build(tmp_path / "intel.dylib", "x86_64-macos"))

    assert summary(java(tmp_path).load(plugin)) == "unsigned"
    assert not intel.signed
    assert SimulatedProcess.alone(Machine.foreign("macos"), intel).load(intel.path).succeeds


@pytest.mark.parametrize(("flags", "expected"), [("0081", "quarantined"), ("00c1", "ok")])
@pytest.mark.lab
def test_quarantine_until_approved(flags, expected, tmp_path):
    plugin = build(tmp_path / P, TARGET)
    os.setxattr(plugin, "user.com.apple.quarantine", f"{flags};65a1b2c3;Safari;".encode())
    assert summary(java(tmp_path).load(plugin)) == expected


def test_reexported_library_supplies_symbols(tmp_path):
    plugin = build(tmp_path / P, TARGET, imports={"@rpath/libouter.dylib": ["&f"]})
    outer = build(tmp_path / "lib/libouter.dylib", TARGET, imports={"@rpath/liba.dylib": []})
    build(tmp_path / "lib/liba.dylib", TARGET, exports=["f"])
    assert summary(java(tmp_path).load(plugin)) == "missing-symbol"

    change_command(outer, LC_LOAD_DYLIB, LC_REEXPORT_DYLIB)
    assert summary(java(tmp_path).load(plugin)) == "ok"


@pytest.mark.lab
def test_every_library_of_a_real_jre_loads():
    home = jvms.macos_jre()
    machine = Machine.for_binary(read_binary(home / "bin/java"))
    process = SimulatedProcess.java(machine, home / "bin/java", home / "lib/server/libjvm.dylib")

    loads = {path.name: process.load(path.name) for path in home.glob("lib/*.dylib")}

    assert {name: load.problems for name, load in loads.items() if load.problems} == {}
    assert loads["libjli.dylib"].library.state is LoadState.ALREADY_LOADED
    assert loads["libnio.dylib"].library.path == home / "lib/libnio.dylib"
