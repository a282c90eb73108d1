"""How a loop walks through memory."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hsdisctl.analysis.body import Body
from hsdisctl.analysis.values import Access, origins

_SCRAMBLING = ("multiply", "divide", "and", "xor", "shift")
_LARGEST_ELEMENT = 8
_LARGEST_VECTOR = 64
_MOST_PAIRED = 64
"""Accesses. C2 vectorises no loop with nearly as many."""


class Neighbours(NamedTuple):
    """A store and a load that move together, through arrays of one type."""

    is_same_array: bool
    """False if they only may be."""
    distance: int | None
    """The bytes by which the store is ahead. None if that depends on a variable."""

    @property
    def is_near(self) -> bool:
        return 0 < abs(self.distance or 0) < _LARGEST_VECTOR

    @property
    def lead(self) -> bool:
        """Whether a later iteration reads what this one writes."""
        return (self.distance or 0) > 0


def neighbours(loop: Body) -> Iterator[Neighbours]:
    def kind(access: Access) -> tuple[int | None, int, bool]:
        is_float = loop.flow.code.operations[access.row].uses_vector_registers
        return loop.step_of(access.address), access.size, is_float

    moving = [(x, kind(x)) for x in loop.accesses[:_MOST_PAIRED] if loop.step_of(x.address)]
    stores = [(each, its) for each, its in moving if each.stored is not None]
    if len({each.address.terms for each, _ in stores}) < len(stores):
        return  # it is unrolled, so its offsets are those of several iterations
    for store, (step, *its) in stores:
        for load in (x for x, other in moving if x.stored is None and other == (step, *its)):
            gap = loop.settled(store.address.minus(load.address))
            distance = gap.constant if (step or 0) > 0 else -gap.constant
            is_fixed = loop.path.index_parts.isdisjoint(gap.symbols)
            yield Neighbours(not gap.terms, distance if is_fixed else None)


def irregularity(loop: Body) -> Literal["computed", "gaps", "backwards"] | None:
    """How it fails to go from each element to the next, in all arrays alike."""
    direct = [each for each in loop.accesses if not loop.is_indirect(each)]
    if any(_is_scrambled(loop, each) for each in direct):
        return "computed"
    touched: dict[tuple[object, int, bool], dict[int, int]] = defaultdict(dict)
    for each in direct:
        if step := loop.step_of(each.address):
            key = each.address.terms, step, each.stored is None
            touched[key][each.address.constant] = each.size
    for (_, step, is_load), sizes in touched.items():
        # C2 loads only the low byte of an int whose other bytes the program masks away.
        may_be_narrowed = is_load and min(sizes.values()) < 4 and abs(step) <= _LARGEST_ELEMENT
        if all(sizes.values()) and sum(sizes.values()) < abs(step) and not may_be_narrowed:
            return "gaps"
    return "backwards" if len({step > 0 for _, step, _ in touched}) > 1 else None


def mixes_sizes(loop: Body) -> bool:
    steps = {loop.step_of(each.address) for each in loop.accesses}
    return len({abs(each) for each in steps if each}) > 1


def _is_scrambled(loop: Body, access: Access) -> bool:
    """Whether its index comes from the counter by more than adding a constant."""
    if (growth := loop.stride(access.address)) is not None:
        return bool(growth.terms)
    steps = [x for x in loop.within(origins([access.address], loop.computes)) if loop.computes(x)]
    operations = loop.flow.code.operations
    inputs = [
        x for each in steps if operations[each.row].action in _SCRAMBLING for x in each.inputs
    ]
    return any(map(loop.moves, inputs))
