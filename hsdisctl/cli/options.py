"""Options that several commands share."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.errors import InputError

JDK_HELP = "its home, its java, or the version of an installed one"

showing = partial(typer.Option, rich_help_panel="Showing it")
comparing = partial(typer.Option, rich_help_panel="Comparing")

JdkOption = Annotated[
    str | None,
    typer.Option("--jdk", metavar="JDK", help=f"A JDK: {JDK_HELP}. Default: JAVA_HOME, or PATH."),
]
JdkVersionOption = Annotated[
    str | None,
    typer.Option("--jdk", metavar="N|JDK", help="A version, installed or not, or a JDK's home."),
]
JdkArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[JDK]...", help=f"For each, {JDK_HELP}. Default: JAVA_HOME, or PATH."),
]
JdksOption = Annotated[
    list[str] | None,
    typer.Option("--jdk", metavar="JDK", help="The same as naming it. Repeatable."),
]
AllOption = Annotated[bool, typer.Option("--all", help="Every JDK that `hsdisctl list` finds.")]
RecipeOption = Annotated[
    str | None,
    typer.Option("--recipe", metavar="R", help="One of `hsdisctl recipes`. Default: capstone."),
]
TargetOption = Annotated[
    str | None,
    typer.Option("--target", metavar="T", help="Such as aarch64-windows. Default: the JDK's."),
]
SourceOption = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME=PATH", help="Use this archive or checkout as an input."),
]
OfflineOption = Annotated[bool, typer.Option("--offline", help="Never use the network.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the plan and change nothing.")]
VsOption = Annotated[str | None, comparing(metavar="JDK", help="Compare with a run on this JDK.")]
VsFlagOption = Annotated[
    list[str] | None,
    comparing(metavar="FLAG", help="Compare with a run that has this JVM flag. Repeatable."),
]
OverwriteOption = Annotated[
    bool, comparing("--overwrite", help="Let --save replace what was saved there.")
]


def parse_sources(settings: list[str] | None) -> dict[str, Path]:
    sources = {}
    for setting in settings or ():
        name, _, path = setting.partition("=")
        if not name or not path:
            raise InputError(
                f"--source {setting} is not of the form NAME=PATH.",
                "For example: --source jdk=/src/jdk21u",
            )
        sources[name] = Path(path).expanduser().absolute()
    return sources


def check_writable(file: Path, option: str) -> None:
    """Fails before the program runs, since a run may be long and cannot always be repeated."""
    folder = next(each for each in file.resolve().parents if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"{file} cannot be written.", f"Give {option} a path in a folder of yours."
        )


def _checked_page(html: Path | None) -> Path | None:
    """--html takes a value, so it can swallow the name of a source file."""
    if html and html.suffix.lower() not in (".html", ".htm") and html.exists():
        raise InputError(f"--html would overwrite {html}.", "Give it a name that ends in .html.")
    if html:
        check_writable(html, "--html")
    return html


SourcePathOption = Annotated[
    list[Path] | None,
    showing(exists=True, help="A folder or jar of sources, where they are not found. Repeatable."),
]
HtmlOption = Annotated[
    Path | None,
    showing(
        metavar="FILE",
        dir_okay=False,
        callback=_checked_page,
        help="Write a page with source and assembly side by side.",
    ),
]
