from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.cli import options, output
from hsdisctl.cli.requests import HostOption, ToolchainOption, build_request, named_host
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes.engine import build
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.render.plugin import build as view

EXAMPLES = (
    "hsdisctl build",
    "hsdisctl build --jdk 21 --target aarch64-windows --output dist",
    "hsdisctl build --jdk 21 --target aarch64-windows --recipe jdk-llvm --output dist",
    "hsdisctl build --recipe llvm --target aarch64-windows",
    "hsdisctl build --jdk 21 --recipe jdk-capstone --source jdk=jdk21u --source boot-jdk=jdk-21",
    "hsdisctl build --recipe jdk-llvm --target aarch64-windows --host x86_64-windows --dry-run",
)


def command(
    jdk: options.JdkVersionOption = None,
    target: options.TargetOption = None,
    recipe: options.RecipeOption = None,
    output_folder: Annotated[
        Path | None, typer.Option("--output", metavar="DIR", help="Copy the result here.")
    ] = None,
    source: options.SourceOption = None,
    toolchain: ToolchainOption = None,
    offline: options.OfflineOption = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Compile from source, even if the plugin is at hand.")
    ] = False,
    dry_run: options.DryRunOption = False,
    host: HostOption = None,
    shell: Annotated[
        str | None,
        typer.Option(
            "--shell",
            metavar="S",
            help="What runs a jdk- recipe's configure on Windows: cygwin, msys2 or wsl. "
            "Default: the one found.",
        ),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Build the plugin for any JDK and target, and inspect it."""
    progress = StepPrinter()
    builder = named_host(host, shell)
    if not builder.is_here and not dry_run:
        raise InputError(
            f"This machine is not {builder.target}, so it can only show that host's plan.",
            "Add --dry-run, or use --target to build for another machine here.",
        )
    request = build_request(jdk, target, recipe, source, builder, progress, offline, toolchain)
    plan = plan_build(request)
    if dry_run:
        script = write_script(plan)
        if as_json:
            output.print_json(view.plan_json(script))
        else:
            output.show(view.plan_lines(script))
        return
    built = build(plan, progress, rebuild=rebuild)
    entry = built.entry
    path = entry.copy_to(output_folder.absolute()) if output_folder else entry.library
    if as_json:
        output.print_json(view.built_json(plan, built, path))
    else:
        output.show(view.built_lines(plan, built, path))
