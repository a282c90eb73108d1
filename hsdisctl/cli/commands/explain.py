import io
import os
import sys
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer
from msgspec.structs import asdict

from hsdisctl import files
from hsdisctl.cli import output
from hsdisctl.errors import InputError
from hsdisctl.explain import lookup
from hsdisctl.explain.lookup import WikiPage
from hsdisctl.patterns import regex
from hsdisctl.render import glossary as view
from hsdisctl.render.text import Line, prose_width

EXAMPLES = (
    "hsdisctl explain hotspot_pid1234.log",
    "hsdisctl explain missing-dependency",
    "hsdisctl explain 'Could not load hsdis-amd64.so; library not loadable'",
    "hsdisctl explain 'OopMap{ebp=Oop [36]=Oop off=492}'",
    "java -jar benchmarks.jar -prof perfasm | hsdisctl explain",
)
CONTEXT = {"ignore_unknown_options": True}  # pasted text may begin with a hyphen

_LIKE_A_FILE = regex(r"(?:[~.]*/|\w:\\)[^\s:]*|\S+\.(?:log|txt|xml|gz|out)")


def command(
    subject: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID|TEXT|FILE...]",
            help="A name, pasted text, a log, or many crash reports. Default: standard input.",
        ),
    ] = None,
    list_all: Annotated[bool, typer.Option("--list", help="Every name that it knows.")] = False,
    as_json: output.JsonOption = False,
) -> None:
    """Explain a log's JIT problems, a JVM message, an annotation, a finding or a perfasm report.

    For a crash report, use `hsdisctl decode`. It names the same cause as this command, and can
    also show the rest of the report with its hex as assembly.
    """
    text = " ".join(subject or ())
    if list_all or (subject is None and sys.stdin.isatty()):
        _show(view.index_json() if as_json else view.index_lines())
    elif subject is None or text == "-":
        _explain_file(Path("-"), as_json)
    elif page := lookup.page(text):
        _show_page(page, as_json)
    elif files.exists(text) and not files.is_folder(text):  # a pipe counts
        _explain_file(Path(text), as_json)
    elif entry := lookup.entry(text):
        _show({"entries": [view.entry_json(entry)]} if as_json else view.entry_lines(entry))
    elif files.is_folder(text) or (len(subject) > 1 and _are_paths(subject)):
        _explain_fleet(list(map(Path, subject)), as_json)
    elif _LIKE_A_FILE.fullmatch(text):
        _explain_file(Path(text), as_json)  # which says what is wrong with it
    elif not _explain(io.BufferedReader(io.BytesIO(os.fsencode(f"{text}\n"))), as_json):
        near = lookup.near_names(text)
        raise InputError(
            f"There is no entry for '{shorten(text, 80)}'." + (" The nearest are:" if near else ""),
            "Paste the whole line that the JVM printed, or see `hsdisctl explain --list`.",
            tuple(near),
        )


def _show(answer: Mapping[str, object] | Iterable[Line]) -> None:
    if isinstance(answer, Mapping):
        output.print_json(answer)
    else:
        output.show(answer)


def _show_page(page: WikiPage, as_json: bool) -> None:
    if as_json:
        output.print_json({"page": asdict(page), "entries": []})
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console(width=prose_width()).print(Markdown(page.markdown, code_theme="ansi_dark"))
    else:
        output.say(page.markdown.rstrip())


def _are_paths(words: list[str]) -> bool:
    return all(files.exists(word) or _LIKE_A_FILE.fullmatch(word) for word in words)


def _explain_fleet(paths: list[Path], as_json: bool) -> None:
    from hsdisctl.explain.crash.groups import read_fleet
    from hsdisctl.listing import Options
    from hsdisctl.render.crash import fleet_json, fleet_lines

    fleet = read_fleet(paths, None, Options(constants=False))
    _show(fleet_json(fleet) if as_json else fleet_lines(fleet, sys.stdout.isatty()))


def _explain_file(file: Path, as_json: bool) -> None:
    from hsdisctl.listing.source import BIG_FILE, open_argument, size_of

    with open_argument(file) as stream:
        size = size_of(stream)
        path = file if size and str(file) != "-" else None
        if not _explain(stream, as_json, path, in_parallel=size > BIG_FILE):
            raise InputError(
                f"There is nothing to explain in {'standard input' if str(file) == '-' else file}.",
                "Give what a JVM or JMH printed, or a name from `hsdisctl explain --list`.",
            )


def _explain(
    stream: io.BufferedReader, as_json: bool, path: Path | None = None, in_parallel: bool = False
) -> bool:
    """Whether there was anything to explain. A name is looked up without these imports."""
    from hsdisctl.explain.crash.groups import CrashGroups
    from hsdisctl.explain.survey import survey
    from hsdisctl.listing import Crash, source
    from hsdisctl.render import crash as crash_view
    from hsdisctl.render import survey as survey_view
    from hsdisctl.render.problems import reports_on
    from hsdisctl.sources.logs.scan import scan

    sections_shown, groups = count(), CrashGroups()

    def show(section: Iterable[Line]) -> None:
        if next(sections_shown):
            output.say()
        output.show(section)

    def show_crash(crash: Crash) -> None:
        if not as_json and groups.add(crash):
            show(crash_view.lines(crash, with_arrows=sys.stdout.isatty()))

    with scan(source.read_text(stream), path) as (logs, pieces):
        found = survey(pieces, in_parallel, show_crash)
        # A crash report's events look like the JIT's logs, but are only the last few.
        problems = reports_on([x for x in logs if x.compilations or not found.crashes], path)
        if found.is_empty and not problems:
            if found.cut_off:
                raise found.cut_off
            return False
        if as_json:
            jit = {
                "jit_problems": [each for report in problems for each in report.as_json()],
                "jit_notes": [each for report in problems for each in report.notes()],
            }
            error = {"error": output.error_json(found.cut_off)} if found.cut_off else {}
            output.print_json(survey_view.as_json(found) | jit | error)
        else:
            lines = [line for report in problems for line in report.lines()]
            for section in survey_view.sections(found, lines):
                show(section)
    if found.cut_off:
        output.show_error(found.cut_off)
        raise typer.Exit(found.cut_off.exit_status)
    return True
