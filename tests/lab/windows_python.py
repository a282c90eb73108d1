"""A Windows Python with the project's dependencies, to be run under wine."""

import hashlib
import sys
import tomllib
from pathlib import Path

from tests.lab import jvms
from tests.lab.cache import cached, run

CHECKOUT = Path(__file__).parents[2]
VERSION = "3.11"  # the oldest that the project allows, whose library does the least for Windows


def interpreter():
    prefix = jvms.conda(f"windows-python-{VERSION}", f"python={VERSION}", platform="win-64")
    return prefix / "python.exe"


def packages():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    # pip judges markers by the Python that runs it, so typer's Windows-only need is named here.
    wanted = [*project["dependencies"], "colorama"]
    platform = ["--platform=win_amd64", f"--python-version={VERSION}", "--only-binary=:all:"]

    def install(folder):
        run(sys.executable, "-m", "pip", "install", "--target", folder, *platform, *wanted)

    digest = hashlib.sha256(repr(wanted).encode()).hexdigest()[:8]
    return cached(f"windows-packages-{VERSION}-{digest}", install)
