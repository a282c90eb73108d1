"""Measures and cleans the cache. No install or uninstall depends on anything in it."""

import os
import re
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hsdisctl import files, paths
from hsdisctl.build.sources import pins
from hsdisctl.errors import HsdisctlError

# HSDISCTL_HOME may be a folder with other things in it, so only names like ours are ever deleted.
_OUR_NAME = re.compile(rf".+-[0-9a-f]{{12,16}}(\.log)?|.*{re.escape(files.PARTIAL)}")


@dataclass(frozen=True)
class Part:
    name: str
    folder: Path
    entries: tuple[Path, ...]
    size: int


def measure() -> list[Part]:
    archives = {archive.file for pin in pins().values() for archive in pin.archives}
    parts = []
    for name in paths.CACHE_PARTS:
        folder = paths.cache_dir() / name
        present = sorted(folder.iterdir()) if folder.is_dir() else []
        entries = tuple(p for p in present if p.name in archives or _OUR_NAME.fullmatch(p.name))
        if name != "locks":
            parts.append(Part(name, folder, entries, sum(map(_size, entries))))
    return parts


def clean(names: Collection[str]) -> None:
    with ExitStack() as held:
        for lock in paths.cache_dir().glob("locks/*"):
            try:
                held.enter_context(files.locked(lock, wait=False))
            except TimeoutError as error:
                raise HsdisctlError(
                    f"A build is using the cache ({lock.name}).", "Clean it when that has ended."
                ) from error
        for entry in (entry for part in measure() if part.name in names for entry in part.entries):
            with files.scratch(entry) as bin_:  # moved first: half a tool must never look whole
                entry.rename(bin_ / entry.name)


def _size(path: Path) -> int:
    below = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    return sum(each.lstat().st_size for each in (below if path.is_dir() else [path]))
