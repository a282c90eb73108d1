"""What root makes in a user's folders is handed to that user. Owners here are made up."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl import files, paths


@pytest.fixture
def handed_over(tmp_path, monkeypatch):
    """What changes its owner if `work` is done. Only `users` and tmp_path are not root's."""

    def after(work, user=0, owner=1000):
        changed, usual = [], Path.stat

        def stat(path, **options):
            is_users = path == tmp_path or path.name == "users"
            mode = usual(path, **options).st_mode
            return SimpleNamespace(st_mode=mode, st_uid=owner * is_users, st_gid=50)

        with monkeypatch.context() as patch:
            patch.setenv("HSDISCTL_HOME", str(tmp_path / "new/home"))
            patch.setattr(os, "geteuid", lambda: user)
            patch.setattr(os, "lchown", lambda *call: changed.append(call))
            patch.setattr(Path, "stat", stat)
            with paths.kept_for_their_owner():
                work(tmp_path / "new/home")
        assert {call[1:] for call in changed} <= {(owner, 50)}
        return {str(call[0].relative_to(tmp_path)) for call in changed}

    return after


def build(home):
    for name in ("store/a/plugin", "store/users", "notes/other"):
        files.write(home / name, b"")
    (home / "logs").symlink_to("notes")


def test_only_our_own_parts_change_hands_and_no_link_is_followed(handed_over):
    made = {"new", "new/home", "new/home/store", "new/home/store/a", "new/home/store/a/plugin"}
    assert handed_over(build) == made


@pytest.mark.parametrize("who", [{"user": 1000}, {"owner": 0}])
def test_nothing_changes_hands_unless_root_works_in_anothers_folder(who, handed_over):
    assert handed_over(build, **who) == set()


@pytest.mark.parametrize("is_sudo", [False, True])
def test_sudo_leaves_no_bytecode_of_roots(is_sudo, handed_over, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(os, "environ", {"SUDO_UID": "1000"} if is_sudo else {})
    handed_over(build)
    assert sys.dont_write_bytecode == is_sudo


def test_a_wheel_has_its_shipped_files_inside_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "_PACKAGE", tmp_path / "package")
    assert paths.shipped("a") == tmp_path / "a"
    (tmp_path / "package/shipped").mkdir(parents=True)
    assert paths.shipped("a") == tmp_path / "package/shipped/a"


@pytest.mark.parametrize("part", ["downloads", "tools", "work", "logs", "locks", "plugins"])
def test_each_of_our_folders_changes_hands(part, handed_over):
    assert f"new/home/{part}/a" in handed_over(lambda home: files.write(home / part / "a", b""))


def test_a_home_behind_a_link_changes_hands_where_it_really_is(handed_over, tmp_path):
    (tmp_path / "new").symlink_to("real")
    changed = handed_over(lambda home: files.write(tmp_path / "real/home/logs/a", b""))
    assert changed == {"real", "real/home", "real/home/logs", "real/home/logs/a"}


def test_on_windows_a_home_outside_appdata_is_not_made_early(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(paths, "sys", SimpleNamespace(platform="win32"))
    assert not paths.cache_dir().exists()
