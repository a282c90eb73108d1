"""Lines and JSON for stdout and stderr. Text from outside is never taken as markup or escapes."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TextIO

import typer

from hsdisctl.errors import HsdisctlError

SCHEMA = 1

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

Style = Literal["good", "bad", "warning", "command", "bold", "dim"]
Part = str | tuple[str, Style]

_SGR = {"good": 32, "bad": 31, "warning": 33, "command": 36, "bold": 1, "dim": 2}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*parts: Part, err: bool = False) -> None:
    """Print one line, made of plain strings and (text, style) pairs."""
    colour = wants_colour(sys.stderr if err else sys.stdout)
    typer.echo("".join(_paint(part, colour) for part in parts), err=err)


def table(headings: Sequence[str], rows: Sequence[Sequence[Part]]) -> None:
    """Aligned columns. Nothing is cut or wrapped, so a path can be copied from any terminal."""
    lines: list[Sequence[Part]] = [[(heading, "bold") for heading in headings], *rows]
    lengths = [[len(_paint(cell, colour=False)) for cell in line] for line in lines]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for line, used in zip(lines, lengths, strict=True):
        gaps = [" " * (width - length + 2) for width, length in zip(widths, used, strict=True)]
        parts = [part for pair in zip(line, gaps, strict=True) for part in pair]
        say(*parts[:-1])


def print_json(fields: Mapping[str, object]) -> None:
    """Paths and targets become strings."""
    import json

    typer.echo(json.dumps({"schema": SCHEMA, **fields}, indent=2, default=str))


def error_json(error: HsdisctlError) -> dict[str, object]:
    return {"message": error.message, "next_step": error.next_step, "details": error.details}


def show_error(error: HsdisctlError, as_json: bool = False) -> None:
    if as_json:
        print_json({"error": error_json(error)})
    say(("error: ", "bad"), error.message, err=True)
    for line in error.details:
        say((f"  {line}", "dim"), err=True)
    say(error.next_step, err=True)


def _paint(part: Part, colour: bool) -> str:
    if isinstance(part, str):
        return printable(part)
    text, style = part
    return f"\x1b[{_SGR[style]}m{printable(text)}\x1b[0m" if colour else printable(text)
