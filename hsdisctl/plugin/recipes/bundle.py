"""The default recipe's plugins that a wheel carries, one store entry for each target."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.target import Target

FOLDER = "plugins"
"""Among the shipped files. A checkout has none."""

_ANY_HOST = Host(Target("x86_64", "linux"))


def find(request: BuildRequest) -> store.StoreEntry | None:
    root = paths.shipped(FOLDER)
    if request.recipe != DEFAULT_RECIPE or request.sources or not root.is_dir():
        return None
    return store.read(root / _name(request))


def add(request: BuildRequest, entry: store.StoreEntry, root: Path) -> None:
    shutil.copytree(entry.folder, root / _name(request))


def holds(entry: store.StoreEntry) -> bool:
    return entry.folder.parent == paths.shipped(FOLDER)


def _name(request: BuildRequest) -> str:
    """The store's name as one fixed host computes it: it changes only with the recipe."""
    return plan_build(replace(request, host=_ANY_HOST)).name
