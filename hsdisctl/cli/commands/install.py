from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.build.recipe import DEFAULT_RECIPE
from hsdisctl.cli import batch, options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views import install as view
from hsdisctl.errors import InputError
from hsdisctl.install.installer import Order, install, plan_install
from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk

EXAMPLES = (
    "hsdisctl install",
    "hsdisctl install --user",
    "hsdisctl install --all --dry-run",
    "hsdisctl install /opt/jdk-21 --from dist/hsdis-amd64.so",
)


def command(
    jdks: options.JdkArguments = None,
    every: options.AllOption = False,
    user: Annotated[
        bool, typer.Option("--user", help="Use your own data folder, and change no JDK.")
    ] = False,
    recipe: options.RecipeOption = None,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Use a library built elsewhere.")
    ] = None,
    source: options.SourceOption = None,
    offline: options.OfflineOption = False,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Build the plugin if need be, place it, and prove that the JDK prints assembly."""
    if file and (recipe or source):
        raise InputError("--from builds nothing.", "Leave out --from, or --recipe and --source.")
    library = file.expanduser().absolute() if file else None
    order = Order(recipe or DEFAULT_RECIPE, library, user, options.parse_sources(source), offline)
    progress = StepPrinter()

    def install_one(jdk: Jdk) -> dict[str, object]:
        result = plan_install(jdk, order) if dry_run else install(jdk, order, progress)
        if not as_json:
            view.show_installed(result, for_user=user, dry_run=dry_run)
        return view.installed_json(result, for_user=user)

    chosen = batch.chosen_jdks(jdks, every, progress)
    if every:
        for jdk in chosen:
            if not _can_use_hsdis(jdk):
                progress.note(f"Skipping {jdk}, which cannot use the plugin.")
        chosen = list(filter(_can_use_hsdis, chosen))
        if not chosen:
            raise InputError("No HotSpot JDK was found on this machine.", "Name one by its folder.")
    batch.for_each(chosen, lambda jdk: {"jdk": jdk.home}, install_one, as_json)


def _can_use_hsdis(jdk: Jdk) -> bool:
    return jdk.vm == "HotSpot" and manifest.covers(jdk.version)
