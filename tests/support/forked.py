"""Starts the command as a fork of a process that has imported it, which saves most of its time.

It still has a process, streams, environment and exit status of its own.
"""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hsdisctl.cli.app import COMMANDS, main

_READ_AT_START = ("PYTHON", "LC_", "LANG", "LD_", "COVERAGE")
_LATE_IMPORTS = ("capstone", "filelock", "psutil", "requests", "rich.console", "typer.rich_utils")


def _start_up_settings(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


_OURS = _start_up_settings(os.environ)


def can_run(environment, options):
    """False if the interpreter would start differently, or the test sets the process up itself."""
    is_plain = options.keys() <= {"cwd", "stdin"} and options.get("stdin") in (
        None,
        subprocess.DEVNULL,
    )
    return sys.platform == "linux" and is_plain and _start_up_settings(environment) == _OURS


def run(arguments, environment, timeout, cwd=None, stdin=None):
    context = multiprocessing.get_context("forkserver")
    commands = (f"hsdisctl.cli.commands.{name}" for name in COMMANDS)
    context.set_forkserver_preload([__name__, *commands, *_LATE_IMPORTS])
    readers, writers = zip(context.Pipe(False), context.Pipe(False), strict=True)
    umask = os.umask(0o022)
    os.umask(umask)
    child = context.Process(
        target=_become_command, args=(arguments, environment, cwd or Path.cwd(), umask, writers)
    )
    child.start()
    for writer in writers:
        writer.close()
    with ThreadPoolExecutor(2) as pool:
        outputs = pool.map(_read, readers)
        try:
            child.join(timeout)
            if child.exitcode is None:
                raise subprocess.TimeoutExpired(arguments, timeout)
        finally:
            child.kill()
        return subprocess.CompletedProcess(arguments, child.exitcode, *outputs)


def _read(pipe):
    with pipe, open(pipe.fileno(), encoding="utf-8", closefd=False) as stream:
        return stream.read()


def _become_command(arguments, environment, folder, umask, writers):
    for descriptor, writer in enumerate(writers, 1):
        os.dup2(writer.fileno(), descriptor)
        writer.close()
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.umask(umask)
    multiprocessing.set_start_method(None, force=True)
    sys.argv = ["hsdisctl", *arguments]
    main()
