"""The part of a caller's code that is an inlined method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hsdisctl.analysis.loops import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.java.method import Method
from hsdisctl.listing import marks
from hsdisctl.listing.marks import Stack


def narrowed(verdict: Verdict, methods: Sequence[Method]) -> tuple[Verdict, range | None]:
    """With the methods' own loops, or else those that they run in; and where all that lies.

    Where the code does not say which instructions are theirs, it stays whole.
    """
    names = {(each.holder, each.name) for each in methods}

    def is_theirs(stack: Stack) -> bool:
        return any((frame.holder, frame.name) in names for frame in stack[:-1])

    usual = [each for each in verdict.block.instructions if each.address not in verdict.cold]
    addresses = {x.address for x, s in zip(usual, marks.stacks(usual), strict=True) if is_theirs(s)}
    if not addresses:
        return verdict, None
    around = [loop for loop in verdict.loops if not addresses.isdisjoint(loop.addresses)]
    loops = [loop for loop in verdict.loops if is_theirs(loop.place)]
    if not any(loop.is_from_java for loop in loops):
        places = {marks.lines_of(loop.place) for loop in around}
        loops = [loop for loop in verdict.loops if marks.lines_of(loop.place) in places]
    addresses.update(address for loop in loops for address in loop.addresses)
    return replace(verdict, loops=tuple(_lifted(verdict.loops, loops))), range(
        min(addresses), max(addresses) + 1
    )


def _lifted(every: Sequence[Loop], kept: Sequence[Loop]) -> Iterator[Loop]:
    """A loop's depth counts only the loops around it that are kept."""
    addresses = {loop.address for loop in kept}
    around: list[Loop] = []
    for loop in every:
        around = [each for each in around if each.depth < loop.depth]
        if loop.address in addresses:
            dropped = sum(each.address not in addresses for each in around)
            yield replace(loop, depth=loop.depth - dropped)
        around.append(loop)
