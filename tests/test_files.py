"""Writing files, and finding hsdisctl's own folders."""

import errno
import os
from pathlib import Path

import pytest

from hsdisctl import code_page, data, files, paths
from hsdisctl.errors import InputError, from_os_error


def test_a_write_replaces_a_link_and_not_its_target(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("kept")
    link.symlink_to(target)
    files.write(link, [b"a", b"b"], 0o600)
    assert (target.read_text(), link.read_text()) == ("kept", "ab")
    assert link.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    file = tmp_path / "file"
    files.write(file, b"old")
    with pytest.raises(TypeError):
        files.write(file, [b"new", None])
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")
    assert file.stat().st_mode & 0o777 == 0o644


def test_removing_a_link_to_a_folder_spares_the_folder(tmp_path):
    files.write(tmp_path / "folder/file", b"")
    (tmp_path / "link").symlink_to("folder")
    for name in ("link", "absent"):
        files.remove(tmp_path / name)
    assert [path.name for path in tmp_path.rglob("*")] == ["folder", "file"]


def test_a_lock_that_is_held_can_be_refused_at_once(tmp_path):
    lock = tmp_path / "locks/a"
    with files.locked(lock), pytest.raises(TimeoutError), files.locked(lock, wait=False):
        pass


def test_a_users_plugin_is_data_and_not_cache(monkeypatch):
    monkeypatch.delenv("HSDISCTL_HOME")
    monkeypatch.setenv("XDG_CACHE_HOME", "/cache")
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert str(paths.cache_dir()) == "/cache/hsdisctl"
    assert str(paths.user_plugin_folder("t")) == "/data/hsdisctl/plugins/t"


@pytest.mark.parametrize(
    ("number", "advice"),
    [
        (errno.EDQUOT, "Free some space"),
        (errno.EROFS, "Check its permissions"),
        (errno.ENOENT, "Check that path"),
    ],
)
def test_the_advice_for_a_systems_error(number, advice):
    error = from_os_error(OSError(number, "No luck", "/a"))
    assert (error.message, error.exit_status) == ("No luck: /a", 1)
    assert error.next_step.startswith(advice)


class Table(data.Record, frozen=True):
    long_name: int


def test_a_data_file_may_have_a_byte_order_mark_but_no_unknown_key(tmp_path):
    file = tmp_path / "a.toml"
    file.write_text("long-name = 1", "utf-8-sig")
    assert data.load(file, Table) == Table(1)
    file.write_text("long-name = 1\nother = 2")
    with pytest.raises(InputError, match="other"):
        data.load(file, Table)


def test_a_path_in_a_log_is_read_in_the_code_page(monkeypatch):
    monkeypatch.setattr(code_page, "ENCODING", "cp1252")
    assert code_page.path_in_log(r"C:\x64\caf\xe9") == r"C:\x64\café"


def test_the_umask_counts_only_where_no_mode_is_asked_for(tmp_path):
    usual = os.umask(0o077)
    try:
        files.make_public_folder(tmp_path / "public")
        files.write(tmp_path / "plugin", b"")
        files.write(tmp_path / "page", b"", mode=None)
        (tmp_path / "own").mkdir()
        files.make_public_folder(tmp_path / "own")
    finally:
        os.umask(usual)
    modes = {each.name: each.stat().st_mode & 0o777 for each in tmp_path.iterdir()}
    assert modes == {"public": 0o755, "plugin": 0o644, "page": 0o600, "own": 0o700}


def test_a_file_is_whole_on_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    synced, file = [], tmp_path / "file"
    monkeypatch.setattr(os, "fsync", lambda x: synced.append((os.fstat(x).st_size, file.exists())))
    files.write(file, b"abc")
    assert synced == [(3, False)]


def test_a_scratch_folder_is_hidden_beside_its_neighbour_and_then_removed(tmp_path):
    with files.scratch(tmp_path / "a/b/neighbour") as folder:
        (folder / "file").touch()
    assert (folder.parent, folder.name[0], folder.suffix) == (tmp_path / "a/b", ".", files.PARTIAL)
    assert not folder.exists()


def test_a_chosen_home_may_be_relative_or_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/me")
    for typed, folder in (("~/a", Path("/me/a")), ("AppData/a", tmp_path / "AppData/a")):
        monkeypatch.setenv("HSDISCTL_HOME", typed)
        assert paths.cache_dir() == folder
    assert not list(tmp_path.iterdir())


def test_a_systems_error_may_name_no_file():
    assert from_os_error(OSError(errno.ENOSPC, "Full")).message == "Full"
    advice = [
        from_os_error(OSError(x, "No")).next_step for x in (errno.ENOSPC, errno.EACCES, errno.EPERM)
    ]
    assert [each.split()[2] for each in advice] == ["space", "permissions.", "permissions."]


@pytest.mark.parametrize("content", [b"\xff", b"long-name =", b"long-name = 'a'"])
def test_a_broken_data_file_is_named(content, tmp_path):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.toml is not valid"):
        data.load(tmp_path / "a.toml", Table)


def test_what_is_filled_in_is_not_looked_at_again():
    assert data.fill("${a.b-c} ${d} ${HOME}", {"a.b-c": "${d}", "d": 1}) == "${d} 1 ${HOME}"
