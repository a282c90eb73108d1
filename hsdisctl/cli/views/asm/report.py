"""The whole answer: each method's verdicts and code, how it was got, and what is missing."""

import shutil
import sys
from collections.abc import Sequence

import typer

from hsdisctl import process
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.compare import compare
from hsdisctl.asm.result import Result
from hsdisctl.cli import output
from hsdisctl.cli.views.asm import as_json, comparison, listing
from hsdisctl.cli.views.asm.listing import Detail
from hsdisctl.cli.views.asm.origin import origin
from hsdisctl.errors import HsdisctlError
from hsdisctl.java.names import java_name
from hsdisctl.render import verdicts
from hsdisctl.render.layout import lay_out


def show(results: Sequence[Result], detail: Detail, in_json: bool) -> None:
    """One result, or two to compare. A method without code makes the exit status 1."""
    failures = _failures(results)
    if in_json:
        _print_json(results, detail, failures)
    elif any(result.compilations for result in results):
        if len(results) > 1:
            comparison.show(compare(*results), results, detail)
        else:
            _show_one(results[0], detail)
        _show_setup(results)
    for result in results:
        if ending := _ending(result):
            output.say(("note: ", "warning"), ending, err=True)
    for failure in failures:
        output.show_error(failure)
    if failures:
        raise typer.Exit(1)


def _print_json(results: Sequence[Result], detail: Detail, failures: list[HsdisctlError]) -> None:
    fields = as_json.result(results[0], detail.explain)
    if len(results) > 1:
        comparisons = compare(*results)
        fields["vs"] = as_json.result(results[1], detail.explain)
        fields["same"] = not failures and all(each.same for each in comparisons)
        fields["differences"] = list(map(as_json.comparison, comparisons))
    if failures:
        fields["error"] = output.error_json(failures[0])
    output.print_json(fields)


def _show_one(result: Result, detail: Detail) -> None:
    for number, compilation in enumerate(result.compilations):
        if number:
            output.say()
        _show_compilation(compilation, result, detail)


def _show_setup(results: Sequence[Result]) -> None:
    output.say()
    for result in results[:1] if results[0].jdk == results[-1].jdk else results:
        output.say((f"{result.jdk}, with these flags added:", "dim"))
        output.say((f"  {process.quote(result.flags.all)}", "dim"))


def _show_compilation(compilation: Compilation, result: Result, detail: Detail) -> None:
    rows = lay_out(compilation.verdict, unfolded=detail.full)
    headings, loops = verdicts.table(compilation.loops, rows, result.sources)
    cells = [line for _, line in loops]
    output.say((java_name(compilation.method), "bold"), "  ", origin(compilation, result))
    if result.flags.altering:
        output.say(
            ("altered code: ", "warning"), f"made with {process.quote(result.flags.altering)}"
        )
    for note in compilation.notes:
        output.say(("note: ", "warning"), note)
    if cells:
        output.say()
        output.table(headings, cells)
    for line in verdicts.remarks(compilation.verdict, rows, result.sources):
        output.say(*line)
    if not detail.brief:
        lines = list(listing.lines(rows, result.sources, detail))
        output.say()
        for line in lines:
            output.say(*line)
        if cells and sys.stdout.isatty() and len(lines) + 12 > shutil.get_terminal_size().lines:
            output.say()  # the verdicts have scrolled out of sight
            output.table(headings, cells)
    if compilation.opto:
        output.say()
        output.say(compilation.opto)


def _ending(result: Result) -> str | None:
    ended = result.ended
    if ended.stopped_by:
        return f"The program was stopped by the {ended.stopped_by}. This is what it had compiled."
    return f"The program ended with exit status {ended.status}." if ended.status else None


def _failures(results: Sequence[Result]) -> list[HsdisctlError]:
    runs = ("In the first run: ", "In the second run: ") if len(results) > 1 else ("",)
    failures: dict[str, HsdisctlError] = {}
    for run, result in zip(runs, results, strict=True):
        for absence in result.absences:
            is_common = absence.message in failures
            message = absence.message if is_common else run + absence.message
            failures[absence.message] = HsdisctlError(message, absence.next_step)
    return list(failures.values())
