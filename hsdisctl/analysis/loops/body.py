"""A loop as the facts that each part of its verdict draws on."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from hsdisctl.analysis.barriers import find_barriers
from hsdisctl.analysis.calls import PREDICATES, RANGE_CHECK, Call
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import CfgLoop, ControlFlowGraph
from hsdisctl.analysis.graphs import reach
from hsdisctl.analysis.loops.values import (
    Access,
    Location,
    Symbol,
    Value,
    Values,
    just,
    origins,
    total,
)
from hsdisctl.model.isa.model import Operation

_INT = 32
_WORD = 8
_MOST_PASSES = 3
_ZEROING = 4
"""Instructions: a store, an addition, a comparison and a branch."""
_BUILTIN_IDIOMS = {"array-hash-code", "string-search", "subtype-search"}
"""The openings of intrinsics' loops that would otherwise pass for counted Java loops."""


class InductionVariable(Struct, frozen=True):
    """The value that a counted loop steps and tests. HotSpot calls it `iv`."""

    step: int
    value: Value
    limit: Value
    block: int
    """The basic block that ends with its test."""


class UsualPath:
    """The analyses of a method's code without its cold blocks, which all its loops share."""

    def __init__(self, cfg: ControlFlowGraph, cold: Cold, checks: dict[int, str]) -> None:
        self.cfg, self.cold, self.checks = cfg, cold, checks
        self.values = Values(cfg, cold)

    def bodies(self, loops: Iterable[CfgLoop]) -> list["LoopBody"]:
        return [LoopBody(self, each) for each in loops if not each.blocks <= self.cold.blocks]

    @cached_property
    def index_parts(self) -> set[Symbol]:
        """The symbols that range checks test, which are thus parts of an index and not arrays."""
        guards = (x for x, name in self.checks.items() if name in (RANGE_CHECK, *PREDICATES))
        tested = (self.values.compared_at(x) for x in guards if self.cfg.last(x).is_unsigned)
        return {symbol for compared in tested for each in compared for symbol in each.symbols}


class LoopBody:
    """One loop's own instructions, without its cold paths and the loops within it."""

    def __init__(self, path: UsualPath, loop: CfgLoop) -> None:
        self.path, self.cfg_loop = path, loop
        self.header, self.all_blocks = loop.header, loop.blocks
        self.cfg, self.cold, self.values = path.cfg, path.cold, path.values
        self.phis: dict[Location, Symbol] = path.values.loop_phis.get(loop.header, {})

    @cached_property
    def inner(self) -> list["LoopBody"]:
        return self.path.bodies(self.cfg_loop.inner)

    @cached_property
    def java_loops(self) -> list["LoopBody"]:
        """Those of the inner loops that the program wrote."""
        return [each for each in self.inner if not each.is_builtin]

    @cached_property
    def is_followed(self) -> bool:
        """False if it has bytes that were not decoded, or a switch whose cases are guessed."""
        leads_to = (each for block in self.all_blocks for each in self.cfg.successors[block])
        return self.cfg.is_decoded(self.blocks) and self.cfg.guessed.isdisjoint(leads_to)

    @cached_property
    def is_builtin(self) -> bool:
        """Whether the JIT made it. A Java loop has a safepoint or a trap, or counts in an int."""
        cfg = self.cfg
        if self.polls or self.java_loops or not self.is_followed:
            return False
        if cfg.code.jit.has_snippets:
            return self._is_snippet
        if any(call.kind != "leaf" for call in self.calls):
            return False
        if any(cfg.trap_after(x) for end in self.ends for x in self.exits(end) & self.cold.blocks):
            return False
        opening = (cfg.code.idioms.get(index, ()) for index in cfg.blocks[self.header])
        is_counted = any(self.compares_ints(end) and self._is_latch(end) for end in self.ends)
        return not is_counted or not all(map(_BUILTIN_IDIOMS.isdisjoint, opening))

    @property
    def _is_snippet(self) -> bool:
        """All of a snippet has the position of one bytecode, and that bytecode is no jump."""
        code = self.cfg.code
        if not code.has_every_position:
            idioms = (code.idioms.get(index, ()) for index in self.indexes)
            return self._only_zeroes or any("subtype-search" in each for each in idioms)
        positioned = (code.annotations[code.positioned_from(index)] for index in self.indexes)
        own = (each for each in positioned if not each.is_in_snippet)
        return not any(each.bytecode.startswith(("if", "goto", "iinc")) for each in own)

    @property
    def _only_zeroes(self) -> bool:
        """Whether it is the loop that clears a new object, a word at a time."""
        if not self.iv or self.iv.step != _WORD or self.compares_ints(self.iv.block):
            return False
        work = [each for each in self.operations if each.action != "nop"]
        is_store = any(each.stores for each in work) and not any(each.loads for each in work)
        return is_store and len(work) <= _ZEROING

    @cached_property
    def blocks(self) -> list[int]:
        return [block for block in self.cfg_loop.own_blocks if block not in self.cold.blocks]

    @cached_property
    def indexes(self) -> list[int]:
        return self.cfg.indexes_in(self.blocks)

    @cached_property
    def operations(self) -> list[Operation]:
        return self.cfg.operations_in(self.blocks)

    @cached_property
    def calls(self) -> list[Call]:
        return self.cfg.calls_in(self.blocks)

    @cached_property
    def may_skip_calls(self) -> bool:
        """Whether it has calls, and also a way round that makes none."""
        cfg = self.cfg
        calling = {x for x in self.blocks if any(call.is_usual for call in cfg.calls_in([x]))}
        if not calling or self.header in calling:
            return False
        free = self.all_blocks - calling - self.cold.blocks
        reached = reach([self.header], cfg.successors, free.__contains__)
        return any(self.header in cfg.successors[each] for each in reached)

    @cached_property
    def is_endless(self) -> bool:
        """A call may end a loop by an exception, and so may an instruction that has a handler."""
        annotations = self.cfg.code.annotations
        if self.inner or any(call.is_usual for call in self.calls):
            return False
        if any(annotations[index].handler for index in self.indexes):
            return False
        exits = {each for block in self.blocks for each in self.exits(block)}
        leaves_blob = any(len(self.cfg.successors[each]) < 2 for each in self.ends)
        return not leaves_blob and all(self.cold.exits.get(x) == "safepoint" for x in exits)

    @cached_property
    def accesses(self) -> list[Access]:
        return [each for index in self.indexes for each in self.values.accesses.get(index, ())]

    @cached_property
    def checks(self) -> list[str]:
        return [self.path.checks[each] for each in self.blocks if each in self.path.checks]

    @cached_property
    def barriers(self) -> tuple[str, ...]:
        """With those in its builtin loops, such as the one that retries an atomic update."""
        blocks = self.all_blocks.difference(*(each.all_blocks for each in self.java_loops))
        return find_barriers(self.cfg, self.cold, blocks)

    @cached_property
    def polls(self) -> bool:
        return any(each.action == "poll" for each in self.operations)

    @cached_property
    def position(self) -> int:
        """Greater than that of any loop which runs before it."""
        return self.values.positions.get(self.header, 0)

    @cached_property
    def ends(self) -> list[int]:
        """The blocks whose branch may leave the loop, or jump outside this code blob."""
        branching = (each for each in self.blocks if self.cfg.last(each).control == "branch")
        return [x for x in branching if self.exits(x) or len(self.cfg.successors[x]) < 2]

    @cached_property
    def iv(self) -> InductionVariable | None:
        """The best candidate among its exit tests. Range checks, being unsigned, rank last."""
        return max(filter(None, map(self._iv_at, self.ends)), key=self._rank, default=None)

    def compares_ints(self, end: int) -> bool:
        """Whether this exit test is of the kind that a counted loop has."""
        test = self.cfg.code.operations[self.test_of(end)]
        is_comparison = test.action in ("compare", "test") and test.bits == _INT
        return is_comparison and self.cfg.last(end).is_signed

    def test_of(self, block: int) -> int:
        """The index of the comparison for the branch that ends this block."""
        return self.values.tested_by(self.cfg.last_index(block))[0]

    def exits(self, block: int) -> set[int]:
        return set(self.cfg.successors[block]) - self.all_blocks

    def stride(self, value: Value) -> Value | None:
        """How much it grows in one pass, if that is the same in each."""
        for _ in range(_MOST_PASSES):  # a copy of the induction variable may lag a pass behind
            following = self.in_next_pass(value)
            if following is None:
                return None
            growth = following.minus(value)
            if self.in_next_pass(growth) == growth:
                return growth
            value = following
        return None

    def in_next_pass(self, value: Value) -> Value | None:
        parts = [(Value(constant=value.constant), 1)]
        for symbol, factor in value.terms:
            if symbol.block not in self.all_blocks:
                parts.append((just(symbol), factor))
            elif symbol.block == self.header and len(set(symbol.back_edge_values)) == 1:
                parts.append((symbol.back_edge_values[0], factor))
            else:
                return None
        return total(parts)

    def step_of(self, value: Value) -> int | None:
        growth = self.stride(value)
        return growth.constant if growth and not growth.terms else None

    def moves(self, value: Value) -> bool:
        """Whether it grows by the same amount in each pass."""
        return self.stride(value) not in (None, Value())

    def operation_of(self, made: Symbol | Access) -> Operation:
        return self.cfg.code.operations[made.index]

    def holds(self, symbol: Symbol) -> bool:
        return symbol.block in self.all_blocks

    def feeding(self, values: Iterable[Value]) -> set[Symbol]:
        """The symbols of this loop from which one pass works out these values."""
        return set(filter(self.holds, origins(values, self.computes)))

    def computes(self, symbol: Symbol) -> bool:
        """Whether one pass works it out from other values of that pass."""
        return self.holds(symbol) and symbol.kind in ("computed", "phi")

    def is_indirect(self, access: Access) -> bool:
        """Whether its address depends on an element that the loop has loaded."""
        feeding = filter(self.holds, origins([access.address], self.holds))
        return any(each.kind == "loaded" and self.moves(each.inputs[0]) for each in feeding)

    def _iv_at(self, block: int) -> InductionVariable | None:
        first, second, *_ = [*self.values.compared_at(block), Value(), Value()]
        for value, limit in ((first, second), (second, first)):
            if step := self.step_of(value):
                return InductionVariable(step, value, Value() if limit == value else limit, block)
        return None

    def _rank(self, iv: InductionVariable) -> tuple[bool, ...]:
        block = iv.block
        is_usual = bool(self.exits(block) - self.cold.blocks)
        is_signed = not self.cfg.last(block).is_unsigned
        return is_signed, is_usual, self.compares_ints(block), self._is_latch(block)

    def _is_latch(self, block: int) -> bool:
        """Whether the next pass begins if the loop does not end here."""
        staying = self.all_blocks.intersection(self.cfg.successors[block])
        return any(self.header in self.cfg.straight_from(each) for each in staying)
