"""A program and all that it started. Run as a module, this ends them once hsdisctl is gone."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from msgspec import Struct

KILL = signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL

_MARK = "HSDISCTL_RUN"
_ORPHANS_GRACE = 3
"""Seconds. A JVM that is asked to end removes its own temporary files."""


class ProcessTree(Struct, eq=False):
    pid: int
    group: int
    mark: str
    """A value in each member's environment, which identifies it after its parent has ended."""
    _seen: set[psutil.Process] = set()

    @classmethod
    def of(cls, pid: int, env: Mapping[str, str], *, own_group: bool) -> "ProcessTree":
        return cls(pid, pid if own_group or sys.platform == "win32" else os.getpgrp(), env[_MARK])

    def send(self, number: int) -> None:
        for member in self._members():
            with suppress(psutil.Error):
                member.send_signal(number)

    def kill(self) -> None:
        self.send(KILL)
        if sys.platform != "win32" and self.group == self.pid:
            with suppress(OSError):  # also those that were started during the look for members
                os.killpg(self.group, KILL)

    def end(self, grace: float | None) -> None:
        """Ask them all to end, and kill those that have not after `grace` seconds."""
        if self._is_gone():
            return
        self.send(signal.SIGTERM)
        if sys.platform != "win32":
            self.send(signal.SIGCONT)
        asked = time.monotonic()
        while any(map(_is_alive, self._seen.copy())):
            if grace is not None and time.monotonic() > asked + grace:
                self.kill()
                return
            time.sleep(0.01)

    def _is_gone(self) -> bool:
        """A quick test for an empty process group, which saves a look at every process."""
        if sys.platform != "win32" and self.group == self.pid and not self._seen:
            try:
                os.killpg(self.group, 0)
            except OSError:
                return True
        return False

    def _members(self) -> list[psutil.Process]:
        for pid in [self.pid] if sys.platform == "win32" else psutil.pids():
            with suppress(psutil.Error, OSError):
                if sys.platform == "win32" or pid == self.pid or os.getpgid(pid) == self.group:
                    process = psutil.Process(pid)
                    if self._is_ours(process):
                        self._seen.update([process, *process.children(recursive=True)])
        return list(filter(_is_alive, self._seen.copy()))

    def _is_ours(self, process: psutil.Process) -> bool:
        is_child = process.pid == self.pid and process.ppid() == os.getpid()
        return is_child or process.environ().get(_MARK) == self.mark


def marked(env: Mapping[str, str]) -> dict[str, str]:
    return {**env, _MARK: os.urandom(8).hex()}


@contextmanager
def guarded(tree: ProcessTree, scratch: Path | None = None) -> Iterator[None]:
    """If this process is killed meanwhile, the tree ends too, and `scratch` is removed."""
    if sys.platform == "win32":
        yield
        return
    clean_up = [sys.executable, "-P", "-m", __name__, tree.pid, tree.group, tree.mark]
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read _ || exec "$@"', "sh", *map(str, clean_up), scratch or ""],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guard:
        try:
            yield
        finally:
            guard.communicate(b"\n")


def _is_alive(process: psutil.Process) -> bool:
    """A JVM is a zombie as soon as its first thread ends, while the others may still write."""
    try:
        is_dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        return process.is_running() and not is_dead
    except psutil.Error:
        return False


if __name__ == "__main__":
    _, first, group, mark, folder = sys.argv
    ProcessTree(int(first), int(group), mark).end(_ORPHANS_GRACE)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
