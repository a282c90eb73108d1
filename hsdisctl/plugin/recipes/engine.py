"""Builds what a plan describes, unless the store or the wheel has it."""

import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import files, paths
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import BuildPlan, plan_build
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import SILENT, Progress
from hsdisctl.target import Target

BUNDLE = "plugins"
"""The shipped folder in which a wheel carries the default plugins. A checkout has none."""


class Built(Struct, frozen=True):
    entry: store.StoreEntry
    cached: bool
    """Nothing had to be compiled."""

    @property
    def bundled(self) -> bool:
        return self.entry.folder.parent == paths.shipped(BUNDLE)


def find(plan: BuildPlan) -> store.StoreEntry | None:
    """What `build` would return without compiling."""
    return store.find(plan.name) or _find_bundled(plan.request)


def build(plan: BuildPlan, progress: Progress = SILENT, *, rebuild: bool = False) -> Built:
    if plan.recipe.warning:
        progress.note(plan.recipe.warning)
    if not rebuild and (entry := find(plan)):
        return Built(entry, cached=True)

    # Late: with psutil and the archive readers these take 50 ms, and most runs compile nothing.
    from hsdisctl.plugin.recipes import preflight, runner
    from hsdisctl.plugin.recipes.script import write_script

    script = write_script(plan)
    preflight.check(script)
    with files.locked(paths.cache_dir() / "locks" / plan.name):
        # Another process may have built it while this one waited.
        if not rebuild and (entry := store.find(plan.name)):
            return Built(entry, cached=True)
        return Built(runner.run(script, progress), cached=False)


def add_to_bundle(request: BuildRequest, entry: store.StoreEntry, root: Path) -> None:
    shutil.copytree(entry.folder, root / _bundled_name(request))


def _find_bundled(request: BuildRequest) -> store.StoreEntry | None:
    root = paths.shipped(BUNDLE)
    if request.recipe != DEFAULT_RECIPE or request.sources or not root.is_dir():
        return None
    return store.read(root / _bundled_name(request))


def _bundled_name(request: BuildRequest) -> str:
    """The store's name as one fixed host computes it: it changes only with the recipe."""
    return plan_build(replace(request, host=Host(Target("x86_64", "linux")))).name
