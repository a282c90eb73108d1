from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.build.engine import build
from hsdisctl.build.plan import plan_build
from hsdisctl.cli import options, output
from hsdisctl.cli.requests import build_request
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views import build as view

EXAMPLES = (
    "hsdisctl build",
    "hsdisctl build --jdk 21 --target aarch64-windows --output dist",
    "hsdisctl build --jdk 21 --recipe jdk-capstone --source jdk=jdk21u --dry-run",
)


def command(
    jdk: options.JdkVersionOption = None,
    target: options.TargetOption = None,
    recipe: options.RecipeOption = None,
    output_folder: Annotated[
        Path | None, typer.Option("--output", metavar="DIR", help="Copy the result here.")
    ] = None,
    source: options.SourceOption = None,
    offline: options.OfflineOption = False,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Build the plugin for any JDK and target, and inspect it."""
    progress = StepPrinter()
    plan = plan_build(build_request(jdk, target, recipe, source, offline, progress))
    if dry_run:
        view.show_plan(plan, as_json)
        return
    built = build(plan, progress)
    entry = built.entry
    path = entry.copy_to(output_folder.absolute()) if output_folder else entry.library
    view.show_built(plan, built, path, as_json)
