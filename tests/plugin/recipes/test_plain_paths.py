"""Where the JDK's configure and make are run, when the usual folder would trip them."""

import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes import plain_paths
from hsdisctl.plugin.recipes.plain_paths import is_plain, work_folder


@pytest.fixture
def root(monkeypatch):
    """The only temporary folder. pytest's own has too long a name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        monkeypatch.setattr(plain_paths, "_temporary_folders", lambda: [folder])
        monkeypatch.setattr(os, "statvfs", mounted_with(0))
        yield folder


def mounted_with(flags):
    return lambda path: os.statvfs_result((0,) * 8 + (flags, 0))


def test_plain_names():
    assert all(map(is_plain, ["/var/tmp/a-1.b", r"C:\PROGRA~3\a_b", "c:/work"]))
    assert not any(map(is_plain, ["/a b", "/Zoë", "/a$b", "/a(b)", "a/b", r"\\server\share"]))


def test_a_plain_folder_is_used_as_it_is(root):
    assert work_folder(root / "work") == root / "work"


@pytest.mark.parametrize("name", ["my work", "Zoë", "x" * 90])
def test_another_is_replaced_and_so_is_a_link_to_it(name, root):
    (root / name).mkdir()
    (root / "link").symlink_to(root / name)
    first, second = work_folder(root / name / "work"), work_folder(root / "link/work")
    assert first.parent == second.parent == root
    assert first != second
    assert is_plain(first)


def test_a_temporary_folder_where_nothing_may_run_is_no_way_out(root, monkeypatch):
    monkeypatch.setattr(os, "statvfs", mounted_with(os.ST_NOEXEC))
    with pytest.raises(HsdisctlError, match="short folder with a plain name"):
        work_folder(root / "my work")


@pytest.mark.parametrize(("length", "is_used"), [(86, True), (87, False)])
def test_the_longest_folder_that_configure_takes(length, is_used, root):
    usual = Path("/" + "x" * (length - 1))
    assert (work_folder(usual) == usual) is is_used


def test_a_link_with_an_odd_name_to_a_plain_folder_is_replaced(root):
    (root / "my link").symlink_to(root)
    assert work_folder(root / "my link/work").parent == root


def test_the_first_temporary_folder_that_is_plain_and_writable_is_taken(root, monkeypatch):
    folders = [root / name for name in ("not plain", "closed", "first", "second")]
    monkeypatch.setattr(plain_paths, "_temporary_folders", lambda: folders)
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "closed")
    assert work_folder(root / "my work").parent == root / "first"


def test_a_temporary_folder_behind_a_link_is_used_by_its_real_name(root, monkeypatch):
    (root / "my link").symlink_to(root)
    monkeypatch.setattr(plain_paths, "_temporary_folders", lambda: [root / "my link"])
    assert work_folder(root / "my work").parent == root


@pytest.mark.parametrize(("system", "shared"), [("win32", "D:/Data"), ("linux", "/var/tmp")])
def test_the_users_temporary_folder_comes_before_the_shared_one(system, shared, monkeypatch):
    monkeypatch.setenv("PROGRAMDATA", "D:/Data")
    monkeypatch.setattr(plain_paths, "sys", SimpleNamespace(platform=system))
    assert plain_paths._temporary_folders() == [Path(tempfile.gettempdir()), Path(shared)]
