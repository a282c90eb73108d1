"""Lists the JVMs that are running, and opens one by its process id."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import psutil
from msgspec import Struct

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk.identify import is_launcher_name, version_in
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import (
    ExitedError,
    MappedFiles,
    MappedLibrary,
    NoSuchProcessError,
    ProcessMemory,
    TornError,
)
from hsdisctl.sources.live.started import start_time
from hsdisctl.sources.live.vm import HotSpotVm, NotHotSpotError

T = TypeVar("T")

_START_UP = 5
"""Seconds that a young process gets to load and set up its JVM."""
_HIGHEST_PID = (1 << 31) - 1


class RunningJvm(Struct, frozen=True):
    """What the system does not tell this user is None."""

    pid: int
    user: str | None
    command: tuple[str, ...]
    """It holds the user's arguments, so it is never shown whole."""
    home: Path | None
    version: str | None
    is_hotspot: bool = True


def running_jvms() -> Iterator[RunningJvm]:
    """Programs that embed a JVM count, if their libraries can be seen."""
    for process in psutil.process_iter():
        libraries = _libraries_of(process.pid)
        home, version = _jdk_of(process.pid, libraries)
        if home or (is_launcher_name(_told(process.name) or "") and not _has_ended(process)):
            yield RunningJvm(
                process.pid,
                _told(process.username),
                tuple(_told(process.cmdline) or ()),
                home,
                version,
                is_hotspot=not any(each.is_openj9 for each in libraries),
            )


def open_process(pid: int) -> ProcessMemory:
    if not 0 < pid <= _HIGHEST_PID:
        raise NoSuchProcessError(pid)
    if sys.platform == "win32":
        from hsdisctl.sources.live.windows import WindowsProcess

        return WindowsProcess(pid)
    if sys.platform == "linux":
        return linux.LinuxProcess(pid)
    raise InputError(
        "hsdisctl reads a running JVM only on Linux and Windows. macOS keeps a process's "
        "memory from all but signed debuggers.",
        "Let hsdisctl start the program: hsdisctl asm METHOD -- JAVA_ARGS",
    )


def open_vm(pid: int) -> HotSpotVm:
    """Raises TornError while the JVM is still starting. The caller closes `process`."""
    process = open_process(pid)
    try:
        return HotSpotVm(process)
    except BaseException:
        process.close()
        raise


def wait_for_vm(pid: int) -> HotSpotVm:
    """Opens the process anew for each try, since the launcher may run itself again."""
    give_up = time.monotonic() + _START_UP
    while time.monotonic() < give_up:
        try:
            return open_vm(pid)
        except TornError:
            pass
        except (NotHotSpotError, ExitedError):
            if not is_java(pid) or time.time() - start_time(pid) > _START_UP - 1:
                raise
        time.sleep(0.02)
    raise HsdisctlError(
        f"The JVM in process {pid} has not finished starting.", "Try again in a moment."
    )


def is_java(pid: int) -> bool:
    """Goes by the name of the process, which any user may see."""
    return (_told(lambda: psutil.Process(pid).name()) or "").startswith("java")


def _told(question: Callable[[], T]) -> T | None:
    with suppress(psutil.Error, OSError):
        return question()
    return None


def _has_ended(process: psutil.Process) -> bool:
    return _told(process.status) == psutil.STATUS_ZOMBIE


def _libraries_of(pid: int) -> list[MappedLibrary]:
    with suppress(OSError, HsdisctlError):
        if sys.platform == "linux":  # where opening a process takes more rights than this does
            return MappedFiles(linux.mappings_of(pid)).libraries
        with closing(open_process(pid)) as process:
            return process.libraries()
    return []


def _jdk_of(pid: int, libraries: list[MappedLibrary]) -> tuple[Path | None, str | None]:
    """Its home and its version. Memory is read only if that JDK has been replaced on disk."""
    with suppress(OSError, HsdisctlError):
        if jvm := next((each for each in libraries if each.is_jvm), None):
            home = linux.local_path(pid, jvm.home) if sys.platform == "linux" else Path(jvm.home)
            return home, _version_in_memory(pid) if jvm.is_deleted else version_in(home)
    return None, None


def _version_in_memory(pid: int) -> str | None:
    with suppress(OSError, HsdisctlError, TornError), closing(open_process(pid)) as process:
        return HotSpotVm(process).release
    return None
