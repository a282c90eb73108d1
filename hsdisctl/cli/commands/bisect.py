import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.bisect import session
from hsdisctl.bisect.failures import FailureCriteria
from hsdisctl.cli import options, output
from hsdisctl.cli.inputs import jdk_to_run
from hsdisctl.cli.trial_progress import watching
from hsdisctl.errors import InputError
from hsdisctl.render.bisect import as_json as json_view
from hsdisctl.render.bisect import report as bug_report
from hsdisctl.render.bisect import summary

EXAMPLES = (
    "hsdisctl bisect -- -cp app.jar com.acme.Main",
    "hsdisctl bisect --compare-output -- -jar app.jar",
    "hsdisctl bisect --fails-with 'SumTest.* FAILED' -- ./gradlew test --rerun",
    "hsdisctl bisect --jdk 17 --timeout 60 --report bug -- -jar app.jar",
)
_INTERRUPTED = 130


def command(
    words: Annotated[
        list[str],
        typer.Argument(metavar="-- JAVA_ARGS...", help="java's arguments, or a whole command."),
    ],
    jdk: options.JdkOption = None,
    fails_with: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="A run also fails if a line of its output matches."),
    ] = None,
    compare_output: Annotated[
        bool,
        typer.Option(
            "--compare-output", help="A run also fails if it prints other than the interpreter."
        ),
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="A run also fails if it takes longer, and is stopped."
        ),
    ] = None,
    repeat: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Runs that must pass at each step. Rises if runs disagree."
        ),
    ] = 1,
    jobs: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many repeats may run at once.")
    ] = 1,
    switches: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="Search all switches for this many workarounds, at 8 runs each.",
        ),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A new folder for the bug report. Default: a temporary one."
        ),
    ] = None,
    constants: Annotated[
        bool,
        typer.Option(
            "--constants",
            help="Show the program's arguments and output, and keep its crash files in the report.",
        ),
    ] = False,
    as_json: output.JsonOption = False,
) -> None:
    """Find the compilation that breaks a program, and a tested way round it.

    It runs the program many times, changing only the JVM's flags. A run fails if it crashes or exits with a status other than 0.
    """  # noqa: E501
    if timeout is not None and not 0 < timeout < 1e9:
        raise InputError(f"--timeout {timeout:g} is no time limit.", "Give seconds, such as 60.")
    criteria = FailureCriteria(
        None if fails_with is None else _pattern(fails_with), timeout, compare_output
    )
    folder = _unused(report) if report else None
    request = session.BisectRequest(
        tuple(words), criteria, repeat, jobs, switches, folder, constants
    )
    chosen = jdk_to_run(words[0], jdk)

    output.say(
        "This runs the program many times, often about 30, so whatever it does will happen that "
        f"often. `java` is JDK {chosen.version_text}. Ctrl-C stops with the result so far.",
        err=True,
    )
    with watching() as listener:
        result = session.bisect(request, chosen, listener)
    output.say(err=True)

    if not as_json:  # first, so that a full disk does not cost the answer
        output.show(summary.lines(result))
    if result.report:
        for name, content in bug_report.files(result).items():
            (result.report / name).write_bytes(content)
    if as_json:
        output.print_json(json_view.fields(result))
    else:
        output.show(bug_report.pointer(result))
    if result.found.obstacle == "interrupted":
        sys.exit(_INTERRUPTED)
    raise typer.Exit(0 if result.found.verdict == "not-reproduced" else 1)


def _pattern(typed: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(typed, re.MULTILINE)
    except re.error as error:
        raise InputError(
            f"--fails-with {typed!r} is not a regular expression: {error}.",
            f"To match that text as it is, write {re.escape(typed)}",
        ) from error
    if pattern.search("\0") and pattern.search(""):
        raise InputError(
            f"--fails-with {typed!r} matches any output.", "Give text that only a failure prints."
        )
    return pattern


def _unused(folder: Path) -> Path:
    """Checked first, so that a long search does not end in an error."""
    folder = folder.absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--report {folder} is there already.", "Name a new or empty folder.")
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"--report {folder} cannot be made.", "Name one that you can write to.")
    return folder
