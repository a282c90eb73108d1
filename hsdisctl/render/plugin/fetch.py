"""The archives that `fetch` has made sure of."""

from collections.abc import Collection, Iterator

from hsdisctl import paths
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.render.text import Line


def fetched_json(
    request: BuildRequest, inputs: Collection[BuildInput], new: Collection[BuildInput]
) -> dict[str, object]:
    listed = [
        {
            "name": source.name,
            "version": source.pin.version,
            "path": source.archive.path,
            "sha256": source.archive.sha256,
            "cached": source not in new,
        }
        for source in inputs
        if not source.given
    ]
    host, folder = request.host.target, paths.cache_dir() / "downloads"
    return {"recipe": request.recipe, "host": host, "folder": folder, "inputs": listed}


def fetched_lines(
    request: BuildRequest, inputs: Collection[BuildInput], new: Collection[BuildInput]
) -> Iterator[Line]:
    folder = paths.cache_dir() / "downloads"
    yield [
        f"The inputs of {request.recipe} on {request.host.target} are in ",
        (str(folder), "bold"),
    ]
    for source in (each for each in inputs if not each.given):
        state = "fetched" if source in new else "present"
        size = f"{source.archive.path.stat().st_size / 1e6:.1f} MB"
        yield [f"  {state} {size:>9}  {source.archive.file}"]
    version = f" --jdk {request.row.major}" if any(each.follows_jdk for each in inputs) else ""
    command = f"hsdisctl build --recipe {request.recipe}{version} --offline"
    where = "" if request.host.is_here else "copy them to downloads in its HSDISCTL_HOME, and run "
    yield [f"Next: {where}", (command, "command")]
