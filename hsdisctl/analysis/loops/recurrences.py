"""What a loop carries from one iteration to the next, besides its counters."""

from functools import partial
from typing import Literal

from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Symbol, Value, just, origins

RecurrenceKind = Literal["dependence", "reduction", "plain", "plain float"]
"""A reduction folds values into a total with one operation, in which order may not matter. A plain
one takes them just as they are loaded."""

_ARITHMETIC = {"add", "multiply", "and", "or", "xor", "shift", "divide", "scale"}


def kinds(loop: LoopBody) -> set[RecurrenceKind]:
    carried = loop.values.carried.get(loop.cycle.header, {}).values()
    varying = [x for x in carried if loop.stride(just(x)) is None and not _is_reloaded(loop, x)]
    if loop.polls:  # C2 may have turned it, so that a pass begins with what the last one loaded
        varying = [x for x in varying if x in origins(x.returning, partial(_feeds, loop))]
    totals = {each: kind for each in varying if (kind := _folding(loop, each))}
    results = [x for each in loop.accesses for x in (each.address, each.stored) if x is not None]
    used = origins(results, loop.computes).union(
        *(origins(each.returning, loop.computes) - {each} for each in totals)
    )
    return {"dependence"} if used.intersection(varying) else set(totals.values())


def _feeds(loop: LoopBody, symbol: Symbol) -> bool:
    return symbol.kind == "loaded" or loop.computes(symbol)


def _is_reloaded(loop: LoopBody, symbol: Symbol) -> bool:
    """Whether it only keeps what does not change, such as a field that is read again."""
    feeding = loop.within(origins(symbol.returning, partial(_feeds, loop)))
    return all(each.kind != "carried" or loop.stride(just(each)) == Value() for each in feeding)


def _folding(loop: LoopBody, total: Symbol) -> RecurrenceKind | None:
    """None if it does not feed itself, or does so in a way that may be a minimum or maximum."""
    operations = loop.flow.code.operations
    steps = [each for each in origins(total.returning, loop.computes) if loop.computes(each)]
    running, actions, taken = {total}, set[str](), set[tuple[Symbol, int]]()

    def follow(value: Value) -> bool:
        factors = [factor for symbol, factor in value.terms if symbol in running]
        if factors:
            actions.update(["scale"] * (factors != [1]), ["add"] * (len(value.terms) > 1))
            taken.update(term for term in value.terms if term[0] not in running)
        return bool(factors)

    for step in sorted(steps, key=lambda each: (loop.values.positions[each.block], each.row)):
        others = [each for each in step.inputs if not follow(each)]
        if len(others) < len(step.inputs):
            running.add(step)
            actions.add("select" if step.kind == "merged" else operations[step.row].action)
            taken.update(term for each in others for term in each.terms)
    if not sum(map(follow, total.returning)):
        return None
    arithmetic = actions & _ARITHMETIC
    if len(arithmetic) > 1 or "scale" in arithmetic:
        return "dependence"
    if len(actions) != 1 or not arithmetic - {"shift", "divide"}:
        return None
    if not taken or any(each.kind != "loaded" or abs(factor) != 1 for each, factor in taken):
        return "reduction"
    if any(operations[each.row].uses_vector_registers for each in running - {total}):
        return "plain float"
    loads = (operations[each.row] for each, _ in taken)
    is_widened = any(each.memory and 8 * each.memory.size < each.bits for each in loads)
    return "reduction" if is_widened else "plain"
