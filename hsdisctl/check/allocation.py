"""The property of allocating nothing. A path that throws counts too, if it has run."""

from collections.abc import Iterator

from hsdisctl.analysis.calls import ALLOCATION, UNNAMED, Call
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.asm.following import is_uncounted
from hsdisctl.asm.result import Shown
from hsdisctl.check.executed import ExecutedCode
from hsdisctl.check.model import Observation
from hsdisctl.model.java.names import CONSTRUCTOR

_THROWING = ("exception", "rare path")
"""Why code is cold that ends in a throw, or begins with a catch."""


def may_have_run(site: PlacedCall | None, cold: str | None) -> bool:
    """Whether a call is on the usual path, or on one that throws and is not known to be idle."""
    if cold in _THROWING and site:
        return bool(site.call.count) or is_uncounted(site.call)
    return cold is None


def no_allocation(code: ExecutedCode) -> list[Observation]:
    found = (x for piece in code.pieces for x in (*_on_usual_path(piece), *_on_throws(piece)))
    return [*found, *code.unseen()]


def _on_usual_path(piece: Shown) -> Iterator[Observation]:
    for each in piece.why.allocations:
        if each.kind != "lock" and not each.eliminated:
            yield Observation("fails", "allocation", piece, each.place, allocation=each)
    for address, call in piece.verdict.callees.items():
        is_usual = address not in piece.verdict.cold and piece.covers(call.stack)
        if is_usual and (call.kind, call.name) == ("runtime", UNNAMED):
            yield Observation("unknown", "unnamed-routine", piece, call.stack)


def _on_throws(piece: Shown) -> Iterator[Observation]:
    verdict = piece.verdict
    for address, call in verdict.callees.items():
        if verdict.cold.get(address) not in _THROWING or not piece.covers(call.stack):
            continue
        if piece.why.calls is None:
            if call.kind == "java" or call.name == ALLOCATION:
                yield Observation("unknown", "may-throw", piece, call.stack)
        elif call.name == ALLOCATION and _was_constructed(call, piece.why.calls):
            yield Observation("fails", "allocation-to-throw", piece, call.stack, call.type or "")


def _was_constructed(allocation: Call, sites: tuple[PlacedCall, ...]) -> bool:
    """A profile counts calls and not allocations, so this asks the constructor that follows."""
    bci, *outer = bcis_of(allocation.stack) or (0,)
    constructors = (
        each.call
        for each in sites
        if (each.call.callee.holder, each.call.callee.name) == (allocation.type, CONSTRUCTOR)
        if list(bcis_of(each.place[1:])) == outer and each.call.bci > bci
    )
    nearest = min(constructors, key=lambda each: each.bci, default=None)
    return bool(nearest and nearest.count)
