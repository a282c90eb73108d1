"""Builds what a plan describes, unless the store has it."""

from dataclasses import dataclass

from hsdisctl import files, paths
from hsdisctl.build import store
from hsdisctl.build.plan import Plan
from hsdisctl.progress import SILENT, Progress


@dataclass(frozen=True)
class Built:
    entry: store.Entry
    cached: bool


def build(plan: Plan, progress: Progress = SILENT) -> Built:
    if plan.recipe.warning:
        progress.note(plan.recipe.warning)
    if entry := store.find(plan.name):
        return Built(entry, cached=True)

    from hsdisctl.build import preflight, runner
    from hsdisctl.build.script import write_script

    script = write_script(plan)
    preflight.check(script)
    with files.locked(paths.cache_dir() / "locks" / plan.name):
        if entry := store.find(plan.name):  # another process built it while this one waited
            return Built(entry, cached=True)
        return Built(runner.run(script, progress), cached=False)
