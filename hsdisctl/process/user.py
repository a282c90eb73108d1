"""Runs the user's program: in their place at the terminal, or out of sight as one of many."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.process import LAST_OUTPUT, running, startable, starting
from hsdisctl.process.signals import Relay
from hsdisctl.process.tree import ProcessTree, guarded, marked, present_pids

if sys.platform == "linux":
    import resource

GRACE = 30
"""Seconds for shutdown hooks after the time limit. After a signal they have all the time."""
_TRIALS_GRACE = 1
_LOOK_EVERY = 0.02
"""Seconds. No JVM starts and runs a program in less."""


class Ended(Struct, frozen=True):
    status: int
    stopped_by: Literal["time limit", "interrupt"] | None
    signal: int | None = None
    """The one that interrupted it."""
    commands: Mapping[int, tuple[str, ...]] = {}
    """The processes that were seen in an unattended run, by their ids."""


def attend(
    command: Sequence[str],
    env: Mapping[str, str],
    on_output: Callable[[bytes], None],
    *,
    stdin: int | None = None,
    time_limit: float | None = None,
    on_start: Callable[[int], None] = lambda pid: None,
    scratch: Path | None = None,
) -> Ended:
    """Run it as a part of this job, so that signals and job control act as if it ran alone.

    Being stopped is no failure. A second Ctrl-C kills it. Threads that are to run meanwhile are
    started from `on_start`, so that they leave the signals to us.
    """
    env = marked(env)
    with starting(command):
        child = subprocess.Popen(
            startable(command, env),
            env=env,
            bufsize=0,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    tree = ProcessTree.of(child.pid, env, own_group=False)
    relay, reader = Relay(tree), _reader(child.stdout, on_output)
    with guarded(tree, scratch), relay.listening():
        try:
            reader.start()
            on_start(child.pid)
            _wait(child, time_limit)
        except BaseException as error:
            tree.end(GRACE)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            stopped_by: Literal["time limit", "interrupt"] | None = "time limit"
        else:
            stopped_by = "interrupt" if relay.stopped_by else None
            if stopped_by:  # a script may end and leave its JVM
                tree.end(None)
        reader.join(LAST_OUTPUT)
    return Ended(child.wait(), stopped_by, relay.stopped_by)


def unattended(
    command: Sequence[str],
    env: Mapping[str, str],
    stdin: int | None,
    on_stdout: Callable[[bytes], None],
    on_stderr: Callable[[bytes], None],
    timeout: float | None,
) -> Ended:
    """Run it away from the terminal, and end all that it leaves running. It dumps no core.

    Ctrl-C does not reach other threads: there `kill_all` ends the program.
    """
    env, strangers = marked(env), present_pids()
    with starting(command):
        child = subprocess.Popen(
            startable(command, env),
            env=env,
            bufsize=0,
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    tree = replace(ProcessTree.of(child.pid, env, own_group=True), strangers=strangers)
    readers = [_reader(child.stdout, on_stdout), _reader(child.stderr, on_stderr)]
    commands: dict[int, tuple[str, ...]] = {}
    stopped_by: Literal["time limit"] | None = None
    with guarded(tree):
        try:
            running.add(tree)
            _forbid_core_files(child.pid)
            for reader in readers:
                reader.start()
            _wait(child, timeout, lambda: commands.update(tree.command_lines()))
        except subprocess.TimeoutExpired:
            stopped_by = "time limit"
        finally:
            tree.end(_TRIALS_GRACE)
            running.discard(tree)
    for reader in readers:
        reader.join(LAST_OUTPUT)
    return Ended(child.wait(), stopped_by, commands=commands)


def _reader(pipe: IO[bytes] | None, on_output: Callable[[bytes], None]) -> threading.Thread:
    def pass_output_on() -> None:
        assert pipe is not None
        with pipe:
            while content := pipe.read(65536):
                with suppress(OSError):  # the program must not block on a full pipe
                    on_output(content)

    return threading.Thread(target=pass_output_on, daemon=True)


def _wait(
    child: subprocess.Popen[bytes],
    time_limit: float | None,
    meanwhile: Callable[[], None] | None = None,
) -> None:
    """Python runs a signal's handler only in this thread, and only between two waits."""
    waiter = threading.Thread(target=_wait_for_end, args=[child], daemon=True)
    waiter.start()
    deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)
    while waiter.is_alive():
        if (left := deadline - time.monotonic()) <= 0:
            raise subprocess.TimeoutExpired(child.args, time_limit or 0)
        if meanwhile:
            meanwhile()
        waiter.join(min(left, _LOOK_EVERY if meanwhile else 0.2))


def _wait_for_end(child: subprocess.Popen[bytes]) -> None:
    """If another of our threads samples the child, a plain wait takes each stop for its end."""
    if sys.platform == "linux":
        with suppress(ChildProcessError):
            while event := os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT):
                if event.si_code != os.CLD_TRAPPED:
                    break
                time.sleep(0.01)
    child.wait()


def _forbid_core_files(pid: int) -> None:
    """Elsewhere the system writes none unless it was asked to."""
    if sys.platform == "linux":
        with suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
