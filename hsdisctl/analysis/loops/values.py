"""What each instruction on the usual path works on, followed through registers and stack slots.

A value is a constant plus a sum of symbols. A symbol stands for all that is no sum: an argument, a
load, a product, or a choice between two paths. So `a[i + 1]` has the same address however the JIT
spread its arithmetic over registers, and an induction variable grows by a constant in each pass.
A pass is one trip round a machine loop, which is several Java iterations if it is unrolled.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.calls import CONVERSION
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.graphs import forward_order
from hsdisctl.model.isa.model import FLAGS, Memory, Operand, Register

Location = str | int
"""A register, or a stack slot's offset."""

_LONGEST_SUM = 12


class Symbol(Struct, eq=False):
    kind: Literal["given", "loop-phi", "phi", "loaded", "computed"]
    """A phi joins the values of several paths. A loop phi does so at a loop's header."""
    block: int
    index: int
    inputs: list["Value"] = []
    """A load's address, an instruction's sources, or a value for each path that leads here."""
    back_edge_values: list["Value"] = []
    """What a loop phi receives over each back edge."""


class Value(Struct, frozen=True):
    terms: frozenset[tuple[Symbol, int]] = frozenset()
    constant: int = 0

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for symbol, _ in self.terms]

    def minus(self, other: "Value") -> "Value":
        return total([(self, 1), (other, -1)])


_State = dict[Location, Value]


class Access(Struct, frozen=True):
    """A load or store on the heap."""

    index: int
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


class Values:
    def __init__(self, cfg: ControlFlowGraph, cold: Cold) -> None:
        self._cfg = cfg
        self._given: dict[Location, Value] = defaultdict(lambda: just(Symbol("given", -1, -1)))
        order = forward_order(cfg.roots, cfg.reachable - cold.blocks, cfg.successors)
        self.positions = {block: number for number, block in enumerate(order)}
        self.sources: dict[int, list[Value]] = {}
        """By instruction index, in the order of the operation's sources."""
        self.accesses: dict[int, list[Access]] = {}
        self.loop_phis: dict[int, dict[Location, Symbol]] = {}
        """By a loop's header."""

        outermost = {block: loop for loop in cfg.loops for block in loop.blocks}
        by_header = {each.header: each for loop in cfg.loops for each in loop.walk()}
        usual = set(order)
        ends: dict[int, _State] = {}
        for block in order:
            ways_in = usual.intersection(cfg.predecessors[block])
            state = self._join(block, [ends[each] for each in sorted(ways_in) if each in ends])
            if not ways_in <= ends.keys():
                # A loop that has two ways in may be met at either.
                loop = by_header.get(block) or outermost[block]
                self._add_loop_phis(block, state, usual & loop.blocks)
            for index in cfg.blocks[block]:
                self._execute(block, index, state)
            ends[block] = state
            for header in self.loop_phis.keys() & cfg.successors[block]:
                for location, symbol in self.loop_phis[header].items():
                    symbol.back_edge_values.append(self._value_at(location, state))

    def tested_by(self, branch: int) -> tuple[int, list[Value]]:
        """The index that made the comparison for a branch or a select, and what it compared."""
        sources = self.sources.get(branch, [])  # none in a block that only slow paths lead to
        if not sources or FLAGS not in self._cfg.code.operations[branch].sources:
            return branch, sources
        (flags,) = sources[-1].symbols
        return (flags.index, flags.inputs) if flags.kind == "computed" else (branch, [])

    def compared_at(self, block: int) -> list[Value]:
        return self.tested_by(self._cfg.last_index(block))[1]

    def _value_at(self, location: Location, state: _State) -> Value:
        return state[location] if location in state else self._given[location]

    def _join(self, block: int, states: list[_State]) -> _State:
        state = dict(states[0]) if states else {}
        for location in {x for other in states[1:] for x, _ in other.items() ^ state.items()}:
            choices = [self._value_at(location, each) for each in states]
            state[location] = just(Symbol("phi", block, block, choices))
        return state

    def _add_loop_phis(self, header: int, state: _State, blocks: Iterable[int]) -> None:
        self.loop_phis[header] = {}
        for location in set(self._written(self._cfg.indexes_in(blocks))):
            first = self._value_at(location, state)
            self.loop_phis[header][location] = symbol = Symbol("loop-phi", header, header, [first])
            state[location] = just(symbol)

    def _written(self, indexes: Iterable[int]) -> Iterator[Location]:
        for index in indexes:
            yield from self._results(index)
            for effect in self._cfg.code.operations[index].effects:
                if (location := location_of(effect.destination)) is not None:
                    yield location

    def _results(self, index: int) -> tuple[Location, ...]:
        """The registers that a call here sets. A conversion's stub returns on the stack instead."""
        call = self._cfg.calls.get(index)
        return self._cfg.isa.result_registers if call and call.name != CONVERSION else ()

    def _execute(self, block: int, index: int, state: _State) -> None:
        operation = self._cfg.code.operations[index]
        loads: dict[Memory, Value] = {}
        accesses = []

        def read(operand: Operand) -> Value:
            if not isinstance(operand, Memory) or location_of(operand) is not None:
                return self._read(operand, state)
            if operand not in loads:
                address = self._address(operand, state)
                loads[operand] = just(Symbol("loaded", block, index, [address]))
                is_jvms = operation.action == "poll" or operation.control == "jump"  # a switch
                if operand.area == "heap" and not is_jvms:
                    accesses.append(Access(index, address, operand.size, None))
            return loads[operand]

        sources = self.sources[index] = list(map(read, operation.sources))
        changes = {}
        for effect in operation.effects:
            target, parts = effect.destination, effect.sum
            value = None if parts is None else total([(read(x), factor) for x, factor in parts])
            if value is None or len(value.terms) > _LONGEST_SUM:
                value = just(Symbol("computed", block, index, sources))
            if (location := location_of(target)) is not None:
                changes[location] = value
            elif isinstance(target, Memory) and target.area == "heap":
                accesses.append(Access(index, self._address(target, state), target.size, value))
        state |= changes
        for location in self._results(index):
            state[location] = just(Symbol("computed", block, index))
        if accesses:
            self.accesses[index] = accesses

    def _read(self, operand: Operand, state: _State) -> Value:
        if isinstance(operand, int):
            return Value(constant=operand)
        location = location_of(operand)
        return Value() if location is None else self._value_at(location, state)

    def _address(self, memory: Memory, state: _State) -> Value:
        parts = [(memory.offset, 1), (memory.base or 0, 1), (memory.index or 0, memory.scale)]
        return total([(self._read(each, state), factor) for each, factor in parts])


def location_of(operand: Operand) -> Location | None:
    if isinstance(operand, Register):
        return operand.whole
    if isinstance(operand, Memory) and operand.area == "stack" and not operand.index:
        return operand.offset
    return None
