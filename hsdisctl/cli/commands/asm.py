import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hsdisctl.asm.answer import answer, keep
from hsdisctl.asm.failure import ProgramFailedError
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Answer
from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.subjects import Inputs
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.listing import Syntax
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java import names
from hsdisctl.render import assembly, listing
from hsdisctl.render.asm import as_json, page, text
from hsdisctl.render.asm.listing import Detail
from hsdisctl.sources import saved
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.scope import Callers
from hsdisctl.sources.launched.stubs import find_stubs

EXAMPLES = (
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl asm 'com.acme.Codec::decode(byte[],int)' --vs 17 -- -jar app.jar",
    "hsdisctl asm Foo::add --vs-flag -XX:-UseSuperWord -- -cp classes Foo",
    "hsdisctl asm 'Server::handle*' --timeout 60 --html code.html -- mvn exec:exec",
    "hsdisctl asm Codec::decode --pid 4242 --save before",
    "hsdisctl asm Codec::decode --log hotspot.log --vs-log before",
)

_running = partial(typer.Option, rich_help_panel="Running")
_reading = partial(typer.Option, rich_help_panel="In place of a run")
_comparing = partial(typer.Option, rich_help_panel="Comparing")
_choosing = partial(typer.Option, rich_help_panel="Which code")
_showing = partial(typer.Option, rich_help_panel=options.VIEW)

_WORDS = typer.Argument(
    metavar="METHOD... [-- JAVA_ARGS...]",
    help="Such as Foo::add or 'Foo::*'. Then java's arguments, or a whole command.",
)
_TIMEOUT = _running(
    "--timeout",
    "--time-limit",
    metavar="SECONDS",
    min=0,
    help="Stop the program then, as Ctrl-C does, and show its code.",
)
_NO_INLINE = _running("--no-inline", help="Keep the methods from being inlined. Changes the code.")
_LOG = _reading(
    metavar="FILE|DIR", exists=True, allow_dash=True, help="Read a JVM's log, or a saved recording."
)
_PID = _reading(min=1, metavar="PID", help="Read a JVM that is running.")
_ARCH = _reading(metavar="CPU", help="For a log that does not name its CPU.")
_VS = _comparing(metavar="JDK", help="Compare with a run on this JDK.")
_VS_FLAG = _comparing(metavar="FLAG", help="Compare with a run that has this JVM flag. Repeatable.")
_VS_LOG = _comparing(
    metavar="FILE|DIR", exists=True, help="Compare with a saved recording, or a log."
)
_SAVE = _comparing(
    metavar="DIR", file_okay=False, help="Keep a small recording there, for --log and --vs-log."
)
_OVERWRITE = _comparing("--overwrite", help="Let --save replace the recording that is there.")
_CALLERS = _choosing(help="Where to look for inlined copies. all slows the program's warm-up.")
_TIER = _choosing(min=1, max=4, help="1 to 3 are C1. Default: 4, C2.")
_OSR = _choosing("--osr", help="The version that is entered in the middle of a loop.")
_ALL = _choosing("--all", help="Every compilation, oldest first.")
_STUB = _choosing("--stub", help="The names are those of the JVM's stubs, such as arraycopy.")
_SYNTAX = _showing(help="For x86.")
_BRIEF = _showing("--brief", help="Only the verdicts.")
_FULL = _showing("--full", help="Cold code, addresses, all comments and the added flags too.")
_EXPLAIN = _showing("--explain", help="Say what the JIT's idioms do.")
_WHY = _showing("--why", help="Every inlining decision, allocation and deoptimisation.")
_BYTECODE = _showing("--bytecode", help="Under each source line.")
_OPTO = _showing("--opto", help="C2's PrintOptoAssembly too, if the JVM has it.")
_CONSTANTS = _showing("--constants", help="The strings and numbers that the code refers to.")


def command(
    words: Annotated[list[str], _WORDS],
    jdk: options.JdkOption = None,
    timeout: Annotated[float | None, _TIMEOUT] = None,
    no_inline: Annotated[bool, _NO_INLINE] = False,
    log: Annotated[Path | None, _LOG] = None,
    pid: Annotated[int | None, _PID] = None,
    arch: Annotated[str | None, _ARCH] = None,
    vs: Annotated[str | None, _VS] = None,
    vs_flag: Annotated[list[str] | None, _VS_FLAG] = None,
    vs_log: Annotated[Path | None, _VS_LOG] = None,
    save: Annotated[Path | None, _SAVE] = None,
    overwrite: Annotated[bool, _OVERWRITE] = False,
    callers: Annotated[Callers, _CALLERS] = "near",
    tier: Annotated[int | None, _TIER] = None,
    osr: Annotated[bool, _OSR] = False,
    every: Annotated[bool, _ALL] = False,
    stub: Annotated[bool, _STUB] = False,
    syntax: Annotated[Syntax, _SYNTAX] = "att",
    brief: Annotated[bool, _BRIEF] = False,
    full: Annotated[bool, _FULL] = False,
    explain: Annotated[bool, _EXPLAIN] = False,
    why: Annotated[bool, _WHY] = False,
    bytecode: Annotated[bool, _BYTECODE] = False,
    opto: Annotated[bool, _OPTO] = False,
    constants: Annotated[bool, _CONSTANTS] = False,
    source_path: options.SourcePathOption = None,
    html: options.HtmlOption = None,
    in_json: output.JsonOption = False,
) -> None:
    """Show the code that the JIT made for some methods: in a run, in a log or in a running JVM.

    A verdict on each loop comes first: vector width, range checks, calls and barriers. A method's inlined copies are shown too. No JDK is changed. The program's own output goes to standard error.
    """  # noqa: E501
    methods, arguments = _split(words)
    inputs = Inputs(arguments, log, pid, arch, jdk, timeout, vs, tuple(vs_flag or ()), vs_log)
    if stub:
        if log or pid or inputs.compares or save or html:
            raise InputError(
                "--stub does not go with --log, --pid, --save, --html or a comparison.",
                "`hsdisctl decode LOG --method NAME` shows the stubs in a log.",
            )
        _show_stubs(methods, inputs, syntax, in_json)
        return
    _check_inputs(inputs, no_inline)
    _check_outputs(inputs, save, html)
    if save and not overwrite:
        saved.require_vacant(save)

    patterns = tuple(map(names.parse, methods))
    if arguments:  # a new JVM gives its hidden classes and loaders new addresses
        patterns = tuple(map(names.in_any_jvm, patterns))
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
    repeatable = inputs.compares or bool(save)
    with_c1 = tier < TOP_TIER if tier else every
    printing = Printing(patterns, callers, syntax, opto, no_inline, repeatable, with_c1)

    with ExitStack() as stack:
        answers = _answers(question, inputs.open(printing, stack), source_path or (), in_json)
        # The saved side is the older one, so a comparison starts from it.
        in_order = answers[::-1] if vs_log else answers
        if save and answers[0].shown:
            if not overwrite:  # another run may have saved there meanwhile
                saved.require_vacant(save)
            output.say(f"Saved {keep(answers[0], question, save)}", err=True)
        if html and any(each.shown for each in answers):
            output.write_page(html, page.render(in_order))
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


def _check_inputs(inputs: Inputs, no_inline: bool) -> None:
    sources = {"a program after --": inputs.arguments, "--log": inputs.log, "--pid": inputs.pid}
    if not (given := [name for name, value in sources.items() if value]):
        raise _usage()
    if len(given) > 1:
        raise InputError(
            f"The code comes from one place, not from {' and '.join(given)}.",
            "To compare two, keep one with --save, and give that to --vs-log.",
        )
    run_options = {
        "--jdk": inputs.jdk,
        "--vs": inputs.vs,
        "--vs-flag": inputs.vs_flags,
        "--timeout": inputs.timeout,
        "--no-inline": no_inline,
    }
    for name, value in run_options.items():
        if value and not inputs.arguments:
            raise InputError(
                f"{name} is about running a program, and {given[0]} runs none.", "Leave it out."
            )
    if inputs.vs_log and (inputs.vs or inputs.vs_flags):
        raise InputError("--vs-log cannot go with --vs or --vs-flag.", "Compare with one thing.")


def _check_outputs(inputs: Inputs, save: Path | None, html: Path | None) -> None:
    if save:
        options.check_writable(save / saved.FILE_NAME, "--save")
    logs = [each for each in (inputs.log, inputs.vs_log) if each and each.exists()]
    if html and html.exists() and any(map(html.samefile, logs)):
        raise InputError(f"--html would overwrite the log, {html}.", "Give the page another name.")


def _answers(
    question: Question, subjects: Iterable[Subject], source_path: Sequence[Path], in_json: bool
) -> list[Answer]:
    try:
        return [answer(question, replace(x, source_path=tuple(source_path))) for x in subjects]
    except ProgramFailedError as failure:
        if in_json:  # a script does not see the program's output on standard error
            failure.details = failure.details_with_output(question.constants)
        raise


def _show_stubs(wanted: Sequence[str], inputs: Inputs, syntax: Syntax, in_json: bool) -> None:
    """The JVM's own routines have no compilation, and so no verdicts."""
    progress = StepPrinter()
    stubs = find_stubs(wanted, choose_jdk(inputs.jdk, progress), inputs.arguments, syntax, progress)
    if in_json:
        output.print_json({"stubs": list(map(listing.stub_json, stubs))})
    else:
        output.show(line for stub in stubs for line in (*assembly.block_lines(stub), []))


def _for_this_terminal(detail: Detail) -> Detail:
    columns, height = shutil.get_terminal_size() if sys.stdout.isatty() else (None, None)
    return replace(detail, columns=columns, height=height, unicode=output.can_draw_lines())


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
