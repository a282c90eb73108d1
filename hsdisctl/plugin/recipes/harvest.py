"""Inspects what a build made, and stores it with its licences and the libraries that it needs."""

from pathlib import Path

from hsdisctl.errors import HsdisctlError
from hsdisctl.native.binary import Binary, NotABinaryError, read_binary
from hsdisctl.native.loader.facts import facts, matches
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.inspection import defects, run_time_libraries
from hsdisctl.plugin.recipes.plan import BuildPlan
from hsdisctl.plugin.recipes.script import Script
from hsdisctl.plugin.recipes.workspace import Workspace
from hsdisctl.progress import Progress
from hsdisctl.target import Target


def into_store(script: Script, workspace: Workspace, progress: Progress) -> store.StoreEntry:
    plan, variables = script.plan, script.variables
    recipe, target = plan.recipe, plan.request.target
    result = plan.work / variables.text(recipe.result)
    library = _inspected(result, plan, workspace.log)

    folders = [plan.work / folder for folder in variables.words(recipe.library_folders)]
    # A copy of the system's own libraries would shadow them for the whole JVM.
    folders = [folder for folder in folders if folder.parent not in (Path("/"), Path("/usr"))]
    carried, left = run_time_libraries(library, target, folders)
    if extra := [name for name in left if not _comes_with(target, name)]:
        progress.note(f"{', '.join(extra)} must be installed wherever this plugin runs.")

    contents = {
        target.plugin_name: result.read_bytes(),
        target.plugin_name + store.NOTICE_SUFFIX: _notice(script, workspace),
    } | {name: each.path.read_bytes() for name, each in carried.items()}
    return store.add(plan.name, recipe.name, target, contents, dict(plan.identities))


def _comes_with(target: Target, library: str) -> bool:
    patterns = (*facts().os_libraries[target.system], *facts().windows.known_dlls)
    return matches(library, patterns)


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
