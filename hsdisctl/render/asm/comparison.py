"""Two runs side by side: what changed in each loop, then in the code."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.compare import Comparison
from hsdisctl.asm.result import Answer
from hsdisctl.model.java.sources import Sources
from hsdisctl.render import layout, text, verdicts
from hsdisctl.render.asm import origin
from hsdisctl.render.asm.listing import Detail, source_changes
from hsdisctl.render.text import Fragment, Line, Style

SAME = "The code is the same, apart from addresses, registers, layout and cold code."
UNSETTLED = (
    "The instructions match, but a recording has withheld their numbers, so the code may differ."
)
REARRANGED = (
    "The calls, operations and constants match, but they are arranged differently, in {}. "
    "The code may or may not compute the same."
)
UNKNOWN_OPERANDS = (
    "The instructions match, but a source does not tell all that they call or load, so the code "
    "may differ."
)
HEADINGS = ("Loop", "Source", "What changed", "- first", "+ second")

_STYLES: dict[str, Style] = {"-": "bad", "+": "good", " ": "dim"}


def lines(
    comparisons: Sequence[Comparison], answers: Sequence[Answer], detail: Detail
) -> Iterator[Line]:
    yield from legend(answers)
    for comparison in comparisons:
        yield []
        yield [(title(comparison), "bold")]
        yield from notes(comparison)
        yield [conclusion(comparison)]
        if cells := loop_changes(comparison, answers):
            yield from ([], *text.table(HEADINGS, cells))
        if not detail.brief:
            yield from hunks(comparison, answers[-1].subject.sources)


def legend(answers: Sequence[Answer]) -> Iterator[Line]:
    for sign, subject in zip("-+", (each.subject for each in answers), strict=True):
        altering = subject.run.flags.altering if subject.run else ()
        yield [(" ".join([sign, subject.name, *altering]), _STYLES[sign])]


def title(comparison: Comparison) -> str:
    return origin.title(comparison.either) + ", OSR" * comparison.either.compilation.osr


def notes(comparison: Comparison) -> Iterator[Line]:
    first, second = (x.notes if x else () for x in (comparison.first, comparison.second))
    return text.notes_of_sides(first, second)


def conclusion(comparison: Comparison) -> str:
    if not (difference := comparison.difference):
        return f"Only the {'first' if comparison.first else 'second'} run has this code."
    if comparison.same:
        return SAME
    signs = [change.sign for hunk in difference.hunks for change in hunk]
    size = f"-{signs.count('-')} and +{signs.count('+')} instructions"
    if comparison.same is None and difference.ignores_numbers:
        return UNSETTLED
    if comparison.same is None:
        return REARRANGED.format(size) if signs else UNKNOWN_OPERANDS
    literals = "".join(
        f" The literals of {change.method.partition('(')[0]} differ: "
        + " ".join([*(f"-({x})" for x in change.first), *(f"+({x})" for x in change.second)])
        + "."
        for change in comparison.literals
    )
    return f"The code differs{f', by {size}' if signs else ''}.{literals}"


def loop_changes(comparison: Comparison, answers: Sequence[Answer]) -> list[list[Fragment]]:
    """A row for each fact that differs. Main loops come first, and are named even if none does."""
    rows = _call_changes(comparison)
    pairs = [(loop, old, new) for old, new in comparison.loops if (loop := old or new)]
    for loop, before, after in sorted(pairs, key=lambda pair: pair[0].role != "main"):
        if before and after and comparison.difference and comparison.difference.ignores_numbers:
            before, after = replace(before, step=None), replace(after, step=None)
        changes = _changes(before, after)
        if not changes and loop.role == "main":
            changes = [["nothing", *[", ".join(verdicts.traits(before or loop))] * 2]]
        head: list[Fragment] = [loop.role, verdicts.place(loop.place, answers[-1].subject.sources)]
        rows += [[*(["", ""] if number else head), *cells] for number, cells in enumerate(changes)]
    return [] if comparison.same else rows


def _call_changes(comparison: Comparison) -> list[list[Fragment]]:
    """Where a run has no loop, a call may be doing the loop's work."""
    sides = [x.verdict for x in (comparison.first, comparison.second) if x]
    if len(sides) < 2 or all(side.loops for side in sides):
        return []
    old, new = (verdicts.calls(side.usual_callees) for side in sides)
    return [["no loop", "", "Calls", old, new]] if old != new else []


def _changes(before: Loop | None, after: Loop | None) -> list[list[Fragment]]:
    if not (before and after):
        sides = (
            ", ".join(verdicts.traits(each)) or "yes" if each else "none"
            for each in (before, after)
        )
        return [["The loop", *sides]]
    old, new = verdicts.facts(before), verdicts.facts(after)
    return [[name, old[name], new[name]] for name in verdicts.FACTS if old[name] != new[name]]


def hunks(comparison: Comparison, sources: Sources) -> Iterator[Line]:
    for hunk in layout.hunks(comparison.difference):
        yield []
        news = source_changes([row for _, row in hunk])
        for (change, row), has_source in zip(hunk, news, strict=True):
            sign, label = change.sign, row.label and f"{row.label}:"
            if row.loop and row.starts_loop:
                yield [(f"{sign} == {verdicts.caption(row.loop)}", "warning")]
            line: list[Fragment] = [(f"{sign} {label:<5}{row.text}", _STYLES[sign])]
            place = verdicts.place(row.stack, sources) if has_source else ""
            if remark := "  ".join(filter(None, (change.referent, place))):
                gap = " " * max(52 - len(row.text), 1)
                line.append((f"{gap}; {remark}", "dim"))
            yield line
