"""Pairs the compilations of two answers."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from hsdisctl.analysis.diff import Difference, diff
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.sources import saved


class LiteralChange(Struct, frozen=True):
    """Numbers that only one side's bytecode has."""

    method: str
    first: tuple[str, ...]
    second: tuple[str, ...]


class Comparison(Struct, frozen=True):
    first: Shown | None
    second: Shown | None
    difference: Difference | None
    """None unless both sides have the code."""
    literals: tuple[LiteralChange, ...] = ()
    """They are looked at only where the code itself does not settle it."""

    @property
    def either(self) -> Shown:
        shown = self.first or self.second
        assert shown
        return shown

    @property
    def loops(self) -> tuple[tuple[Loop | None, Loop | None], ...]:
        return self.difference.loops if self.difference else ()

    @property
    def same(self) -> bool | None:
        """None where what was kept cannot settle it."""
        return self.difference.same if self.difference and not self.literals else False


def compare(first: Answer, second: Answer) -> list[Comparison]:
    """Leaves out a copy that both runs made, if only one of them recorded its code."""
    ones, others = _by_key(first.shown), _by_key(second.shown)
    found = (_compared(ones.get(x), others.get(x), (first, second)) for x in ones | others)
    return [
        x
        for x in found
        if x.difference or not _is_unrecorded(x.either, second if x.first else first)
    ]


def are_same(comparisons: Sequence[Comparison]) -> bool | None:
    outcomes = {each.same for each in comparisons}
    if False in outcomes:
        return False
    return None if None in outcomes else True


def _compared(first: Shown | None, second: Shown | None, answers: Sequence[Answer]) -> Comparison:
    if not (first and second):
        return Comparison(first, second, None)
    difference = diff(first.verdict, second.verdict)
    if difference.same is not None:
        return Comparison(first, second, difference)
    before, after = _literals(first, answers[0]), _literals(second, answers[1])
    changes = (
        LiteralChange(method, tuple(old - after[method]), tuple(after[method] - old))
        for method, old in before.items()
        if method in after and old != after[method]
    )
    return Comparison(first, second, difference, tuple(changes))


def _literals(shown: Shown, answer: Answer) -> dict[str, Counter[str]]:
    find = answer.subject.classes_run_by(shown.recording)
    literals = saved.literals_of(shown.recording, shown.compilation, shown.blob, find)
    return {method: Counter(numbers) for method, numbers in literals.items()}


def _by_key(shown: Sequence[Shown]) -> dict[object, Shown]:
    return {
        (
            each.label,
            each.namesake,
            str(each.method),
            each.method.signature,
            tuple(map(str, each.copy_of)),
            each.compilation.tier or TOP_TIER,
            each.compilation.osr and not each.copy_of and each.blob.origin.osr_bci,
        ): each
        for each in shown
    }


def _is_unrecorded(shown: Shown, other: Answer) -> bool:
    own = (x for x in other.shown if x.method in shown.copy_of and x.label == shown.label)
    return any(shown.method in each.inlined_into and not each.copy_of for each in own)
