"""The product as users get it: built, installed in a new environment, and run from elsewhere."""

import os
import sys
from pathlib import Path

from uv import find_uv_bin

from tests.lab.cache import run

CHECKOUT = Path(__file__).parents[2]
GIT_URL = f"git+{CHECKOUT.as_uri()}"
NO_INDEX = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": ""}
_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"


def uv(*arguments, **options):
    return run(find_uv_bin(), "--system-certs", "--quiet", *arguments, **options)


def build(form, folder, **settings):
    options = (f"--{form}", "--python", sys.executable, "-o", folder)
    uv("build", *options, CHECKOUT, env=os.environ | settings)
    return next(folder.glob("hsdisctl-*"))


def release_wheel(folder, home):
    """What `nox -s dist` makes. Plugins that the store in `home` lacks are built there."""
    return build("wheel", folder, HATCH_BUILD_HOOKS_ENABLE="1", HSDISCTL_HOME=str(home))


def install(package, environment, installer="uv", python=sys.executable):
    """Returns the `hsdisctl` program."""
    if installer == "uv":
        uv("venv", "--python", python, environment)
        uv("pip", "install", "--python", environment, package)
    else:
        run(python, "-m", "venv", environment)
        run(environment / _PROGRAMS / "pip", "install", package)
    return environment / _PROGRAMS / "hsdisctl"
