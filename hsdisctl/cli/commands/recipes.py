from hsdisctl.cli import output
from hsdisctl.cli.requests import HostOption, named_host
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.recipe import recipe_names
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.render.plugin.recipes import recipe_json, recipe_lines

EXAMPLES = ("hsdisctl recipes", "hsdisctl recipes --host x86_64-windows --json")


def command(host: HostOption = None, as_json: output.JsonOption = False) -> None:
    """List the recipes, what they take, and the targets that they build for on a host."""
    builder, newest = named_host(host), manifest.rows()[-1]
    requests = [BuildRequest(builder.target, newest, name, host=builder) for name in recipe_names()]
    if as_json:
        output.print_json({"host": builder.target, "recipes": list(map(recipe_json, requests))})
    else:
        output.show(recipe_lines(requests))
