"""How a loop walks through memory."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.loops import recurrences
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Access, Symbol, just

_SCRAMBLING = ("multiply", "divide", "and", "xor", "shift")
_LARGEST_ELEMENT = 8
_MOST_PAIRED = 64
"""Accesses. C2 vectorises no loop with nearly as many."""


class Neighbours(Struct, frozen=True):
    """A store and a load that move together, through arrays of one type."""

    is_same_array: bool
    """False if they only may be."""
    distance: int | None
    """The bytes by which the store is ahead. None if that depends on a variable."""
    size: int


def walks_numbers(loop: LoopBody) -> bool:
    """Whether it goes through an array, other than only to visit the objects in it."""
    annotations, parts = loop.cfg.code.annotations, loop.path.index_parts
    followed = {x for each in loop.accesses for x in each.address.symbols if x not in parts}
    references = {each.index for each in followed if each.kind == "loaded" and loop.holds(each)}

    def is_element(access: Access) -> bool:
        counters = (each for each in loop.feeding([access.address]) if each.kind == "loop-phi")
        return any(_counts(loop, each) for each in counters)

    def is_reference(access: Access) -> bool:
        is_noted = annotations[access.index].bytecode == "aaload"
        return access.stored is None and (is_noted or access.index in references)

    return any(is_element(each) and not is_reference(each) for each in loop.accesses)


def _counts(loop: LoopBody, phi: Symbol) -> bool:
    """Whether it is worked out anew in each pass, and not loaded as the next of a list is."""
    feeding = loop.feeding(phi.back_edge_values)
    return loop.moves(just(phi)) or (phi in feeding and all(x.kind != "loaded" for x in feeding))


def neighbours(loop: LoopBody) -> Iterator[Neighbours]:
    def kind(access: Access) -> tuple[int | None, int, bool]:
        operation = loop.operation_of(access)
        is_float = operation.uses_vector_registers and not operation.converts_integer
        return loop.step_of(access.address), access.size, is_float

    few = loop.accesses[:_MOST_PAIRED]
    moving = [(x, kind(x)) for x in few if loop.step_of(x.address) and _is_element(loop, x)]
    stores = [(each, shape) for each, shape in moving if each.stored is not None]
    if len({each.address.terms for each, _ in stores}) < len(stores):
        return  # it is unrolled, so its offsets are those of several iterations
    for store, (step, *shape) in stores:
        for load in (x for x, other in moving if x.stored is None and other == (step, *shape)):
            gap = store.address.minus(load.address)
            gap = loop.in_next_pass(gap) or gap  # by then, copies of the counter are in step
            distance = gap.constant if (step or 0) > 0 else -gap.constant
            is_fixed = loop.path.index_parts.isdisjoint(gap.symbols)
            yield Neighbours(not gap.terms, distance if is_fixed else None, store.size)


def _is_element(loop: LoopBody, access: Access) -> bool:
    """False for a buffer's access: that adds an offset, and may differ from the array's type."""
    fixed = {each for each in access.address.symbols if not loop.holds(each)}
    return len(fixed - loop.path.index_parts) <= 1


def irregularity(loop: LoopBody) -> Literal["computed", "gaps", "backwards"] | None:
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


def mixes_sizes(loop: LoopBody) -> bool:
    """Whether it stores what it has made from elements of another size."""
    for store in loop.accesses:
        if store.stored is not None and (step := loop.step_of(store.address)):
            loads = (x for x in loop.feeding([store.stored]) if x.kind == "loaded")
            if any(abs(loop.step_of(x.inputs[0]) or step) != abs(step) for x in loads):
                return True
    return False


def widens_subwords(loop: LoopBody) -> bool:
    """Whether it has elements of one or two bytes, and also wider ones or a total."""
    steps = {abs(loop.step_of(each.address) or 0) for each in loop.accesses} - {0}
    sizes = {each // abs(loop.iv.step) for each in steps} if loop.iv else set()
    if not sizes or min(sizes) not in (1, 2):
        return False
    return mixes_sizes(loop) or (sizes == {1} and bool(recurrences.kinds(loop) - {"dependence"}))


def _is_scrambled(loop: LoopBody, access: Access) -> bool:
    """Whether its index is made from the induction variable by more than a constant step."""
    if (growth := loop.stride(access.address)) is not None:
        return bool(growth.terms)
    steps = filter(loop.computes, loop.feeding([access.address]))
    scrambling = (each for each in steps if loop.operation_of(each).action in _SCRAMBLING)
    return any(loop.moves(x) for each in scrambling for x in each.inputs)
