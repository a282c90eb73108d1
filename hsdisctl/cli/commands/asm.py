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
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Answer
from hsdisctl.cli import options, output, reading
from hsdisctl.cli.inputs import Inputs
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.subjects import open_subjects
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.listing import Syntax
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.render import assembly, listing
from hsdisctl.render.asm import as_json, page, text
from hsdisctl.render.asm.listing import Detail
from hsdisctl.sources import saved
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.scope import Callees, Callers
from hsdisctl.sources.launched.stubs import find_stubs

EXAMPLES = (
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl asm 'com.acme.Codec::decode(byte[],int)' --vs 17 -- -jar app.jar",
    "hsdisctl asm Foo::add --vs-flag -XX:-UseSuperWord -- -cp classes Foo",
    "hsdisctl asm 'Server::handle*' --timeout 60 --html code.html -- mvn exec:exec",
    "hsdisctl asm Codec::decode --pid 4242 --save before",
    "hsdisctl asm Codec::decode --log hotspot.log --vs-log before",
)

_choosing = partial(typer.Option, rich_help_panel="Which code")

_NO_INLINE = reading.running(
    "--no-inline", help="Keep the methods from being inlined. Changes the code."
)
_CORE = reading.in_place_of_run(metavar="FILE", help="Read a Linux core file.")
_ARCH = reading.in_place_of_run(metavar="CPU", help="For a log that does not name its CPU.")
_VS_LOG = options.comparing(
    metavar="FILE|DIR", exists=True, help="Compare with a saved recording, or a log."
)
_SAVE = options.comparing(
    metavar="DIR", file_okay=False, help="Keep a small recording there, for --log and --vs-log."
)
_CALLERS = _choosing(help="Where to look for inlined copies. all slows the program's warm-up.")
_DEPTH = _choosing(min=0, metavar="N", help="How many calls deep to show the verdicts on callees.")
_TIER = _choosing(min=1, max=4, help="1 to 3 are C1. Default: 4, C2.")
_OSR = _choosing("--osr", help="The version that is entered in the middle of a loop.")
_ALL = _choosing("--all", help="Every compilation, oldest first.")
_STUB = _choosing("--stub", help="The names are those of the JVM's stubs, such as arraycopy.")
_SYNTAX = options.showing(help="For x86.")
_BRIEF = options.showing("--brief", help="Only the verdicts.")
_FULL = options.showing(
    "--full", help="Cold code, addresses, all comments and the added flags too."
)
_EXPLAIN = options.showing("--explain", help="Say what the JIT's idioms do.")
_WHY = options.showing("--why", help="Every inlining decision, allocation and deoptimisation.")
_BYTECODE = options.showing("--bytecode", help="Under each source line.")
_OPTO = options.showing("--opto", help="C2's PrintOptoAssembly too, if the JVM has it.")
_CONSTANTS = options.showing("--constants", help="The strings and numbers that the code refers to.")


def command(
    words: Annotated[list[str], reading.WORDS],
    jdk: options.JdkOption = None,
    timeout: Annotated[float | None, reading.TIMEOUT] = None,
    no_inline: Annotated[bool, _NO_INLINE] = False,
    log: Annotated[Path | None, reading.LOG] = None,
    pid: Annotated[int | None, reading.PID] = None,
    core: Annotated[Path | None, _CORE] = None,
    arch: Annotated[str | None, _ARCH] = None,
    vs: options.VsOption = None,
    vs_flag: options.VsFlagOption = None,
    vs_log: Annotated[Path | None, _VS_LOG] = None,
    save: Annotated[Path | None, _SAVE] = None,
    overwrite: options.OverwriteOption = False,
    callers: Annotated[Callers, _CALLERS] = "near",
    depth: Annotated[int, _DEPTH] = 3,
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
    """Show the code that the JIT made for some methods: in a run, a log, a running JVM or a core.

    A verdict on each loop comes first: vector width, range checks, calls and barriers. A method's inlined copies are shown too, and the verdicts on what it calls. No JDK is changed. The program's own output goes to standard error.
    """  # noqa: E501
    usage = InputError(
        "asm takes one or more methods, then --, then what to run.",
        f"For example: {EXAMPLES[0]}. In place of a run, give --log, --pid or --core.",
    )
    methods, arguments = reading.split(words, usage)
    inputs = Inputs(arguments, log, pid, jdk, vs, tuple(vs_flag or ()), vs_log, core, arch, timeout)
    if stub:
        if log or pid or core or inputs.compares or save or html:
            raise InputError(
                "--stub does not go with --log, --pid, --core, --save, --html or a comparison.",
                "`hsdisctl decode LOG --method NAME` shows the stubs in a log.",
            )
        _show_stubs(methods, inputs, syntax, in_json)
        return
    inputs.validate(usage, no_inline)
    _check_outputs(inputs, save, html)
    if save and not overwrite:
        saved.RECORDING.require_vacant(save)

    patterns = reading.patterns(methods, inputs)
    depth = 0 if inputs.compares else depth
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
        depth=depth,
    )
    repeatable = inputs.compares or bool(save)
    with_c1 = tier < TOP_TIER if tier else every
    callees: Callees = "near" if depth else "none"
    printing = Printing(patterns, callers, syntax, opto, no_inline, repeatable, with_c1, callees)

    with ExitStack() as stack:
        subjects = open_subjects(inputs, printing, stack)
        answers = _answers(question, subjects, source_path or (), in_json)
        # The saved side is the older one, so a comparison starts from it.
        in_order = answers[::-1] if vs_log else answers
        if save and answers[0].shown:
            if not overwrite:  # another run may have saved there meanwhile
                saved.RECORDING.require_vacant(save)
            output.say(f"Saved {keep(answers[0], question, save)}", err=True)
        if html and any(each.shown for each in answers):
            output.write_page(html, page.render(in_order))
        detail = Detail(brief or bool(html), full, explain, why=why, bytecode=bytecode)
        _show(answers if in_json else in_order, _for_this_terminal(detail), in_json)


def _check_outputs(inputs: Inputs, save: Path | None, html: Path | None) -> None:
    if save:
        options.check_writable(save / saved.RECORDING.file_name, "--save")
    logs = [each for each in (inputs.log, inputs.vs_log, inputs.core) if each and each.exists()]
    if html and html.exists() and any(map(html.samefile, logs)):
        raise InputError(f"--html would overwrite the log, {html}.", "Give the page another name.")


def _answers(
    question: Question, subjects: Iterable[Subject], source_path: Sequence[Path], in_json: bool
) -> list[Answer]:
    with reading.quoting_a_failed_program(in_json, question.constants):
        return [answer(question, replace(x, source_path=tuple(source_path))) for x in subjects]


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
    output.show(text.endings([each.subject for each in answers]), err=True)
    for failure in failures:
        output.show_error(failure)
    if failures:
        raise typer.Exit(1)
