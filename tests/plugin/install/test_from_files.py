"""Installs in a small Windows JDK, where the proof goes by the files alone."""

import zipfile
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.plugin.doctor.survey import survey
from hsdisctl.plugin.install import installer
from hsdisctl.plugin.install.installer import InstallOptions, install, plan_install, uninstall
from hsdisctl.plugin.install.package import from_file
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes import store
from tests.lab.libraries import build
from tests.lab.plugins import ENTRY
from tests.support.progress import Recorder
from tests.support.small_jdk import small_jdk
from tests.support.trees import snapshot

TARGET = "aarch64-windows"
NAME = "hsdis-aarch64.dll"
FULL = ["LLVMCreateDisasm", "LLVMContextCreate"]
STAND_IN = ["LLVMCreateDisasm", "hsdisctl_stand_in"]


@pytest.fixture
def jdk(tmp_path):
    return small_jdk(tmp_path / "jdk", TARGET)


def plugin_in(folder, llvm_exports=None):
    if llvm_exports:
        build(folder / "LLVM-C.dll", TARGET, exports=llvm_exports)
    imports = {"LLVM-C.dll": ["LLVMCreateDisasm"]}
    return InstallOptions(file=build(folder / NAME, TARGET, exports=[ENTRY], imports=imports))


def test_a_dependency_goes_in_first_and_comes_out_again(jdk, tmp_path):
    options, before = plugin_in(tmp_path / "dist", FULL), snapshot(jdk.home)
    planned = plan_install(jdk, options).changes
    assert snapshot(jdk.home) == before

    result = install(jdk, options)

    assert result.changes == planned
    assert planned.placed == (jdk.home / "bin/LLVM-C.dll", jdk.home / "bin" / NAME)
    assert result.proof.printed is None
    assert list(survey([jdk])) == ["installed"]
    assert not install(jdk, options).changes
    uninstall(result.site)
    assert snapshot(jdk.home) == before


@pytest.mark.parametrize("earlier_install", [False, True])
def test_a_plugin_that_cannot_load_is_rolled_back(earlier_install, jdk, tmp_path):
    if earlier_install:
        install(jdk, plugin_in(tmp_path / "good", FULL))
    (jdk.home / "bin/server" / NAME).write_text("someone else's")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in jdk.home.rglob("*")}

    before = contents()
    with pytest.raises(HsdisctlError, match="was undone") as raised:
        install(jdk, plugin_in(tmp_path / "alone"))
    assert "needs LLVM-C.dll" in raised.value.details[0]
    assert contents() == before


@pytest.mark.parametrize(
    ("target", "exports", "complaint"),
    [("x86_64-windows", [ENTRY], "is built for x86_64"), (TARGET, ["f"], "does not export")],
)
def test_an_unfit_library_is_refused(target, exports, complaint, jdk, tmp_path):
    with pytest.raises(InputError, match=complaint):
        install(jdk, InstallOptions(file=build(tmp_path / NAME, target, exports=exports)))


@pytest.mark.parametrize(("target", "is_kept"), [(TARGET, True), ("x86_64-windows", False)])
def test_the_users_dll_is_kept_if_it_can_load(target, is_kept, jdk, tmp_path):
    theirs = build(jdk.home / "bin/llvm-c.dll", target, exports=FULL)
    before = snapshot(jdk.home)

    changes = install(jdk, plugin_in(tmp_path / "dist", STAND_IN)).changes

    assert (changes.kept, changes.displaced) == (((theirs,), ()) if is_kept else ((), (theirs,)))
    uninstall(InstallSite.inside(jdk))
    assert snapshot(jdk.home) == before


def test_a_stand_in_does_not_replace_the_full_dll_of_an_earlier_install(jdk, tmp_path):
    install(jdk, plugin_in(tmp_path / "full", FULL))
    install(jdk, plugin_in(tmp_path / "dist", STAND_IN))
    full = (tmp_path / "full/LLVM-C.dll").read_bytes()
    assert (jdk.home / "bin/LLVM-C.dll").read_bytes() == full


@pytest.mark.parametrize("name", ["../../outside", "..", "/etc/passwd"])
def test_a_receipt_cannot_name_a_file_outside_the_jdk(name, jdk):
    assert InstallSite.inside(jdk).path_of(name) is None


@pytest.fixture
def download(tmp_path):
    """Makes a zip of small plugins, from the name and target of each."""

    def make(members):
        with zipfile.ZipFile(tmp_path / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, target in members.items():
                plugin = build(tmp_path / "plugin", target, exports=["decode_instructions_virtual"])
                archive.writestr(name, plugin.read_bytes())
        return tmp_path / "download.zip"

    return make


@pytest.mark.parametrize("folder", ["", "zipped again/", "../../"])
def test_an_archive_and_its_unpacked_folder_give_the_plugin(folder, download, tmp_path):
    jdk = small_jdk(tmp_path / "arm", "aarch64-linux")
    archive = download({f"{folder}hsdis-aarch64.so": "aarch64-linux"})
    plugin = (tmp_path / "plugin").rename(tmp_path / "hsdis-aarch64.so").read_bytes()
    assert from_file(archive, jdk).plugin == from_file(tmp_path, jdk).plugin == plugin


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({"hsdis-aarch64.dll": "aarch64-windows"}, "has no hsdis-aarch64.so"),
        ({"hsdis-aarch64.so": "aarch64-linux-musl"}, "is built for aarch64-linux-musl"),
        ({f"{x}/hsdis-aarch64.so": "aarch64-linux" for x in "ab"}, "has more than one"),
    ],
)
def test_the_wrong_archive_is_refused_with_the_right_ones_name(
    members, problem, download, tmp_path
):
    with pytest.raises(InputError, match=f"download.zip {problem}") as refusal:
        from_file(download(members), small_jdk(tmp_path / "arm", "aarch64-linux"))
    assert "hsdis-aarch64-linux.zip" in refusal.value.next_step


@pytest.mark.parametrize("damage", [lambda x: x[:-40], lambda x: x[:60] + bytes(40) + x[100:]])
def test_a_damaged_archive_is_called_so(damage, download, tmp_path):
    archive = download({"hsdis-aarch64.so": "aarch64-linux"})
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        from_file(archive, small_jdk(tmp_path / "arm", "aarch64-linux"))


@pytest.fixture
def built(jdk, tmp_path, monkeypatch):
    """The store's entry that stands for any build."""
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    contents = {NAME: build(tmp_path / NAME, TARGET, exports=[ENTRY]).read_bytes()}
    contents[NAME + store.NOTICE_SUFFIX] = b"terms"
    entry = store.add("made", "capstone", jdk.target, contents, {})
    monkeypatch.setattr(installer.engine, "build", lambda *_: SimpleNamespace(entry=entry))
    monkeypatch.setattr(installer.engine, "find", lambda _: entry)
    return entry


def test_a_recipes_plugin_is_installed_with_its_notice(built, jdk):
    planned = plan_install(jdk, InstallOptions())
    result = install(jdk, InstallOptions(), progress := Recorder())
    assert (result.origin, result.changes) == ("capstone", planned.changes)
    assert [each.name for each in result.changes.placed] == [NAME + store.NOTICE_SUFFIX, NAME]
    assert progress.steps == ["Prove that it prints assembly"]
    assert uninstall(result.site, dry_run=True).removed == result.changes.placed
    assert jdk.plugin_path.exists()


def test_our_plugin_is_not_called_installed_once_another_hides_it(built, jdk):
    install(jdk, InstallOptions())
    build(jdk.jvm_library.with_name(NAME), TARGET, exports=[ENTRY])
    assert list(survey([jdk])) == ["other-plugin"]


def test_a_dependency_that_has_gone_breaks_an_install(jdk, tmp_path):
    install(jdk, plugin_in(tmp_path / "dist", FULL))
    (jdk.home / "bin/LLVM-C.dll").unlink()
    assert list(survey([jdk])) == ["broken"]


def test_one_jdks_plugin_says_nothing_of_the_next(jdk, tmp_path):
    build(jdk.plugin_path, TARGET, exports=[ENTRY])
    bare = small_jdk(tmp_path / "bare", TARGET)
    assert list(survey([bare, jdk, bare])) == ["not-installed", "other-plugin", "not-installed"]
