"""What gets installed: a plugin and all that travels with it, read into memory."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hsdisctl.binary import read_binary
from hsdisctl.build import store
from hsdisctl.build.inspection import beyond_c_library, defects
from hsdisctl.errors import InputError
from hsdisctl.jdk.model import Jdk


@dataclass(frozen=True)
class Package:
    origin: str
    """A recipe's name, or the path of the user's file."""
    plugin: bytes
    notice: bytes | None
    dependencies: Mapping[str, bytes]
    inputs: Mapping[str, str] = field(default_factory=dict)


def from_store(entry: store.Entry) -> Package:
    contents = {name: (entry.folder / name).read_bytes() for name in entry.files}
    plugin = contents.pop(entry.library.name)
    notice = contents.pop(entry.library.name + store.NOTICE_SUFFIX, None)
    return Package(entry.recipe, plugin, notice, contents, entry.inputs)


def from_file(path: Path, jdk: Jdk) -> Package:
    """A library built elsewhere, with the libraries beside it that it needs."""
    library = read_binary(path, jdk.target.cpu)
    if found := defects(library, jdk.target, jdk.row.entry_points):
        raise InputError(
            f"{path} {', and '.join(found)}, so it cannot serve {jdk}.",
            f"Leave out --from, or make one with `hsdisctl build --target {jdk.target}`.",
        )
    neighbours = {each.name.lower(): each for each in path.parent.iterdir() if each.is_file()}
    dependencies: dict[str, bytes] = {}
    wanted = beyond_c_library(library, jdk.target)
    for name in wanted:  # grows as it is walked
        file_name = name.rpartition("/")[2]
        if file_name not in dependencies and (neighbour := neighbours.get(file_name.lower())):
            dependencies[file_name] = neighbour.read_bytes()
            wanted += beyond_c_library(read_binary(neighbour, jdk.target.cpu), jdk.target)
    notice = neighbours.get((path.name + store.NOTICE_SUFFIX).lower())
    licences = notice.read_bytes() if notice else None
    origin = os.fsencode(path).decode(errors="backslashreplace")
    return Package(origin, path.read_bytes(), licences, dependencies)
