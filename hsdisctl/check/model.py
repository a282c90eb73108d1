"""The properties, and what is found for and against them."""

from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.question import Subject
from hsdisctl.asm.result import Absence, Callee, Shown
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Stack

Property = Literal["vectorised", "no-allocation", "no-range-checks", "inlined", "compiled"]
PropertyVerdict = Literal["holds", "fails", "unknown"]
Fact = Literal[
    # Loops
    "vector-loop", "scalar-loop", "serial-reduction", "boxed", "no-loop", "two-versions",
    "builtin-work", "unplaced-loop", "range-check", "unclear-check",
    # Allocation
    "allocation", "allocation-to-throw", "may-allocate", "unnamed-routine",
    # Inlining
    "inlined", "not-inlined", "may-be-called", "no-caller", "no-decisions",
    # What was not seen
    "absent", "callee", "intrinsic", "copy-not-recorded", "copies-unknown", "osr-only",
    "discarded", "trapped", "keeps-trapping", "may-throw", "not-analysed",
]  # fmt: skip


class Observation(Struct, frozen=True):
    """One fact, and which way it counts. It has those details that its fact needs."""

    outcome: PropertyVerdict
    fact: Fact
    code: Shown | None = None
    place: Stack = ()
    name: str = ""
    """The method or routine that it is about."""
    loop: Loop | None = None
    allocation: Allocation | None = None
    site: PlacedCall | None = None
    callee: Callee | None = None
    absence: Absence | None = None
    way: tuple[Shown, ...] = ()
    """From the method's own code or a copy of it, through each call, down to `code`."""


class Judgement(Struct, frozen=True):
    """One property of one overload."""

    name: str
    """As it can be typed."""
    method: Method | None
    """None if the name fits no method."""
    label: str
    property: Property
    observations: tuple[Observation, ...]
    compilations: int = 0
    """How many were read for it."""


class CheckReport(Struct, frozen=True):
    subject: Subject
    judgements: tuple[Judgement, ...]
    unlisted: tuple[str, ...] = ()
    """The classes whose files were not at hand, so that an overload may have been missed."""


def outcome_of(judgement: Judgement) -> PropertyVerdict:
    """One failure settles it, whatever else is unknown."""
    outcomes = {each.outcome for each in judgement.observations}
    return "fails" if "fails" in outcomes else "unknown" if "unknown" in outcomes else "holds"


def passes(report: CheckReport) -> bool:
    """A build must also fail if the program did, unless it was stopped on purpose."""
    ended = report.subject.run.ended if report.subject.run else None
    has_failed = ended and ended.status != 0 and not ended.stopped_by
    return not has_failed and all(outcome_of(each) == "holds" for each in report.judgements)
