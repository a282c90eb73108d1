"""Recognises a hand-written tail: the scalar loop after a loop of the Vector API."""

from collections.abc import Hashable, Iterable

from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.roles import LoopFamily, without_strip
from hsdisctl.analysis.loops.values import Symbol, Value, origins
from hsdisctl.model.isa.model import Operation

_LARGEST_INT = (1 << 31) - 1
_MOST_LANES = 256
_DEEPEST_RELOAD = 3


def is_tail(family: LoopFamily) -> bool:
    """Whether it takes the elements that another Java loop left over.

    Its counter then starts at its own limit, rounded down, or where a loop stopped that cannot
    take single elements.
    """
    first = next(iter(family))
    if not (iv := without_strip(first).iv):
        return False
    start = origins([iv.value], lambda x: first.holds(x) or x.kind in ("phi", "computed"))
    headers = {each.block for each in start if each.kind == "loop-phi"}
    loops = (x for outermost in first.cfg.loops for x in outermost.walk() if x.header in headers)
    earlier = first.path.bodies(each for each in loops if first.all_blocks.isdisjoint(each.blocks))
    if earlier and all(map(_leaves_elements, earlier)):
        return True
    last = without_strip(next(reversed(family)))
    return _is_rounded(start, first) and _ends_near(iv.value, first, last)


def _ends_near(start: Value, first: LoopBody, last: LoopBody) -> bool:
    """Whether the last loop's limit is made only of what the first loop's start is made of."""

    def keeps_size(symbol: Symbol) -> bool:
        if symbol.kind != "computed":
            return symbol.kind == "phi" or (symbol.kind == "loop-phi" and first.holds(symbol))
        operation = first.operation_of(symbol)
        return operation.action in ("select", "extreme") or _rounds_down(operation)

    def is_derived(symbol: Symbol) -> bool:
        return symbol.kind in ("phi", "computed") and bool(symbol.inputs) and symbol not in parts

    parts = origins([start], keeps_size)
    ends = origins([last.iv.limit] if last.iv else [], is_derived)
    limit = {_identity(each) for each in ends if not is_derived(each)}
    return bool(limit) and limit <= set(map(_identity, parts))


def _identity(symbol: Symbol, depth: int = _DEEPEST_RELOAD) -> Hashable:
    """A length is loaded again after a call, and so is the field that holds its array."""
    if symbol.kind != "loaded" or not depth:
        return symbol
    (address,) = symbol.inputs
    return address.constant, frozenset((_identity(x, depth - 1), n) for x, n in address.terms)


def _leaves_elements(loop: LoopBody) -> bool:
    """One that steps by 1 leaves nothing over, unless its limit was rounded down."""
    if not loop.iv or abs(loop.iv.step) != 1:
        return True
    return _is_rounded(origins([loop.iv.limit], lambda x: x.kind in ("phi", "computed")), loop)


def _is_rounded(symbols: Iterable[Symbol], loop: LoopBody) -> bool:
    computed = (each for each in symbols if each.kind == "computed")
    return any(_rounds_down(loop.operation_of(each)) for each in computed)


def _rounds_down(operation: Operation) -> bool:
    """Whether it clears the lowest bits of an int, as `VectorSpecies.loopBound` does."""
    cleared = ~(operation.constant or 0) & _LARGEST_INT
    return operation.mnemonic == "and" and 0 < cleared < _MOST_LANES and not cleared & (cleared + 1)
