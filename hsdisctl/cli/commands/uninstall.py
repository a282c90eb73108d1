from typing import Annotated

import typer

from hsdisctl.cli import batch, options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.paths import INSTALL_STATE
from hsdisctl.plugin.install.installer import uninstall
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.render.plugin import install as view
from hsdisctl.target import all_targets

EXAMPLES = ("hsdisctl uninstall", "hsdisctl uninstall --user", "hsdisctl uninstall --all --dry-run")


def command(
    jdks: options.JdkArguments = None,
    jdk_options: options.JdksOption = None,
    every: options.AllOption = False,
    user: Annotated[bool, typer.Option("--user", help="Undo `install --user`.")] = False,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Remove what install placed, and restore what it displaced."""
    progress = StepPrinter()
    jdks = [*(jdks or ()), *(jdk_options or ())]
    if user:
        named = [jdk.target for jdk in batch.chosen_jdks(jdks, False, progress)] if jdks else []
        present = [
            target for target in all_targets() if InstallSite.for_user(target).state.exists()
        ]
        sites = {
            f"Your plugin for {target}": InstallSite.for_user(target) for target in named or present
        }
    else:
        chosen = batch.chosen_jdks(jdks, every, progress)
        served = [jdk for jdk in chosen if jdk.plugin_path.with_name(INSTALL_STATE).exists()]
        sites = {str(jdk): InstallSite.inside(jdk) for jdk in (served if every else chosen)}

    def uninstall_one(title: str) -> dict[str, object]:
        changes = uninstall(sites[title], dry_run=dry_run)
        if not as_json:
            output.show(view.uninstalled_lines(title, sites[title], changes, dry_run=dry_run))
        return view.uninstalled_json(changes)

    if not sites and not as_json:
        output.say("Nothing of hsdisctl's to remove.")
    batch.for_each(sites, lambda title: {"path": sites[title].plugin}, uninstall_one, as_json)
