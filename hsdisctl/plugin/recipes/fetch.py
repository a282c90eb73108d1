"""Gets pinned archives into downloads/. None is used before its digest has been checked."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.plugin.recipes.workspace import in_parallel
from hsdisctl.progress import OnProgress, Progress


def inputs_for_any_target(request: BuildRequest) -> list[BuildInput]:
    """All that the recipe may download on that host, whichever target and toolchain it is given."""
    builds = (replace(request, target=target) for target in request.able_targets())
    ways = (way for build in builds for way in build.for_each_toolchain())
    by_inputs = {frozenset(way.source_names()): way for way in ways}
    if not by_inputs or not set(request.sources) <= set().union(*by_inputs):
        plan_build(request)  # raises the error that explains it
    sources: dict[str, BuildInput] = {}
    for names, way in by_inputs.items():
        given = {name: path for name, path in request.sources.items() if name in names}
        sources |= {each.name: each for each in plan_build(replace(way, sources=given)).sources}
    return list(sources.values())


def fetch(
    sources: Sequence[BuildInput], progress: Progress, *, offline: bool = False
) -> list[BuildInput]:
    """Returns those that were not there yet."""
    missing = [s for s in sources if not s.given and not s.archive.is_intact()]
    for source in missing:
        damaged = source.archive.path.exists()
        if offline:
            state = "does not match its pinned SHA-256" if damaged else "has not been downloaded"
            raise HsdisctlError(
                f"{source.archive.path} {state}, and --offline forbids fetching it.",
                f"Run `hsdisctl fetch` on a machine with a network. {_workaround(source)}",
            )
        if damaged:
            progress.note(f"{source.archive.path} has the wrong SHA-256: fetching it again.")
    if missing:
        _get(missing, progress)
    return missing


def _get(sources: Sequence[BuildInput], progress: Progress) -> None:
    # Imported late: requests takes a tenth of a second, and most builds download nothing.
    from hsdisctl.plugin.recipes import download, index

    def get(source: BuildInput, report: OnProgress = lambda done, total: None) -> None:
        try:
            if source.pin.package:
                index.get(source)
            else:
                download.download(source.archive, report)
        except download.DownloadError as error:
            raise HsdisctlError(
                f"{source} could not be downloaded: {error}.",
                f"{error.advice} {_workaround(source)}",
                error.details,
            ) from error

    if packages := [source for source in sources if source.pin.package]:
        with progress.step(f"Download {', '.join(map(str, packages))}") as report:
            in_parallel([partial(get, each) for each in packages], report, len(packages))
    for source in (source for source in sources if not source.pin.package):
        with progress.step(f"Download {source}") as report:
            get(source, report)


def _workaround(source: BuildInput) -> str:
    return (
        f"Or put {source.archive.file} in {source.archive.path.parent}, "
        f"or pass --source {source.name}=PATH."
    )
