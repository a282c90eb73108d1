import io
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.cli import output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import HsdisctlError, InputError, from_os_error
from hsdisctl.explain.crash.groups import read_fleet
from hsdisctl.listing import Options, Syntax
from hsdisctl.listing.convert import Converted, DecodeRequest, Form, NoCodeError, convert
from hsdisctl.listing.crash.cores import core_beside, is_core
from hsdisctl.listing.source import BIG_FILE, open_argument, size_of
from hsdisctl.render import crash, listing
from hsdisctl.render import decode as view

EXAMPLES = (
    "hsdisctl decode hs_err_pid1234.log",
    "hsdisctl decode core.1234",
    "hsdisctl decode crashes/",
    "hsdisctl decode hotspot.log --method String::hashCode --syntax intel",
    "kubectl logs app | hsdisctl decode - > app.asm",
)

T = TypeVar("T")


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A crash report, core or log; - is standard input. Or many reports, or a folder.",
        ),
    ],
    arch: Annotated[
        str | None, typer.Option(help="The CPU, where the log does not settle it: x86_64, arm64...")
    ] = None,
    syntax: Annotated[
        Syntax, typer.Option(help="How to write x86 that is decoded from hex.")
    ] = "att",
    method: Annotated[
        list[str] | None, typer.Option(help="Only this method, such as Foo::add. Repeatable.")
    ] = None,
    full: Annotated[
        bool | None,
        typer.Option(
            "--full/--brief",
            help="Whether the whole crash report follows the answer. Brief on a terminal.",
            show_default=False,
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say what the JIT's idioms and comments mean.")
    ] = False,
    constants: Annotated[
        bool, typer.Option("--constants", help="Keep the program's values, arguments and output.")
    ] = False,
    jdk: Annotated[
        str | None,
        typer.Option("--jdk", metavar="JDK", help="For a core: the JDK that ran, if it has moved."),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Say why a JVM crashed, and turn the hex in its report, or in any log, into assembly.

    Start here with an hs_err file, or a Linux core. It needs no JVM or plugin, and reads any CPU's
    code. To learn what a message, an annotation or a compile log means, use `hsdisctl explain`.
    """
    request = DecodeRequest(arch, syntax, tuple(method or ()), constants)
    on_terminal = sys.stdout.isatty()
    file, *others = files
    if not others and is_core(file):
        if method or explain:
            raise InputError(
                "--method and --explain take a log, and this is a core.",
                f"For a method's code: hsdisctl asm METHOD --core {process.quote([file])}",
            )
        _decode_core(file, jdk, request, as_json, full=not on_terminal if full is None else full)
        return
    if jdk:
        raise InputError("--jdk is only for a core, which is given alone.", "Leave it out.")
    if others or file.is_dir():
        if full or method or explain:
            raise InputError(
                "--full, --method and --explain take one file.",
                "Leave the option out to have the crashes grouped, or give one file.",
            )
        _decode_fleet(files, request, as_json)
        return
    if full is None:
        full = bool(method) or not on_terminal
    request = replace(request, is_brief=not (full or as_json or method))
    with open_argument(file) as stream:

        def pages(form: Form[T]) -> Iterator[Converted[T]]:
            return (_with_core(each, file) for each in _pages(stream, request, form, explain))

        if as_json:
            _write_json(pages(listing.as_json))
        elif on_terminal:
            output.show(view.for_terminal(pages(list), full))
        else:
            for content in view.for_pipe(pages(listing.as_text), full):
                _write(content)


def _decode_core(
    file: Path, jdk: str | None, request: DecodeRequest, as_json: bool, full: bool
) -> None:
    # Late, so that reading a log does not wait for the reader of a JVM's memory to load.
    from hsdisctl.render import core
    from hsdisctl.sources.core.postmortem import read_core

    home = None
    if jdk:
        from hsdisctl.jdk.choose import choose_jdk

        home = choose_jdk(jdk, StepPrinter()).home
    found = read_core(file, home, Options(request.syntax, constants=request.constants))
    if as_json:
        output.print_json(core.as_json(found))
    else:
        output.show(core.lines(found, sys.stdout.isatty(), full))


def _with_core(page: Converted[T], report: Path) -> Converted[T]:
    facts = page.crash and page.crash.report
    if not (page.crash and facts and (core := core_beside(report, facts))):
        return page
    return replace(page, crash=replace(page.crash, report=replace(facts, core_beside=str(core))))


def _decode_fleet(paths: list[Path], request: DecodeRequest, as_json: bool) -> None:
    fleet = read_fleet(paths, request.arch, Options(request.syntax, constants=request.constants))
    if as_json:
        output.print_json(crash.fleet_json(fleet))
    else:
        output.show(crash.fleet_lines(fleet, sys.stdout.isatty()))


def _write_json(pages: Iterator[Converted[list[listing.JsonBlock]]]) -> None:
    result = view.JsonObject(output.SCHEMA)
    _write(result.add(next(pages)))  # a failure before any output is an ordinary one
    try:
        for page in pages:
            _write(result.add(page))
    except (HsdisctlError, OSError) as error:
        failure = error if isinstance(error, HsdisctlError) else from_os_error(error)
        _write(result.end({"error": output.error_json(failure)}))
        output.show_error(failure)
        raise typer.Exit(failure.exit_status) from error
    _write(result.end({}))


def _write(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def _pages(
    stream: io.BufferedReader, request: DecodeRequest, form: Form[T], explain: bool
) -> Iterator[Converted[T]]:
    if explain:
        from hsdisctl.explain.notes import explained  # the glossary is slow to load

        form = partial(explained, form)
    size = size_of(stream)
    pages = _or_why_not(convert(stream, request, form, in_parallel=size > BIG_FILE))
    if size <= BIG_FILE or not sys.stderr.isatty():
        return pages
    if not sys.stdout.isatty():
        return _with_progress(pages, stream, size)
    # The bar and the code cannot share a terminal, so only a search, which finds little, gets one.
    return iter(list(_with_progress(pages, stream, size))) if request.methods else pages


def _or_why_not(pages: Iterator[T]) -> Iterator[T]:
    try:
        yield from pages
    except NoCodeError as error:
        from hsdisctl.explain import no_assembly

        raise no_assembly.why(error.text) or error from None


def _with_progress(pages: Iterator[T], stream: io.BufferedReader, size: int) -> Iterator[T]:
    with StepPrinter().step("Decoding") as report:
        for page in pages:
            report(stream.tell(), size)
            yield page
