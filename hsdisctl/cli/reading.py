"""The arguments with which `asm` and `check` name methods, and where their code is to be found."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import typer

from hsdisctl.asm.failure import ProgramFailedError
from hsdisctl.cli.inputs import Inputs
from hsdisctl.errors import InputError
from hsdisctl.model.java import names
from hsdisctl.model.java.names import Pattern

running = partial(typer.Option, rich_help_panel="Running")
in_place_of_run = partial(typer.Option, rich_help_panel="In place of a run")

WORDS = typer.Argument(
    metavar="METHOD... [-- JAVA_ARGS...]",
    help="Such as Foo::add or 'Foo::*'. Then java's arguments, or a whole command.",
)
TIMEOUT = running(
    "--timeout",
    "--time-limit",
    metavar="SECONDS",
    min=0,
    help="Stop the program then, as Ctrl-C does, and take the code that it has.",
)
LOG = in_place_of_run(
    metavar="FILE|DIR", exists=True, allow_dash=True, help="Read a JVM's log, or a saved recording."
)
PID = in_place_of_run(min=1, metavar="PID", help="Read a JVM that is running.")


def split(words: list[str], usage: InputError) -> tuple[list[str], tuple[str, ...]]:
    """The methods, and what to run. The parser drops the --, so count the words after it."""
    count = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    if count == len(words):
        raise usage
    return words[: len(words) - count], tuple(words[len(words) - count :])


def patterns(methods: Sequence[str], inputs: Inputs) -> tuple[Pattern, ...]:
    """A new JVM gives its hidden classes and loaders new addresses."""
    parsed = map(names.parse, methods)
    return tuple(map(names.in_any_jvm, parsed) if inputs.arguments else parsed)


@contextmanager
def quoting_a_failed_program(in_json: bool, constants: bool = False) -> Iterator[None]:
    """A script does not see the program's output on standard error."""
    try:
        yield
    except ProgramFailedError as failure:
        if in_json:
            failure.details = failure.details_with_output(constants)
        raise
