"""Which JDK, and which row of the manifest, a version stands for."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl import code_page, process
from hsdisctl.errors import InputError
from hsdisctl.jdk import choose, manifest
from hsdisctl.jdk.discovery import DiscoveredJdk
from hsdisctl.jdk.identify import has_compiler, java_home, version_in
from hsdisctl.progress import Progress
from tests.plugin.support import put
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


def test_a_home_may_be_the_users_and_a_version_beyond_the_manifest_is_noted(monkeypatch):
    monkeypatch.setenv("HOME", "/me")
    monkeypatch.setattr(choose, "identify", lambda path: paper_jdk("99", home=path))
    assert choose.choose_jdk("~/jdk", notes := Notes()).home == Path("/me/jdk")
    assert notes == [manifest.caveat((99,))]


def test_a_folder_wins_over_a_program_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(choose, "identify", lambda path: paper_jdk(home=path))
    (tmp_path / "java").mkdir()
    assert choose.choose_jdk("java").home == Path("java")


def test_no_java_at_all_is_an_error_but_no_note(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="there is no java on PATH"):
        choose.choose_jdk(None)
    assert (choose.default_jdk(notes := Notes()), notes) == (None, [])


@pytest.mark.parametrize(("versions", "said"), [([], "none"), (["17", "17", "11"], "17, 11")])
def test_each_version_that_is_there_is_named_once(versions, said, monkeypatch):
    found = [DiscoveredJdk(paper_jdk(each), ()) for each in versions]
    monkeypatch.setattr(choose, "discover", lambda: found)
    with pytest.raises(InputError, match=rf"\(found: {said}\)"):
        choose.choose_jdk("21")


def test_only_java_itself_may_lie_outside_bin():
    jdk = replace(paper_jdk(), java=Path("/jdk/jre/bin/java.exe"))
    found = [str(choose.tool(jdk, name)) for name in ("java", "javac")]
    assert found == ["/jdk/jre/bin/java.exe", "/jdk/bin/javac.exe"]


def test_a_tool_whose_path_cannot_be_spelled_is_not_started(monkeypatch):
    monkeypatch.setattr(code_page, "can_spell", str.isascii)
    with pytest.raises(process.NotStartedError, match="code page lacks") as refused:
        choose.tool(paper_jdk(home="/é"), "java")
    assert refused.value.next_step.startswith("Move the JDK")


def test_a_selected_jdk_keeps_the_users_path(monkeypatch):
    monkeypatch.setenv("PATH", "/mine")
    settings = choose.selecting(paper_jdk(), {"JAVA_HOME": "/old"})
    assert settings == {"JAVA_HOME": "/jdk", "PATH": "/jdk/bin:/mine"}


def test_a_bare_major_means_its_latest_update(monkeypatch):
    rows = [replace(manifest.rows()[0], since=each) for each in ("17", "17.0.5", "18")]
    monkeypatch.setattr(manifest, "rows", lambda: rows)
    found = [manifest.row_for(each).since for each in ((17,), (17, 0, 4), (17, 0, 5))]
    assert (found, rows[1].major) == (["17.0.5", "17", "17.0.5"], 17)


def test_a_row_inherits_all_but_its_evidence():
    raw = {"jdks": [{"a": 1, "b": 1, "evidence": "run"}, {"b": 2}]}
    assert manifest._inherit(raw)[1] == {"a": 1, "b": 2}


@pytest.mark.parametrize("place", ["lib/server", "lib", "bin"])
def test_even_a_dangling_link_is_a_plugin_file(place, tmp_path):
    jdk = paper_jdk(home=tmp_path)
    assert (jdk.has_plugin_file(), jdk.dependency_folder) == (False, tmp_path / "lib")
    (tmp_path / place).mkdir(parents=True)
    (tmp_path / place / "hsdis-amd64.so").symlink_to("gone")
    assert jdk.has_plugin_file()


def test_jdk_8_has_a_compiler_if_it_has_javac(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/javac.exe").touch()
    assert has_compiler(paper_jdk("1.8.0", home=tmp_path))


@pytest.mark.parametrize("java", [None, "jdk/bin/java", "jdk/jre/bin/java"])
def test_java_home_needs_no_note_if_the_path_has_no_other_jdk(java, monkeypatch):
    jdk = paper_jdk()
    monkeypatch.setenv("JAVA_HOME", "/jdk")
    monkeypatch.setattr("shutil.which", lambda name: java and f"/{java}")
    monkeypatch.setattr(choose, "identify", lambda path: jdk)
    assert (choose.choose_jdk(None, notes := Notes()), notes) == (jdk, [])


def test_a_java_that_is_nowhere_leaves_it_to_the_default_jdk(tmp_path, monkeypatch):
    monkeypatch.setattr(choose, "default_jdk", lambda progress: "default")
    assert choose.jdk_for_command(str(tmp_path / "java"), Notes()) == "default"


def test_an_empty_release_file_is_not_opened_since_those_of_proc_look_so(tmp_path, monkeypatch):
    put(tmp_path / "release")
    monkeypatch.setattr(Path, "read_text", lambda *_, **__: "JAVA_VERSION=21")
    assert version_in(tmp_path) is None


def test_the_first_vm_variant_is_the_default():
    variants = Path("/jdk/lib/client/libjvm.so"), Path("/jdk/lib/server/libjvm.so")
    assert replace(paper_jdk(), jvm_libraries=variants).search_order()[0].parent.name == "client"
