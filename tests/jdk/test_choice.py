"""Which JDK, and which row of the manifest, a version stands for."""

import pytest
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.jdk import choose, manifest
from hsdisctl.jdk.discovery import DiscoveredJdk
from hsdisctl.jdk.identify import has_compiler, java_home, version_in
from hsdisctl.progress import Progress
from tests.support.paper_jdk import paper_jdk

NEWEST = manifest.rows()[-1].major


class Notes(Progress, list):
    note = list.append


@pytest.mark.parametrize(
    ("sources", "home"),
    [({}, "/new"), ({"/old": "PATH"}, "/old"), ({"/new": "PATH", "/zero": "JAVA_HOME"}, "/zero")],
)
def test_of_one_version_the_jdk_in_use_is_chosen_then_the_newest_with_a_jit(
    sources, home, monkeypatch
):
    jdks = [
        paper_jdk("25", home="/other"),
        paper_jdk("21.0.9", home="/zero", vm="Zero"),
        paper_jdk("21.0.5", home="/new"),
        paper_jdk("21.0.1", home="/old"),
    ]
    found = [DiscoveredJdk(jdk, (sources.get(str(jdk.home), "system"),)) for jdk in jdks]
    monkeypatch.setattr(choose, "discover", lambda: found)
    notes = Notes()
    assert str(choose.choose_jdk("21", notes).home) == home
    assert choose.choose_jdk("21.0.1", notes) == jdks[-1]
    assert notes == [f"3 JDKs are version 21: using {home}."]
    with pytest.raises(InputError, match=r"No JDK 2 .*found: 25, 21\.0\.9, "):
        choose.choose_jdk("2")


def test_a_folder_wins_over_a_version_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "21").mkdir()
    assert [*map(choose.version_in, ["21", "8u472", "17x"])] == [None, (8, 0, 472), None]


def test_a_bad_java_home_is_a_note_for_work_that_needs_no_jdk(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", f'"{tmp_path}"')
    notes = Notes()
    assert (java_home(), choose.default_jdk(notes)) == (str(tmp_path), None)
    assert notes[0].startswith(f"JAVA_HOME: {tmp_path} is not a JDK")


def test_a_selected_jdk_comes_first_on_the_path():
    settings = choose.selecting(paper_jdk(), {"PATH": "/bin", "X": "1"})
    assert settings == {"JAVA_HOME": "/jdk", "PATH": "/jdk/bin:/bin", "X": "1"}


@pytest.mark.parametrize(
    ("version", "major", "is_guess"),
    [
        ((8, 0, 1), 8, False),
        ((NEWEST,), NEWEST, False),
        ((NEWEST + 1,), NEWEST, True),
        (None, NEWEST, True),
    ],
)
def test_the_manifests_row(version, major, is_guess):
    assert (manifest.row_for(version).major, bool(manifest.caveat(version))) == (major, is_guess)


def test_jdk_8_is_the_oldest():
    usable = [paper_jdk(version).can_use_hsdis for version in ("1.7.0", "1.8.0", None)]
    assert usable == [False, True, True]
    assert not paper_jdk(vm="Zero").can_use_hsdis
    with pytest.raises(InputError, match="JDK 7 is older"):
        manifest.row_for((7,))


def test_where_hotspot_looks_on_windows():
    jdk = paper_jdk(target="x86_64-windows")
    places = [jdk.home / "bin/server/hsdis-amd64.dll", jdk.home / "bin/hsdis-amd64.dll"]
    assert (list(jdk.places_inside()), jdk.dependency_folder) == (places, jdk.home / "bin")
    assert (jdk.is_link_farm, replace(jdk, home=jdk.home / "x").is_link_farm) == (False, True)


@pytest.mark.parametrize(
    ("release", "expected"),
    [("", True), ('MODULES="java.base"', False), ('MODULES="java.base jdk.compiler"', True)],
)
def test_a_runtime_may_lack_the_compiler(release, expected, tmp_path):
    (tmp_path / "release").write_text(release)
    assert has_compiler(paper_jdk(home=tmp_path)) is expected
    assert not has_compiler(paper_jdk("1.8.0", home=tmp_path))


@pytest.mark.parametrize(("size", "version"), [(2**16 - 1, "21"), (2**16, None)])
def test_a_huge_release_file_of_a_process_is_not_read(size, version, tmp_path):
    (tmp_path / "release").write_text('JAVA_VERSION="21"\n'.ljust(size, "#"))
    assert version_in(tmp_path) == version


def test_each_vm_variant_has_places_of_its_own():
    jdk = paper_jdk(target="x86_64-windows")
    jdk = replace(jdk, jvm_libraries=(jdk.jvm_library, jdk.home / "bin/client/jvm.dll"))
    assert [each.parent.name for each in jdk.places_inside()] == ["server", "bin", "client"]


def test_a_jdk_that_states_no_version_is_not_chosen_by_one(monkeypatch):
    monkeypatch.setattr(choose, "discover", lambda: [DiscoveredJdk(paper_jdk(None), ())])
    with pytest.raises(InputError, match=r"\(found: \?\)"):
        choose.choose_jdk("21")


def test_a_release_that_is_no_file_gives_no_version(tmp_path):
    assert version_in(tmp_path) is None
    (tmp_path / "release").mkdir()
    assert version_in(tmp_path) is None
