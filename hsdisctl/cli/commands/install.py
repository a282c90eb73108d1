from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.cli import batch, options, output
from hsdisctl.cli.requests import ToolchainOption
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.install.installer import Installed, InstallOptions, install, plan_install
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.render.plugin import install as view

EXAMPLES = (
    "hsdisctl install",
    "hsdisctl install --user",
    "hsdisctl install --all --dry-run",
    "hsdisctl install /opt/jdk-21 --from dist/hsdis-amd64.so",
)


def command(
    jdks: options.JdkArguments = None,
    jdk_options: options.JdksOption = None,
    every: options.AllOption = False,
    user: Annotated[
        bool, typer.Option("--user", help="Use your own data folder, and change no JDK.")
    ] = False,
    recipe: options.RecipeOption = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="Use a release's hsdis-TARGET.zip, or a library built elsewhere.",
        ),
    ] = None,
    source: options.SourceOption = None,
    toolchain: ToolchainOption = None,
    offline: options.OfflineOption = False,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Build the plugin if need be, place it, and prove that the JDK prints assembly."""
    if file and (recipe or source or toolchain):
        raise InputError(
            "--from builds nothing.", "Leave out --from, or --recipe, --source and --toolchain."
        )
    library = file.expanduser().absolute() if file else None
    sources = options.parse_sources(source)
    wanted = InstallOptions(recipe or DEFAULT_RECIPE, library, user, sources, offline, toolchain)
    progress = StepPrinter()
    done: list[Installed] = []

    def install_one(jdk: Jdk) -> dict[str, object]:
        result = plan_install(jdk, wanted) if dry_run else install(jdk, wanted, progress)
        done.append(result)
        if not as_json:
            output.show(view.installed_lines(result, dry_run=dry_run))
        return view.installed_json(result)

    chosen = batch.chosen_jdks([*(jdks or ()), *(jdk_options or ())], every, progress)
    if every:
        for jdk in chosen:
            if not jdk.can_use_hsdis:
                progress.note(f"Skipping {jdk}, which cannot use the plugin.")
        chosen = [jdk for jdk in chosen if jdk.can_use_hsdis]
        if not chosen:
            raise InputError("No HotSpot JDK was found on this machine.", "Name one by its folder.")
    batch.for_each(chosen, lambda jdk: {"jdk": jdk.home}, install_one, as_json)
    if not (as_json or dry_run):
        output.show(view.next_step_lines(done[0]))
