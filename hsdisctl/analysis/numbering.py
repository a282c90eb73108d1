"""Global value numbering, which shows that two compilations compute the same.

An instruction's number comes from what it does, the numbers of its inputs, and the branches that
lead to it. So registers, stack slots and the order of blocks do not count, and yet `a - b` is not
`b - a`. Equal numbers prove the same code. Unequal ones prove nothing.
"""

from collections.abc import Hashable

from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.graphs import forward_order
from hsdisctl.analysis.loops.values import Location, location_of
from hsdisctl.analysis.masking import MaskedCode
from hsdisctl.model.isa.model import OPPOSITES, Operand, Operation, Register

State = dict[Location, int]

_ROUNDS = 3
"""Each takes the values once more round the loops."""
_PATH, _HEAP = "path", "heap"
"""Numbered like registers: the branches taken so far, and the stores and calls so far."""
_COMMUTATIVE = ("and", "or", "xor", "multiply")


def compute_the_same(first: MaskedCode, second: MaskedCode) -> bool:
    numbers: dict[Hashable, int] = {}
    return _Numbering(first, numbers).run() == _Numbering(second, numbers).run()


class _Numbering:
    def __init__(self, masked: MaskedCode, numbers: dict[Hashable, int]) -> None:
        code, callees = masked.code, masked.verdict.callees
        self._masked, self._code, self._numbers = masked, code, numbers
        self._cfg = ControlFlowGraph(code, {code.index_at[at]: x for at, x in callees.items()})
        self._done: set[int] = set()
        self._narrow: set[int] = set()
        """The values that are known to fit 32 bits."""

    def run(self) -> set[int]:
        """The numbers of all that the usual path does."""
        cfg, cold = self._cfg, self._masked.verdict.cold
        usual = {x for x in cfg.reachable if self._code.instructions[x].address not in cold}
        order = forward_order(cfg.roots, usual, cfg.successors)
        edges: dict[int, dict[int, State]] = {block: {} for block in order}
        for _ in range(_ROUNDS):
            self._done.clear()
            for block in order:
                state = self._join([*edges[block].values(), *[{}] * (block in cfg.roots)])
                for index in cfg.blocks[block]:
                    if index in self._masked.usual:
                        self._execute(index, state)
                for each in edges.keys() & cfg.successors[block]:
                    edges[each][block] = state | {_PATH: self._path(block, each, state)}
        return self._done

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _read(self, location: Location, state: State) -> int:
        return state[location] if location in state else self._number("given", location)

    def _join(self, states: list[State]) -> State:
        joined = dict(states[0])
        for location in {x for other in states[1:] for x, _ in other.items() ^ joined.items()}:
            choices = ((self._read(_PATH, x), self._read(location, x)) for x in states)
            joined[location] = self._number("phi", frozenset(choices))
        return joined

    def _path(self, block: int, successor: int, state: State) -> int:
        cfg, path = self._cfg, self._read(_PATH, state)
        last = cfg.last(block)
        if len(cfg.successors[block]) == 1 and last.control != "branch":
            return path
        if last.control == "branch" and last.condition:
            falls_through = successor == cfg.blocks[block].stop
            way: Hashable = OPPOSITES[last.condition] if falls_through else last.condition
        else:
            cases = cfg.cases.get(cfg.last_index(block)) or cfg.successors[block]
            way = tuple(number for number, each in enumerate(cases) if each == successor)
        return self._number(path, way, last.constant, *self._inputs(last, state))

    def _execute(self, index: int, state: State) -> None:
        operation, masked = self._code.operations[index], self._masked.usual[index]
        if operation.control in ("jump", "branch"):  # the paths account for these
            return
        if source := operation.copied:
            self._copy(source, operation, state)
            return
        isa, inputs = self._cfg.isa, self._inputs(operation, state)
        written = (location_of(each.destination) for each in operation.effects)
        results = [_HEAP if each is None else each for each in written]
        if operation.control == "call":
            inputs += (self._read(each, state) for each in (*isa.argument_registers, _HEAP))
            state |= dict.fromkeys(isa.argument_registers, -1)
            results += (*isa.result_registers, _HEAP)
        elif operation.control == "return":
            inputs += (self._read(each, state) for each in (*self._returned(), _HEAP))
        # A constant may be loaded anywhere, and as often as registers run short.
        path = self._read(_PATH, state) if inputs else None
        number = self._number(masked, path, *inputs)
        self._done.add(number)
        for position, location in enumerate(results):
            state[location] = self._number(number, position)
            if operation.bits <= 32:
                self._narrow.add(state[location])

    def _copy(self, source: Operand, operation: Operation, state: State) -> None:
        origin, target = location_of(source), location_of(operation.effects[0].destination)
        assert origin is not None
        assert target is not None
        state[target] = value = self._read(origin, state)
        if isinstance(target, int):  # a spill, or an argument for which there is no register
            self._done.add(self._number("on the stack", value))
        elif operation.bits <= 32 and value not in self._narrow:  # it may clear the upper half
            self._done.add(self._number("narrowed", value))

    def _inputs(self, operation: Operation, state: State) -> list[int]:
        places = (location_of(each) for each in operation.sources)
        inputs = [self._read(each, state) for each in places if each is not None]
        if operation.mnemonic == "add" or operation.action in _COMMUTATIVE:
            is_plain = all(isinstance(each, Register) for each in operation.operands)
            if is_plain and "andn" not in operation.mnemonic:
                inputs.sort()
        memory = operation.memory
        if memory and memory.area != "pc" and location_of(memory) is None:
            inputs += (self._read(x.whole, state) for x in (memory.base, memory.index) if x)
            if operation.loads or operation.stores:
                inputs.append(self._read(_HEAP, state))
        return inputs

    def _returned(self) -> tuple[str, ...]:
        method, registers = self._code.blob.origin.method, self._cfg.isa.result_registers
        if not (method and method.signature):
            return registers
        result = method.signature.partition(")")[2]
        return () if result == "V" else registers[1:] if result in ("F", "D") else registers[:1]
