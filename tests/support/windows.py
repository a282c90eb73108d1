"""Runs hsdisctl with Windows' own Python, under wine."""

import json
import subprocess
import time

from tests.lab import windows_python, wine
from tests.lab.wine import windows_path

# Wine overwrites some variables as it starts a program, so they are set from inside.
_START = """
import json, os, sys
os.environ.update(json.loads(sys.argv.pop(1)))
from hsdisctl.cli.app import main
main()
"""


def hsdisctl_on_windows(*arguments, settings, cwd, status=0):
    """Its output is in a legacy code page, as a redirected console has it."""
    x64 = wine.x64()
    folders = (windows_python.CHECKOUT, windows_python.packages())
    environment = x64.environment | {
        "LC_ALL": "C.UTF-8",
        "PYTHONPATH": ";".join(map(windows_path, folders)),
        "PYTHONIOENCODING": "cp437",
    }
    start = (windows_python.interpreter(), "-c", _START, json.dumps(settings))
    command = x64.command(*start, *map(str, arguments))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment, cwd=cwd, **pipes) as child:
        try:
            output, errors = _until_it_exits(child)
        finally:
            child.kill()
    assert child.returncode == status, output + errors
    return json.loads(output) if "--json" in arguments else output + errors


def _until_it_exits(child):
    """Not until its pipes close: wine's services may inherit them. Its Python refuses files."""
    deadline, exited = time.monotonic() + 600, False
    while True:
        try:
            streams = child.communicate(timeout=1)
            break
        except subprocess.TimeoutExpired as so_far:
            if exited:
                streams = so_far.stdout, so_far.stderr
                break
            if time.monotonic() > deadline:
                raise
            exited = child.poll() is not None
    return [(each or b"").decode("cp437").replace("\r\n", "\n") for each in streams]
