"""Runs hsdisctl with Windows' own Python, under wine."""

import json
import subprocess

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
    # Wine's Python refuses files as its standard streams.
    result = subprocess.run(
        command,
        env=environment,
        cwd=cwd,
        input="",
        capture_output=True,
        encoding="cp437",
        timeout=600,
        check=False,
    )
    output = result.stdout + result.stderr
    assert result.returncode == status, output
    return json.loads(result.stdout) if "--json" in arguments else output
