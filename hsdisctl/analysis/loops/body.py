"""A loop as the facts that each part of its verdict draws on."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from hsdisctl.analysis.barriers import find_barriers
from hsdisctl.analysis.calls import PREDICATES, RANGE_CHECK, Call
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import Cycle, Flow
from hsdisctl.analysis.loops.values import (
    Access,
    Symbol,
    Value,
    Values,
    in_next_pass,
    origins,
    stride,
)
from hsdisctl.model.isa.model import Operation

_INT = 32
_BUILTIN_IDIOMS = {"array-hash-code", "string-search", "subtype-search"}
"""What the builtin loops that count as a Java loop does begin with."""


class Counter(Struct, frozen=True):
    step: int
    value: Value
    limit: Value
    block: int
    """The one that ends with its test."""


class UsualPath:
    """What all the loops of a method share."""

    def __init__(self, flow: Flow, cold: Cold, checks: dict[int, str]) -> None:
        self.flow, self.cold, self.checks = flow, cold, checks
        self.values = Values(flow, cold)

    def bodies(self, cycles: Iterable[Cycle]) -> list["LoopBody"]:
        return [LoopBody(self, each) for each in cycles if not each.blocks <= self.cold.blocks]

    @cached_property
    def index_parts(self) -> set[Symbol]:
        """What is known to be no array: the ints that range checks test."""
        guards = (x for x, name in self.checks.items() if name in (RANGE_CHECK, *PREDICATES))
        unsigned = (
            x for x in guards if self.flow.last(x).is_unsigned and x in self.values.positions
        )
        tested = (self.values.tested_by(self.flow.rows[each][-1])[1] for each in unsigned)
        return {symbol for compared in tested for each in compared for symbol in each.symbols}


class LoopBody:
    """One loop's own instructions, without its cold paths and the loops within it."""

    def __init__(self, path: UsualPath, cycle: Cycle) -> None:
        self.path, self.cycle = path, cycle
        self.flow, self.cold, self.values = path.flow, path.cold, path.values

    @cached_property
    def inner(self) -> list["LoopBody"]:
        return self.path.bodies(self.cycle.inner)

    @cached_property
    def java_loops(self) -> list["LoopBody"]:
        """Those of the inner loops that the program wrote."""
        return [each for each in self.inner if not each.is_builtin]

    @cached_property
    def is_followed(self) -> bool:
        """False if it has bytes that were not decoded, or a switch whose cases are guessed."""
        leads_to = (each for block in self.cycle.blocks for each in self.flow.successors[block])
        return self.flow.is_decoded(self.blocks) and self.flow.guessed.isdisjoint(leads_to)

    @cached_property
    def is_builtin(self) -> bool:
        """A Java loop has a safepoint, or else it ends each pass with a test of an int."""
        flow = self.flow
        if self.polls or any(call.kind != "leaf" for call in self.calls) or self.java_loops:
            return False
        if flow.code.block.origin.compiler == "jvmci" or not self.is_followed:
            return False
        if any(flow.trap_after(x) for end in self.ends for x in self.exits(end) & self.cold.blocks):
            return False
        opening = (flow.code.idioms.get(row, ()) for row in flow.rows[self.cycle.header])
        is_counted = any(self.compares_ints(end) and self._closes(end) for end in self.ends)
        return not is_counted or not all(map(_BUILTIN_IDIOMS.isdisjoint, opening))

    @cached_property
    def blocks(self) -> list[int]:
        return [block for block in self.cycle.own_blocks if block not in self.cold.blocks]

    @cached_property
    def rows(self) -> list[int]:
        return self.flow.rows_in(self.blocks)

    @cached_property
    def operations(self) -> list[Operation]:
        return self.flow.operations_in(self.blocks)

    @cached_property
    def calls(self) -> list[Call]:
        return self.flow.calls_in(self.blocks)

    @cached_property
    def accesses(self) -> list[Access]:
        return [each for row in self.rows for each in self.values.accesses.get(row, ())]

    @cached_property
    def checks(self) -> list[str]:
        return [self.path.checks[each] for each in self.blocks if each in self.path.checks]

    @cached_property
    def barriers(self) -> tuple[str, ...]:
        """With those in its builtin loops, such as the one that retries an atomic update."""
        blocks = self.cycle.blocks.difference(*(each.cycle.blocks for each in self.java_loops))
        return find_barriers(self.flow, self.cold, blocks)

    @cached_property
    def polls(self) -> bool:
        return any(map(self.flow.code.is_poll, self.rows))

    @cached_property
    def position(self) -> int:
        """Greater than that of any loop which runs before it."""
        return self.values.positions.get(self.cycle.header, 0)

    @cached_property
    def ends(self) -> list[int]:
        """The blocks whose branch may leave the loop, or the excerpt that it is in."""
        followed = (each for each in self.blocks if each in self.values.positions)
        branching = (each for each in followed if self.flow.last(each).control == "branch")
        return [x for x in branching if self.exits(x) or len(self.flow.successors[x]) < 2]

    @cached_property
    def counter(self) -> Counter | None:
        """What the loop's way out tests. A range check follows the counter too, but is unsigned."""
        return max(filter(None, map(self._counter_at, self.ends)), key=self._rank, default=None)

    def compares_ints(self, end: int) -> bool:
        """Whether this way out is of the kind that a counted loop has."""
        test = self.flow.code.operations[self.test_of(end)]
        is_comparison = test.action in ("compare", "test") and test.bits == _INT
        return is_comparison and self.flow.last(end).is_signed

    def test_of(self, block: int) -> int:
        """The row of the comparison for the branch that ends this block."""
        return self.values.tested_by(self.flow.rows[block][-1])[0]

    def exits(self, block: int) -> set[int]:
        return set(self.flow.successors[block]) - self.cycle.blocks

    def stride(self, value: Value) -> Value | None:
        return stride(value, self.cycle)

    def settled(self, value: Value) -> Value:
        """What it is from the second pass on, when a copy of the counter has caught up with it."""
        return in_next_pass(value, self.cycle) or value

    def step_of(self, value: Value) -> int | None:
        growth = self.stride(value)
        return growth.constant if growth and not growth.terms else None

    def moves(self, value: Value) -> bool:
        """Whether it grows by the same amount in each pass."""
        return self.stride(value) not in (None, Value())

    def within(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        return [each for each in symbols if each.block in self.cycle.blocks]

    def computes(self, symbol: Symbol) -> bool:
        """Whether one pass works it out from other values of that pass."""
        return symbol.block in self.cycle.blocks and symbol.kind in ("computed", "merged")

    def is_indirect(self, access: Access) -> bool:
        """Whether its address depends on an element that the loop has loaded."""
        feeding = self.within(origins([access.address], lambda x: x.block in self.cycle.blocks))
        return any(each.kind == "loaded" and self.moves(each.inputs[0]) for each in feeding)

    def walk(self) -> Iterator["LoopBody"]:
        yield self
        for each in self.inner:
            yield from each.walk()

    def _counter_at(self, block: int) -> Counter | None:
        _, compared = self.values.tested_by(self.flow.rows[block][-1])
        first, second, *_ = [*compared, Value(), Value()]
        for value, limit in ((first, second), (second, first)):
            if step := self.step_of(value):
                return Counter(step, value, Value() if limit == value else limit, block)
        return None

    def _rank(self, counter: Counter) -> tuple[bool, ...]:
        block = counter.block
        is_usual = bool(self.exits(block) - self.cold.blocks)
        is_signed = not self.flow.last(block).is_unsigned
        return is_signed, is_usual, self.compares_ints(block), self._closes(block)

    def _closes(self, block: int) -> bool:
        """Whether the next pass begins if the loop does not end here."""
        staying = self.cycle.blocks.intersection(self.flow.successors[block])
        return any(self.cycle.header in self.flow.straight_from(each) for each in staying)
