"""Runs a script in its work folder: fetch, unpack, the steps, and then the store."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from hsdisctl import files, paths
from hsdisctl.errors import HsdisctlError
from hsdisctl.native.binary import Binary, NotABinaryError, read_binary
from hsdisctl.native.loader.facts import comes_with
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.fetch import fetch
from hsdisctl.plugin.recipes.inspection import defects, run_time_libraries
from hsdisctl.plugin.recipes.plan import BuildPlan, plugin_files
from hsdisctl.plugin.recipes.script import Script, SharedStage
from hsdisctl.plugin.recipes.steps import Step
from hsdisctl.plugin.recipes.unpack import missing_parts, unpack
from hsdisctl.plugin.recipes.workspace import StepFailedError, Workspace
from hsdisctl.progress import Progress


def run(script: Script, progress: Progress) -> store.StoreEntry:
    """An interrupted build keeps its work folder to resume from. A failed one starts afresh."""
    plan = script.plan
    keep_work = False
    try:
        return _Run(script, progress).build()
    except KeyboardInterrupt:
        if keep_work := plan.resumes:
            progress.note("Run this again to resume the build.")
        raise
    finally:
        if not keep_work:
            files.remove(plan.work)


class _Run:
    def __init__(self, script: Script, progress: Progress) -> None:
        self._script = script
        self._plan = plan = script.plan
        self._progress = progress
        self._workspace = Workspace(plan.work, paths.cache_dir() / "logs" / f"{plan.name}.log")
        self._finished = plan.work / "finished-steps"
        self._stages = [stage for stage in script.stages if not stage.folder.exists()]
        self._steps = [*(step for stage in self._stages for step in stage.steps), *script.steps]

    def build(self) -> store.StoreEntry:
        if not (self._plan.resumes and self._finished.exists()):
            files.remove(self._plan.work)
            self._plan.work.mkdir(0o700, parents=True)  # it may lie in a shared folder
            self._finished.mkdir()
            files.write(self._workspace.log, b"")
        _prepare_sources(self._plan, self._progress)
        for stage in self._stages:
            self._run_stage(stage)
        self._copy_in(plugin_files(self._plan.recipe.plugin_files))
        self._run_steps("own", self._script.steps)
        with self._progress.step("Inspect and store"):
            return _store_result(self._script, self._workspace, self._progress)

    def _run_stage(self, stage: SharedStage) -> None:
        products = self._plan.work / stage.name
        with files.locked(paths.cache_dir() / "locks" / stage.folder.name):
            if stage.folder.exists():  # another build made it while this one waited
                return
            if not products.exists():  # not begun, or kept and since cleaned from the cache
                files.remove(self._finished / stage.name)
                products.mkdir()
            self._copy_in(stage.plugin_files)
            self._run_steps(stage.name, stage.steps)
            with files.staged(stage.folder) as partial:
                shutil.move(products, partial)

    def _run_steps(self, group: str, steps: Sequence[Step]) -> None:
        (self._finished / group).mkdir(exist_ok=True)
        for index, step in enumerate(steps):
            mark = self._finished / group / str(index)
            if mark.exists():
                continue
            count = f"[{self._steps.index(step) + 1}/{len(self._steps)}] "
            try:
                with self._progress.step(count * self._plan.recipe.resumes + step.name) as report:
                    step.run(self._workspace, report)
                    mark.touch()
            except StepFailedError as error:
                message = f"{step.name}: {error.message}"
                raise HsdisctlError(message, error.next_step, error.details) from error

    def _copy_in(self, names: Iterable[str]) -> None:
        """Copy the plugin's sources in, so that steps see only the files that the key covers."""
        for name in names:
            copy = self._plan.work / "plugin" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(paths.shipped("recipes/plugin") / name, copy)


def _prepare_sources(plan: BuildPlan, progress: Progress) -> None:
    needed = [source for source in plan.sources if missing_parts(source, plan.folder_of(source))]
    if not needed:
        return
    fetch(needed, progress, offline=plan.request.offline)
    with progress.step(f"Unpack {', '.join(source.name for source in needed)}") as report:
        unpack([(source, plan.folder_of(source)) for source in needed], report)


def _store_result(script: Script, workspace: Workspace, progress: Progress) -> store.StoreEntry:
    """Inspects the plugin, and stores it with its licences and the libraries that it needs."""
    plan, variables = script.plan, script.variables
    recipe, target = plan.recipe, plan.request.target
    result = plan.work / variables.text(recipe.result)
    library = _inspected(result, plan, workspace.log)

    folders = [plan.work / folder for folder in variables.words(recipe.library_folders)]
    # A copy of the system's own libraries would shadow them for the whole JVM.
    folders = [folder for folder in folders if folder.parent not in (Path("/"), Path("/usr"))]
    carried, left = run_time_libraries(library, target, folders)
    if extra := [name for name in left if not comes_with(target.system, name)]:
        progress.note(f"{', '.join(extra)} must be installed wherever this plugin runs.")

    contents = {
        target.plugin_name: result.read_bytes(),
        target.plugin_name + store.NOTICE_SUFFIX: _notice(script, workspace),
    } | {name: each.path.read_bytes() for name, each in carried.items()}
    return store.add(plan.name, recipe.name, target, contents, dict(plan.identities))


def _notice(script: Script, workspace: Workspace) -> bytes:
    plan = script.plan
    patterns = script.variables.words(plan.recipe.notices)
    licences = [plan.work / path for each in patterns for path in workspace.matching(each)]
    heading = f"{plan.request.target.plugin_name} contains code under these licences."
    parts = [str(each).encode() for each in (*plan.remarks, plan.recipe.warning, heading) if each]
    parts += [b"==== %s\n\n%s" % (path.name.encode(), path.read_bytes()) for path in licences]
    return b"\n\n".join(parts)


def _inspected(result: Path, plan: BuildPlan, log: Path) -> Binary:
    recipe, request = plan.recipe, plan.request
    try:
        library = read_binary(result)
    except NotABinaryError as error:
        found = [error.reason]
    else:
        found = defects(
            library, request.target, request.row.entry_points, self_contained=recipe.self_contained
        ) or [f"lacks {name}" for name in recipe.entry_points if not library.exports(name)]
        if not found:
            return library
    raise HsdisctlError(
        f"The library that {recipe.name} built {', and '.join(found)}.",
        f"It was discarded. The build's log is {log}",
    )
