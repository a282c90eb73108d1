"""Measures and cleans the cache. No install or uninstall depends on anything in it."""

import os
import re
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from hsdisctl import files, paths
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes.recipe import load_recipe, recipe_names
from hsdisctl.plugin.recipes.sources import pins
from hsdisctl.target import all_targets


class CachePart(Struct, frozen=True):
    name: str
    folder: Path
    entries: tuple[Path, ...]
    size: int


def measure() -> list[CachePart]:
    ours = _our_names()
    parts = []
    for name in paths.CACHE_PARTS:
        folder = paths.cache_dir() / name
        present = sorted(folder.iterdir()) if folder.is_dir() else []
        entries = tuple(p for p in present if _is_ours(p, ours))
        parts.append(CachePart(name, folder, entries, sum(map(_size, entries))))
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
            # Moved before it is deleted, so that a half-deleted tool is never used.
            with files.scratch(entry) as trash:
                entry.rename(trash / entry.name)


def _is_ours(path: Path, names: re.Pattern[str]) -> bool:
    """HSDISCTL_HOME may be a folder with other things in it, which must never be deleted."""
    is_work = path.parent.name == "work" and re.fullmatch("[0-9a-f]{16}", path.name)
    return bool(is_work or names.fullmatch(path.name))


def _our_names() -> re.Pattern[str]:
    recipes = [load_recipe(name) for name in recipe_names()]
    tools = {each.name for recipe in recipes for each in recipe.inputs}
    tools |= {each.name for recipe in recipes for each in recipe.stages}
    builds = {f"{recipe.name}-{target}" for recipe in recipes for target in all_targets()}
    patterns = [re.escape(archive.file) for pin in pins().values() for archive in pin.archives]
    patterns += [rf"{name}-[0-9a-f]{{12}}" for name in tools]
    patterns += [
        rf"(?:{'|'.join(builds)})-[0-9a-f]{{16}}(?:\.log)?",
        f".*{re.escape(files.PARTIAL)}",
    ]
    return re.compile("|".join(patterns))


def _size(path: Path) -> int:
    below = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    return sum(each.lstat().st_size for each in (below if path.is_dir() else [path]))
