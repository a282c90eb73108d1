"""`install` and `uninstall` on copies of real JDKs."""

import json
import os
import shutil

import pytest

from hsdisctl.jdk.identify import identify
from tests.lab import jvms, libraries, plugins
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot

lab = pytest.mark.lab


@pytest.fixture
def jdk(jdk_copy):
    return identify(jdk_copy)


def doctor(hsdisctl, home, status):
    return json.loads(hsdisctl("doctor", home, "--json", status=status).stdout)


def round_trip(hsdisctl, home):
    before = snapshot(home)
    assert [each["id"] for each in doctor(hsdisctl, home, 1)["findings"]] == ["not-installed"]
    assert not has_assembly(print_hashcode(home))

    assert "proved" in hsdisctl("install", home).stdout
    assert has_assembly(print_hashcode(home))
    report = doctor(hsdisctl, home, 0)
    assert (report["ok"], report["ran"], report["findings"]) == (True, True, [])

    installed = snapshot(home)
    assert "already installed" in hsdisctl("install", home).stdout
    assert snapshot(home) == installed

    hsdisctl("uninstall", home)
    assert snapshot(home) == before
    assert "nothing of hsdisctl's" in hsdisctl("uninstall", home).stdout


def test_the_main_job_on_this_machines_jdk(hsdisctl, machine_jdk, tmp_path):
    round_trip(hsdisctl, jvms.copy_jdk(machine_jdk, tmp_path / "a JDK [é] 100%"))


@lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_the_main_job_on_each_version(version, hsdisctl, tmp_path):
    round_trip(hsdisctl, jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "jdk"))


def test_a_dry_run_shows_the_plan_and_touches_nothing(hsdisctl, jdk, tmp_path):
    jdk.plugin_path.write_text("someone else's")
    before = snapshot(jdk.home)
    shown = hsdisctl("install", jdk.home, "--dry-run", env={"HSDISCTL_HOME": tmp_path / "home"})
    assert f"would move aside {jdk.plugin_path}" in shown.stdout
    assert f"would place {jdk.plugin_path}" in shown.stdout
    assert snapshot(jdk.home) == before
    assert not (tmp_path / "home").exists()


def test_other_plugins_are_moved_aside_and_restored(hsdisctl, jdk, host_plugin, tmp_path):
    first, second, ours, _ = jdk.search_order()
    outside, linked = tmp_path / "outside", tmp_path / "linked"
    outside.write_text("the target of a symbolic link")
    linked.write_text("the other name of a hard link")
    shutil.copy(host_plugin, first)
    second.hardlink_to(linked)
    ours.symlink_to(outside)
    before = snapshot(tmp_path)

    said = hsdisctl("install", jdk.home).stdout
    assert all(f"moved aside {path} " in said for path in (first, second, ours))
    assert doctor(hsdisctl, jdk.home, 0)["loaded"] == str(ours)
    assert outside.read_text() == "the target of a symbolic link"

    hsdisctl("uninstall", jdk.home)
    assert snapshot(tmp_path) == before
    assert second.samefile(linked)


def test_uninstall_needs_only_the_jdk_even_after_a_move(hsdisctl, jdk, tmp_path):
    jdk.plugin_path.write_text("someone else's")
    before = snapshot(jdk.home)
    hsdisctl("install", jdk.home)
    moved = jdk.home.rename(tmp_path / "moved")
    hsdisctl("uninstall", moved, env={"HSDISCTL_HOME": tmp_path / "empty"})
    assert snapshot(moved) == before


def test_a_plugin_that_replaced_ours_is_left_and_the_displaced_one_kept(hsdisctl, jdk):
    jdk.plugin_path.write_text("the first")
    hsdisctl("install", jdk.home)
    jdk.plugin_path.write_text("from a JDK upgrade")
    assert "someone replaced it" in hsdisctl("uninstall", jdk.home).stdout
    kept = {path.name: path.read_text() for path in jdk.plugin_path.parent.glob("*hsdis*")}
    name = jdk.plugin_path.name
    assert kept == {name: "from a JDK upgrade", f"{name}.displaced-1": "the first"}


def test_two_displaced_generations_both_come_back(hsdisctl, jdk):
    for text in ("the first", "the second"):
        jdk.plugin_path.write_text(text)
        hsdisctl("install", jdk.home)
    hsdisctl("uninstall", jdk.home)
    kept = [path.read_text() for path in sorted(jdk.plugin_path.parent.glob("*hsdis*"))]
    assert kept == ["the second", "the first"]


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "pla', b"[]", b"\xff\xfe"])
@pytest.mark.parametrize("reinstall", [False, True])
def test_a_damaged_receipt_loses_nothing(damage, reinstall, hsdisctl, jdk):
    jdk.plugin_path.write_text("someone else's")
    before = snapshot(jdk.home)
    hsdisctl("install", jdk.home)
    next(jdk.home.rglob("receipt.json")).write_bytes(damage)
    if reinstall:
        hsdisctl("install", jdk.home)
    hsdisctl("uninstall", jdk.home)
    assert snapshot(jdk.home) == before


def test_a_receipt_from_a_newer_release_is_not_acted_on(hsdisctl, jdk):
    hsdisctl("install", jdk.home)
    next(jdk.home.rglob("receipt.json")).write_text('{"format": 2}')
    assert "newer hsdisctl" in hsdisctl("uninstall", jdk.home, status=1).stderr
    assert jdk.plugin_path.exists()


def test_format_1_opens(hsdisctl, jdk):
    state = jdk.plugin_path.with_name(".hsdisctl")
    (state / "displaced").mkdir(parents=True)
    (state / "displaced/1-server%2Fhsdis-amd64.so").write_text("theirs")
    (state.parent / "hsdis-amd64.so").write_text("")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    outside = jdk.home.parent / "outside"
    outside.write_text("")
    placed = [{"path": str(name), "sha256": empty} for name in ("hsdis-amd64.so", outside)]
    receipt = {"format": 1, "origin": "capstone", "placed": placed, "inputs": {}}
    (state / "receipt.json").write_text(json.dumps(receipt))

    hsdisctl("uninstall", jdk.home)
    assert (state.parent / "server/hsdis-amd64.so").read_text() == "theirs"
    assert not list(state.parent.glob("*hsdis*"))
    assert outside.exists(), "a receipt has no say outside its JDK"


def test_from_takes_a_library_built_elsewhere(hsdisctl, jdk, tmp_path):
    hsdisctl("build", "--jdk", jdk.home, "--output", tmp_path / "out")
    library = tmp_path / "out" / jdk.plugin_path.name
    hsdisctl("install", jdk.home, "--from", library, env={"HSDISCTL_HOME": tmp_path / "empty"})
    assert has_assembly(print_hashcode(jdk.home))
    assert jdk.plugin_path.with_name(library.name + ".NOTICE.txt").exists()


@lab
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"target": "aarch64-linux", "exports": [plugins.ENTRY]}, "built for aarch64-linux"),
        (
            {"target": "x86_64-linux-musl", "exports": [plugins.ENTRY]},
            "built for x86_64-linux-musl",
        ),
        ({"exports": ["something_else"]}, "does not export"),
        ({"exports": [plugins.ENTRY], "execstack": True}, "executable stack"),
    ],
)
def test_from_inspects_the_library_first(options, complaint, hsdisctl, jdk, tmp_path):
    library = libraries.build(tmp_path / "plugin.so", **options)
    assert complaint in hsdisctl("install", jdk.home, "--from", library, status=2).stderr
    assert not jdk.plugin_path.exists()


@lab
@pytest.mark.parametrize("earlier_install", [False, True])
@pytest.mark.parametrize(
    ("statements", "options", "complaint"),
    [
        ("", {}, "printed no assembly"),
        ("*(volatile int *)0 = 1;", {}, "crashed in"),
        ("", {"imports": {"libgone.so.1": ["gone"]}}, "needs libgone.so.1"),
    ],
)
def test_a_plugin_that_fails_its_proof_is_rolled_back(
    statements, options, complaint, earlier_install, hsdisctl, jdk, host_plugin, tmp_path
):
    if earlier_install:
        hsdisctl("install", jdk.home)
    jdk.search_order()[1].write_text("someone else's")
    library = plugins.doing(tmp_path / "plugin.so", statements, **options)
    before = snapshot(tmp_path)
    a_good_one_elsewhere = {"LD_LIBRARY_PATH": host_plugin.parent}
    arguments = ("install", jdk.home, "--from", library)
    assert (
        complaint in hsdisctl(*arguments, status=1, env=a_good_one_elsewhere, cwd=tmp_path).stderr
    )
    assert contents(snapshot(tmp_path)) == contents(before)


def contents(state):
    return {name: (*entry[:2], entry[-1]) for name, entry in state.items()}


@lab
def test_a_dll_travels_with_the_plugin_and_lands_in_bin(hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    imports = {"LLVM-C.dll": ["LLVMCreateDisasm"], "VCRUNTIME140.dll": ["memcpy"]}
    plugin = libraries.build(
        tmp_path / "dist/hsdis-amd64.dll",
        "x86_64-windows",
        exports=[plugins.ENTRY],
        imports=imports,
    )
    libraries.build(home / "bin/vcruntime140.dll", "x86_64-windows", exports=["memcpy"])
    before = snapshot(home)
    assert "needs LLVM-C.dll" in hsdisctl("install", home, "--from", plugin, status=1).stderr

    libraries.build(tmp_path / "dist/llvm-c.dll", "x86_64-windows", exports=["LLVMCreateDisasm"])
    libraries.build(tmp_path / "dist/vcruntime140.dll", "x86_64-windows", exports=["memcpy"])
    result = json.loads(hsdisctl("install", home, "--from", plugin, "--json").stdout)["results"][0]
    assert result["proof"] == "files"
    assert result["placed"] == [str(home / "bin/LLVM-C.dll"), str(home / "bin/hsdis-amd64.dll")]
    hsdisctl("uninstall", home)
    assert snapshot(home) == before


@lab
def test_the_target_comes_from_the_jvm_library(hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.emulated_jvm("aarch64-linux").home, tmp_path / "jdk-17-windows-x64")
    (home / "release").write_text('JAVA_VERSION="17"\nOS_NAME="Windows"\nOS_ARCH="amd64"\n')
    assert "checked from its files only" in hsdisctl("install", home).stdout
    assert (home / "lib/hsdis-aarch64.so").exists()


def test_a_jvm_that_is_a_link_to_another_jdk_is_not_followed(hsdisctl, jdk, machine_jdk, tmp_path):
    farm = tmp_path / "farm"
    shutil.copytree(jdk.home, farm, copy_function=os.symlink)
    before = snapshot(jdk.home)
    assert "outside this JDK" in hsdisctl("install", farm, status=1).stderr
    assert snapshot(jdk.home) == before


def test_output_does_not_replace_someone_elses_plugin(hsdisctl, jdk):
    jdk.plugin_path.write_text("someone else's")
    errors = hsdisctl("build", "--output", jdk.plugin_path.parent, status=2).stderr
    assert "was not replaced" in errors
    assert jdk.plugin_path.read_text() == "someone else's"


def test_no_jdk_is_touched_if_one_name_is_wrong(hsdisctl, jdk, tmp_path):
    errors = hsdisctl("install", jdk.home, tmp_path / "nothing", status=2).stderr
    assert "is not a JDK" in errors
    assert not jdk.plugin_path.exists()


def test_cleaning_the_cache_breaks_no_install(hsdisctl, jdk, host_plugin, tmp_path):
    home = {"HSDISCTL_HOME": tmp_path / "home"}
    shutil.copytree(host_plugin.parent, tmp_path / "home/store" / host_plugin.parent.name)
    theirs = tmp_path / "home/logs/gc-202405011200.log"
    theirs.parent.mkdir()
    theirs.write_text("not the cache's")
    before = snapshot(jdk.home)
    hsdisctl("install", "--user", "--offline", jdk.home, env=home)
    hsdisctl("install", "--offline", jdk.home, env=home)

    report = json.loads(hsdisctl("cache", "--clean", "--json", env=home).stdout)
    assert report["freed_bytes"] > host_plugin.stat().st_size
    assert not list(tmp_path.glob("home/store/*"))
    assert theirs.exists()
    assert has_assembly(print_hashcode(jdk.home))
    hsdisctl("uninstall", jdk.home, env=home)
    assert snapshot(jdk.home) == before
    java = ("run", "--", jdk.java, *jvms.PRINT_HASHCODE, "-version")
    assert has_assembly(hsdisctl(*java, env=home | {"PIP_NO_INDEX": 1}).stdout)
