"""Runs hsdisctl with Windows' own Python, under wine."""

import json
import subprocess

from tests.lab import windows_python, wine
from tests.lab.wine import windows_path

# Wine overwrites some variables as it starts a program, so they are set from inside.
_SET_UP = """
import json, os, sys
os.environ.update(json.loads(sys.argv.pop(1)))
"""
_MAIN = """
from hsdisctl.cli.app import main
main()
"""

WITHOUT_SHORT_NAMES = """
import ctypes
ctypes.windll.kernel32.GetShortPathNameW = lambda *_: 0
"""
"""Wine has 8.3 names on every drive. Windows usually has them only on C:."""


def environment_on_windows():
    """Its code page is 1252, and Linux's file names are taken as UTF-8."""
    folders = (windows_python.CHECKOUT, windows_python.packages())
    search_path = ";".join(map(windows_path, folders))
    settings = {"LC_ALL": "C.UTF-8", "PYTHONPATH": search_path, "PYTHONDONTWRITEBYTECODE": ""}
    return wine.x64().environment | settings


def python_on_windows(code, *arguments, settings, cwd):
    start = (windows_python.interpreter(), "-c", _SET_UP + code, json.dumps(settings))
    # Wine's Python refuses files as its standard streams.
    return subprocess.run(
        wine.x64().command(*start, *map(str, arguments)),
        env=environment_on_windows(),
        cwd=cwd,
        input="",
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",  # a JVM's own output is in the code page
        timeout=600,
        check=False,
    )


def hsdisctl_on_windows(*arguments, settings, cwd, status=0, first=""):
    """`first` is Python code to run before it."""
    result = python_on_windows(first + _MAIN, *arguments, settings=settings, cwd=cwd)
    output = result.stdout + result.stderr
    assert result.returncode == status, output
    assert "Traceback (most recent" not in output, output
    return json.loads(result.stdout) if "--json" in arguments else output
