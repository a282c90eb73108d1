import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.launcher import is_java
from hsdisctl.listing import Syntax
from hsdisctl.model.java.sources import Sources
from hsdisctl.privacy.arguments import USERS_ARGUMENTS, repeated
from hsdisctl.profile.model import Profile, ProfileRequest
from hsdisctl.profile.sampler import SamplerName
from hsdisctl.render.profile import answer, collapsed, page, report
from hsdisctl.render.profile import as_json as json_view

EXAMPLES = (
    "hsdisctl profile --pid 4242",
    "hsdisctl profile -- -jar app.jar",
    "hsdisctl profile --delay 20 --duration 30 --html heat.html -- -cp classes Server",
)

_USUAL_DURATION = 10
_LONGEST = 1_000_000
_SAMPLING = "Sampling"


def _checked_stacks_file(file: Path | None) -> Path | None:
    """--collapsed takes a value, so it can swallow the name of the program."""
    if file and file.suffix.lower() in (".java", ".jar", ".class"):
        raise InputError(
            f"--collapsed would overwrite {file}.", "Give it a name such as stacks.txt."
        )
    if file:
        options.check_writable(file, "--collapsed")
    return file


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- JAVA_ARGS...]", help="What to start: java's arguments, or a whole command."
        ),
    ] = None,
    pid: Annotated[
        int | None, typer.Option("--pid", metavar="PID", help="A JVM that is already running.")
    ] = None,
    jdk: options.JdkOption = None,
    duration: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Stop after this long. Default: 10 with --pid, else the whole run.",
            rich_help_panel=_SAMPLING,
        ),
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Stop at this many samples.", rich_help_panel=_SAMPLING
        ),
    ] = None,
    delay: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", help="Let the program warm up first.", rich_help_panel=_SAMPLING
        ),
    ] = 0,
    sampler: Annotated[
        SamplerName | None,
        typer.Option(help="Default: perf where the kernel allows it.", rich_help_panel=_SAMPLING),
    ] = None,
    top: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            help="Show the loops and instructions of this many methods.",
            rich_help_panel=options.VIEW,
        ),
    ] = ProfileRequest().analysed,
    syntax: Annotated[Syntax, typer.Option(help="For x86.", rich_help_panel=options.VIEW)] = "att",
    source_path: options.SourcePathOption = None,
    html: options.HtmlOption = None,
    folded: Annotated[
        Path | None,
        typer.Option(
            "--collapsed",
            metavar="FILE",
            dir_okay=False,
            callback=_checked_stacks_file,
            help="Write the stacks for other flame graph tools.",
            rich_help_panel=options.VIEW,
        ),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Show why a JVM is slow, and where its time goes: by method, loop and instruction.

    It needs no plugin, no flags and no perf program, and loads nothing into the JVM. Ctrl-C shows what it has so far.
    """  # noqa: E501
    _check(arguments, pid, jdk, duration, delay)
    if pid is not None and not duration and not samples:
        duration = _USUAL_DURATION
    request = ProfileRequest(duration, samples, delay, sampler, top, syntax)
    profile = _take(arguments or [], pid, jdk, request)

    given = [*filter(None, [profile.source_file]), *(source_path or ())]
    sources = Sources(given, profile.jvm.class_path, profile.jvm.home)
    # The program's arguments are the user's, and stay out of what may be passed on.
    is_running = pid is not None and profile.ending != "exited"
    target = ["--pid", str(profile.pid)] if is_running else [*(["--jdk", jdk] if jdk else []), "--"]
    shareable = answer.next_command(profile, target if is_running else [*target, USERS_ARGUMENTS])
    if html:
        output.write_page(html, page.render(profile, sources, shareable))
    if folded:
        output.write_page(folded, collapsed.lines(profile.samples))
    if as_json:
        output.print_json(json_view.as_json(profile, shareable, sources))
    else:
        again = [*target, *repeated(arguments)] if arguments else None
        typed = answer.next_command(profile, again) if again else shareable
        output.show(report.lines(profile, sources, typed, is_brief=bool(html)))


def _check(
    arguments: list[str] | None,
    pid: int | None,
    jdk: str | None,
    duration: float | None,
    delay: float,
) -> None:
    if (pid is None) == (not arguments):
        raise InputError(
            "profile takes either --pid, or -- and what to run.",
            f"For example: `{EXAMPLES[0]}` or `{EXAMPLES[1]}`.",
        )
    if arguments and arguments[0].isdecimal():
        raise InputError(
            f"{arguments[0]} is no program.", f"For a running JVM, write --pid {arguments[0]}."
        )
    if pid is not None and jdk:
        raise InputError("A running JVM has its JDK already.", "Leave --jdk out.")
    if not (0 <= delay < _LONGEST and (duration is None or 0 < duration < math.inf)):
        raise InputError("--duration and --delay take a positive time.", "Give it in seconds.")
    if sys.platform not in ("linux", "win32"):
        raise InputError(
            "profile works only on Linux and Windows.",
            "`hsdisctl asm METHOD -- JAVA_ARGS` shows a method's code on every system.",
        )


def _take(
    arguments: list[str], pid: int | None, jdk: str | None, request: ProfileRequest
) -> Profile:
    from hsdisctl.profile import session  # it loads only on these two systems

    progress = StepPrinter()
    if pid is not None:
        return session.of_process(pid, request, progress)
    chosen = choose_jdk(jdk or (arguments[0] if is_java(arguments[0]) else None), progress)
    if sys.stderr.isatty():
        hint = f"Running on JDK {chosen.version_text}. Ctrl-C stops it and shows the profile."
        output.say((hint, "dim"), err=True)
    return session.of_program(arguments, chosen, request, output.relay)[0]
