"""Runs a plan: fetch, unpack, the recipe's steps, inspect, store."""

from dataclasses import dataclass

from hsdisctl import files, paths
from hsdisctl.binary import NotABinaryError, read_binary
from hsdisctl.build import store
from hsdisctl.build.inspection import defects
from hsdisctl.build.plan import Plan
from hsdisctl.errors import HsdisctlError
from hsdisctl.progress import SILENT, Progress


@dataclass(frozen=True)
class Built:
    entry: store.Entry
    cached: bool


def build(plan: Plan, progress: Progress = SILENT) -> Built:
    if entry := store.find(plan.name):
        return Built(entry, cached=True)
    if plan.missing:
        raise HsdisctlError(
            f"The {plan.recipe.name} recipe needs {', '.join(plan.missing)}.",
            "Install what is missing, or use the default recipe, which needs nothing.",
        )
    with files.locked(paths.cache_dir() / "locks" / plan.name):
        if entry := store.find(plan.name):  # another process built it while this one waited
            return Built(entry, cached=True)
        try:
            return Built(_make(plan, progress), cached=False)
        finally:
            files.remove(plan.work)


def _make(plan: Plan, progress: Progress) -> store.Entry:
    from hsdisctl.build.workshop import StepFailedError, Workshop

    workshop = Workshop(plan.work, paths.cache_dir() / "logs" / f"{plan.name}.log")
    files.remove(plan.work)
    plan.work.mkdir(parents=True)
    files.write(workshop.log, b"")
    _prepare_sources(plan, progress)
    for step in plan.steps:
        try:
            with progress.step(step.name) as report:
                step.run(workshop, report)
        except StepFailedError as error:
            message = f"{step.name}: {error.message}"
            raise HsdisctlError(message, error.next_step, error.details) from error

    target = plan.request.target
    with progress.step("Inspect and store"):
        if found := _defects(plan):
            raise HsdisctlError(
                f"The library that {plan.recipe.name} built {', and '.join(found)}.",
                f"It was discarded. The build's log is {workshop.log}",
            )
        licences = [plan.work / path for each in plan.notices for path in workshop.matching(each)]
        notice = [f"{target.plugin_name} contains code under these licences.".encode()]
        notice += [b"==== %s\n\n%s" % (path.name.encode(), path.read_bytes()) for path in licences]
        contents = {
            target.plugin_name: (plan.work / plan.result).read_bytes(),
            target.plugin_name + store.NOTICE_SUFFIX: b"\n\n".join(notice),
        }
        inputs = {source.name: source.identity for source in plan.sources}
        return store.add(plan.name, plan.recipe.name, target, contents, inputs)


def _prepare_sources(plan: Plan, progress: Progress) -> None:
    from hsdisctl.build import unpack
    from hsdisctl.build.fetch import fetch
    from hsdisctl.build.workshop import in_parallel

    needed = [each for each in plan.sources if unpack.missing_parts(each, plan.folder_of(each))]
    fetch(needed, progress, offline=plan.request.offline)
    jobs = [job for each in needed for job in unpack.unpack_jobs(each, plan.folder_of(each))]
    with progress.step(f"Unpack {', '.join(source.name for source in needed)}") as report:
        in_parallel(jobs, report, len(jobs) or 1)
    for source in needed:
        source.check(plan.folder_of(source))


def _defects(plan: Plan) -> list[str]:
    try:
        library = read_binary(plan.work / plan.result)
    except NotABinaryError as error:
        return [error.reason]
    recipe, request = plan.recipe, plan.request
    found = defects(
        library, request.target, request.row.entry_points, self_contained=recipe.self_contained
    )
    return found or [f"lacks {name}" for name in recipe.entry_points if not library.exports(name)]
