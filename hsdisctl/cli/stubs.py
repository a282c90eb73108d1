"""`asm --stub`: the JVM's own routines have no compilation, and so no verdicts."""

from collections.abc import Sequence

from hsdisctl.cli import output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.render import assembly, listing
from hsdisctl.sources.launched.stubs import find_stubs


def show(
    names: Sequence[str], jdk: str | None, arguments: Sequence[str], syntax: Syntax, in_json: bool
) -> None:
    progress = StepPrinter()
    blocks = find_stubs(names, choose_jdk(jdk, progress), arguments, syntax, progress)
    if in_json:
        output.print_json({"stubs": list(map(_as_json, blocks))})
    else:
        output.show(line for block in blocks for line in (*assembly.block_lines(block), []))


def _as_json(stub: CodeBlob) -> dict[str, object]:
    code = list(map(listing.instruction_json, stub.instructions))
    return {"name": stub.origin.name, "instructions": code}
