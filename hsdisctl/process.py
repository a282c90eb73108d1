"""The one place that starts programs: argument lists, a time limit, no process left behind."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hsdisctl.errors import HsdisctlError

Command = Sequence[str | Path]

_running: set[subprocess.Popen[bytes]] = set()


class NotStartedError(HsdisctlError):
    """The program is missing, or this machine cannot run it."""


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    """Standard output and standard error, as they were interleaved."""
    timed_out: bool


def run(
    command: Command,
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
) -> Finished:
    """Run to the end and capture the output. On a timeout or Ctrl-C its children die with it."""
    timed_out = threading.Event()
    with _starting(command):
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def expire() -> None:
        timed_out.set()
        _kill_tree(child)

    timer = threading.Timer(timeout, expire)
    lines = []
    with child:
        try:
            _running.add(child)
            timer.start()
            for raw in child.stdout or ():
                lines.append(raw.decode(errors="replace").rstrip("\r\n"))
                if on_line:
                    on_line(lines[-1])
            child.wait()
        except BaseException:
            _kill_tree(child)
            raise
        finally:
            timer.cancel()
            _running.discard(child)
    return Finished(child.returncode, "\n".join(lines), timed_out.is_set())


def kill_all() -> None:
    """End what other threads are running, which Ctrl-C does not reach."""
    for child in list(_running):
        _kill_tree(child)


def quote(command: Command) -> str:
    """The command as a user would type it on this machine."""
    words = [str(word) for word in command]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


@contextmanager
def _starting(command: Command) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotStartedError(
            f"Could not start {command[0]}: {error.strerror}",
            "Check that it is installed, and that this machine can run it.",
        ) from error


def _kill_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
        child.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
