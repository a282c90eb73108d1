"""Builds what a plan describes, unless the store or the wheel has it."""

from msgspec import Struct

from hsdisctl import files, paths
from hsdisctl.plugin.recipes import bundle, store
from hsdisctl.plugin.recipes.plan import BuildPlan
from hsdisctl.progress import SILENT, Progress


class Built(Struct, frozen=True):
    entry: store.StoreEntry
    cached: bool
    """Nothing had to be compiled."""

    @property
    def bundled(self) -> bool:
        return bundle.holds(self.entry)


def find(plan: BuildPlan) -> store.StoreEntry | None:
    """What `build` would return without compiling."""
    return store.find(plan.name) or bundle.find(plan.request)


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
