"""Lines and JSON for stdout and stderr. Text from outside is never taken as markup or escapes."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, TextIO

import typer

from hsdisctl import code_page, files
from hsdisctl.errors import HsdisctlError
from hsdisctl.render import text
from hsdisctl.render.text import Fragment, printable

SCHEMA = 1

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_LINES_AT_ONCE = 1000
_SGR = {"good": 32, "bad": 31, "warning": 33, "command": 36, "bold": 1, "dim": 2}
_relayed_text = codecs.getincrementaldecoder(code_page.ENCODING)("replace")


def prepare_streams() -> None:
    """On Windows a pipe or file would get the code page, which lacks the letters of many paths."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if not sys.stdout:  # Python gives None for a stream that is closed
        raise HsdisctlError("Standard output is closed.", "To discard it, send it to /dev/null.")


def can_draw_lines() -> bool:
    """PowerShell and `more` read a pipe in a legacy code page, whatever is written to it."""
    is_piped_on_windows = sys.platform == "win32" and not sys.stdout.isatty()
    return sys.stdout.encoding.lower().startswith("utf") and not is_piped_on_windows


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*parts: Fragment, err: bool = False) -> None:
    """Print one line, made of plain strings and (text, style) pairs."""
    show([parts], err)


def show(lines: Iterable[Sequence[Fragment]], err: bool = False) -> None:
    colour = wants_colour(sys.stderr if err else sys.stdout)
    painted = ("".join([_paint(part, colour) for part in line]) for line in lines)
    while batch := list(islice(painted, _LINES_AT_ONCE)):
        typer.echo("\n".join(batch), err=err)


def relay(content: bytes) -> None:
    """The user's program speaks on standard error, so that the answer can be piped."""
    if sys.platform == "win32" and sys.stderr.isatty():
        # A JVM writes to our pipe in the code page, and Python's console takes only UTF-8.
        content = _relayed_text.decode(content).encode()
    sys.stderr.buffer.write(content)
    sys.stderr.buffer.flush()


def table(headings: Sequence[str], rows: Sequence[Sequence[Fragment]]) -> None:
    show(text.table(headings, rows))


def print_json(fields: Mapping[str, object]) -> None:
    """Paths and targets become strings. An iterator becomes a list, with one item on each line."""
    write = sys.stdout.write
    write(f'{{\n  "schema": {SCHEMA}')
    for key, value in fields.items():
        write(f',\n  "{key}": ')
        if isinstance(value, Iterator):
            write("[")
            for number, item in enumerate(value):  # json is quick only without an indent
                write(f"{',' * bool(number)}\n    {json.dumps(item, default=str)}")
            write("\n  ]")
        else:
            write(json.dumps(value, indent=2, default=str).replace("\n", "\n  "))
    typer.echo("\n}")


def write_page(file: Path, pieces: Iterable[str]) -> None:
    files.write(file.resolve(), map(str.encode, pieces), mode=None)
    say(f"Wrote {file}", err=True)


def error_json(error: HsdisctlError) -> dict[str, object]:
    return {"message": error.message, "next_step": error.next_step, "details": error.details}


def show_error(error: HsdisctlError, as_json: bool = False) -> None:
    if as_json and sys.stdout:
        with suppress(OSError):  # that may be the very error
            print_json({"error": error_json(error)})
    say(("error: ", "bad"), error.message, err=True)
    for line in error.details:
        say((f"  {line}", "dim"), err=True)
    say(error.next_step, err=True)


def _paint(part: Fragment, colour: bool) -> str:
    if isinstance(part, str):
        return printable(part)
    words, style = part
    return f"\x1b[{_SGR[style]}m{printable(words)}\x1b[0m" if colour else printable(words)
