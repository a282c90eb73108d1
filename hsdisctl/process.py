"""The one place that starts programs: argument lists, a time limit, no process left behind."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from hsdisctl.errors import HsdisctlError

Command = Sequence[str | Path]

_running: set[subprocess.Popen[bytes]] = set()


class NotStartedError(HsdisctlError):
    """The program is missing, or this machine cannot run it."""

    def __init__(self, program: str | Path, reason: str) -> None:
        super().__init__(
            f"Could not start {program}: {reason}.",
            "Check that it is installed, and that this machine can run it.",
        )
        self.reason = reason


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


def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Hand this process's streams, signals and exit status over to `command`."""
    with _starting(command):
        if sys.platform == "win32":
            # Windows has no exec, and finds mvn.cmd and the new PATH only if told.
            program = shutil.which(command[0], path=env.get("PATH")) or command[0]
            signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the child too
            status = subprocess.call([program, *command[1:]], env=env)
            sys.exit(status - (1 << 32) if status >> 31 else status)
        else:
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execvpe(command[0], list(command), env)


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
        raise NotStartedError(command[0], error.strerror or str(error)) from error


def _kill_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
        child.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
