"""A verdict on each loop in the machine code. None always means that the code does not tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal

from hsdisctl.analysis import copies
from hsdisctl.analysis.calls import ALLOCATION, RANGE_CHECK, Annotations
from hsdisctl.analysis.checks import PERHAPS_RANGE_CHECK
from hsdisctl.analysis.cold import COLLECTOR, Cold
from hsdisctl.analysis.flow import Cycle, Flow, reach
from hsdisctl.analysis.steps import step_of
from hsdisctl.analysis.vectors import Vectors, find_vectors
from hsdisctl.listing import Instruction, marks
from hsdisctl.listing.marks import Stack

Role = Literal["main", "pre", "post", "outer", "strip", "builtin"]
"""C2 cuts a counted loop into a main loop and short ones before and after it. A strip loop only
wraps a main loop, to poll for safepoints. An outer loop holds another Java loop. A builtin loop is
the JIT's own, such as the one that zeroes a new array or compares strings."""

_COLLECTOR_BARRIERS = {
    "g1-pre-barrier": "SATB pre-write",
    "g1-post-barrier": "G1 post-write",
    "zgc-load-barrier": "ZGC load",
    "zgc-store-barrier": "ZGC store",
    "card-mark": "card mark",
}
_BARRIERS = _COLLECTOR_BARRIERS | {
    "fence": "fence",
    "ordered-access": "acquire/release",
    "atomic-update": "atomic",
}
_HAS_BUILTIN = re.compile(r"a?new|invoke")


@dataclass(frozen=True)
class Loop:
    """Its figures leave out inner loops, and cold paths."""

    address: int
    place: Stack
    """The Java loop that it came from, as far as the debug information tells."""
    role: Role
    depth: int
    addresses: frozenset[int]
    step: int | None
    vectors: Vectors
    range_checks: int | None
    calls: tuple[str, ...] | None
    """A name for each call."""
    barriers: tuple[str, ...] | None
    """Each kind once."""
    allocations: int

    @property
    def is_from_java(self) -> bool:
        return self.role not in ("strip", "builtin")


@dataclass(frozen=True)
class Judge:
    flow: Flow
    cold: Cold
    checks: dict[int, str]
    annotations: Annotations
    compiler: str
    sve_bits: int | None

    def loops(self) -> tuple[Loop, ...]:
        """In the order of their code, each before its inner loops."""
        return tuple(self._among(self.flow.cycles, self.flow.reachable, depth=0))

    def _among(self, cycles: Sequence[Cycle], within: set[int], depth: int) -> Iterator[Loop]:
        nests = {
            cycle: self._nest(cycle, depth)
            for cycle in cycles
            if not cycle.blocks <= self.cold.blocks
        }
        workers = {
            cycle: next(loop for loop in nest if loop.role != "strip")
            for cycle, nest in nests.items()
        }
        notes = {x: self._notes(x) for x in workers if workers[x].role == "main"}
        for family in copies.families(notes):
            place = copies.place_of([notes[cycle] for cycle in family])
            paces = {cycle.header: abs(workers[cycle].step or 0) for cycle in family}
            for cycle in family:
                head, *inner = nests[cycle]
                if head.role == "strip":  # only a main loop gets one
                    inner = [replace(x, place=place) if x.role == "main" else x for x in inner]
                else:
                    head = replace(head, role=self._role(cycle.header, paces, within))
                nests[cycle] = [replace(head, place=place), *inner]
        for nest in nests.values():
            yield from nest

    def _notes(self, cycle: Cycle) -> copies.Notes:
        return copies.notes_of(self.flow.instructions(sorted(cycle.blocks - self.cold.blocks)))

    def _nest(self, cycle: Cycle, depth: int) -> list[Loop]:
        """The loop, then those within it."""
        loop = self._verdict(cycle, depth)
        inner = list(self._among(cycle.inner, set(cycle.blocks) - {cycle.header}, depth + 1))
        if self._is_builtin(cycle):
            return [replace(loop, role="builtin", place=self._stacks[cycle.header]), *inner]
        if all(each.role == "builtin" for each in inner):
            return [loop, *inner]
        if self._only_polls(cycle, loop):
            return [replace(loop, role="strip", place=inner[0].place, step=None), *inner]
        return [replace(loop, role="outer", step=None), *inner]

    @cached_property
    def _stacks(self) -> list[Stack]:
        return marks.stacks(self.flow.code)

    def _is_builtin(self, cycle: Cycle) -> bool:
        """The JIT emits it as part of one piece, which has debug information only at its end."""
        *code, last = self.flow.instructions(sorted(cycle.blocks))
        if marks.stack_of(last) and not _HAS_BUILTIN.match(marks.bytecode_of(last)):
            return False
        return bool(self._stacks[cycle.header]) and not any(map(marks.stack_of, code))

    def _builtin_code(self, cycle: Cycle) -> Iterator[Instruction]:
        """The pieces that hold builtin loops. Their vectors do not make this loop a vector loop."""
        code = self.flow.code
        for inner in filter(self._is_builtin, cycle.inner):
            yield from takewhile(lambda each: not marks.stack_of(each), code[inner.header :: -1])
            for each in code[inner.header :]:
                yield each
                if marks.stack_of(each):
                    break

    def _only_polls(self, cycle: Cycle, loop: Loop) -> bool:
        """A strip loop polls at the inner loop's own jump back. A Java loop has its own."""
        code = self.flow.instructions(cycle.own_blocks)
        polls = [marks.stack_of(each) for each in code if "{poll}" in each.comments]
        if len(polls) != 1 or loop.range_checks or loop.calls:
            return False
        # There are several if C2 made one with Shenandoah's barriers and one without.
        notes = {inner: self._notes(inner) for inner in cycle.inner}
        if len(list(copies.families(notes))) > 1 or len({self._step(x) for x in notes}) > 1:
            return False
        inside = self.flow.instructions(block for inner in notes for block in inner.blocks)
        lines = {marks.lines_of(stack) for stack in map(marks.stack_of, inside)}
        return marks.lines_of(polls[0]) in lines and not any("{poll}" in x.comments for x in inside)

    def _role(self, header: int, paces: dict[int, int], within: set[int]) -> Role:
        """Among copies of one Java loop, a copy that leads to or from a faster one serves it."""
        faster = {other for other, pace in paces.items() if pace > paces[header] > 0}
        if faster and faster & reach([header], self.flow.predecessors, within.__contains__):
            return "post"
        if faster and faster & reach([header], self.flow.successors, within.__contains__):
            return "pre"
        return "main"

    def _step(self, cycle: Cycle) -> int | None:
        """The counter is what the loop's way out tests, wherever in the pass that is."""
        flow = self.flow
        path = flow.path_round(cycle)
        leaving = {end: set(flow.successors[x]) - cycle.blocks for end, x in enumerate(path, 1)}
        usual = [end for end in leaving if leaving[end] - self.cold.blocks]
        ends = usual or [end for end in leaving if leaving[end]]
        passes = (flow.instructions(path[end:] + path[:end]) for end in reversed(ends))
        return next(filter(None, (step_of(flow.operations(each)) for each in passes)), None)

    def _verdict(self, cycle: Cycle, depth: int) -> Loop:
        flow, cold = self.flow, self.cold
        blocks = [block for block in cycle.own_blocks if block not in cold.blocks]
        code = flow.instructions(blocks)
        detours = [cold.slow_paths[block] for block in cycle.own_blocks if block in cold.slow_paths]
        checks = [self.checks.get(block) for block in blocks]
        calls = flow.calls_in(blocks)
        has_collector = COLLECTOR in detours or any(call.kind == "collector" for call in calls)
        builtin = {each.address for each in self._builtin_code(cycle)}
        loop = Loop(
            address=flow.code[cycle.header].address,
            place=copies.place_of([copies.notes_of(code)]),
            role="main",
            depth=depth,
            addresses=frozenset(each.address for each in code),
            step=self._step(cycle),
            vectors=find_vectors(
                [x for x in code if x.address not in builtin], flow.cpu, self.sve_bits
            ),
            range_checks=checks.count(RANGE_CHECK),
            calls=tuple(call.name for call in calls if call.is_usual),
            barriers=self._barriers(code, has_collector),
            allocations=sum(call.name == ALLOCATION for call in flow.calls_in(cycle.own_blocks)),
        )
        leads_to = (each for block in cycle.blocks for each in flow.successors[block])
        if not all(each.certain for each in code) or not flow.guessed.isdisjoint(leads_to):
            unknown = Vectors(None)
            return replace(
                loop, step=None, vectors=unknown, range_checks=None, calls=None, barriers=None
            )
        if PERHAPS_RANGE_CHECK in checks or self.compiler not in ("c1", "c2"):
            return replace(loop, range_checks=None)
        return loop

    def _barriers(self, code: Sequence[Instruction], has_collector: bool) -> tuple[str, ...]:
        ids = {entry.id for each in code for entry in self.annotations.get(each.address, ())}
        names = [name for id_, name in _BARRIERS.items() if id_ in ids]
        is_unnamed = has_collector and ids.isdisjoint(_COLLECTOR_BARRIERS)
        return ("GC", *names) if is_unnamed else tuple(names)
