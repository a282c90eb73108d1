"""Targets' names, and which one this machine is."""

from types import SimpleNamespace

import pytest

from hsdisctl import target
from hsdisctl.errors import InputError
from hsdisctl.target import Target, cpu_named, parse_target


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        (" X86_64-pc-linux-gnu ", "x86_64-linux"),
        ("arm64-apple-darwin", "aarch64-macos"),
        ("armv7-unknown-linux-gnueabihf", "arm-linux"),
        ("linux_glibc s390", "s390x-linux"),
    ],
)
def test_a_triples_filler_is_passed_over(spelling, name):
    assert str(parse_target(spelling)) == name


def test_a_cpu_is_known_by_its_name_or_an_alias():
    spellings = (" X86-64\n", "ARM64", "arm", "sparc")
    assert [*map(cpu_named, spellings)] == ["x86_64", "aarch64", "arm", None]


def test_a_cpu_that_is_not_built_for_has_a_plugins_name_but_no_triple():
    odd, usual = Target("sparc", "linux-musl"), Target("x86", "windows")
    assert (odd.os, odd.plugin_name) == ("linux", "hsdis-sparc.so")
    assert (usual.plugin_name, usual.triple) == ("hsdis-i386.dll", "x86-windows-gnu")
    with pytest.raises(InputError, match="target 'sparc-linux-musl'"):
        _ = odd.triple


@pytest.mark.parametrize(
    ("system", "machine", "build", "name"),
    [
        ("win32", "ARM64", "win-amd64", "x86_64-windows"),
        ("win32", "AMD64", "win32", "x86-windows"),
        ("win32", "AMD64", "win-mips", "mips-windows"),
        ("darwin", "arm64", None, "aarch64-macos"),
        ("linux", "i686", "i686-pc-linux-gnu", "x86-linux"),
        ("linux", "x86_64", "x86_64-pc-linux-musl", "x86_64-linux-musl"),
        ("linux", "sparc", None, "sparc-linux"),
    ],
)
def test_the_host_is_what_this_python_runs_as(system, machine, build, name, monkeypatch):
    config = SimpleNamespace(
        get_platform=lambda: build, get_config_var={"HOST_GNU_TYPE": build}.get
    )
    monkeypatch.setattr(target, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(target, "platform", SimpleNamespace(machine=lambda: machine))
    monkeypatch.setattr(target, "sysconfig", config)
    assert str(target.host.__wrapped__()) == name


@pytest.mark.parametrize(
    ("system", "count"),
    [
        ({"sched_getaffinity": {0: {1, 5, 7}}.get, "cpu_count": lambda: 8}, 3),
        ({"cpu_count": lambda: 8}, 8),
        ({"cpu_count": lambda: None}, 1),
    ],
)
def test_only_the_cores_that_may_be_used_count(system, count, monkeypatch):
    monkeypatch.setattr(target, "os", SimpleNamespace(**system))
    assert target.cores() == count
