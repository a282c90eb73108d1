"""A method's control flow: its basic blocks, and the loops among them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hsdisctl.analysis import tables
from hsdisctl.analysis.calls import Annotations, Call, find_calls, is_return
from hsdisctl.isa import text_operations as operations
from hsdisctl.listing import Block, Instruction

CPUS = ("x86_64", "aarch64")

_CONDITIONAL = re.compile(r"j(?!mp)[a-z]+|b\.[a-z]+|[ct]bn?z")
_JUMP = re.compile(r"jmp.?|br?")
_ANY_JUMP = re.compile(f"{_CONDITIONAL.pattern}|{_JUMP.pattern}")
_STOP = re.compile(r"hlt|int3|ud2|brk|udf|dcps\d")
_STUBS = ("[Stub Code]", "[Exception Handler]", "[Deopt Handler Code]")
_DISPATCH = re.compile(r"implicit exception: dispatches to (0x[0-9a-f]+)")

Edges = Mapping[int, Sequence[int]]


@dataclass(frozen=True)
class Cycle:
    """A loop. Each block is named by the index of its first instruction."""

    header: int
    blocks: frozenset[int]
    inner: tuple["Cycle", ...]

    @property
    def own_blocks(self) -> list[int]:
        return sorted(self.blocks.difference(*(cycle.blocks for cycle in self.inner)))


class Flow:
    def __init__(self, block: Block, annotations: Annotations) -> None:
        self.cpu = block.cpu or ""
        self._is_c1 = block.origin.compiler == "c1"
        self.code = code = block.instructions
        self.calls = find_calls(block, annotations)
        self.row_at = {each.address: row for row, each in enumerate(code)}
        self.entry = self._row_under(("[Verified Entry Point]",), 0)
        if block.origin.osr:
            self.entry = _osr_entry(code, annotations, self.entry)
        self.stubs = self._row_under(_STUBS, len(code))
        """Where the method's own code ends."""

        switches = [row for row, each in enumerate(code[: self.stubs]) if _is_switch(each)]
        self._cases = {
            row: [self.row_at[address] for address in addresses]
            for row, addresses in tables.targets(block, switches).items()
        }
        self.rows = {start: range(start, end) for start, end in pairwise(self._leaders())}
        self.successors = {start: self._successors(rows) for start, rows in self.rows.items()}
        self.guessed = self._guess_cases() if switches and not self._cases else set()
        """Blocks that end in a switch, and may lead elsewhere than `successors` says."""
        self.reachable = reach([self.entry], self.successors)
        self.predecessors: dict[int, list[int]] = defaultdict(list)
        for start in sorted(self.reachable):
            for successor in self.successors[start]:
                self.predecessors[successor].append(start)
        self.cycles = self._cycles(self.reachable)

    def instructions(self, blocks: Iterable[int]) -> list[Instruction]:
        return [self.code[row] for start in blocks for row in self.rows[start]]

    def operations(self, code: Iterable[Instruction]) -> list[operations.Operation]:
        return [operations.parse(each.text, self.cpu) for each in code]

    def calls_in(self, blocks: Iterable[int]) -> list[Call]:
        rows = (row for start in blocks for row in self.rows[start])
        return [self.calls[row] for row in rows if row in self.calls]

    def last(self, block: int) -> Instruction:
        return self.code[self.rows[block][-1]]

    def straight_from(self, block: int) -> Iterator[int]:
        """This block and those that must follow it, up to the first choice."""
        seen = set()
        while block not in seen:
            seen.add(block)
            yield block
            if len(self.successors[block]) != 1 or is_conditional(self.last(block)):
                return
            block = self.successors[block][0]

    def path_round(self, cycle: Cycle) -> list[int]:
        """The blocks of a shortest pass through the loop."""
        paths, seen = deque([[cycle.header]]), {cycle.header}
        while True:
            path = paths.popleft()
            for block in self.successors[path[-1]]:
                if block == cycle.header:
                    return path
                if block in cycle.blocks and block not in seen:
                    seen.add(block)
                    paths.append([*path, block])

    def _row_under(self, labels: Collection[str], default: int) -> int:
        rows = (row for row, each in enumerate(self.code) if set(labels) & set(each.heading))
        return next(rows, default)

    def _leaders(self) -> list[int]:
        leaders = {0, self.entry, self.stubs}.union(*self._cases.values())
        for row, each in enumerate(self.code[: self.stubs]):
            if is_jump(each) or self._ends_flow(row):
                leaders.add(row + 1)
            target = each.target if is_jump(each) else _dispatch_target(each)
            leaders.add(self.row_at.get(target or 0, 0))
        return sorted(row for row in leaders if row <= self.stubs)

    def _ends_flow(self, row: int) -> bool:
        instruction, call = self.code[row], self.calls.get(row)
        if call:
            return call.kind == "trap"
        mnemonic = instruction.mnemonic
        return is_return(instruction) or bool(
            _JUMP.fullmatch(mnemonic) or _STOP.fullmatch(mnemonic)
        )

    def _successors(self, rows: range) -> list[int]:
        """The next block first, if it is one."""
        last = self.code[rows[-1]]
        if self._awaits_patch(last):
            return [rows.stop]
        found = [*self._cases.get(rows[-1], ())] if self._ends_flow(rows[-1]) else [rows.stop]
        if is_jump(last) and last.target in self.row_at:
            found.append(self.row_at[last.target])
        return [row for row in dict.fromkeys(found) if row < self.stubs]

    def _awaits_patch(self, jump: Instruction) -> bool:
        """C1 jumps to a call that overwrites this very jump, and then comes back to it."""
        row = self.row_at.get(jump.target or 0)
        if row is None or row not in self.calls or not _JUMP.fullmatch(jump.mnemonic):
            return False
        is_c1_stub = self._is_c1 and row + 1 < len(self.code)
        return is_c1_stub and self.code[row + 1].target == jump.address

    def _guess_cases(self) -> set[int]:
        """Without its table, a switch is taken to lead to the unreached code below it."""
        switches = [start for start in self.rows if _is_switch(self.last(start))]
        dispatched = (self.row_at.get(_dispatch_target(each) or 0, 0) for each in self.code)
        entered = {self.entry, *dispatched}.union(*self.successors.values())
        for start in self.rows.keys() - entered:
            if start > switches[0] and not all(map(is_padding, self.instructions([start]))):
                self.successors[max(each for each in switches if each < start)].append(start)
        return set(switches) if len(switches) > 1 else set()

    def _cycles(self, blocks: Collection[int]) -> tuple[Cycle, ...]:
        """Strongly connected blocks. Those that still are without their header are inner loops."""
        cycles = []
        for group in _components(blocks, self.successors, self.predecessors):
            entries = (b for b in group if not group.issuperset(self.predecessors[b]))
            header = min(entries, default=min(group))
            if len(group) > 1 or header in self.successors[header]:
                cycles.append(Cycle(header, frozenset(group), self._cycles(group - {header})))
        return tuple(sorted(cycles, key=lambda cycle: cycle.header))


def reach(
    starts: Iterable[int], edges: Edges, allowed: Callable[[int], bool] = lambda block: True
) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = {each for each in edges[pending.pop()] if each not in found and allowed(each)}
        found |= fresh
        pending += fresh
    return found


def is_conditional(instruction: Instruction) -> bool:
    return _CONDITIONAL.fullmatch(instruction.mnemonic) is not None


def is_jump(instruction: Instruction) -> bool:
    return _ANY_JUMP.fullmatch(instruction.mnemonic) is not None


def is_padding(instruction: Instruction) -> bool:
    if instruction.kind == "padding":
        return True
    return (
        re.match(r"(?:data\d+ +)*(?:nop|hlt|udf|xchg +%?ax, ?%?ax)", instruction.text) is not None
    )


def _osr_entry(code: Sequence[Instruction], annotations: Annotations, usual: int) -> int:
    """No label marks it. It is the last prologue: C2 halts at the usual entry, and C1 has two."""
    bangs = {
        row
        for row, each in enumerate(code)
        if any(entry.id == "stack-bang" for entry in annotations.get(each.address, ()))
    }
    return max((row for row in bangs if row - 1 not in bangs), default=usual + 1)


def _is_switch(instruction: Instruction) -> bool:
    leaves_method = any("_call" in text for text in instruction.comments)
    return bool(_JUMP.fullmatch(instruction.mnemonic)) and not (instruction.target or leaves_method)


def _dispatch_target(instruction: Instruction) -> int | None:
    found = next(filter(None, map(_DISPATCH.match, instruction.comments)), None)
    return int(found[1], 16) if found else None


def _components(
    blocks: Collection[int], successors: Edges, predecessors: Edges
) -> Iterator[set[int]]:
    """Kosaraju's algorithm, within `blocks`."""
    finished: list[int] = []
    unseen = set(blocks)
    stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(sorted(blocks)))]
    while stack:
        block, following = stack[-1]
        fresh = next((each for each in following if each in unseen), None)
        if fresh is not None:
            unseen.remove(fresh)
            stack.append((fresh, iter(successors[fresh])))
        else:
            stack.pop()
            if block is not None:
                finished.append(block)

    remaining = set(blocks)
    for block in reversed(finished):
        if block in remaining:
            group = reach([block], predecessors, remaining.__contains__)
            remaining -= group
            yield group
