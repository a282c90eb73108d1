import os
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.identify import is_launcher_name
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.doctor.diagnosis import diagnose, diagnose_library
from hsdisctl.plugin.doctor.findings import Installation
from hsdisctl.render.plugin import doctor as view

EXAMPLES = (
    "hsdisctl doctor",
    "hsdisctl doctor 21 --fix",
    "hsdisctl doctor jdk-aarch64 --no-run --sysroot /mnt/c",
    "hsdisctl doctor hsdis-aarch64.dll",
)


def command(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[JDK|LIBRARY]", help=f"A JDK ({options.JDK_HELP}), or one library file."
        ),
    ] = None,
    jdk_option: options.JdkOption = None,
    no_run: Annotated[bool, typer.Option("--no-run", help="Go by the files alone.")] = False,
    sysroot: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The root, or drive C:, of the JDK's own machine."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Install the fix, and check again.")] = False,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Replay HotSpot's search and the OS loader, then ask the JVM itself.

    Without --fix nothing is downloaded or written.
    """
    if dry_run and not fix:
        raise InputError("--dry-run goes with --fix.", "Without --fix the doctor changes nothing.")
    if subject and jdk_option:
        raise InputError("The doctor examines one thing.", f"Leave out --jdk, or {subject}.")
    fixed: dict[str, object] = {}
    if subject and _is_library(Path(subject)):
        if fix:
            raise InputError("--fix needs a JDK, not a library.", "Name the JDK that should work.")
        report = diagnose_library(Path(subject).absolute(), sysroot)
    else:
        jdk = choose_jdk(subject or jdk_option, StepPrinter())
        report = diagnose(jdk, run=not no_run, sysroot=sysroot)
        installation = report.installation
        if fix and installation:
            if not as_json:
                output.show(view.report_lines(report))
            fixed = {"fix": _apply(jdk, installation, dry_run, as_json)}
            if not dry_run:
                report = diagnose(jdk, run=not no_run, sysroot=sysroot)
            elif not as_json:  # the report and the plan have been shown
                raise typer.Exit(0 if report.ok else 1)
    if as_json:
        output.print_json(view.report_json(report) | fixed)
    else:
        output.show(view.report_lines(report))
    raise typer.Exit(0 if report.ok else 1)


def _is_library(path: Path) -> bool:
    return os.path.lexists(path) and not path.is_dir() and not is_launcher_name(path.name)


def _apply(jdk: Jdk, installation: Installation, dry_run: bool, as_json: bool) -> dict[str, object]:
    # Late: only --fix needs these, and they would add a tenth to the doctor's time.
    from hsdisctl.plugin.install.installer import InstallOptions, install, plan_install
    from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
    from hsdisctl.render.plugin.install import installed_json, installed_lines

    recipe = installation.recipe or DEFAULT_RECIPE
    wanted = InstallOptions(recipe, installation.file, for_user=jdk.is_link_farm)
    result = plan_install(jdk, wanted)
    if not as_json:
        output.say(f"\nThe plan is to install {result.origin}:")
        output.show(installed_lines(result, dry_run=True))
    if not dry_run:
        result = install(jdk, wanted, StepPrinter())
        if not as_json:
            output.say("Done. Checking again:\n")
    return installed_json(result)
