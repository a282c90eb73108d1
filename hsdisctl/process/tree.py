"""A program and all that it started. Run as a module, this ends them once hsdisctl is gone.

Every command loads this module and few need psutil, so that is imported late.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from hsdisctl.process.standby import standing_by

if TYPE_CHECKING:
    import psutil

KILL = signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL

_MARK = "HSDISCTL_RUN"
_ORPHANS_GRACE = 3
"""Seconds. A JVM that is asked to end removes its own temporary files."""
_LONGEST_LOAD = 0.2
"""Seconds to wait for a process that shows no environment, as while its program is loaded."""


class ProcessTree(Struct, eq=False):
    pid: int
    group: int
    mark: str
    """A value in each member's environment, which identifies it after its parent has ended."""
    strangers: set[int] | None = None
    """Processes that are known not to be members. If this is set, every other one is looked at,
    which also finds a member that has left the group and lost its parent."""
    _seen: set["psutil.Process"] = set()

    @classmethod
    def of(cls, pid: int, env: Mapping[str, str], *, own_group: bool) -> "ProcessTree":
        return cls(pid, pid if own_group or sys.platform == "win32" else os.getpgrp(), env[_MARK])

    def send(self, number: int) -> None:
        import psutil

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
        deadline = time.monotonic() + _LONGEST_LOAD
        while self._find_newcomers() and time.monotonic() < deadline:
            time.sleep(0.001)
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

    def command_lines(self) -> dict[int, tuple[str, ...]]:
        """Of the members. It needs `strangers`, which makes it cheap enough to call often."""
        import psutil

        self._find_newcomers()
        found = {}
        for member in self._seen.copy():
            with suppress(psutil.Error, OSError):
                if member.is_running() and (words := member.cmdline()):
                    found[member.pid] = tuple(words)
        self._seen = set(filter(_is_alive, self._seen.copy()))
        return found

    def _find_newcomers(self) -> bool:
        """Returns whether one is left that may still turn out to be a member."""
        import psutil

        if self.strangers is None:
            return False
        known, is_loading = {member.pid for member in self._seen.copy()}, False
        for pid in sorted(present_pids() - self.strangers - known):
            try:
                process = psutil.Process(pid)
                is_in_group = sys.platform != "win32" and os.getpgid(pid) == self.group
                is_kin = is_in_group or process.ppid() in known or self._is_child(process)
                # It is empty while a program is loaded, so a second read might not agree.
                environment = {} if is_kin else process.environ()
                if is_kin or environment.get(_MARK) == self.mark:
                    self._seen.add(process)
                    known.add(pid)
                elif environment:
                    self.strangers.add(pid)
                elif process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                    is_loading = True
            except psutil.AccessDenied:
                self.strangers.add(pid)
            except (psutil.Error, OSError):
                continue
        return is_loading

    def _is_gone(self) -> bool:
        """A quick test for an empty process group, which saves a look at every process."""
        if sys.platform != "win32" and self.group == self.pid and not self._seen:
            try:
                os.killpg(self.group, 0)
            except OSError:
                return True
        return False

    def _members(self) -> list["psutil.Process"]:
        import psutil

        self._find_newcomers()
        for pid in [self.pid] if sys.platform == "win32" else psutil.pids():
            with suppress(psutil.Error, OSError):
                if sys.platform == "win32" or pid == self.pid or os.getpgid(pid) == self.group:
                    process = psutil.Process(pid)
                    if self._is_child(process) or process.environ().get(_MARK) == self.mark:
                        self._seen.update([process, *process.children(recursive=True)])
        return list(filter(_is_alive, self._seen.copy()))

    def _is_child(self, process: "psutil.Process") -> bool:
        return process.pid == self.pid and process.ppid() == os.getpid()


def present_pids() -> set[int]:
    import psutil

    return set(psutil.pids())


def marked(env: Mapping[str, str]) -> dict[str, str]:
    return {**env, _MARK: os.urandom(8).hex()}


@contextmanager
def guarded(tree: ProcessTree, scratch: Path | None = None) -> Iterator[None]:
    """If this process is killed meanwhile, the tree ends too, and `scratch` is removed."""
    arguments = [str(each) for each in (tree.pid, tree.group, tree.mark, scratch or "")]
    if sys.platform == "win32":
        with standing_by(__name__, *arguments):
            yield
        return
    # A shell waits more cheaply than a second Python.
    clean_up = [sys.executable, "-P", "-m", __name__, *arguments]
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read _ || exec "$@"', "sh", *clean_up],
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


def _is_alive(process: "psutil.Process") -> bool:
    """A JVM is a zombie as soon as its first thread ends, while the others may still write."""
    import psutil

    try:
        is_dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        return process.is_running() and not is_dead
    except psutil.Error:
        return False


if __name__ == "__main__" and not sys.stdin.buffer.read():  # a line means an orderly end
    _, first, group, mark, folder = sys.argv
    ProcessTree(int(first), int(group), mark, set() if first == group else None).end(_ORPHANS_GRACE)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
