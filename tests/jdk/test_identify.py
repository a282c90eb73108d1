"""What a path is, and which JDK a name means."""

import json
import shutil

import pytest

from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.identify import identify
from hsdisctl.target import parse_target
from tests.lab import jvms, plugins

lab = pytest.mark.lab


def skeleton(home, source, release=None):
    """Enough of a JDK to be identified: a launcher and a real JVM library."""
    (home / "bin").mkdir(parents=True)
    (home / "lib/server").mkdir(parents=True)
    shutil.copy(source.java, home / "bin")
    shutil.copy(source.jvm_library, home / "lib/server")
    if release is not None:
        (home / "release").write_bytes(release)
    return home


@pytest.fixture(scope="module")
def real(machine_jdk):
    return identify(machine_jdk)


@pytest.mark.parametrize(
    ("spelling", "target"),
    [
        ("windows-aarch64", "aarch64-windows"),
        ("ARM64-Windows", "aarch64-windows"),
        ("darwin-x64", "x86_64-macos"),
        ("x86-64-linux", "x86_64-linux"),
        ("linux/amd64", "x86_64-linux"),
        ("x86_64-unknown-linux-musl", "x86_64-linux-musl"),
        ("alpine-arm64", "aarch64-linux-musl"),
        ("i686-win32", "x86-windows"),
    ],
)
def test_usual_spellings_of_targets(spelling, target):
    assert str(parse_target(spelling)) == target


@pytest.mark.parametrize("spelling", ["", "linux", "arm64", "s390x-windows", "x64-arm64-linux"])
def test_an_unknown_target_lists_the_known(spelling):
    with pytest.raises(InputError) as refusal:
        parse_target(spelling)
    assert "aarch64-windows" in refusal.value.next_step


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("1.8.0_472-b08", (8, 0, 472)),
        ("8u472", (8, 0, 472)),
        ("1.8", (8,)),
        ("11.0.2+9", (11, 0, 2)),
        ("26-ea", (26,)),
        ("21-ubuntu", (21,)),
        ("unknown", None),
    ],
)
def test_versions(text, version):
    assert manifest.parse_version(text) == version


@pytest.mark.parametrize("within", ["", "Contents/Home", "lib/jvm", "libexec"])
def test_a_home_is_found_from_around_it_and_through_links(within, real, tmp_path):
    home = skeleton(tmp_path / "package" / within, real)
    (tmp_path / "java").symlink_to(home / "bin/java")
    for path in (tmp_path / "package", home, home / "bin", home / "bin/java", tmp_path / "java"):
        assert identify(path).home == home


@pytest.mark.parametrize("link", ["bin", "bin/java"])
def test_a_package_that_only_links_to_its_home(link, real, tmp_path):
    home = skeleton(tmp_path / "lib/openjdk", real)
    (tmp_path / link).parent.mkdir(exist_ok=True)
    (tmp_path / link).symlink_to(home / link)
    assert identify(tmp_path).home == home


@pytest.mark.parametrize("release", [None, b"", b"\xff\xfe\0", b'MODULES="java.base"\n'])
def test_a_thin_release_file_leaves_it_to_the_jvm_library(release, real, tmp_path):
    jdk = identify(skeleton(tmp_path, real, release))
    assert (jdk.version, jdk.target, jdk.vm) == (real.version, real.target, "HotSpot")


def test_a_release_file_saved_by_notepad(real, tmp_path):
    release = b'\xef\xbb\xbfJAVA_VERSION="99.0.1"\r\nIMPLEMENTOR="Acme"\r\n'
    jdk = identify(skeleton(tmp_path, real, release))
    assert (jdk.version, jdk.vendor) == ((99, 0, 1), "Acme")
    assert jdk.row == manifest.rows()[-1]
    assert "newer than the manifest" in manifest.caveat(jdk.version)


def test_every_public_release_file(corpus, real, tmp_path):
    for path in (corpus / "release").iterdir():
        jdk = identify(skeleton(tmp_path / path.stem, real, path.read_bytes()))
        assert f"{jdk.version[0]}" in path.stem, path
        is_marked = "openj9" in path.stem or "semeru" in path.stem
        assert (jdk.vm == "OpenJ9") == is_marked, path


def test_openj9_without_a_marker_is_known_by_its_files(real, tmp_path):
    home = skeleton(tmp_path, real, b'JAVA_VERSION="1.8.0"\n')
    (home / "lib/compressedrefs").mkdir()
    (home / "lib/compressedrefs/libj9vm29.so").touch()
    assert identify(home).vm == "OpenJ9"


@lab
def test_jvm_cfg_picks_the_default_vm(real, tmp_path):
    home = skeleton(tmp_path, real)
    (home / "lib/zero").mkdir()
    shutil.copy(plugins.zero_vm(), home / "lib/zero")
    assert identify(home).vm == "HotSpot"
    (home / "lib/jvm.cfg").write_text("# first wins\n-zero KNOWN\n-server KNOWN\n")
    assert identify(home).vm == "Zero"


@lab
def test_real_jdks_of_every_kind():
    eight = jvms.linux_jdk(8)
    assert identify(eight / "jre/bin/java").home == eight
    found = [identify(home) for home in (eight, jvms.windows_jdk(17).parents[2], jvms.macos_jre())]
    assert [(jdk.version[0], str(jdk.plugin_path.relative_to(jdk.home))) for jdk in found[:2]] == [
        (8, "jre/lib/amd64/hsdis-amd64.so"),
        (17, "bin/hsdis-amd64.dll"),
    ]
    assert found[2].plugin_path == found[2].home / "lib/hsdis-aarch64.dylib"
    for target in jvms.EMULATED:
        assert str(identify(jvms.emulated_jvm(target).home).target) == target


@pytest.mark.parametrize("name", ["missing", "empty", "notes.txt"])
def test_a_path_that_is_no_jdk(name, hsdisctl, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    error = json.loads(hsdisctl("install", tmp_path / name, "--json", status=2).stdout)["error"]
    assert "is not a JDK" in error["message"]
    assert "bin/java" in error["next_step"]


def test_java_home_wins_over_path_and_the_difference_is_said(hsdisctl, real, tmp_path):
    home = skeleton(tmp_path, real)
    result = hsdisctl("doctor", "--no-run", env={"JAVA_HOME": home}, status=1)
    assert f"at {home}" in result.stdout
    assert f"The java on PATH is another: {real}" in result.stderr
    assert "JAVA_HOME" in hsdisctl("doctor", env={"JAVA_HOME": home / "gone"}, status=2).stderr


def test_a_shim_on_path_is_asked_for_its_home(hsdisctl, real, tmp_path):
    shim = tmp_path / "java"
    shim.write_text(f'#!/bin/sh\nexec "{real.java}" "$@"\n')
    shim.chmod(0o755)
    shown = hsdisctl("doctor", "--no-run", env={"JAVA_HOME": None, "PATH": tmp_path}, status=None)
    assert f"at {real.home}" in shown.stdout


def test_list_finds_each_jdk_once_wherever_it_lives(hsdisctl, real, host_plugin, tmp_path):
    user = tmp_path / "user [1]"
    places = {
        ".sdkman/candidates/java/91-tem": "SDKMAN",
        ".gradle/jdks/download/jdk-92": "Gradle",
        "Library/Java/JavaVirtualMachines/93.jdk/Contents/Home": "system",
        "elsewhere/94": "Maven",
    }
    homes = [
        skeleton(user / place, real, f"JAVA_VERSION={version}".encode())
        for version, place in enumerate(places, 91)
    ]
    (user / ".sdkman/candidates/java/current").symlink_to(homes[0])
    (user / ".m2").mkdir()
    toolchain = "<jdkHome>${env.HOME}/elsewhere/94</jdkHome>"
    (user / ".m2/toolchains.xml").write_text(f'<toolchains xmlns="urn:x">{toolchain}</toolchains>')
    shutil.copy(host_plugin, homes[1] / "lib")
    (homes[2] / "lib" / host_plugin.name).write_text("<html>")

    listed = json.loads(hsdisctl("list", "--json", env={"HOME": user}).stdout)["jdks"]
    ours = [(jdk["home"], jdk["sources"], jdk["hsdis"]) for jdk in listed if jdk["major"] > 90]
    states = ("not-installed", "installed", "broken", "not-installed")
    expected = zip(map(str, homes), ([each] for each in places.values()), states, strict=True)
    assert ours == list(expected)[::-1]
    by_version = hsdisctl("doctor", "92", "--no-run", env={"HOME": user})
    assert f"at {homes[1]}" in by_version.stdout
    assert "No JDK 95" in hsdisctl("doctor", "95", env={"HOME": user}, status=2).stderr
