import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl import files
from hsdisctl.asm.answer import answer, keep
from hsdisctl.asm.failure import ProgramFailedError
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Answer
from hsdisctl.capture import program
from hsdisctl.capture.flags import Printing
from hsdisctl.capture.replay import Replay
from hsdisctl.capture.run import Launch, capture
from hsdisctl.capture.scope import Callers
from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.java import names
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.listing import Syntax
from hsdisctl.recording.logs import open_recordings
from hsdisctl.render.asm import as_json, text
from hsdisctl.render.asm.listing import Detail

EXAMPLES = (
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl asm 'com.acme.Codec::decode(byte[],int)' --vs 17 -- -jar app.jar",
    "hsdisctl asm Foo::add --vs-flag -XX:-UseSuperWord -- -cp classes Foo",
    "hsdisctl asm 'Server::handle*' --timeout 60 --html code.html -- mvn exec:exec",
    "hsdisctl asm Codec::decode --pid 4242 --save before",
    "hsdisctl asm Codec::decode --log hotspot.log --vs-log before",
)

_RUN, _READ, _VS = "Running", "In place of a run", "Comparing"
_CODE, _VIEW = "Which code", "Showing it"


def _flag(name: str, panel: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, help=text, rich_help_panel=panel)
    return option


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="METHOD... [-- JAVA_ARGS...]",
            help="Such as Foo::add or 'Foo::*'. Then java's arguments, or a whole command.",
        ),
    ],
    jdk: options.JdkOption = None,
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
    log: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            exists=True,
            allow_dash=True,
            help="Read a JVM's log, or a saved recording.",
            rich_help_panel=_READ,
        ),
    ] = None,
    pid: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="PID", help="Read a JVM that is running.", rich_help_panel=_READ
        ),
    ] = None,
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="CPU", help="For a log that does not name its CPU.", rich_help_panel=_READ
        ),
    ] = None,
    vs: Annotated[
        str | None,
        typer.Option(metavar="JDK", help="Compare with a run on this JDK.", rich_help_panel=_VS),
    ] = None,
    vs_flag: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FLAG",
            help="Compare with a run that has this JVM flag. Repeatable.",
            rich_help_panel=_VS,
        ),
    ] = None,
    vs_log: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            exists=True,
            help="Compare with a saved recording, or a log.",
            rich_help_panel=_VS,
        ),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Keep a small recording there, for --log and --vs-log.",
            rich_help_panel=_VS,
        ),
    ] = None,
    callers: Annotated[
        Callers,
        typer.Option(
            help="Where to look for inlined copies. all slows the program's warm-up.",
            rich_help_panel=_CODE,
        ),
    ] = "near",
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
        bool, _flag("--full", _VIEW, "Cold code, addresses, all comments and the added flags too.")
    ] = False,
    explain: Annotated[bool, _flag("--explain", _VIEW, "Say what the JIT's idioms do.")] = False,
    why: Annotated[
        bool, _flag("--why", _VIEW, "Every inlining decision, allocation and deoptimisation.")
    ] = False,
    bytecode: Annotated[bool, _flag("--bytecode", _VIEW, "Under each source line.")] = False,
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
            help="A folder or jar of sources, where they are not found. Repeatable.",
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
    in_json: output.JsonOption = False,
) -> None:
    """Show the code that the JIT made for some methods: in a run, in a log or in a running JVM.

    A verdict on each loop comes first: vector width, range checks, calls and barriers. A method's inlined copies are shown too. No JDK is changed. The program's own output goes to standard error.
    """  # noqa: E501
    methods, arguments = _split(words)
    for_a_run = {
        "--jdk": jdk,
        "--vs": vs,
        "--vs-flag": vs_flag,
        "--timeout": timeout,
        "--no-inline": no_inline,
    }
    _check_sources(bool(arguments), log, pid, [name for name, given in for_a_run.items() if given])
    if vs_log and (vs or vs_flag):
        raise InputError("--vs-log cannot go with --vs or --vs-flag.", "Compare with one thing.")
    if html and html.suffix.lower() not in (".html", ".htm") and html.exists():
        raise InputError(f"--html would overwrite {html}.", "Give it a name that ends in .html.")
    patterns = tuple(map(names.parse, methods))
    question = Question(
        patterns,
        tier,
        osr,
        every,
        callers != "none",
        opto,
        constants,
        syntax,
        needs_code=bool(vs_log or save),
        needs_classes=bool(why or bytecode or html),
    )

    with ExitStack() as stack:
        # The log to compare with is opened first, so that a fault in it wastes no run.
        later = [stack.enter_context(_logged(vs_log, arch))] if vs_log else []
        if arguments:
            repeatable = bool(vs or vs_flag or vs_log or save)
            printing = Printing(patterns, callers, syntax, opto, no_inline, repeatable)
            subjects = _runs(_launches(arguments, jdk, vs, vs_flag, timeout), printing, stack)
        else:
            subjects = iter(
                [stack.enter_context(_logged(log, arch) if log else _running(pid or 0))]
            )
        try:
            answers = [
                answer(question, replace(each, source_path=tuple(source_path or ())))
                for each in chain(subjects, later)
            ]
        except ProgramFailedError as failure:
            failure.details = (*(failure.last_output if in_json else ()), *failure.details)
            raise
        _write_files(answers, question, save, html)
        detail = Detail(brief or bool(html), full, explain, why=why, bytecode=bytecode)
        _show(answers, _for_this_terminal(detail), in_json)


def _split(words: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The parser drops the --, so count the words after it."""
    count = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    if count == len(words):
        raise _usage()
    return words[: len(words) - count], tuple(words[len(words) - count :])


def _usage() -> InputError:
    return InputError(
        "asm takes one or more methods, then --, then what to run.",
        f"For example: {EXAMPLES[0]}. In place of a run, give --log FILE or --pid PID.",
    )


def _check_sources(runs: bool, log: Path | None, pid: int | None, for_a_run: list[str]) -> None:
    sources = {"a program after --": runs, "--log": log, "--pid": pid}
    if not (given := [name for name, value in sources.items() if value]):
        raise _usage()
    if len(given) > 1:
        raise InputError(
            f"The code comes from one place, not from {' and '.join(given)}.",
            "To compare two, keep one with --save, and give that to --vs-log.",
        )
    if for_a_run and not runs:
        raise InputError(
            f"{for_a_run[0]} is about running a program, and {given[0]} runs none.", "Leave it out."
        )


def _launches(
    words: tuple[str, ...],
    jdk: str | None,
    vs: str | None,
    flags: list[str] | None,
    limit: float | None,
) -> list[Launch]:
    for flag in flags or ():
        if not flag.startswith("-"):
            raise InputError(
                f"--vs-flag {flag} is not a JVM flag.",
                "Write it as java takes it, such as -XX:UseAVX=2 or -XX:-UseSuperWord.",
            )
    first = choose_jdk(jdk or (words[0] if program.is_java(words[0]) else None), StepPrinter())
    launches = [Launch(first, words, time_limit=limit)]
    if vs or flags:
        second = choose_jdk(vs, StepPrinter()) if vs else first
        launches.append(Launch(second, words, tuple(flags or ()), limit))
    return launches


def _runs(launches: Sequence[Launch], printing: Printing, stack: ExitStack) -> Iterator[Subject]:
    """Ctrl-C ends one run of a comparison. A kill or a hang-up ends the comparison."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # so that the logs are removed
    replay = stack.enter_context(Replay()) if len(launches) > 1 else None
    for launch in launches:
        if sys.stderr.isatty():
            on = " ".join([f"JDK {launch.jdk.version_text}", *launch.extra_flags])
            said = f"Running on {on}. Ctrl-C stops it and shows the code so far."
            output.say((said, "dim"), err=True)
        with replay.stdin() if replay else nullcontext() as stdin:
            captured = capture(replace(launch, stdin=stdin), printing, _relay, StepPrinter())
            run = stack.enter_context(captured)
        if replay and run.ended.signal not in (None, signal.SIGINT):
            raise typer.Exit(128 + (run.ended.signal or 0))
        yield Subject("run", str(launch.jdk), run.recordings, run)


def _relay(content: bytes) -> None:
    sys.stderr.buffer.write(content)
    sys.stderr.buffer.flush()


@contextmanager
def _logged(path: Path, arch: str | None) -> Iterator[Subject]:
    with open_recordings(path, arch) as recordings:
        yield Subject("log", "standard input" if str(path) == "-" else str(path), recordings)


@contextmanager
def _running(pid: int) -> Iterator[Subject]:
    from hsdisctl.live.recording import attach

    with attach(pid) as recording:
        recording.jvm = replace(recording.jvm, home=recording.home)
        yield Subject("process", f"process {pid}", [recording])


def _write_files(
    answers: Sequence[Answer], question: Question, folder: Path | None, html: Path | None
) -> None:
    if folder and answers[0].shown:
        output.say(f"Saved {keep(answers[0], question, folder)}", err=True)
    if html and any(each.shown for each in answers):
        from hsdisctl.render.asm import page

        files.write(html.resolve(), page.render(answers).encode(), mode=None)
        output.say(f"Wrote {html}", err=True)


def _for_this_terminal(detail: Detail) -> Detail:
    columns, height = shutil.get_terminal_size() if sys.stdout.isatty() else (None, None)
    unicode = sys.stdout.encoding.lower().startswith("utf")
    return replace(detail, columns=columns, height=height, unicode=unicode)


def _show(answers: Sequence[Answer], detail: Detail, in_json: bool) -> None:
    """A method without code makes the exit status 1."""
    failures = text.failures(answers)
    if in_json:
        error = {"error": output.error_json(failures[0])} if failures else {}
        output.print_json(as_json.fields(answers, detail.explain) | error)
    elif any(each.shown for each in answers):
        output.show(text.lines(answers, detail))
    output.show(text.endings(answers), err=True)
    for failure in failures:
        output.show_error(failure)
    if failures:
        raise typer.Exit(1)
