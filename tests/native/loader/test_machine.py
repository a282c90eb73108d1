"""How another machine's paths look from this one."""

from pathlib import Path

import pytest

from hsdisctl.native.loader.machine import Machine


def test_this_machine_has_this_processs_environment_and_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/a")
    monkeypatch.chdir(tmp_path)
    here = Machine.local("linux-musl")
    assert (here.system, here.environment["LD_LIBRARY_PATH"]) == ("linux-musl", "/a")
    assert (here.sysroot, here.working_directory, here.is_local) == (None, tmp_path, True)


def test_only_windows_has_a_drive_c_and_only_if_it_is_there(tmp_path):
    assert Machine.foreign("windows", tmp_path).sysroot == tmp_path
    (tmp_path / "drive_c").mkdir()
    assert Machine.foreign("linux", tmp_path / "drive_c/..").sysroot == tmp_path


@pytest.mark.parametrize(
    ("text", "expected"), [(r"a\b", "/cwd/a/b"), ("/a", "/a"), (r"c:\a", "/root/a")]
)
def test_where_each_kind_of_windows_path_starts(text, expected):
    assert Machine("windows", Path("/root"), {}, Path("/cwd")).locate(text) == Path(expected)


def test_a_relative_link_starts_in_its_own_folder_and_an_absolute_one_at_the_root(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/near").symlink_to("../c/d")
    (tmp_path / "a/b/far").symlink_to("/c/d")
    found = [Machine("linux", tmp_path).follow(tmp_path / f"a/b/{x}/e") for x in ("near", "far")]
    assert found == [tmp_path / "a/c/d/e", tmp_path / "c/d/e"]


def test_forty_links_are_followed(tmp_path):
    for number in range(42):
        (tmp_path / str(number)).symlink_to(str(number + 1))
    assert Machine("linux", tmp_path).follow(tmp_path / "0") == tmp_path / "40"


def test_the_exact_spelling_wins_and_else_the_first_in_order(tmp_path):
    for name in ("lib", "Lib"):
        (tmp_path / name).mkdir()
    found = [Machine("windows").respell(tmp_path / name).name for name in ("lib", "LIB")]
    assert found == ["lib", "Lib"]
    assert Machine("macos", is_local=True).respell(tmp_path / "LIB").name == "LIB"


def test_this_machines_folder_may_have_been_deleted(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert Machine.local("linux").working_directory is None


def test_on_a_local_windows_a_path_is_taken_as_it_is():
    here = Machine("windows", None, {}, Path("/cwd"), is_local=True)
    assert here.locate(r"C:\a") == Path(r"/cwd/C:\a")


def test_a_drive_of_wines_leads_to_its_real_folder(tmp_path):
    (tmp_path / "dosdevices").mkdir()
    (tmp_path / "dosdevices/z:").symlink_to(tmp_path)
    assert Machine("windows", tmp_path / "drive_c").locate(r"Z:\a") == tmp_path / "a"
