"""Whether a loop works on several elements at once, and how wide.

Vector registers prove nothing: scalar floating point lives in them, and the JIT uses packed
instructions for scalar abs and max, for spills, for zeroing new objects, and within intrinsics.
"""

from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.calls import ALLOCATION, Call
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Access, Value, just, origins
from hsdisctl.model.isa.model import SCALABLE, Operation
from hsdisctl.model.stack import Stack

VectorUse = Literal["packed", "serial-reduction", "boxed", "none"]

_VECTOR_API = ("jdk.incubator.vector.", "jdk.internal.vm.vector.")
_SMALLEST_REGISTER = 128


class Vectors(Struct, frozen=True):
    use: VectorUse | None
    """None if the code does not tell."""
    bits: int | None
    """0 for a scalar or boxed loop. None if the code does not tell."""
    operations: tuple[str, ...] = ()
    """Its packed arithmetic, or its moves if it has none."""


SCALAR = Vectors("none", 0)
BOXED = Vectors("boxed", 0)
UNKNOWN = Vectors(None, None)


def find_vectors(loop: LoopBody, sve_bytes: int | None) -> Vectors:
    """`sve_bytes` is the length of a scalable register on the machine that ran the code."""
    # Intrinsics use vectors too, but their addresses do not advance with this loop.
    has_builtin = bool(loop.inner) or any(call.kind == "leaf" for call in loop.calls)
    accesses = [
        (loop.operation_of(each), width)
        for each in loop.accesses
        if (width := _width(loop, each)) and not (has_builtin and _is_builtin(loop, each))
    ]
    work = [each for each in loop.operations if _computes(each)]
    if not accesses and (has_builtin or all(map(_may_be_scalar, work))):
        return SCALAR

    widths = [bits for _, bits in accesses]
    # Vectors of 4 or 8 bytes use only the low part of an xmm register.
    widths += (x.vector_bits for x in work if not accesses or x.vector_bits > _SMALLEST_REGISTER)
    bits: int | None = max(widths)
    if SCALABLE in widths:
        is_whole = any(not each.is_masked for each, _ in accesses)
        bits = 8 * sve_bytes if sve_bytes and is_whole else None
    shown = [each for each in work if each.action != "shuffle"] or work or [x for x, _ in accesses]
    names = dict.fromkeys(each.mnemonic for each in shown)
    return Vectors("serial-reduction" if _adds_lanes(loop) else "packed", bits, tuple(names))


def boxes(call: Call) -> bool:
    """Whether the Vector API made an object here, or ran as plain Java code."""
    if call.kind != "java" and call.name != ALLOCATION:
        return False
    return (call.type or "").startswith(_VECTOR_API) or is_in_vector_api(call.stack)


def is_in_vector_api(stack: Stack) -> bool:
    return any(frame.method.holder.startswith(_VECTOR_API) for frame in stack)


def fills_box(loop: LoopBody, outer: LoopBody) -> bool:
    """Whether it goes over the lanes of an array that the enclosing loop has just allocated."""
    parts = origins((each.address for each in loop.accesses), outer.holds)
    loads = (loop.operation_of(x).memory for x in parts if x.kind == "loaded" and outer.holds(x))
    return any(each and each.area == "thread" for each in loads)


def _width(loop: LoopBody, access: Access) -> int:
    operation = loop.operation_of(access)
    is_constant = not access.address.terms
    clears_object = access.stored == Value() and not loop.moves(access.address)
    if is_constant or clears_object:
        return 0
    return operation.vector_bits or _short_vector_bits(loop, access, operation)


def _short_vector_bits(loop: LoopBody, access: Access, operation: Operation) -> int:
    """Where one move serves a double and a short vector, the element's size tells which."""
    if not operation.uses_vector_registers or operation.action != "move" or not loop.iv:
        return 0
    growth = loop.stride(access.address)
    element = abs(growth.constant // loop.iv.step) if growth else 0
    is_ambiguous = loop.cfg.isa.moves_short_vectors_as_doubles
    return 8 * access.size if is_ambiguous and 1 < element < access.size <= 8 else 0


def _is_builtin(loop: LoopBody, access: Access) -> bool:
    """Whether it is an intrinsic's, such as the masked move that does a short `arraycopy`."""
    return loop.operation_of(access).is_masked or not loop.moves(access.address)


def _computes(operation: Operation) -> bool:
    is_zeroing = any(effect.sum == () for effect in operation.effects)
    return bool(operation.vector_bits) and operation.action != "move" and not is_zeroing


def _may_be_scalar(operation: Operation) -> bool:
    return operation.serves_scalars and operation.vector_bits <= _SMALLEST_REGISTER


def _adds_lanes(loop: LoopBody) -> bool:
    """Whether a total takes in a vector's lanes one by one, as floating point must."""
    phis = loop.phis.values()
    used = [x for index in loop.indexes for x in loop.values.sources.get(index, ())]
    used += (x for each in phis for x in each.back_edge_values)
    computed = {x for each in used for x in each.symbols if x.kind == "computed" and loop.holds(x)}
    lanes = {just(each) for each in computed if loop.operation_of(each).action == "shuffle"}
    totals = set(map(just, phis))
    for step in sorted(computed, key=lambda each: each.index):
        operation = loop.operation_of(step)
        if operation.action in ("add", "multiply") and not operation.vector_bits:
            takes_lane, goes_on = (not each.isdisjoint(step.inputs) for each in (lanes, totals))
            if operation.uses_vector_registers and takes_lane and goes_on:
                return True
            if takes_lane or goes_on:
                totals.add(just(step))
    return any(each.action == "fold" for each in loop.operations)
