"""An answer on a terminal: each method's verdicts, then its code."""

from collections.abc import Iterator, Sequence

from hsdisctl import process
from hsdisctl.asm.compare import compare
from hsdisctl.asm.question import Subject
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.errors import HsdisctlError
from hsdisctl.render.asm import callees, comparison, listing, origin
from hsdisctl.render.asm.listing import Detail
from hsdisctl.render.text import Line

_MOST_COPIES_LISTED = 2


def lines(answers: Sequence[Answer], detail: Detail) -> Iterator[Line]:
    """One answer, or two to compare."""
    if len(answers) > 1:
        yield from comparison.lines(compare(*answers), answers, detail)
        yield []
    else:
        apart = {id(each.verdict) for each in answers[0].shown}
        for family in origin.families(answers[0]):
            yield from _family(family, answers[0].subject, detail, apart)
    for subject in {each.subject.name: each.subject for each in reversed(answers)}.values():
        if detail.full and subject.run:
            yield [(f"{subject.name}, with these flags added:", "dim")]
            yield [(f"  {process.quote(subject.run.flags.all)}", "dim")]
        elif subject is answers[0].subject:
            yield [(origin.setup(subject), "dim")]


def endings(subjects: Sequence[Subject]) -> Iterator[Line]:
    """For standard error: how each run ended, unless that was well."""
    for ended in (each.run.ended for each in subjects if each.run):
        if ended.stopped_by:
            stopped = f"The program was stopped by the {ended.stopped_by}."
            yield [("note: ", "warning"), f"{stopped} This is what it had compiled."]
        elif ended.status:
            yield [("note: ", "warning"), f"The program ended with exit status {ended.status}."]


def failures(answers: Sequence[Answer]) -> list[HsdisctlError]:
    sides = ["In the first run: ", "In the second run: "] if len(answers) > 1 else [""]
    if len(answers) > 1 and not all(each.subject.run for each in answers):
        sides = ["In this run: " if x.subject.run else f"In {x.subject.name}: " for x in answers]
    found: dict[str, HsdisctlError] = {}
    for side, answer in zip(sides, answers, strict=True):
        for absence in answer.absences:
            is_common = absence.message in found
            message = absence.message if is_common else side + absence.message
            found[absence.message] = HsdisctlError(message, absence.next_step)
    return list(found.values())


def _family(
    family: Sequence[Shown], subject: Subject, detail: Detail, apart: set[int]
) -> Iterator[Line]:
    """A method and its copies. All verdicts come before any code, since a copy may be what runs."""
    copies = [id(each) for each in family if each.copy_of]
    left_out = [] if detail.full else copies[_MOST_COPIES_LISTED:]
    summary = [line for each in family for line in _verdict(each, subject, detail, apart)]
    yield from summary
    length = 0
    for shown in family:
        is_listed = not detail.brief and id(shown) not in left_out
        if is_listed and (rows := origin.rows(shown, detail.full)):
            if len(family) > 1:
                yield [(f"The code of {origin.title(shown)}", "bold"), "  ", origin.compiler(shown)]
            code = list(listing.lines(rows, subject.sources, detail, shown.why.places))
            length += len(code)
            yield from (*code, [])
        if shown.opto:
            yield [shown.opto]
            yield []
    if left_out and not detail.brief:
        yield [(f"--full lists the code of {len(left_out)} more.", "dim")]
        yield []
    if length and detail.height and length + len(summary) > detail.height:
        yield from summary  # it has scrolled out of sight


def _verdict(shown: Shown, subject: Subject, detail: Detail, apart: set[int]) -> Iterator[Line]:
    yield [(origin.title(shown), "bold"), "  ", origin.origin(shown)]
    yield from origin.warnings(shown, subject)
    yield from callees.verdict_lines(shown, subject.sources, detail.full, detail.why)
    yield from callees.lines(shown, subject.sources, apart)
    yield []
