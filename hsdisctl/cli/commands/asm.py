import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hsdisctl.asm.answer import answer, keep
from hsdisctl.asm.failure import ProgramFailedError
from hsdisctl.asm.question import Question
from hsdisctl.asm.result import Answer
from hsdisctl.cli import options, output, subjects
from hsdisctl.errors import InputError
from hsdisctl.listing import Syntax
from hsdisctl.model.java import names
from hsdisctl.model.recording import TOP_TIER
from hsdisctl.privacy.output import last_words
from hsdisctl.render.asm import as_json, text
from hsdisctl.render.asm.listing import Detail
from hsdisctl.sources import saved
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.scope import Callers

EXAMPLES = (
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl asm 'com.acme.Codec::decode(byte[],int)' --vs 17 -- -jar app.jar",
    "hsdisctl asm Foo::add --vs-flag -XX:-UseSuperWord -- -cp classes Foo",
    "hsdisctl asm 'Server::handle*' --timeout 60 --html code.html -- mvn exec:exec",
    "hsdisctl asm Codec::decode --pid 4242 --save before",
    "hsdisctl asm Codec::decode --log hotspot.log --vs-log before",
)

_RUN, _READ, _VS = "Running", "In place of a run", "Comparing"
_CODE, _VIEW = "Which code", options.VIEW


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
    stub: Annotated[
        bool, _flag("--stub", _CODE, "The names are those of the JVM's stubs, such as arraycopy.")
    ] = False,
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
    source_path: options.SourcePathOption = None,
    html: options.HtmlOption = None,
    in_json: output.JsonOption = False,
) -> None:
    """Show the code that the JIT made for some methods: in a run, in a log or in a running JVM.

    A verdict on each loop comes first: vector width, range checks, calls and barriers. A method's inlined copies are shown too. No JDK is changed. The program's own output goes to standard error.
    """  # noqa: E501
    methods, arguments = _split(words)
    if stub:
        if log or pid or vs or vs_flag or vs_log or save or html:
            raise InputError(
                "--stub does not go with --log, --pid, --save, --html or a comparison.",
                "`hsdisctl decode LOG --method NAME` shows the stubs in a log.",
            )
        from hsdisctl.cli import stubs

        stubs.show(methods, jdk, arguments, syntax, in_json)
        return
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
    if save:
        options.check_writable(save / saved.FILE_NAME, "--save")
    if html and html.exists() and any(x and x.exists() and x.samefile(html) for x in (log, vs_log)):
        raise InputError(f"--html would overwrite the log, {html}.", "Give the page another name.")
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
        later = [stack.enter_context(subjects.logged(vs_log, arch))] if vs_log else []
        if arguments:
            repeatable = bool(vs or vs_flag or vs_log or save)
            c1 = tier < TOP_TIER if tier else every
            printing = Printing(patterns, callers, syntax, opto, no_inline, repeatable, c1)
            launches = subjects.launches(arguments, jdk, vs, vs_flag, timeout)
            first = subjects.runs(launches, printing, stack)
        else:
            opened = subjects.logged(log, arch) if log else subjects.running(pid or 0)
            first = iter([stack.enter_context(opened)])
        try:
            answers = [
                answer(question, replace(each, source_path=tuple(source_path or ())))
                for each in chain(first, later)
            ]
        except ProgramFailedError as failure:
            if in_json:
                said = failure.last_output if constants else last_words(failure.last_output)
                failure.details = (*said, *failure.details)
            raise
        # What was saved came first, and reads best as the side that the change starts from.
        in_order = answers[::-1] if vs_log else answers
        if save and answers[0].shown:
            output.say(f"Saved {keep(answers[0], question, save)}", err=True)
        if html and any(each.shown for each in answers):
            _write_page(in_order, html)
        detail = Detail(brief or bool(html), full, explain, why=why, bytecode=bytecode)
        _show(answers if in_json else in_order, _for_this_terminal(detail), in_json)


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


def _write_page(answers: Sequence[Answer], file: Path) -> None:
    from hsdisctl.render.asm import page

    output.write_page(file, page.render(answers))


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
