"""The list of running JVMs and a process of Windows, with stand-ins for the system."""

import ctypes
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.sources.live import linux, running, started
from hsdisctl.sources.live.memory import ExitedError, MappedRange, NoSuchProcessError, TornError
from hsdisctl.sources.live.running import RunningJvm
from tests.sources.live.made_up import MadeUpJvm

JVM = "/jdk/lib/server/libjvm.so"


def refuse(*_):
    raise psutil.AccessDenied


def test_a_jvm_is_known_by_its_library_or_else_by_its_name(monkeypatch):
    def process(pid, name, status=psutil.STATUS_RUNNING, **told):
        facts = {"username": lambda: "app", "cmdline": lambda: ["x"], "name": lambda: name}
        return SimpleNamespace(pid=pid, status=lambda: status, **facts | told)

    def mappings_of(pid):
        if pid not in paths:
            raise PermissionError
        return [MappedRange(n, n + 1, 0, path, pid == 2) for n, path in enumerate(paths[pid])]

    paths = {1: ["/libc.so", JVM], 2: [JVM], 3: [JVM, "/libj9vm29.so"], 6: ["/libc.so"]}
    processes = [process(pid, "editor") for pid in (1, 2, 3, 6)]
    processes.append(process(4, "java", username=refuse, cmdline=refuse))
    processes += [process(5, "java", psutil.STATUS_ZOMBIE), process(7, None)]
    monkeypatch.setattr(psutil, "process_iter", lambda: processes)
    monkeypatch.setattr(linux, "mappings_of", mappings_of)
    monkeypatch.setattr(linux, "local_path", lambda pid, path: Path(f"/{pid}{path}"))
    monkeypatch.setattr(linux, "LinuxProcess", lambda pid: MadeUpJvm())
    monkeypatch.setattr(running, "version_in", lambda home: "21.0.1")
    assert list(running.running_jvms()) == [
        RunningJvm(1, "app", ("x",), Path("/1/jdk"), "21.0.1", is_hotspot=True),
        RunningJvm(2, "app", ("x",), Path("/2/jdk"), "17.0.9", is_hotspot=True),
        RunningJvm(3, "app", ("x",), Path("/3/jdk"), "21.0.1", is_hotspot=False),
        RunningJvm(4, None, (), None, None, is_hotspot=True),
    ]


@pytest.mark.parametrize(("name", "is_java"), [("java", True), ("sh", False), (None, False)])
def test_what_any_user_may_know_of_a_process(name, is_java, monkeypatch):
    process = SimpleNamespace(name=lambda: name, create_time=lambda: 1.5)
    monkeypatch.setattr(psutil, "Process", (lambda pid: process) if name else refuse)
    assert (running.is_java(7), started.start_time(7)) == (is_java, 1.5 if name else 0)


def test_settings_and_owners_come_from_proc(tmp_path, monkeypatch):
    monkeypatch.setattr(linux, "Path", lambda first, *rest: Path(f"{tmp_path}{first}", *rest))
    for name in ("proc/sys/a/b", "proc/7/mem"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("2\n")
    assert (linux.setting("a.b"), linux.setting("a.c")) == (2, None)
    assert (linux._is_ours(7), linux._is_ours(8), linux._has_memory(8)) == (True, False, False)
    monkeypatch.setattr(linux.os, "getgid", lambda: -1)
    assert not linux._is_ours(7)
    monkeypatch.setattr(sys, "argv", ["hsdisctl", "asm", "f"])
    assert linux.sudo_command().endswith(" -m hsdisctl asm f")


@pytest.fixture
def windows(monkeypatch):
    """The process has two libraries, and a third that is unloaded while they are listed."""
    system = SimpleNamespace(handle=9, error=0, is_alive=True, is_readable=True, calls=[])

    def open_process(*arguments):
        system.calls.append(arguments)
        return system.handle

    def read(handle, address, content, size, _):
        content.raw = b"0123"[address:][:size]
        return system.is_readable

    def list_modules(handle, modules, room, size, kinds):
        modules[:3], size._obj.value = (0x300, 0x200, 0x100), 24
        return system.is_readable and kinds == 3

    def name(handle, module, path, room):
        path.value = f"{module.value:x}.dll"
        return module.value != 0x200

    def describe(handle, module, facts, room):
        facts[:] = (1, room, 3)

    kernel = SimpleNamespace(
        OpenProcess=open_process,
        ReadProcessMemory=read,
        K32EnumProcessModulesEx=list_modules,
        K32GetModuleFileNameExW=name,
        K32GetModuleInformation=describe,
        WaitForSingleObject=lambda handle, wait: 258 if system.is_alive and not wait else 0,
        CloseHandle=lambda handle: system.calls.append(handle.value),
    )
    monkeypatch.setattr(ctypes, "WinDLL", lambda *_, **__: kernel, raising=False)
    monkeypatch.setattr(ctypes, "get_last_error", lambda: system.error, raising=False)
    process = SimpleNamespace(cwd=lambda: "work", create_time=lambda: 1.5)
    monkeypatch.setattr(psutil, "Process", lambda pid: process)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        system.open = runpy.run_module("hsdisctl.sources.live.windows")["WindowsProcess"]
    return system


def test_a_process_of_windows_until_it_ends(windows, monkeypatch):
    process = windows.open(7)
    assert (process.pid, process.started, process.read(1, 2)) == (7, 1.5, b"12")
    assert process.mappings() == [MappedRange(x, x + 24, 0, f"{x:x}.dll") for x in (0x100, 0x300)]
    assert process.local_path("a.jar") == Path("work/a.jar")
    monkeypatch.setattr(psutil, "Process", refuse)
    assert process.local_path("a.jar") == Path("a.jar")
    windows.is_readable = False
    assert process.mappings() == []
    with pytest.raises(TornError):
        process.read(1, 2)
    windows.is_alive = False
    for read in (lambda: process.read(1, 2), process.mappings):
        with pytest.raises(ExitedError):
            read()
    process.close()
    assert windows.calls == [(0x100410, False, 7), 9]


def test_windows_refuses_a_process_or_has_none(windows):
    windows.error = 5
    assert windows.open(7).pid == 7
    windows.handle = None
    with pytest.raises(HsdisctlError, match="another user's"):
        windows.open(7)
    windows.error = 87
    with pytest.raises(NoSuchProcessError):
        windows.open(7)
