"""Near misses and hidden plugins, with text in place of libraries."""

import pytest
from msgspec.structs import replace

from hsdisctl.native.loader.results import SearchPath
from hsdisctl.paths import INSTALL_STATE, user_plugin_folder
from hsdisctl.plugin.doctor import placement
from hsdisctl.plugin.doctor.case import Case
from tests.plugin.support import (
    HERE,
    binary,
    candidate,
    ending_at_the_plugin,
    finding_nothing,
    found,
    predicted,
    put,
)
from tests.support.paper_jdk import paper_jdk

NAME = "hsdis-amd64.so"


@pytest.fixture
def jdk(tmp_path, monkeypatch):
    monkeypatch.setattr(placement, "read_binary", lambda path, cpu: binary(path))
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    return paper_jdk(home=tmp_path / "jdk")


def on_path(*folders, is_system=False):
    return [SearchPath(str(each), each, "rule", is_system) for each in folders]


def near_misses(prediction):
    return [(each.id, each.evidence[0]) for each in placement.near_misses(Case(prediction, None))]


def hidden(prediction):
    return [each.message for each in placement.hidden_plugins(Case(prediction, None))]


def test_every_popular_folder_is_nearby_once_and_the_vms_own_is_first(jdk):
    for name in ("bin/b", "bin/a", "lib/server", "lib/amd64/client", "jre/lib/amd64", "doc/a"):
        (jdk.home / name).mkdir(parents=True)
    assert [each.relative_to(jdk.home).as_posix() for each in placement.nearby_folders(jdk)] == [
        *("lib/server", "lib", ".", "bin", "bin/a", "bin/b", "lib/amd64", "lib/amd64/client"),
        *("jre", "jre/bin", "jre/lib", "jre/lib/amd64"),
    ]


def test_displaced_files_are_not_nearby(jdk):
    put(jdk.home / "lib" / INSTALL_STATE / "displaced" / f"1-{NAME}")
    assert near_misses(finding_nothing(jdk)) == []


def test_files_come_once_in_the_order_of_their_names_and_folders_do_not(tmp_path):
    for name in ("c", "a", "d/e", "b"):
        put(tmp_path / name)
    folders = [tmp_path / "gone", tmp_path, tmp_path]
    assert [each.name for each in placement.files_in(folders, bool)] == ["a", "b", "c"]


def test_what_looks_like_a_plugin(jdk):
    alike = [f"{NAME}.1", "hsdis.dll", "hsdis.dylib", "libhsdis.jnilib"]
    for name in (*alike, f"{NAME}.NOTICE.txt", f"{NAME}.displaced-1", "hsdis.sol", "other.so"):
        put(jdk.home / name)
    expected = [("wrong-name", f"found: {jdk.home / name}") for name in alike]
    assert near_misses(finding_nothing(jdk)) == expected


def test_a_file_that_two_folders_lead_to_is_one_near_miss(jdk):
    file = put(jdk.home / "bin/hsdis.so")
    prediction = finding_nothing(jdk, machine=replace(HERE, working_directory=jdk.home))
    here = put(jdk.home / NAME)
    assert near_misses(prediction) == [
        ("wrong-directory", f"found: {here}"),
        ("wrong-name", f"found: {file}"),
    ]


def test_the_library_path_is_searched_but_not_the_systems_folders(jdk, tmp_path):
    own, system, here = (put(tmp_path / name / "hsdis.so") for name in ("own", "system", "here"))
    folders = on_path(own.parent) + on_path(system.parent, is_system=True)
    machine = replace(HERE, working_directory=here.parent)
    prediction = finding_nothing(jdk, folders=folders, machine=machine)
    assert near_misses(prediction) == [("wrong-name", f"found: {own}")]


@pytest.mark.parametrize(
    ("system", "expected"), [("windows", "wrong-directory"), ("macos", "wrong-architecture")]
)
def test_on_windows_case_is_no_fault_but_another_system_is(system, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(placement, "read_binary", lambda path, cpu: binary(system=system))
    file = put(tmp_path / "HSDIS-amd64.dll")
    jdk = paper_jdk(target="x86_64-windows", home=tmp_path)
    assert near_misses(finding_nothing(jdk)) == [(expected, f"found: {file}")]


def test_only_the_first_hidden_plugin_that_is_usable_is_named(jdk, tmp_path):
    winner = put(jdk.plugin_path, "winner")
    useless, first, second = (put(tmp_path / each / NAME, each) for each in "abc")
    prediction = ending_at_the_plugin(
        jdk,
        folders=on_path(tmp_path / "empty", useless.parent, first.parent, second.parent),
        other=lambda path: found(path, exports=()) if path == useless else found(path),
    )
    assert hidden(prediction) == [f"{winner} is found first, and hides the usable {first}."]


def test_a_later_place_in_the_jdk_comes_before_the_library_path(jdk, tmp_path):
    winner, inside = put(jdk.search_order()[0], "winner"), put(jdk.plugin_path)
    folders = on_path(put(tmp_path / NAME).parent)
    assert hidden(predicted(jdk, found(winner), folders=folders)) == [
        f"{winner} is found first, and hides the usable {inside}."
    ]


def test_a_file_that_the_search_passed_over_is_not_hidden(jdk, tmp_path):
    earlier = put(tmp_path / NAME)
    load = found(put(jdk.plugin_path, "winner"), passed=[candidate(earlier, "passed-over")])
    assert hidden(ending_at_the_plugin(jdk, load, folders=on_path(tmp_path))) == []


def test_our_own_plugin_hides_even_its_copy_once_it_has_stopped_working(jdk, tmp_path):
    winner, copy = put(jdk.plugin_path), put(tmp_path / NAME)
    winner.with_name(INSTALL_STATE).mkdir()
    prediction = ending_at_the_plugin(jdk, found(winner, exports=()), folders=on_path(tmp_path))
    assert hidden(prediction) == [f"{winner} is found first, and hides the usable {copy}."]


def why_missing(jdk):
    return list(placement.missing_plugin(Case(finding_nothing(jdk), None)))


def test_a_near_miss_is_the_only_cause_that_is_given(jdk):
    assert [each.id for each in why_missing(jdk)] == ["not-installed"]
    put(jdk.home / NAME)
    assert [each.id for each in why_missing(jdk)] == ["wrong-directory"]


def test_the_users_own_plugin_is_pointed_out_even_after_a_near_miss(jdk):
    put(jdk.home / NAME)
    own = put(user_plugin_folder(str(jdk.target)) / NAME)
    near_miss, absent = why_missing(jdk)
    assert (near_miss.id, absent.id) == ("wrong-directory", "not-installed")
    assert absent.evidence[0].startswith(f"Your own plugin, in {own.parent}, is not on LD_LIBRARY")


def test_the_empty_folder_of_a_failed_install_is_no_plugin_of_the_users(jdk):
    user_plugin_folder(str(jdk.target)).mkdir(parents=True)
    assert [each.evidence for each in why_missing(jdk)] == [()]
