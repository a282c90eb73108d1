"""The shell, package manager and Visual Studio of a build's machine."""

import pytest

from hsdisctl.plugin.recipes import hosts, visual_studio
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.target import parse_target
from tests.plugin.support import put

X64, ARM64 = parse_target("x86_64-windows"), parse_target("aarch64-windows")


@pytest.mark.parametrize(
    ("here", "target", "with_arm64"), [(X64, X64, False), (X64, ARM64, True), (ARM64, X64, True)]
)
def test_the_arm64_tools_are_needed_to_build_on_or_for_it(here, target, with_arm64, monkeypatch):
    monkeypatch.setattr(hosts, "host", lambda: here)
    monkeypatch.setattr(visual_studio, "find", dict)
    assert Host(here).msvc(target) == {"with_arm64": with_arm64}


def test_the_first_package_manager_of_the_table_that_is_there_is_used(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name in ("brew", "dnf"))
    assert Host(parse_target("x86_64-linux")).installer().command == "sudo dnf install"


@pytest.mark.parametrize(
    ("machine", "named", "drives", "is_found"),
    [(X64, None, "/mnt/", True), (X64, "msys2", "/", False), (ARM64, None, "/cygdrive/", False)],
)
def test_the_bash_on_path_serves_only_here_and_as_the_kind_asked_for(
    machine, named, drives, is_found, tmp_path, monkeypatch
):
    bash = str(put(tmp_path / "wsl.exe").with_name("bash.exe"))
    put(tmp_path / "bash.exe")
    monkeypatch.setattr(hosts, "host", lambda: X64)
    monkeypatch.setattr("shutil.which", lambda name: bash)
    host = Host(machine, named)
    assert (host.shell.drives, host.bash) == (drives, bash if is_found else host.shell.bash)
