"""Pairs the compilations of two answers."""

from collections.abc import Sequence

from msgspec import Struct

from hsdisctl.analysis.diff import Difference, diff
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.result import Answer, Shown


class Comparison(Struct, frozen=True):
    first: Shown | None
    second: Shown | None
    difference: Difference | None
    """None unless both sides have the code."""

    @property
    def either(self) -> Shown:
        shown = self.first or self.second
        assert shown
        return shown

    @property
    def loops(self) -> tuple[tuple[Loop | None, Loop | None], ...]:
        return self.difference.loops if self.difference else ()

    @property
    def same(self) -> bool:
        return self.difference is not None and not self.difference.hunks


def compare(first: Answer, second: Answer) -> list[Comparison]:
    """Leaves out a copy that both runs made, if only one of them recorded its code."""
    sides = [_by_key(each.shown) for each in (first, second)]
    pairs = ((sides[0].get(key), sides[1].get(key)) for key in sides[0] | sides[1])
    return [
        Comparison(one, other, diff(one.verdict, other.verdict) if one and other else None)
        for one, other in pairs
        if (one and other) or not _is_unrecorded(one or other, second if one else first)
    ]


def _by_key(shown: Sequence[Shown]) -> dict[object, Shown]:
    return {
        (
            each.label,
            str(each.method),
            each.method.signature,
            tuple(map(str, each.copy_of)),
            each.compilation.tier,
            each.compilation.osr and not each.copy_of and each.blob.origin.osr_bci,
        ): each
        for each in shown
    }


def _is_unrecorded(shown: Shown | None, other: Answer) -> bool:
    if not shown or not shown.copy_of:
        return False
    return any(str(shown.method) in x.inlined_into and not x.copy_of for x in other.shown)
