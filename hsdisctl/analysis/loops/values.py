"""What each instruction on the usual path works on, followed through registers and stack slots.

A value is a constant plus a sum of symbols. A symbol stands for all that is no sum: an argument, a
load, a product, or a choice between two paths. So `a[i + 1]` has the same address however the JIT
spread its arithmetic over registers, and a loop's counter is a value that grows by a constant.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.calls import CONVERSION
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import Cycle, Flow
from hsdisctl.analysis.graphs import forward_order
from hsdisctl.model.isa.model import FLAGS, Memory, Operand, Register

Location = str | int
"""A register, or a stack slot's offset."""

_LONGEST_SUM = 12
_MOST_PASSES = 3


class Symbol(Struct, eq=False):
    kind: Literal["given", "carried", "merged", "loaded", "computed"]
    """A carried one is what a place holds at the head of a loop."""
    block: int
    row: int
    inputs: list["Value"] = []
    """A load's address, an instruction's sources, or a value for each path that leads here."""
    returning: list["Value"] = []
    """What comes round the loop to a carried symbol."""


class Value(Struct, frozen=True):
    terms: frozenset[tuple[Symbol, int]] = frozenset()
    constant: int = 0

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for symbol, _ in self.terms]

    def minus(self, other: "Value") -> "Value":
        return total([(self, 1), (other, -1)])


class Access(Struct, frozen=True):
    """Of the heap."""

    row: int
    address: Value
    size: int
    stored: Value | None
    """None for a load."""


def total(parts: Sequence[tuple[Value, int]]) -> Value:
    if len(parts) == 1 and parts[0][1] == 1:
        return parts[0][0]
    factors: dict[Symbol, int] = {}
    constant = 0
    for value, factor in parts:
        constant += value.constant * factor
        for symbol, own in value.terms:
            factors[symbol] = factors.get(symbol, 0) + own * factor
    return Value(frozenset(pair for pair in factors.items() if pair[1]), constant)


def just(symbol: Symbol) -> Value:
    return Value(frozenset([(symbol, 1)]))


def origins(values: Iterable[Value], follows: Callable[[Symbol], bool]) -> set[Symbol]:
    """The symbols in these values and, for those that it `follows`, in their inputs."""
    found: set[Symbol] = set()
    pending = [symbol for value in values for symbol in value.symbols]
    while pending:
        if (symbol := pending.pop()) not in found:
            found.add(symbol)
            if follows(symbol):
                pending += (each for value in symbol.inputs for each in value.symbols)
    return found


def stride(value: Value, cycle: Cycle) -> Value | None:
    """How much it grows in one pass, if that is the same in each."""
    for _ in range(_MOST_PASSES):  # a copy of the counter may lag a pass behind it
        following = in_next_pass(value, cycle)
        if following is None:
            return None
        growth = following.minus(value)
        if in_next_pass(growth, cycle) == growth:
            return growth
        value = following
    return None


def in_next_pass(value: Value, cycle: Cycle) -> Value | None:
    parts = [(Value(constant=value.constant), 1)]
    for symbol, factor in value.terms:
        if symbol.block not in cycle.blocks:
            parts.append((just(symbol), factor))
        elif symbol.block == cycle.header and len(set(symbol.returning)) == 1:
            parts.append((symbol.returning[0], factor))
        else:
            return None
    return total(parts)


class Values:
    def __init__(self, flow: Flow, cold: Cold) -> None:
        self._flow = flow
        self._given: dict[Location, Value] = {}
        order = forward_order(flow.roots, flow.reachable - cold.blocks, flow.successors)
        self.positions = {block: number for number, block in enumerate(order)}
        self.sources: dict[int, list[Value]] = {}
        """By row, in the order of the operation's sources."""
        self.accesses: dict[int, list[Access]] = {}
        self.carried: dict[int, dict[Location, Symbol]] = {}
        """By a loop's header."""

        outermost = {block: cycle for cycle in flow.cycles for block in cycle.blocks}
        by_header = {each.header: each for cycle in flow.cycles for each in cycle.walk()}
        usual = set(order)
        ends: dict[int, dict[Location, Value]] = {}
        for block in order:
            ways_in = usual.intersection(flow.predecessors[block])
            state = self._merged(block, [ends[each] for each in sorted(ways_in) if each in ends])
            if not ways_in <= ends.keys():
                # A loop that has two ways in may be met at either.
                cycle = by_header.get(block) or outermost[block]
                self._carry(block, state, set(self._written(flow.rows_in(usual & cycle.blocks))))
            for row in flow.rows[block]:
                self._run(block, row, state)
            ends[block] = state
            for header in self.carried.keys() & flow.successors[block]:
                for place, symbol in self.carried[header].items():
                    symbol.returning.append(self._held(place, state))

    def tested_by(self, branch: int) -> tuple[int, list[Value]]:
        """The row that made the comparison for a branch or a select, and what it compared."""
        sources = self.sources[branch]
        if FLAGS not in self._flow.code.operations[branch].sources:
            return branch, sources
        (flags,) = sources[-1].symbols
        return (flags.row, flags.inputs) if flags.kind == "computed" else (branch, [])

    def _held(self, place: Location, state: dict[Location, Value]) -> Value:
        if place in state:
            return state[place]
        if place not in self._given:
            self._given[place] = just(Symbol("given", -1, -1))
        return self._given[place]

    def _merged(self, block: int, states: list[dict[Location, Value]]) -> dict[Location, Value]:
        state = dict(states[0]) if states else {}
        for place in {place for other in states[1:] for place, _ in other.items() ^ state.items()}:
            choices = [self._held(place, each) for each in states]
            state[place] = just(Symbol("merged", block, block, choices))
        return state

    def _carry(self, header: int, state: dict[Location, Value], places: set[Location]) -> None:
        self.carried[header] = {}
        for place in places:
            first = self._held(place, state)
            self.carried[header][place] = symbol = Symbol("carried", header, header, [first])
            state[place] = just(symbol)

    def _written(self, rows: Iterable[int]) -> Iterator[Location]:
        for row in rows:
            yield from self._results(row)
            for effect in self._flow.code.operations[row].effects:
                if (place := _place(effect.destination)) is not None:
                    yield place

    def _results(self, row: int) -> tuple[Location, ...]:
        """The stub for a conversion answers on the stack, and keeps every register."""
        call = self._flow.calls.get(row)
        return self._flow.isa.result_registers if call and call.name != CONVERSION else ()

    def _run(self, block: int, row: int, state: dict[Location, Value]) -> None:
        operation = self._flow.code.operations[row]
        loads: dict[Memory, Value] = {}
        accesses = []

        def read(operand: Operand) -> Value:
            if not isinstance(operand, Memory) or _place(operand) is not None:
                return self._read(operand, state)
            if operand not in loads:
                address = self._address(operand, state)
                loads[operand] = just(Symbol("loaded", block, row, [address]))
                is_jvms = operation.action == "poll" or operation.control == "jump"  # a switch
                if operand.area == "heap" and not is_jvms:
                    accesses.append(Access(row, address, operand.size, None))
            return loads[operand]

        sources = self.sources[row] = list(map(read, operation.sources))
        changes = {}
        for effect in operation.effects:
            target, parts = effect.destination, effect.sum
            value = None if parts is None else total([(read(x), factor) for x, factor in parts])
            if value is None or len(value.terms) > _LONGEST_SUM:
                value = just(Symbol("computed", block, row, sources))
            if (place := _place(target)) is not None:
                changes[place] = value
            elif isinstance(target, Memory) and target.area == "heap":
                accesses.append(Access(row, self._address(target, state), target.size, value))
        state |= changes
        for place in self._results(row):
            state[place] = just(Symbol("computed", block, row))
        if accesses:
            self.accesses[row] = accesses

    def _read(self, operand: Operand, state: dict[Location, Value]) -> Value:
        if isinstance(operand, int):
            return Value(constant=operand)
        place = _place(operand)
        return Value() if place is None else self._held(place, state)

    def _address(self, memory: Memory, state: dict[Location, Value]) -> Value:
        parts = [(memory.offset, 1), (memory.base or 0, 1), (memory.index or 0, memory.scale)]
        return total([(self._read(each, state), factor) for each, factor in parts])


def _place(operand: Operand) -> Location | None:
    if isinstance(operand, Register):
        return operand.whole
    if isinstance(operand, Memory) and operand.area == "stack" and not operand.index:
        return operand.offset
    return None
