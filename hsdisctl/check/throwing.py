"""Whether a path that throws or catches has run. C2 may compile a handler that never has."""

from collections.abc import Iterator

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.asm.following import is_uncounted
from hsdisctl.asm.result import Shown
from hsdisctl.model.stack import Stack

THROWING = ("exception", "rare path")
"""Why code is cold that ends in a throw, or begins with a catch."""


def may_have_run(site: PlacedCall | None, cold: str | None) -> bool:
    """Whether a call is on the usual path, or on one that throws and is not known to be idle."""
    if cold in THROWING and site:
        return not is_idle(site)
    return cold is None


def is_idle(site: PlacedCall) -> bool:
    return not site.call.count and not is_uncounted(site.call)


def calls_on_throws(piece: Shown) -> Iterator[Call]:
    """But for those at or within a call that the profile never saw."""
    idle = {bcis_of(each.place) for each in piece.why.calls or () if is_idle(each)}
    for address, call in piece.verdict.callees.items():
        if piece.verdict.cold.get(address) in THROWING and piece.covers(call.stack):
            around = (bcis_of(call.stack[depth:]) for depth in range(len(call.stack)))
            if idle.isdisjoint(around):
                yield call


def unlogged_calls(piece: Shown) -> Iterator[Stack]:
    """The places of the Java calls on such paths, of which no compile log tells."""
    logged = {bcis_of(each.place) for each in piece.why.calls or () if each.is_made}
    places = (each.stack for each in calls_on_throws(piece) if each.kind == "java")
    return (each for each in places if bcis_of(each) not in logged)
