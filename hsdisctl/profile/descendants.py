"""Finds each JVM that a command starts, as soon as it can be read."""

import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from hsdisctl.errors import HsdisctlError
from hsdisctl.sources.live.memory import ExitedError, NoSuchProcessError, TornError
from hsdisctl.sources.live.running import is_java, open_vm
from hsdisctl.sources.live.vm import HotSpotVm, NotHotSpotError

_PERIOD = 0.1
"""Seconds between looks, once one JVM has been found."""


class Descendants:
    def __init__(self, pid: int) -> None:
        self._family = {pid}
        self._jvms: set[int] = set()
        self._seen: set[int] = set()
        self._due = 0.0

    def new_jvms(self) -> Iterator[HotSpotVm]:
        if time.monotonic() < self._due:
            return
        self._find_children()
        # Until it runs its program, a JVM's child looks like that JVM with a single thread.
        for pid in list(filter(_has_threads, self._family - self._jvms)):
            if vm := _vm_if_ready(pid):
                self._jvms.add(pid)
                yield vm
        self._due = time.monotonic() + _PERIOD * bool(self._jvms)

    def _find_children(self) -> None:
        """Only new processes are looked at, which psutil's own search cannot do."""
        present = set(psutil.pids())
        parents = {}
        for pid in present - self._seen:
            with suppress(psutil.Error):
                parents[pid] = psutil.Process(pid).ppid()
        while born := {x for x in parents.keys() - self._family if parents[x] in self._family}:
            self._family |= born
        self._seen = present
        self._family &= present
        self._jvms &= present


def _has_threads(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).num_threads() > 1
    return False


def _vm_if_ready(pid: int) -> HotSpotVm | None:
    try:
        return open_vm(pid)
    except (NoSuchProcessError, NotHotSpotError, ExitedError, TornError):
        return None
    except HsdisctlError:
        if is_java(pid):
            raise
        return None  # such as sudo or gpg, which no one may read
