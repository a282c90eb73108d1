"""The files of `nox -s release`, and what people do with them."""

import json
import os
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import PureWindowsPath

import pytest

import make_release
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.digests import sha256
from hsdisctl.plugin.recipes.sources import pins
from hsdisctl.target import all_targets, host
from tests.lab import jvms, wine
from tests.lab.cache import ROOT, run
from tests.support import installed
from tests.support.java import has_assembly, output_of, print_hashcode
from tests.support.trees import snapshot


def made_up_dist(folder, monkeypatch, targets=None):
    """A wheel whose plugins are a few bytes each."""
    monkeypatch.setenv("HSDISCTL_HOME", str(folder / "home"))
    (dist := folder / "dist").mkdir(parents=True)
    (dist / make_release.SDIST).write_bytes(b"source")
    inputs = {"zig": pins()["zig"].archives[0].sha256}
    with zipfile.ZipFile(dist / make_release.WHEEL, "w") as wheel:
        for target in targets or all_targets():
            name = target.plugin_name
            contents = {name: str(target).encode(), name + store.NOTICE_SUFFIX: b"licences"}
            entry = store.add(str(target), "capstone", target, contents, inputs)
            for file in sorted(entry.folder.iterdir()):
                member = zipfile.ZipInfo(f"hsdisctl/shipped/plugins/{target}/{file.name}")
                wheel.writestr(member, file.read_bytes())
    return dist


def digests(folder):
    return {file.name: sha256(file) for file in folder.iterdir()}


def test_every_target_has_an_archive_that_the_index_and_checksums_cover(tmp_path, monkeypatch):
    dist = made_up_dist(tmp_path, monkeypatch)
    make_release.complete(dist)

    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=dist).splitlines()
    assert {line.removesuffix(": OK") for line in checked} == digests(dist).keys() - {"SHA256SUMS"}
    index = json.loads((dist / "index.json").read_text())
    assert len(index["targets"]) == 14
    for target, listed in zip(all_targets(), index["targets"], strict=True):
        assert listed["sha256"] == sha256(dist / f"hsdis-{target}.zip")
        assert {8, 21, 27} <= set(listed["jdks"])
        assert listed["inputs"][0]["version"] == pins()["zig"].version
        with zipfile.ZipFile(dist / listed["archive"]) as archive:
            assert archive.read(listed["plugin"]) == str(target).encode()
            assert archive.read(f"{target.plugin_name}.NOTICE.txt") == b"licences"
            assert len(archive.read("README.txt").splitlines()) == 3
            assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_a_wheel_that_lacks_a_target_makes_no_release(tmp_path, monkeypatch):
    dist = made_up_dist(tmp_path, monkeypatch, all_targets()[:-1])
    with pytest.raises(SystemExit, match="no plugin for aarch64-macos"):
        make_release.complete(dist)
    assert len(digests(dist)) == 2


@pytest.mark.heavy
def test_two_releases_in_different_folders_have_the_same_bytes(tmp_path):
    made = []
    for folder in (tmp_path / "first", tmp_path / "the second, é/deeper"):
        run("git", "clone", installed.CHECKOUT, folder / "clone")
        shutil.copytree(ROOT / "downloads", folder / "home/downloads", copy_function=os.symlink)
        options = {"env": os.environ | {"HSDISCTL_HOME": str(folder / "home")}, "timeout": 3600}
        nox = ("--python", sys.executable, "nox", "-s", "release")
        installed.uv("tool", "run", *nox, cwd=folder / "clone", **options)
        assert len(list(folder.glob("home/store/*"))) == 14
        made.append(digests(folder / "clone/dist"))
    assert made[0] == made[1]
    assert len(made[0]) == 18


@pytest.fixture
def archive_for(plugin_for, tmp_path):
    def write(target):
        return make_release.write_archive(store.read(plugin_for(str(target)).parent), tmp_path)

    return write


def follow_the_three_lines(archive, home, is_jdk_8=False):
    """Copies the plugin where they say, and returns the arguments for java that they give."""
    shutil.unpack_archive(archive, unpacked := archive.with_suffix(""))
    text = (unpacked / "README.txt").read_text()
    plugin, jvm, *folders = re.search(
        r"copy (\S+) .* holds (\S+): usually (\S+), or (\S+) in JDK 8", text
    ).groups()
    folder = home / PureWindowsPath(folders[is_jdk_8]).as_posix()
    assert (folder / jvm).is_file()
    shutil.copy(unpacked / plugin, folder)
    return shlex.split(re.search(r"run: java (.+)", text)[1])


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 27])
def test_unpacked_by_hand_in_a_linux_jdk(version, archive_for, tmp_path):
    home = jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "jdk")
    arguments = follow_the_three_lines(archive_for("x86_64-linux"), home, version == 8)
    assert has_assembly(output_of([home / "bin/java", *arguments], env={}))


@pytest.mark.lab
def test_unpacked_by_hand_in_a_windows_jdk(archive_for, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    arguments = follow_the_three_lines(archive_for("x86_64-windows"), home)
    java = wine.x64().command(home / "bin/java.exe", *arguments)
    assert has_assembly(output_of(java, env=wine.x64().environment))


def test_the_doctor_knows_a_plugin_that_was_unpacked_by_hand(hsdisctl, archive_for, jdk_copy):
    follow_the_three_lines(archive_for(host()), jdk_copy)
    assert "hsdisctl's own" in hsdisctl("doctor", jdk_copy, "--no-run").stdout
    plugin = jdk_copy / "lib/server" / host().plugin_name
    plugin.write_bytes(plugin.read_bytes().replace(b"from hsdisctl", b"from a friend"))
    report = json.loads(hsdisctl("doctor", jdk_copy, "--no-run", "--json").stdout)
    assert (report["loaded"], report["own_plugin"]) == (str(plugin), False)


def test_install_from_an_archive(hsdisctl, archive_for, jdk_copy):
    before, archive = snapshot(jdk_copy), archive_for(host())
    answer = json.loads(hsdisctl("install", jdk_copy, "--from", archive, "--json").stdout)
    (result,) = answer["results"]
    assert (result["origin"], result["proof"], len(result["placed"])) == (str(archive), "jvm", 2)
    assert has_assembly(print_hashcode(jdk_copy))
    hsdisctl("uninstall", jdk_copy)
    assert snapshot(jdk_copy) == before
