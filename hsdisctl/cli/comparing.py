"""The options with which `asm` and `profile` keep an answer and compare two."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.launcher import is_java
from hsdisctl.jdk.model import Jdk

option = partial(typer.Option, rich_help_panel="Comparing")

VsOption = Annotated[str | None, option(metavar="JDK", help="Compare with a run on this JDK.")]
VsFlagOption = Annotated[
    list[str] | None,
    option(metavar="FLAG", help="Compare with a run that has this JVM flag. Repeatable."),
]
OverwriteOption = Annotated[
    bool, option("--overwrite", help="Let --save replace what was saved there.")
]


def only_source(sources: Mapping[str, object]) -> str | None:
    """The name of the one that has a value."""
    given = [name for name, value in sources.items() if value]
    if len(given) > 1:
        raise InputError(
            f"The answer comes from one place, not from {' and '.join(given)}.",
            "To compare two, keep one with --save, and give that to --vs-log.",
        )
    return next(iter(given), None)


def refuse_without_run(source: str, options: Mapping[str, object]) -> None:
    for name in (name for name, value in options.items() if value):
        raise InputError(
            f"{name} is about running a program, and {source} runs none.", "Leave it out."
        )


def require_one_other(vs_log: Path | None, vs: str | None, vs_flags: Sequence[str]) -> None:
    if vs_log and (vs or vs_flags):
        raise InputError("--vs-log cannot go with --vs or --vs-flag.", "Compare with one thing.")


def planned_runs(
    words: Sequence[str], jdk: str | None, vs: str | None, vs_flags: tuple[str, ...]
) -> list[tuple[Jdk, tuple[str, ...]]]:
    """The JDK and the added flags of the one run, or of two to compare."""
    for flag in vs_flags:
        if not flag.startswith("-"):
            raise InputError(
                f"--vs-flag {flag} is not a JVM flag.",
                "Write it as java takes it, such as -XX:UseAVX=2 or -XX:-UseSuperWord.",
            )
    first = choose_jdk(jdk or (words[0] if is_java(words[0]) else None), StepPrinter())
    if not (vs or vs_flags):
        return [(first, ())]
    return [(first, ()), (choose_jdk(vs, StepPrinter()) if vs else first, vs_flags)]
