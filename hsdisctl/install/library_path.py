"""The setting through which HotSpot finds a plugin outside its JDK."""

import os
from pathlib import Path

from hsdisctl.errors import HsdisctlError
from hsdisctl.target import Target


def with_folder(target: Target, folder: Path) -> dict[str, str]:
    """This process's library path, with `folder` first."""
    if os.pathsep in str(folder):
        raise HsdisctlError(
            f"{folder} cannot go on a library path, because it contains {os.pathsep!r}.",
            "Set HSDISCTL_HOME to a folder without one.",
        )
    variable = target.traits.library_path
    current = os.environ.get(variable)
    # A separator with nothing after it would add the working directory.
    return {variable: f"{folder}{os.pathsep}{current}" if current else str(folder)}
