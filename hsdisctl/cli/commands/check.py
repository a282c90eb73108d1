from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hsdisctl.check import judge
from hsdisctl.check.model import Property, passes
from hsdisctl.cli import options, output, reading
from hsdisctl.cli.inputs import Inputs
from hsdisctl.cli.subjects import open_subjects
from hsdisctl.errors import InputError
from hsdisctl.render import check as view
from hsdisctl.render.asm import text
from hsdisctl.sources.launched.flags import Printing

EXAMPLES = (
    "hsdisctl check Foo::add --vectorised -- Foo.java",
    "hsdisctl check VectorUtil::dotProduct --vectorised --no-allocation -- mvn test",
    "hsdisctl check 'Codec::decode(byte[],int)' --compiled --no-range-checks --pid 4242",
)

_property = partial(typer.Option, rich_help_panel="Properties")

_VECTORISED = _property("--vectorised", "--vectorized", help="Each innermost loop uses vectors.")
_NO_ALLOCATION = _property("--no-allocation", help="It allocates no object.")
_NO_RANGE_CHECKS = _property("--no-range-checks", help="No loop checks an array's bounds.")
_INLINED = _property("--inlined", help="Each compiled caller has inlined it.")
_COMPILED = _property("--compiled", help="It has C2 code, and so has all that it calls.")
_DEPTH = typer.Option(min=0, metavar="N", help="How many calls deep to follow.")


def command(
    words: Annotated[list[str], reading.WORDS],
    vectorised: Annotated[bool, _VECTORISED] = False,
    no_allocation: Annotated[bool, _NO_ALLOCATION] = False,
    no_range_checks: Annotated[bool, _NO_RANGE_CHECKS] = False,
    inlined: Annotated[bool, _INLINED] = False,
    compiled: Annotated[bool, _COMPILED] = False,
    jdk: options.JdkOption = None,
    timeout: Annotated[float | None, reading.TIMEOUT] = None,
    log: Annotated[Path | None, reading.LOG] = None,
    pid: Annotated[int | None, reading.PID] = None,
    depth: Annotated[int, _DEPTH] = judge.DEPTH,
    in_json: output.JsonOption = False,
) -> None:
    """Guard a build: exit 0 only if each property holds for each overload of the methods.

    A method is judged by all the code that runs for it: its own, its inlined copies, and what they call. What cannot be seen is unknown, and that fails too. The program's own output goes to standard error.
    """  # noqa: E501
    usage = InputError(
        "check takes one or more methods and properties, then --, then what to run.",
        f"For example: {EXAMPLES[0]}. In place of a run, give --log FILE or --pid PID.",
    )
    methods, arguments = reading.split(words, usage)
    inputs = Inputs(arguments, log, pid, jdk, timeout=timeout)
    inputs.validate(usage)
    asked: dict[Property, bool] = {
        "compiled": compiled,
        "inlined": inlined,
        "vectorised": vectorised,
        "no-allocation": no_allocation,
        "no-range-checks": no_range_checks,
    }
    if not (properties := [name for name, is_asked in asked.items() if is_asked]):
        raise InputError(
            "check has no property to check.", f"Give one or more of --{', --'.join(asked)}."
        )

    patterns = reading.patterns(methods, inputs)
    with ExitStack() as stack:
        (subject,) = open_subjects(inputs, Printing(patterns, callees="all"), stack)
        with reading.quoting_a_failed_program(in_json):
            report = judge.check(patterns, properties, subject, depth)
        if in_json:
            output.print_json(view.as_json(report))
        else:
            output.show(view.lines(report))
        output.show(text.endings([subject]), err=True)
    if not passes(report):
        raise typer.Exit(1)
