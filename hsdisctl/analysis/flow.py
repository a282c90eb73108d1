"""A method's control flow: its basic blocks, and the cycles among them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from hsdisctl.analysis import tables
from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.graphs import components, inverted, reach
from hsdisctl.model.isa.model import Operation

_STUBS = (
    "[Stub Code]",
    "[Exception Handler]",
    "[Deopt Handler Code]",
    "[Deopt Handler Entry Point]",
)


class Cycle(Struct, frozen=True, eq=False, dict=True):
    """A loop. Each block is named by the row of its first instruction."""

    header: int
    blocks: frozenset[int]
    inner: tuple["Cycle", ...]

    @cached_property
    def own_blocks(self) -> list[int]:
        return sorted(self.blocks.difference(*(cycle.blocks for cycle in self.inner)))

    def walk(self) -> Iterator["Cycle"]:
        """This loop, then all within it."""
        yield self
        for each in self.inner:
            yield from each.walk()


class Flow:
    def __init__(self, code: Code, calls: dict[int, Call]) -> None:
        assert code.isa
        self.code, self.isa = code, code.isa
        self.calls = calls
        self.entry = code.entry
        self.stubs = min(code.rows_under(*_STUBS), default=len(code))
        """Where the method's own code ends."""

        switches = list(filter(self._is_switch, range(self.stubs)))
        self._cases = tables.targets(code, switches)
        self.rows = {start: range(start, end) for start, end in pairwise(self._leaders())}
        self.successors = {start: self._successors(rows) for start, rows in self.rows.items()}
        self.guessed = self._guess_cases() if switches and not self._cases else set()
        """Blocks that end in a switch, and may lead elsewhere than `successors` says."""
        self.roots = self._roots()
        """The entry, and each exception handler that leads to a loop of its own."""
        self.reachable = reach(self.roots, self.successors)
        self.predecessors = inverted(self.reachable, self.successors)
        self.cycles = self._cycles(self.reachable)

    def rows_in(self, blocks: Iterable[int]) -> list[int]:
        return [row for start in blocks for row in self.rows[start]]

    def operations_in(self, blocks: Iterable[int]) -> list[Operation]:
        return [self.code.operations[row] for row in self.rows_in(blocks)]

    def calls_in(self, blocks: Iterable[int]) -> list[Call]:
        return [self.calls[row] for row in self.rows_in(blocks) if row in self.calls]

    def is_decoded(self, blocks: Iterable[int]) -> bool:
        return all(
            self.code.instructions[row].certain and self.code.operations[row].control != "unknown"
            for row in self.rows_in(blocks)
        )

    def last(self, block: int) -> Operation:
        return self.code.operations[self.rows[block][-1]]

    def straight_from(self, block: int) -> Iterator[int]:
        """This block and those that must follow it, up to the first choice."""
        seen = set()
        while block not in seen:
            seen.add(block)
            yield block
            if len(self.successors[block]) != 1 or self.last(block).control == "branch":
                return
            block = self.successors[block][0]

    def trap_after(self, block: int) -> int | None:
        """The row of the trap that must follow this block."""
        *_, last = self.straight_from(block)
        call = self.calls.get(row := self.rows[last][-1])
        return row if call and call.kind == "trap" else None

    def _is_switch(self, row: int) -> bool:
        operation, marks = self.code.operations[row], self.code.marks
        if operation.control != "jump" or not operation.is_indirect:
            return False
        setup = (row, *self.code.leading_to(row, 3))
        return not any(marks[each].relocation.endswith("_call") for each in setup)

    def _handlers(self) -> set[int]:
        return {self.code.row_at.get(each.handler or -1, 0) for each in self.code.marks}

    def _leaders(self) -> list[int]:
        leaders = {0, self.entry, self.stubs}.union(self._handlers(), *self._cases.values())
        for row, each in enumerate(self.code.operations[: self.stubs]):
            if each.control in ("jump", "branch"):
                leaders |= {row + 1, self.code.target_row(row) or 0}
            elif each.control != "next" and self._ends_flow(row):
                leaders.add(row + 1)
        return sorted(row for row in leaders if row <= self.stubs)

    def _ends_flow(self, row: int) -> bool:
        if call := self.calls.get(row):
            return call.kind == "trap"
        return self.code.operations[row].control in ("jump", "return", "stop")

    def _successors(self, rows: range) -> list[int]:
        """The next block first, if it is one."""
        last = rows[-1]
        found = [*self._cases.get(last, ())] if self._ends_flow(last) else [rows.stop]
        target = self.code.target_row(last)
        if target is not None and last not in self.calls:
            found.append(rows.stop if self._awaits_patch(last, target) else target)
        return [row for row in dict.fromkeys(found) if row < self.stubs]

    def _awaits_patch(self, jump: int, target: int) -> bool:
        """C1 jumps to a call that overwrites this very jump, and then comes back to it."""
        is_stub = target in self.calls and target + 1 < len(self.code) and self._ends_flow(jump)
        may_be_c1 = self.code.block.origin.compiler in ("c1", None)
        return may_be_c1 and is_stub and self.code.target_row(target + 1) == jump

    def _guess_cases(self) -> set[int]:
        """Without its table, a switch is taken to lead to the unreached code below it."""
        switches = [start for start, rows in self.rows.items() if self._is_switch(rows[-1])]
        entered = {self.entry}.union(self._handlers(), *self.successors.values())
        for start in sorted(self.rows.keys() - entered):
            if start > switches[0] and not all(map(self.code.is_padding, self.rows[start])):
                self.successors[switches[bisect_left(switches, start) - 1]].append(start)
        return set(switches) if len(switches) > 1 else set()

    def _roots(self) -> list[int]:
        """No log says which call a handler belongs to, so it is known only by not being reached."""
        roots = [self.entry] if self.entry in self.rows else []
        if self.code.block.origin.compiler == "c1":  # it compiles those that never ran as well
            return roots
        rest = self.rows.keys() - reach(roots, self.successors)
        ways_in = inverted(rest, self.successors)
        cycles = (x for x in components(rest, self.successors, ways_in) if self._is_cycle(x))
        leading = reach((min(x) for x in cycles if self._may_be_javas(x)), ways_in)
        handlers = (x for x in sorted(leading) if x > self.entry and not ways_in[x])
        return roots + [x for x in handlers if not all(map(self.code.is_padding, self.rows[x]))]

    def _is_cycle(self, group: set[int]) -> bool:
        return len(group) > 1 or min(group) in self.successors[min(group)]

    def _may_be_javas(self, cycle: set[int]) -> bool:
        """The JIT's own loops, as for a new array, are no reason to show a handler."""
        operations = self.operations_in(cycle)
        return any(
            x.action == "poll" or x.control == "call" or (x.action == "compare" and x.bits == 32)
            for x in operations
        )

    def _cycles(self, blocks: Collection[int]) -> tuple[Cycle, ...]:
        """Strongly connected blocks. Those that still are without their header are inner loops."""
        cycles = []
        for group in components(blocks, self.successors, self.predecessors):
            entries = (b for b in group if not group.issuperset(self.predecessors[b]))
            header = min(entries, default=min(group))
            if self._is_cycle(group):
                cycles.append(Cycle(header, frozenset(group), self._cycles(group - {header})))
        return tuple(sorted(cycles, key=lambda cycle: cycle.header))
