"""Real JDKs, sysroots, and libraries on their own."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl.errors import InputError
from hsdisctl.native.binary import read_binary
from hsdisctl.native.loader.glibc import cached_paths
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import LoadFailure, LoadState
from tests.lab import debian, jvms
from tests.lab.cache import run
from tests.lab.libraries import build
from tests.native.loader.oracles import on_linux
from tests.native.loader.setups import Lib, Setup, assert_agreement, summary

NOBODY = 65534


def alone(path, sysroot=None):
    binary = read_binary(path)
    return SimulatedProcess.alone(Machine.for_binary(binary, sysroot), binary).load(path)


def java(home):
    here = Machine.local("linux")
    return SimulatedProcess.java(here, home / "bin/java", home / "lib/server/libjvm.so")


@pytest.mark.parametrize(("holds_a_jvm", "loads"), [(True, True), (False, False)])
@pytest.mark.lab
def test_launcher_restarts_when_another_jvm_is_on_the_path(
    holds_a_jvm, loads, jdk_copy, tmp_path, monkeypatch
):
    """The restart puts lib/server on the path, which is the only way to this dependency."""
    plugin = build(jdk_copy / "lib/hsdis-amd64.so", imports={"liba.so": []})
    build(jdk_copy / "lib/server/liba.so")
    build(tmp_path / "other/lib/server" / ("libjvm.so" if holds_a_jvm else "libother.so"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "other/lib/server"))

    trace = run(jdk_copy / "bin/java", *jvms.PRINT_HASHCODE, "-Xlog:os", "-version")

    assert (f"{plugin} was successful" in trace) == loads
    assert java(jdk_copy).load(plugin).succeeds == loads


@pytest.mark.lab
def test_every_library_of_the_jdk_agrees_with_ldd(machine_jdk):
    process, jvm = java(machine_jdk), machine_jdk / "lib/server/libjvm.so"
    assert process.startup_problems == ()
    for path in machine_jdk.glob("lib/*.so"):
        report = run("ldd", "-r", path, env=os.environ | {"LD_PRELOAD": str(jvm)})
        missing = re.findall(r"(\S+) => not found", report)
        missing = missing or re.findall(r"undefined symbol: (\w+)", report)
        problems = process.load(path).problems
        predicted = {name for problem in problems for name in problem.symbols or [problem.name]}
        assert predicted == set(missing), path


@pytest.mark.lab
def test_search_folders_are_those_of_a_real_search(machine_jdk):
    process = java(machine_jdk)
    tried = [each.place.path.parent for each in process.load("libnone.so").problems[0].candidates]
    assert [place.path for place in process.search_folders()] == tried


@pytest.mark.lab
def test_one_load_leaves_nothing_for_the_next(machine_jdk, tmp_path):
    first = build(tmp_path / "first.so", soname="liba.so")
    second = build(tmp_path / "second.so", imports={"liba.so": []})
    process = java(machine_jdk)
    assert process.load(first).succeeds
    assert summary(process.load(second)) == "missing-dependency"


@pytest.mark.lab
def test_all_problems_are_reported_and_the_fatal_ones_lead(tmp_path):
    build(tmp_path / "libv.so", exports=["f@V1"])
    imports = {"libv.so": ["f@V2"], "libgone.so": [], "liblost.so": []}
    plugin = build(tmp_path / "hsdis.so", imports=imports, rpath=["$ORIGIN"], execstack=True)

    assert [problem.message for problem in alone(plugin).problems] == [
        "hsdis.so needs libgone.so, which is not where the loader looks.",
        "hsdis.so needs liblost.so, which is not where the loader looks.",
        "hsdis.so needs V2, which libv.so does not have.",
        "hsdis.so asks for an executable stack, which glibc 2.41 and later refuse.",
    ]


def test_foreign_system_libraries_are_assumed_and_others_are_missing(tmp_path):
    imports = {"libc.so.6": ["f@GLIBC_2.99"], "libstdc++.so.6": ["g"], "libLLVM.so.19": []}
    load = alone(build(tmp_path / "hsdis.so", "riscv64-linux", imports=imports))

    states = [library.state for library in load.library.dependencies]
    assert states == [LoadState.ASSUMED, LoadState.ASSUMED, LoadState.FAILED]
    assert [problem.name for problem in load.problems] == ["libLLVM.so.19"]


def test_absolute_links_stay_inside_the_sysroot(tmp_path):
    root = tmp_path / "root"
    build(root / "opt/libz-real.so", "aarch64-linux", exports=["f"], libc=False)
    (root / "usr/lib64").mkdir(parents=True)
    (root / "lib64").symlink_to("/usr/lib64")
    (root / "usr/lib64/libz.so.1").symlink_to("/../../opt/libz-real.so")
    (root / "usr/lib64/libloop.so").symlink_to("/lib64/libloop.so")
    imports = {"libz.so.1": ["&f"], "libloop.so": []}

    load = alone(build(tmp_path / "a.so", "aarch64-linux", imports=imports, libc=False), root)

    assert [library.path for library in load.library.dependencies] == [
        root / "lib64/libz.so.1",
        None,
    ]


def test_sysroot_must_be_a_folder(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        Machine.foreign("linux", tmp_path / "none")


@pytest.mark.lab
def test_cache_is_read_as_ldconfig_reads_it():
    cache = Path("/etc/ld.so.cache").read_bytes()
    listed = re.findall(r"\t(\S+) \(.*\) => (.*)", run("/sbin/ldconfig", "-p"))
    assert listed
    for name, path in listed[::10]:
        assert path in cached_paths(cache, name, "x86_64")


@pytest.mark.lab
@given(st.data())
def test_damaged_cache_is_no_error(data):
    cache = bytearray(Path("/etc/ld.so.cache").read_bytes())
    cache[data.draw(st.integers(0, 200))] = data.draw(st.integers(0, 255))
    cut = bytes(cache[: data.draw(st.integers(0, len(cache)))])
    assert len(cached_paths(cut, "libc.so.6", "x86_64")) <= 4


@pytest.mark.parametrize(("indexed", "expected"), [(True, "ok"), (False, "missing-dependency")])
@pytest.mark.lab
def test_library_known_only_to_the_cache(indexed, expected, tmp_path):
    sysroot = tmp_path / "root"
    shutil.copytree("/lib64", sysroot / "lib64")
    (sysroot / "usr/lib/x86_64-linux-gnu").mkdir(parents=True)
    shutil.copy("/lib/x86_64-linux-gnu/libc.so.6", sysroot / "usr/lib/x86_64-linux-gnu")
    build(sysroot / "opt/llvm/liba.so", soname="liba.so")
    (sysroot / "etc").mkdir()
    (sysroot / "etc/ld.so.conf").write_text("/opt/llvm\n" if indexed else "")
    run("/sbin/ldconfig", "-r", sysroot)
    setup, root = Setup({"lib/hsdis.so": Lib("liba.so")}, expected), tmp_path / "jdk"

    assert_agreement(setup, root, *on_linux(setup, root, "linux", sysroot=sysroot))


@pytest.mark.parametrize(
    ("suite", "package", "library", "expected"),
    [
        ("bookworm", "openjdk-17-jre-headless", Lib(execstack=True), "executable-stack, warning"),
        ("trixie", "wine64", Lib(execstack=True), "executable-stack"),
        (
            "bookworm",
            "openjdk-17-jre-headless",
            Lib(imports={"libc.so.6": ["strlcpy@GLIBC_2.38"]}),
            "missing-version",
        ),
        ("trixie", "wine64", Lib(imports={"libc.so.6": ["strlcpy@GLIBC_2.38"]}), "ok"),
    ],
)
@pytest.mark.lab
def test_old_and_new_glibc_on_arm64(suite, package, library, expected, tmp_path):
    setup, sysroot = (
        Setup({"lib/hsdis.so": library}, expected),
        debian.sysroot(suite, "arm64", package),
    )
    assert_agreement(setup, tmp_path, *on_linux(setup, tmp_path, "linux", "aarch64", sysroot))


@pytest.mark.parametrize("target", jvms.EMULATED)
@pytest.mark.lab
def test_jdk_for_another_cpu_binds_in_its_sysroot(target):
    jvm = jvms.emulated_jvm(target)
    machine = Machine.foreign("linux", jvm.sysroot)
    process = SimulatedProcess.java(
        machine, jvm.home / "bin/java", jvm.home / "lib/server/libjvm.so"
    )

    load = process.load(jvm.home / "lib/libnio.so")

    assert (process.startup_problems, load.problems) == ((), ())
    assert load.library.binary.cpu == target.partition("-")[0]


@pytest.mark.lab
def test_fifo_among_the_candidates_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "liba.so")
    plugin = build(tmp_path / "hsdis.so", imports={"liba.so": []}, rpath=["$ORIGIN"])
    (problem,) = alone(plugin).problems
    assert problem.cause is LoadFailure.NOT_A_LIBRARY
    assert problem.message == "hsdis.so needs liba.so, which is a FIFO."


@pytest.mark.lab
def test_unreadable_file_is_passed_over():
    with tempfile.TemporaryDirectory() as name:  # others may not enter pytest's own folders
        folder = Path(name)
        folder.chmod(0o755)
        build(folder / "x/liba.so").chmod(0)
        readable = build(folder / "y/liba.so")
        plugin = build(folder / "a.so", imports={"liba.so": []}, rpath=["$ORIGIN/x", "$ORIGIN/y"])
        alone(plugin)  # imports all that is needed, while it is still allowed to
        user = os.geteuid()
        os.seteuid(user or NOBODY)  # root can read anything
        try:
            library = alone(plugin).library.dependencies[0]
        finally:
            os.seteuid(user)

    assert library.path == readable
    assert library.candidates[0].reason == "cannot be read: Permission denied"


@pytest.mark.lab
def test_long_chain_of_dependencies(tmp_path):
    link = build(tmp_path / "template", imports={"lib0000.so": []}, runpath=["$ORIGIN"], libc=False)
    content = link.read_bytes()
    for index in range(1200):
        following = f"lib{(index + 1) % 1200:04}.so".encode()
        (tmp_path / f"lib{index:04}.so").write_bytes(content.replace(b"lib0000.so", following))

    load = alone(tmp_path / "lib0000.so")

    assert load.succeeds
    assert max(depth for depth, _ in load.library.walk()) == 1200
