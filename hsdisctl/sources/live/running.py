"""Finds the running JVMs from what the system says of each process. No JVM's memory is read."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import psutil
from msgspec import Struct

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.identify import is_launcher_name, read_release
from hsdisctl.sources.live.vm import open_process

T = TypeVar("T")

_LARGEST_RELEASE_FILE = 1 << 16


class RunningJvm(Struct, frozen=True):
    """What the system does not tell this user is None."""

    pid: int
    user: str | None
    command: tuple[str, ...]
    """It holds the user's arguments, so it is never shown whole."""
    home: Path | None
    version: str | None


def running_jvms() -> Iterator[RunningJvm]:
    """Also programs with a JVM inside them, as far as their libraries can be seen."""
    for process in psutil.process_iter():
        home = _home(process.pid)
        if home or (is_launcher_name(_told(process.name) or "") and not _has_ended(process)):
            yield RunningJvm(
                process.pid,
                _told(process.username),
                tuple(_told(process.cmdline) or ()),
                home,
                _version(home) if home else None,
            )


def _told(question: Callable[[], T]) -> T | None:
    with suppress(psutil.Error, OSError):
        return question()
    return None


def _has_ended(process: psutil.Process) -> bool:
    return _told(process.status) == psutil.STATUS_ZOMBIE


def _home(pid: int) -> Path | None:
    with suppress(OSError, HsdisctlError):
        if sys.platform == "linux":  # where opening a process takes more rights than this does
            from hsdisctl.sources.live import linux

            jvms = (each for each in linux.libraries_of(pid) if each.is_jvm)
            return next((linux.local_path(pid, each.home) for each in jvms), None)
        with closing(open_process(pid)) as process:
            return next((Path(each.home) for each in process.libraries() if each.is_jvm), None)
    return None


def _version(home: Path) -> str | None:
    with suppress(OSError):
        release = home / "release"
        if release.is_file() and 0 < release.stat().st_size < _LARGEST_RELEASE_FILE:
            return read_release(release).get("JAVA_VERSION")
    return None
