import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from hsdisctl.cli import output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views import decode as view
from hsdisctl.cli.views import listing
from hsdisctl.errors import InputError
from hsdisctl.listing import Syntax
from hsdisctl.listing.convert import Converted, Form, Request, convert
from hsdisctl.listing.source import open_log

EXAMPLES = (
    "hsdisctl decode hs_err_pid1234.log",
    "hsdisctl decode hotspot.log --method String::hashCode --syntax intel",
    "kubectl logs app | hsdisctl decode - > app.asm",
)

BIG_FILE = 4 * 1024 * 1024

T = TypeVar("T")


def command(
    file: Annotated[Path, typer.Argument(help="A crash report or log; - is standard input.")],
    arch: Annotated[
        str | None, typer.Option(help="The CPU, where the log does not settle it: x86_64, arm64...")
    ] = None,
    syntax: Annotated[
        Syntax, typer.Option(help="How to write x86 that is decoded from hex.")
    ] = "att",
    method: Annotated[
        list[str] | None, typer.Option(help="Only this method, such as Foo::add. Repeatable.")
    ] = None,
    full: Annotated[
        bool | None,
        typer.Option(
            "--full/--brief",
            help="Whether the whole crash report follows the answer. Brief on a terminal.",
            show_default=False,
        ),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Turn the hex in a crash report or log into assembly, for any CPU, with no JVM or plugin."""
    request = Request(arch, syntax, tuple(method or ()))
    on_terminal = sys.stdout.isatty()
    if full is None:
        full = bool(method) or not on_terminal
    with _open(file) as stream:
        if as_json:
            view.write_json(_pages(stream, request, listing.as_json))
        elif on_terminal:
            view.show(_pages(stream, request, list), full)
        else:
            view.write_text(_pages(stream, request, listing.as_text), full)


def _open(file: Path) -> io.BufferedReader:
    try:
        return open_log(sys.stdin.fileno() if str(file) == "-" else file)
    except OSError as error:
        raise InputError(
            f"Could not read {file}: {error.strerror}",
            "Give a crash report or log, or - to read standard input.",
        ) from error


def _pages(stream: io.BufferedReader, request: Request, form: Form[T]) -> Iterator[Converted[T]]:
    size = os.fstat(stream.fileno()).st_size if stream.seekable() else 0
    pages = convert(stream, request, form, in_parallel=size > BIG_FILE)
    if size <= BIG_FILE or not sys.stderr.isatty():
        return pages
    if not sys.stdout.isatty():
        return _with_progress(pages, stream, size)
    # The bar and the code cannot share a terminal, so only a search, which finds little, gets one.
    return iter(list(_with_progress(pages, stream, size))) if request.methods else pages


def _with_progress(pages: Iterator[T], stream: io.BufferedReader, size: int) -> Iterator[T]:
    with StepPrinter().step("Decoding") as report:
        for page in pages:
            report(stream.tell(), size)
            yield page
