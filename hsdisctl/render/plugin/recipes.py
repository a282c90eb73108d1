"""What each recipe can do on a host."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE, load_recipe
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.render.plugin.build import served_jdks
from hsdisctl.render.text import Line
from hsdisctl.target import all_targets


def recipe_lines(requests: Sequence[BuildRequest]) -> Iterator[Line]:
    for request in requests:
        recipe, targets = load_recipe(request.recipe), request.able_targets()
        default = " (default)" if recipe.name == DEFAULT_RECIPE else ""
        yield [(recipe.name, "bold"), f"{default}: {recipe.summary}"]
        yield from _field("serves", served_jdks(recipe))
        yield from _field("targets", ", ".join(map(str, targets)) or f"none: {request.refusal()}")
        yield from _field("--source", ", ".join(request.source_names()))
        if recipe.warning:
            yield from _field("warning", recipe.warning)
        yield []
    yield [f"Targets are those that can be built on {requests[0].host.target}."]


def _field(name: str, text: str) -> Iterator[Line]:
    width = max(shutil.get_terminal_size().columns - 12, 30)
    for index, line in enumerate(textwrap.wrap(text, width, break_on_hyphens=False)):
        yield [(f"  {'' if index else name:9}", "dim"), line]


def recipe_json(request: BuildRequest) -> dict[str, object]:
    recipe = load_recipe(request.recipe)
    reasons = {str(target): replace(request, target=target).refusal() for target in all_targets()}
    return {
        "name": recipe.name,
        "summary": recipe.summary,
        "default": recipe.name == DEFAULT_RECIPE,
        "serves": recipe.served_majors(),
        "targets": request.able_targets(),
        "refused": {target: reason for target, reason in reasons.items() if reason},
        "sources": request.source_names(),
        "warning": recipe.warning,
    }
