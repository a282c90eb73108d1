import io
import os
import re
import sys
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from hsdisctl.cli import output
from hsdisctl.cli.views import glossary as glossary_view
from hsdisctl.errors import InputError
from hsdisctl.explain import lookup

EXAMPLES = (
    "hsdisctl explain missing-dependency",
    "hsdisctl explain 'Could not load hsdis-amd64.so; library not loadable'",
    "hsdisctl explain 'OopMap{ebp=Oop [36]=Oop off=492}'",
    "java -jar benchmarks.jar -prof perfasm | hsdisctl explain",
)
CONTEXT = {"ignore_unknown_options": True}  # pasted text may begin with a hyphen

_LIKE_A_FILE = re.compile(r"(?:[~.]*/|\w:\\)[^\s:]*|\S+\.(?:log|txt|xml|gz|out)")


def command(
    subject: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID|TEXT|FILE]",
            help="A name, pasted text or a log. Default: standard input, as with -.",
        ),
    ] = None,
    list_all: Annotated[bool, typer.Option("--list", help="Every name that it knows.")] = False,
    as_json: output.JsonOption = False,
) -> None:
    """Explain a finding, a JVM message, an annotation, a log or a JMH perfasm report."""
    text = " ".join(subject or ())
    if list_all or (subject is None and sys.stdin.isatty()):
        glossary_view.show_index(as_json)
    elif subject is None or text == "-":
        _explain_file(Path("-"), as_json)
    elif page := lookup.page(text):
        glossary_view.show_page(page, as_json)
    elif _is_file(text):
        _explain_file(Path(text), as_json)
    elif entry := lookup.entry(text):
        glossary_view.show_alone(entry, as_json)
    elif _LIKE_A_FILE.fullmatch(text):
        _explain_file(Path(text), as_json)  # which says what is wrong with it
    elif not _explain(io.BufferedReader(io.BytesIO(os.fsencode(f"{text}\n"))), as_json):
        near = lookup.near_names(text)
        raise InputError(
            f"There is no entry for '{shorten(text, 80)}'." + (" The nearest are:" if near else ""),
            "Paste the whole line that the JVM printed, or see `hsdisctl explain --list`.",
            tuple(near),
        )


def _is_file(text: str) -> bool:
    """A pipe counts. Unlike pathlib, os.path takes a paste that is too long for a name."""
    return os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112


def _explain_file(file: Path, as_json: bool) -> None:
    from hsdisctl.cli.logs import BIG_FILE, open_argument, size_of

    with open_argument(file) as stream:
        if not _explain(stream, as_json, in_parallel=size_of(stream) > BIG_FILE):
            raise InputError(
                f"There is nothing to explain in {'standard input' if str(file) == '-' else file}.",
                "Give what a JVM or JMH printed, or a name from `hsdisctl explain --list`.",
            )


def _explain(stream: io.BufferedReader, as_json: bool, in_parallel: bool = False) -> bool:
    from hsdisctl.cli.views import survey as view
    from hsdisctl.explain.survey import survey

    found = survey(stream, in_parallel)
    if found.is_empty:
        return False
    if as_json:
        output.print_json(view.as_json(found))
    else:
        view.show(found)
    return True
