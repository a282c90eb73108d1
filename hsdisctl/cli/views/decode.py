"""Writes a decoded log as it comes: for a terminal, for a pipe, or as one JSON object."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec
import typer

from hsdisctl.cli import output
from hsdisctl.errors import HsdisctlError, from_os_error
from hsdisctl.listing import Block
from hsdisctl.listing.convert import Converted
from hsdisctl.render import assembly
from hsdisctl.render import crash as crash_view


def show(pages: Iterable[Converted[list[str | Block]]], full: bool) -> None:
    for page in pages:
        if page.crash:
            output.show(crash_view.lines(page.crash, with_arrows=True))
            output.say()
            if not full:
                output.say(("--full shows the whole report, with all its code decoded.", "dim"))
                continue
        for item in page.body:
            if isinstance(item, str):
                output.show(assembly.text_lines(item))
            else:
                output.show(assembly.block_lines(item))


def write_text(pages: Iterable[Converted[bytes]], full: bool) -> None:
    for page in pages:
        if page.crash:
            output.show(crash_view.lines(page.crash, with_arrows=False))
            output.say()
        if full or not page.crash:
            _write(page.body)


def write_json(pages: Iterator[Converted[bytes]]) -> None:
    """The blocks come first, because what is known of the whole log is known only at its end."""
    first = next(pages)  # a failure before any output is an ordinary one
    _write(b'{"schema": %d, "blocks": [' % output.SCHEMA)
    arch, crashes, separator, failure = None, [], b"\n", None
    try:
        for page in chain([first], pages):
            arch = arch or page.cpu
            if page.crash:
                crashes.append(crash_view.as_json(page.crash))
            if page.body:
                _write(separator + page.body)
                separator = b",\n"
    except HsdisctlError as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error)

    rest = {"arch": arch, "fault": crashes[0]["fault"] if crashes else None, "crashes": crashes}
    if failure:
        rest["error"] = output.error_json(failure)
    _write(b"\n]," + msgspec.json.format(msgspec.json.encode(rest))[1:] + b"\n")
    if failure:
        output.show_error(failure)
        raise typer.Exit(failure.exit_status)


def _write(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()
