"""JDKs that a variable, a shim or Windows' registry leads to."""

import os
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from hsdisctl.errors import InputError
from hsdisctl.jdk import discovery
from hsdisctl.jdk.choose import choose_jdk, jdk_for_command
from tests.support.progress import Recorder
from tests.support.small_jdk import small_jdk


@pytest.fixture
def jdk(tmp_path):
    return small_jdk(tmp_path / "jdk", "ppc64le-linux")


def test_java_home_wins_over_the_path_with_a_note(jdk, machine_jdk, monkeypatch):
    for home, notes in ((machine_jdk, 0), (jdk.home, 1)):
        monkeypatch.setenv("JAVA_HOME", str(home))
        assert choose_jdk(None, progress := Recorder()).home == home
        assert sum("The java on PATH is another" in x for x in progress.notes) == notes
    sources = {each.jdk.home: each.sources for each in discovery.discover()}
    assert (sources[jdk.home], sources[machine_jdk]) == (("JAVA_HOME",), ("PATH",))
    assert [jdk_for_command(x, progress).home for x in ("java", "sh")] == [machine_jdk, jdk.home]


@pytest.mark.parametrize("tells", [True, False])
def test_a_shim_is_asked_for_its_home(tells, jdk, tmp_path, monkeypatch):
    (shim := tmp_path / "shims/java").parent.mkdir()
    shim.write_text("#!/bin/sh\n" + f"echo '    java.home = {jdk.home}'" * tells)
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(shim.parent), prepend=os.pathsep)
    with nullcontext() if tells else pytest.raises(InputError):
        assert choose_jdk("java") == jdk


def test_each_version_in_both_views_of_the_registry_has_its_home(monkeypatch):
    keys = {r"SOFTWARE\Acme\JDK": ["21", "25"], r"SOFTWARE\WOW6432Node\Acme\JDK": ["8"]}

    def open_key(parent, name):
        if name not in keys and name != r"21\MSI" and name != r"8\MSI":
            raise FileNotFoundError
        return nullcontext(name)

    winreg = SimpleNamespace(
        HKEY_LOCAL_MACHINE=None,
        OpenKey=open_key,
        QueryInfoKey=lambda key: (len(keys[key]), 0),
        EnumKey=lambda key, index: keys[key][index],
        QueryValueEx=lambda key, name: (f"{name} of {key}", 1),
    )
    monkeypatch.setitem(sys.modules, "winreg", winreg)
    monkeypatch.setattr(discovery, "sys", SimpleNamespace(platform="win32"))
    assert discovery._registered({r"Acme\JDK\*\MSI": "Path", r"Absent\*": "Path"}) == [
        r"Path of 21\MSI",
        r"Path of 8\MSI",
    ]
