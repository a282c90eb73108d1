"""What gets installed: a plugin and all that travels with it, read into memory."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from hsdisctl.errors import InputError
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import read_binary
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.inspection import defects, is_stand_in, run_time_libraries


class Package(Struct, frozen=True):
    origin: str
    """A recipe's name, or the path of the user's file."""
    plugin: bytes
    notice: bytes | None
    dependencies: Mapping[str, bytes]
    stand_ins: frozenset[str]
    """Those of the dependencies that are only a part of the library whose name they bear."""
    inputs: Mapping[str, str] = {}
    kept: tuple[Path, ...] = ()
    """Libraries on the machine that serve in place of those that came with the plugin."""


def from_store(entry: store.StoreEntry) -> Package:
    contents = {name: (entry.folder / name).read_bytes() for name in entry.files}
    plugin = contents.pop(entry.library.name)
    notice = contents.pop(entry.library.name + store.NOTICE_SUFFIX, None)
    stand_ins = frozenset(n for n in contents if is_stand_in(read_binary(entry.folder / n)))
    return Package(entry.recipe, plugin, notice, contents, stand_ins, entry.inputs)


def from_file(path: Path, jdk: Jdk) -> Package:
    """A library built elsewhere, with the libraries beside it that it needs."""
    library = read_binary(path, jdk.target.cpu)
    if found := defects(library, jdk.target, jdk.row.entry_points):
        raise InputError(
            f"{path} {', and '.join(found)}, so it cannot serve {jdk}.",
            f"Leave out --from, or make one with `hsdisctl build --target {jdk.target}`.",
        )
    carried, _ = run_time_libraries(library, jdk.target, [path.parent])
    notice = path.with_name(path.name + store.NOTICE_SUFFIX)
    return Package(
        origin=os.fsencode(path).decode(errors="backslashreplace"),
        plugin=path.read_bytes(),
        notice=notice.read_bytes() if notice.is_file() else None,
        dependencies={name: each.path.read_bytes() for name, each in carried.items()},
        stand_ins=frozenset(name for name, each in carried.items() if is_stand_in(each)),
    )
