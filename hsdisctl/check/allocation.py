"""The property of allocating nothing. A path that throws counts too, if it has run."""

from collections.abc import Iterable, Iterator

from hsdisctl.analysis.calls import ALLOCATION, UNNAMED, Call
from hsdisctl.analysis.cold import COLLECTOR
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.asm.following import hot_calls
from hsdisctl.asm.result import Shown
from hsdisctl.check import throwing
from hsdisctl.check.executed import ExecutedCode
from hsdisctl.check.model import Observation
from hsdisctl.model.java.names import CONSTRUCTOR
from hsdisctl.model.stack import Stack


def no_allocation(code: ExecutedCode) -> list[Observation]:
    found = (x for piece in code.pieces for x in (*_on_usual_path(piece), *_on_throws(piece)))
    return [*found, *code.unseen()]


def _on_usual_path(piece: Shown) -> Iterator[Observation]:
    for each in piece.why.allocations:
        if each.kind != "lock" and not each.eliminated:
            site = _next_call(each, piece)
            yield Observation("fails", "allocation", piece, each.place, allocation=each, site=site)
    for address, call in piece.verdict.callees.items():
        is_unnamed = (call.kind, call.name) == ("runtime", UNNAMED) and piece.covers(call.stack)
        if is_unnamed and piece.verdict.cold.get(address) not in (COLLECTOR, *throwing.THROWING):
            yield Observation("unknown", "unnamed-routine", piece, call.stack)


def _next_call(allocation: Allocation, piece: Shown) -> PlacedCall | None:
    """Where an object most likely escapes, if there is no class file to follow it in."""
    if allocation.kept_by or not allocation.place:
        return None
    if piece.why.places.bytecodes(allocation.place[0].method):
        return None
    return _first_after(allocation.place, hot_calls(piece))


def _on_throws(piece: Shown) -> Iterator[Observation]:
    """A profile counts calls and not allocations, so only an object's constructor can tell."""
    for call in throwing.calls_on_throws(piece):
        if call.kind != "runtime" or call.name not in (ALLOCATION, UNNAMED):
            continue
        constructor = _constructor_of(call, piece)
        if constructor and constructor.call.count:
            thrown = constructor.call.callee.holder
            yield Observation("fails", "allocation-to-throw", piece, call.stack, thrown)
        elif not (constructor and throwing.is_idle(constructor)):
            yield Observation("unknown", "may-allocate", piece, call.stack)


def _constructor_of(allocation: Call, piece: Shown) -> PlacedCall | None:
    wanted, sites = (allocation.type, CONSTRUCTOR), piece.why.calls or ()
    constructors = (x for x in sites if (x.call.callee.holder, x.call.callee.name) == wanted)
    return _first_after(allocation.stack, constructors)


def _first_after(place: Stack, sites: Iterable[PlacedCall]) -> PlacedCall | None:
    """In the bytecode of the same method, where that was inlined at the same call."""
    bci, outer = place[0].bci if place else 0, bcis_of(place[1:])
    later = (each for each in sites if bcis_of(each.place[1:]) == outer and each.call.bci > bci)
    return min(later, key=lambda each: each.call.bci, default=None)
