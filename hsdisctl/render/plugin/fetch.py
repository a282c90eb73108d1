"""The archives that `fetch` has made sure of."""

from collections.abc import Collection

from hsdisctl import paths
from hsdisctl.cli.output import print_json, say
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput


def show_fetched(
    request: BuildRequest,
    inputs: Collection[BuildInput],
    new: Collection[BuildInput],
    as_json: bool,
) -> None:
    folder = paths.cache_dir() / "downloads"
    sources = [source for source in inputs if not source.given]
    if as_json:
        listed = [
            {
                "name": source.name,
                "version": source.pin.version,
                "path": source.archive.path,
                "sha256": source.archive.sha256,
                "cached": source not in new,
            }
            for source in sources
        ]
        host = request.host.target
        print_json({"recipe": request.recipe, "host": host, "folder": folder, "inputs": listed})
        return
    say(f"The inputs of {request.recipe} on {request.host.target} are in ", (str(folder), "bold"))
    for source in sources:
        state = "fetched" if source in new else "present"
        size = f"{source.archive.path.stat().st_size / 1e6:.1f} MB"
        say(f"  {state} {size:>9}  {source.archive.file}")
    version = f" --jdk {request.row.major}" if any(each.follows_jdk for each in inputs) else ""
    command = f"hsdisctl build --recipe {request.recipe}{version} --offline"
    where = "" if request.host.is_here else "copy them to downloads in its HSDISCTL_HOME, and run "
    say(f"Next: {where}", (command, "command"))
