import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl import files
from hsdisctl.asm import session
from hsdisctl.asm.request import Request
from hsdisctl.asm.result import Result
from hsdisctl.capture import program
from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views.asm import report
from hsdisctl.cli.views.asm.listing import Detail
from hsdisctl.errors import InputError
from hsdisctl.java import names
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import Syntax

EXAMPLES = (
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl asm 'com.acme.Codec::decode(byte[],int)' --vs 17 -- -jar app.jar",
    "hsdisctl asm Foo::add --vs-flag -XX:-UseSuperWord -- -cp classes Foo",
    "hsdisctl asm 'Server::handle*' --timeout 60 --html code.html -- mvn exec:exec",
)

_RUN, _CODE, _VIEW = "Running", "Which code", "Showing it"


def _flag(name: str, panel: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, help=text, rich_help_panel=panel)
    return option


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="METHOD... -- JAVA_ARGS...",
            help="Such as Foo::add or 'Foo::*'. Then java's arguments, or a whole command.",
        ),
    ],
    jdk: options.JdkOption = None,
    vs: Annotated[
        str | None,
        typer.Option(metavar="JDK", help="Compare with a run on this JDK.", rich_help_panel=_RUN),
    ] = None,
    vs_flag: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FLAG",
            help="Compare with a run that has this JVM flag. Repeatable.",
            rich_help_panel=_RUN,
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            "--timeout",
            "--time-limit",
            metavar="SECONDS",
            min=0,
            help="Stop the program then, as Ctrl-C does, and show its code.",
            rich_help_panel=_RUN,
        ),
    ] = None,
    no_inline: Annotated[
        bool, _flag("--no-inline", _RUN, "Keep the methods from being inlined. Changes the code.")
    ] = False,
    tier: Annotated[
        int | None,
        typer.Option(min=1, max=4, help="1 to 3 are C1. Default: 4, C2.", rich_help_panel=_CODE),
    ] = None,
    osr: Annotated[
        bool, _flag("--osr", _CODE, "The version that is entered in the middle of a loop.")
    ] = False,
    every: Annotated[bool, _flag("--all", _CODE, "Every compilation, oldest first.")] = False,
    syntax: Annotated[Syntax, typer.Option(help="For x86.", rich_help_panel=_VIEW)] = "att",
    brief: Annotated[bool, _flag("--brief", _VIEW, "Only the verdicts.")] = False,
    full: Annotated[
        bool, _flag("--full", _VIEW, "Cold code, addresses and all of HotSpot's comments too.")
    ] = False,
    explain: Annotated[bool, _flag("--explain", _VIEW, "Say what the JIT's idioms do.")] = False,
    opto: Annotated[
        bool, _flag("--opto", _VIEW, "C2's PrintOptoAssembly too, if the JVM has it.")
    ] = False,
    constants: Annotated[
        bool, _flag("--constants", _VIEW, "The strings and numbers that the code refers to.")
    ] = False,
    source_path: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            help="A folder or jar of Java sources, where they are not found. Repeatable.",
            rich_help_panel=_VIEW,
        ),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="Write a page with source and assembly side by side.",
            rich_help_panel=_VIEW,
        ),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Run a Java program, and show the code that the JIT made for some of its methods.

    A verdict on each loop comes first: vector width, range checks, calls and barriers. No JDK is changed. The program's own output goes to standard error.
    """  # noqa: E501
    methods, arguments = _split(words)
    if html and html.suffix.lower() not in (".html", ".htm") and html.exists():
        raise InputError(f"--html would overwrite {html}.", "Give it a name that ends in .html.")
    patterns = tuple(map(names.parse, methods))
    request = Request(
        patterns,
        arguments,
        tier=tier,
        osr=osr,
        every=every,
        no_inline=no_inline,
        opto=opto,
        constants=constants,
        syntax=syntax,
        time_limit=timeout,
        source_path=tuple(source_path or ()),
        repeatable=bool(vs or vs_flag),
    )
    progress = StepPrinter()
    first = choose_jdk(jdk or (arguments[0] if program.is_java(arguments[0]) else None), progress)
    runs = [(request, first)]
    if vs or vs_flag:
        second = choose_jdk(vs, progress) if vs else first
        runs.append((replace(request, extra_flags=_jvm_flags(vs_flag or [])), second))

    try:
        results = [_run(*each, progress) for each in runs]
    except session.ProgramFailedError as failure:
        if as_json:
            failure.details = (*failure.last_output, *failure.details)
        raise
    if html and any(result.compilations for result in results):
        from hsdisctl.cli.views.asm import page

        files.write(html.resolve(), page.render(results).encode())
        output.say(f"Wrote {html}", err=True)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    unicode = sys.stdout.encoding.lower().startswith("utf")
    report.show(results, Detail(brief or bool(html), full, explain, columns, unicode), as_json)


def _split(words: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The parser drops the --, so count the words after it."""
    count = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    if not 0 < count < len(words):
        raise InputError(
            "asm takes one or more methods, then --, then what to run.",
            f"For example: {EXAMPLES[0]}",
        )
    return words[:-count], tuple(words[-count:])


def _jvm_flags(flags: list[str]) -> tuple[str, ...]:
    for flag in flags:
        if not flag.startswith("-"):
            raise InputError(
                f"--vs-flag {flag} is not a JVM flag.",
                "Write it as java takes it, such as -XX:UseAVX=2 or -XX:-UseSuperWord.",
            )
    return tuple(flags)


def _run(request: Request, jdk: Jdk, progress: StepPrinter) -> Result:
    if sys.platform != "win32":  # the program must not outlive its terminal
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    if sys.stderr.isatty():
        on = " ".join([f"JDK {jdk.version_text}", *request.extra_flags])
        output.say(
            (f"Running on {on}. Ctrl-C stops it and shows the code so far.", "dim"), err=True
        )
    return session.run(request, jdk, _relay, progress)


def _relay(content: bytes) -> None:
    sys.stderr.buffer.write(content)
    sys.stderr.buffer.flush()
