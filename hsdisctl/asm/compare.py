"""Pairs the compilations of two runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from hsdisctl.analysis.diff import Difference, diff
from hsdisctl.analysis.loops import Loop
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.result import Result


@dataclass(frozen=True)
class Comparison:
    first: Compilation | None
    second: Compilation | None
    difference: Difference | None
    """None unless both runs have the code."""

    @property
    def loops(self) -> tuple[tuple[Loop | None, Loop | None], ...]:
        return self.difference.loops if self.difference else ()

    @property
    def same(self) -> bool:
        return self.difference is not None and not self.difference.hunks


def compare(first: Result, second: Result) -> list[Comparison]:
    sides = [_by_key(result.compilations) for result in (first, second)]
    return [_compared(sides[0].get(key), sides[1].get(key)) for key in sides[0] | sides[1]]


def _by_key(compilations: Sequence[Compilation]) -> dict[object, Compilation]:
    return {(each.method, each.tier, each.block.origin.osr_bci): each for each in compilations}


def _compared(first: Compilation | None, second: Compilation | None) -> Comparison:
    difference = diff(first.verdict, second.verdict) if first and second else None
    return Comparison(first, second, difference)
