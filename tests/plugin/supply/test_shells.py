"""The line that `env` prints, run by each shell that it is for."""

import os
from pathlib import PureWindowsPath

import pytest

from hsdisctl.plugin.install import library_path
from hsdisctl.plugin.install.library_path import Shell, library_path_line, usual_shell
from hsdisctl.target import parse_target
from tests.lab import jvms, libraries, wine
from tests.lab.cache import ROOT, run

pytestmark = pytest.mark.lab
WINDOWS = parse_target("x86_64-windows")


@pytest.fixture(params=["first", "last"])
def place(request):
    return request.param


@pytest.fixture
def folder(place, tmp_path):
    """With a cut-down LLVM-C.dll, it must not hide a whole one."""
    folder = tmp_path / "it's $a 100% folder"
    exports = ["hsdisctl_stand_in" if place == "last" else "LLVMContextCreate"]
    libraries.build(folder / "LLVM-C.dll", str(WINDOWS), exports=exports)
    return folder


@pytest.mark.parametrize(
    ("shell", "program", "show"),
    [
        (Shell.SH, "sh", 'echo "$PATH"'),
        pytest.param(Shell.FISH, "fish", 'echo "$PATH"', marks=pytest.mark.heavy),
        pytest.param(Shell.POWERSHELL, "pwsh", "$env:PATH", marks=pytest.mark.heavy),
    ],
)
def test_the_path_is_extended(shell, program, show, place, folder, tmp_path):
    if shell != Shell.SH:
        program = jvms.conda(shell.value, shell.value) / "bin" / program
    folder = folder.rename(folder.with_name(f'{folder.name} "é\N{RIGHT SINGLE QUOTATION MARK}𠮷'))
    script = f"{show}; {library_path_line(WINDOWS, folder, shell)}; {show}"
    assert script.isascii() or shell != Shell.POWERSHELL
    settings = {
        "HOME": str(tmp_path),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_ROOT": str(ROOT / shell / "lib/dotnet"),
    }
    before, after = run(program, "-c", script, env=os.environ | settings).splitlines()
    assert after == (f"{folder}:{before}" if place == "first" else f"{before}:{folder}")


def test_git_bash_gets_a_path_without_the_drives_colon(monkeypatch):
    monkeypatch.setattr(library_path, "goes_last", lambda *_: False)
    shell = usual_shell(WINDOWS, r"C:\Program Files\Git\usr\bin\bash.exe")
    line = library_path_line(WINDOWS, PureWindowsPath(r"C:\my plugins"), shell)
    cygpath = r"""cygpath() { [ "$1" = 'C:\my plugins' ] && echo "/c/my plugins"; }"""
    assert run("sh", "-c", f'{cygpath}; PATH=old; {line}; echo "$PATH"') == "/c/my plugins:old\n"


def test_the_path_is_extended_by_a_batch_file(place, folder, tmp_path):
    lines = ["@echo off", "set PATH=old", library_path_line(WINDOWS, folder, Shell.CMD), "set PATH"]
    (tmp_path / "script.cmd").write_text("\r\n".join(lines))
    x64 = wine.x64()
    shown = run(*x64.command("cmd", "/c", "script.cmd"), env=x64.environment, cwd=tmp_path)
    entries = f"{folder};old" if place == "first" else f"old;{folder}"
    assert f"PATH={entries}" in shown.splitlines()
