"""The library path, and the line with which each shell extends it."""

from pathlib import Path, PureWindowsPath

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.install import library_path
from hsdisctl.plugin.install.library_path import Shell, library_path_line, usual_shell, with_folder
from hsdisctl.target import parse_target

LINUX, WINDOWS = parse_target("x86_64-linux"), parse_target("x86_64-windows")
JOINED = "| Where-Object { $_ }) -join [IO.Path]::PathSeparator"


@pytest.mark.parametrize(
    ("shell", "folder", "is_last", "line"),
    [
        ("sh", "/a b", False, "export PATH='/a b'\"${PATH:+:$PATH}\""),
        ("sh", "/a", True, 'export PATH="${PATH:+$PATH:}"/a'),
        ("fish", "/a'\\", False, r"set --global --export --path PATH '/a\'\\' $PATH"),
        ("powershell", "/a'$", False, f"$env:PATH = @('/a''$', $env:PATH {JOINED}"),
        ("powershell", "/é$", True, f'$env:PATH = @($env:PATH, "/$([char]0xe9)`$" {JOINED}'),
        ("cmd", "/50%", False, 'set "PATH=/50%%;%PATH%"'),
    ],
)
def test_the_line_for_a_profile(shell, folder, is_last, line, monkeypatch):
    monkeypatch.setattr(library_path, "goes_last", lambda *_: is_last)
    assert library_path_line(WINDOWS, Path(folder), Shell(shell)) == line


@pytest.mark.parametrize(
    ("target", "login", "shell"),
    [
        (WINDOWS, "", "powershell"),
        (WINDOWS, "bash", "sh"),
        (LINUX, "", "sh"),
        (LINUX, "/bin/fish", "fish"),
    ],
)
def test_the_usual_shell(target, login, shell):
    assert usual_shell(target, login) == shell


@pytest.mark.parametrize(("present", "expected"), [("", "/ours"), ("/theirs", "/ours:/theirs")])
def test_our_folder_goes_first_and_no_entry_is_empty(present, expected, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", present)
    assert with_folder(LINUX, Path("/ours")) == {"LD_LIBRARY_PATH": expected}


def test_a_folder_with_the_separator_in_it_is_refused():
    with pytest.raises(HsdisctlError, match="cannot go on a library path"):
        with_folder(LINUX, Path("/a:b"))


@pytest.mark.parametrize(
    ("shell", "line"),
    [
        ("sh", 'export PATH="$(cygpath \'C:\\a\')""${PATH:+:$PATH}"'),
        ("fish", r"set --global --export --path PATH (cygpath 'C:\\a') $PATH"),
    ],
)
def test_a_unix_shell_on_windows_respells_the_drive(shell, line, monkeypatch):
    monkeypatch.setattr(library_path, "goes_last", lambda *_: False)
    assert library_path_line(WINDOWS, PureWindowsPath("C:/a"), Shell(shell)) == line


@pytest.mark.parametrize(("folder", "spelt"), [("/plain", "/plain"), ("/é", "SHORT~1")])
def test_cmd_gets_a_short_name_only_for_a_folder_beyond_ascii(folder, spelt, monkeypatch):
    monkeypatch.setattr(library_path, "short_name", lambda text: "SHORT~1")
    assert library_path_line(WINDOWS, Path(folder), Shell.CMD) == f'set "PATH={spelt};%PATH%"'


def test_powershell_gets_its_quotes_escaped_and_a_large_letter_in_two_halves():
    line = library_path_line(WINDOWS, Path('/"`\U0001f600'), Shell.POWERSHELL)
    assert line.startswith('$env:PATH = @("/`"``$([char]0xd83d)$([char]0xde00)", ')


@pytest.mark.parametrize(("cut_down", "is_last"), [("b.dll", True), (WINDOWS.plugin_name, False)])
def test_one_cut_down_library_beside_the_plugin_is_enough(cut_down, is_last, tmp_path, monkeypatch):
    for name in ("a.dll", "b.dll", WINDOWS.plugin_name):
        (tmp_path / name).touch()
    monkeypatch.setattr(library_path, "read_binary", lambda path: path.name)
    monkeypatch.setattr(library_path, "is_stand_in", lambda name: name == cut_down)
    assert library_path.goes_last(WINDOWS, tmp_path) is is_last


def test_a_damaged_library_beside_the_plugin_is_no_cut_down_one(tmp_path):
    (tmp_path / "LLVM-C.dll").touch()
    assert not library_path.goes_last(WINDOWS, tmp_path)
