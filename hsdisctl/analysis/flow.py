"""A method's control-flow graph and its loops.

A basic block is named by the index of its first instruction.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise, takewhile

from msgspec import Struct

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.graphs import components, inverted, reach
from hsdisctl.model.code import Section
from hsdisctl.model.isa.model import Operation

_STUBS = (Section.STUBS, Section.EXCEPTION_HANDLER, Section.DEOPT_HANDLER, Section.DEOPT_ENTRY)
_WORD_SIZE = 8


class CfgLoop(Struct, frozen=True, eq=False, dict=True):
    """A loop of the graph. `blocks` includes those of its inner loops."""

    header: int
    blocks: frozenset[int]
    inner: tuple["CfgLoop", ...]

    @cached_property
    def own_blocks(self) -> list[int]:
        return sorted(self.blocks.difference(*(loop.blocks for loop in self.inner)))

    def walk(self) -> Iterator["CfgLoop"]:
        """This loop, then all within it."""
        yield self
        for each in self.inner:
            yield from each.walk()


class ControlFlowGraph:
    def __init__(self, code: Code, calls: dict[int, Call]) -> None:
        assert code.isa
        self.code, self.isa = code, code.isa
        self.calls = calls
        self.entry = code.entry
        self.stubs = min(code.section_starts(*_STUBS), default=len(code))
        """Where the method's own code ends."""

        switches = list(filter(self._is_switch, range(self.stubs)))
        self.cases = _switch_targets(code, switches)
        """By the index of a switch, where each entry of its table leads."""
        self.blocks = {start: range(start, end) for start, end in pairwise(self._leaders())}
        """The instruction indexes of each basic block."""
        self.successors = {start: self._successors(span) for start, span in self.blocks.items()}
        self.guessed = self._guess_cases() if switches and not self.cases else set()
        """Blocks that end in a switch, and may lead elsewhere than `successors` says."""
        self.roots = self._roots()
        """The entry, and each exception handler that leads to a loop of its own."""
        self.reachable = reach(self.roots, self.successors)
        self.predecessors = inverted(self.reachable, self.successors)
        self.loops = self._loops(self.reachable)

    def indexes_in(self, blocks: Iterable[int]) -> list[int]:
        return [index for start in blocks for index in self.blocks[start]]

    def operations_in(self, blocks: Iterable[int]) -> list[Operation]:
        return [self.code.operations[index] for index in self.indexes_in(blocks)]

    def calls_in(self, blocks: Iterable[int]) -> list[Call]:
        return [self.calls[index] for index in self.indexes_in(blocks) if index in self.calls]

    def is_decoded(self, blocks: Iterable[int]) -> bool:
        return all(
            self.code.instructions[index].certain
            and self.code.operations[index].control != "unknown"
            for index in self.indexes_in(blocks)
        )

    def last_index(self, block: int) -> int:
        return self.blocks[block][-1]

    def last(self, block: int) -> Operation:
        return self.code.operations[self.last_index(block)]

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
        """The index of the trap that must follow this block."""
        *_, last = self.straight_from(block)
        call = self.calls.get(index := self.last_index(last))
        return index if call and call.kind == "trap" else None

    def _is_switch(self, index: int) -> bool:
        operation, annotations = self.code.operations[index], self.code.annotations
        if operation.control != "jump" or not operation.is_indirect:
            return False
        setup = (index, *self.code.preceding(index, 3))
        return not any(annotations[each].relocation.endswith("_call") for each in setup)

    def _handlers(self) -> set[int]:
        return {self.code.index_at.get(each.handler or -1, 0) for each in self.code.annotations}

    def _leaders(self) -> list[int]:
        """The first instruction of each basic block."""
        leaders = {0, self.entry, self.stubs}.union(self._handlers(), *self.cases.values())
        for index, each in enumerate(self.code.operations[: self.stubs]):
            if each.control in ("jump", "branch"):
                leaders |= {index + 1, self.code.target_index(index) or 0}
            elif each.control != "next" and self._never_falls_through(index):
                leaders.add(index + 1)
        return sorted(index for index in leaders if index <= self.stubs)

    def _never_falls_through(self, index: int) -> bool:
        if call := self.calls.get(index):
            return call.kind == "trap"
        return self.code.operations[index].control in ("jump", "return", "stop")

    def _successors(self, indexes: range) -> list[int]:
        """The fall-through block comes first, if there is one."""
        last = indexes[-1]
        found = [*self.cases.get(last, ())] if self._never_falls_through(last) else [indexes.stop]
        target = self.code.target_index(last)
        if target is not None and last not in self.calls:
            found.append(indexes.stop if self._awaits_patch(last, target) else target)
        return [index for index in dict.fromkeys(found) if index < self.stubs]

    def _awaits_patch(self, jump: int, target: int) -> bool:
        """C1 jumps to a call that overwrites this very jump, and then comes back to it."""
        if target not in self.calls or target + 1 == len(self.code):
            return False
        may_patch = not (self.code.jit.name and self.code.jit.is_optimizing)
        comes_back = self.code.target_index(target + 1) == jump
        return may_patch and comes_back and self._never_falls_through(jump)

    def _guess_cases(self) -> set[int]:
        """Without its table, a switch is taken to lead to the unreached code below it."""
        switches = [start for start, indexes in self.blocks.items() if self._is_switch(indexes[-1])]
        entered = {self.entry}.union(self._handlers(), *self.successors.values())
        for start in sorted(self.blocks.keys() - entered):
            if start > switches[0] and not all(map(self.code.is_padding, self.blocks[start])):
                self.successors[switches[bisect_left(switches, start) - 1]].append(start)
        return set(switches) if len(switches) > 1 else set()

    def _roots(self) -> list[int]:
        """Logs have no exception edges, so a handler is a block that no other leads to."""
        roots = [self.entry] if self.entry in self.blocks else []
        if not self.code.jit.is_optimizing:  # it also compiles the handlers that never ran
            return roots
        rest = self.blocks.keys() - reach(roots, self.successors)
        ways_in = inverted(rest, self.successors)
        loops = (x for x in components(rest, self.successors, ways_in) if self._is_loop(x))
        leading = reach((min(x) for x in loops if self._may_be_java_loop(x)), ways_in)
        handlers = (x for x in sorted(leading) if x > self.entry and not ways_in[x])
        return roots + [x for x in handlers if not all(map(self.code.is_padding, self.blocks[x]))]

    def _is_loop(self, group: set[int]) -> bool:
        return len(group) > 1 or min(group) in self.successors[min(group)]

    def _may_be_java_loop(self, loop: set[int]) -> bool:
        """False for the JIT's own loops, such as the one that zeroes a new array."""
        operations = self.operations_in(loop)
        return any(
            x.action == "poll" or x.control == "call" or (x.action == "compare" and x.bits == 32)
            for x in operations
        )

    def _loops(self, blocks: Collection[int]) -> tuple[CfgLoop, ...]:
        """Each strongly connected group is a loop. Removing its header shows its inner loops."""
        loops = []
        for group in components(blocks, self.successors, self.predecessors):
            entries = (b for b in group if not group.issuperset(self.predecessors[b]))
            header = min(entries, default=min(group))
            if self._is_loop(group):
                loops.append(CfgLoop(header, frozenset(group), self._loops(group - {header})))
        return tuple(sorted(loops, key=lambda loop: loop.header))


def _switch_targets(code: Code, jumps: Sequence[int]) -> dict[int, list[int]]:
    """For each indirect jump, its cases in the jump table. Empty unless all tables are there."""
    words = code.blob.constants
    starts = {jump: code.operations[jump - 1].constant or 0 for jump in jumps}
    firsts = set(starts.values())
    if not firsts <= words.keys():
        return {}

    def table(start: int) -> list[int]:
        def is_entry(at: int) -> bool:
            return words.get(at) in code.index_at and (at == start or at not in firsts)

        return [code.index_at[words[at]] for at in takewhile(is_entry, count(start, _WORD_SIZE))]

    return {jump: table(start) for jump, start in starts.items()}
