"""The setting through which HotSpot finds a plugin outside its JDK."""

import os
from pathlib import Path

from hsdisctl.errors import HsdisctlError
from hsdisctl.native.binary import read_binary
from hsdisctl.plugin.recipes.inspection import is_stand_in
from hsdisctl.target import Target


def with_folder(target: Target, folder: Path) -> dict[str, str]:
    """This process's library path, with `folder` added."""
    if os.pathsep in str(folder):
        raise HsdisctlError(
            f"{folder} cannot go on a library path, because it contains {os.pathsep!r}.",
            "Set HSDISCTL_HOME to a folder without one.",
        )
    variable = target.traits.library_path
    entries = [str(folder), os.environ.get(variable)]
    if goes_last(target, folder):
        entries.reverse()
    # An empty entry would add the working directory.
    return {variable: os.pathsep.join(filter(None, entries))}


def goes_last(target: Target, folder: Path) -> bool:
    """A cut-down LLVM-C.dll must not hide a whole one from the other programs on PATH."""
    others = (path for path in folder.glob("*.dll") if path.name != target.plugin_name)
    return any(is_stand_in(read_binary(path)) for path in others)
