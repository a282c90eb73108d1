"""Loop-carried dependences and reductions: the phis that are not induction variables."""

from typing import Literal

from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Symbol, Value, just, origins

RecurrenceKind = Literal["dependence", "reduction", "plain", "plain float", "fused"]
"""A reduction folds values into a total with one operation, in which order may not matter. A plain
one takes them just as they are loaded, and a fused one by Math.fma."""

_ARITHMETIC = {"add", "multiply", "and", "or", "xor", "shift", "divide", "scale"}


def kinds(loop: LoopBody) -> set[RecurrenceKind]:
    phis = loop.phis.values()
    varying = [x for x in phis if loop.stride(just(x)) is None and not _is_reloaded(loop, x)]
    if loop.polls:  # C2 may have rotated it, so that a phi only holds an element loaded early
        varying = [x for x in varying if x in _handed_on(loop, x)]
    totals = {each: kind for each in varying if (kind := _reduction_kind(loop, each))}
    results = [x for each in loop.accesses for x in (each.address, each.stored) if x is not None]
    used = loop.feeding(results).union(*(loop.feeding(x.back_edge_values) - {x} for x in totals))
    return {"dependence"} if used.intersection(varying) else set(totals.values())


def float_totals(loop: LoopBody) -> int:
    in_vectors = (phi for location, phi in loop.phis.items() if str(location).startswith("v"))
    return sum(_reduction_kind(loop, each) is not None for each in in_vectors)


def _handed_on(loop: LoopBody, phi: Symbol) -> set[Symbol]:
    """What its next value is made from, with the addresses of any loads."""
    return origins(phi.back_edge_values, lambda x: x.kind == "loaded" or loop.computes(x))


def _is_reloaded(loop: LoopBody, symbol: Symbol) -> bool:
    """Whether it only keeps what does not change, such as a field that is read again."""
    feeding = filter(loop.holds, _handed_on(loop, symbol))
    return all(each.kind != "loop-phi" or loop.stride(just(each)) == Value() for each in feeding)


def _reduction_kind(loop: LoopBody, total: Symbol) -> RecurrenceKind | None:
    """How this phi feeds itself. None if it does not, or may be a minimum or maximum."""
    steps = filter(loop.computes, loop.feeding(total.back_edge_values))
    running, actions, taken = {total}, set[str](), set[tuple[Symbol, int]]()

    def follow(value: Value) -> bool:
        factors = [factor for symbol, factor in value.terms if symbol in running]
        if factors:
            actions.update(["scale"] * (factors != [1]), ["add"] * (len(value.terms) > 1))
            taken.update(term for term in value.terms if term[0] not in running)
        return bool(factors)

    for step in sorted(steps, key=lambda each: (loop.values.positions[each.block], each.index)):
        others = [each for each in step.inputs if not follow(each)]
        if len(others) < len(step.inputs):
            running.add(step)
            actions.add("select" if step.kind == "phi" else loop.operation_of(step).action)
            taken.update(term for each in others for term in each.terms)
    if not sum(map(follow, total.back_edge_values)):
        return None
    arithmetic = actions & _ARITHMETIC
    if len(arithmetic) > 1 or "scale" in arithmetic:
        return "dependence"
    if actions == {"fused"}:
        return "fused"
    if len(actions) != 1 or not arithmetic - {"shift", "divide"}:
        return None
    if not taken or any(each.kind != "loaded" or abs(factor) != 1 for each, factor in taken):
        return "reduction"
    if any(loop.operation_of(each).uses_vector_registers for each in running - {total}):
        return "plain float"
    loads = (loop.operation_of(each) for each, _ in taken)
    is_widened = any(each.memory and 8 * each.memory.size < each.bits for each in loads)
    return "reduction" if is_widened else "plain"
