"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.errors import InputError

JDK_HELP = "its home, its java, or the version of an installed one"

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


def check_page_name(html: Path) -> None:
    """--html takes a value, so it can swallow the name of a source file."""
    if html.suffix.lower() not in (".html", ".htm") and html.exists():
        raise InputError(f"--html would overwrite {html}.", "Give it a name that ends in .html.")
