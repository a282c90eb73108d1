"""A block as facts. The analysis reads these, by row, and never an instruction's text."""

from collections import defaultdict
from functools import cached_property

from hsdisctl.listing import CodeBlob
from hsdisctl.model.annotations import Annotations, Stack
from hsdisctl.model.isa import idioms
from hsdisctl.model.isa.cpus import instruction_set_of
from hsdisctl.model.isa.model import UNKNOWN, Operation
from hsdisctl.model.isa.operations import parse

_PADDING = Operation("nop", action="nop")
_CARD_BITS = 9
_LONGEST_BARRIER = 12
"""Instructions."""


class Code:
    def __init__(self, block: CodeBlob) -> None:
        self.block = block
        self.cpu = block.cpu or ""
        self.isa = instruction_set_of(self.cpu)
        self.instructions = block.instructions

    def __len__(self) -> int:
        return len(self.instructions)

    @cached_property
    def operations(self) -> list[Operation]:
        cpu = self.cpu
        return [parse(x.text, cpu) if x.kind != "padding" else _PADDING for x in self.instructions]

    @cached_property
    def marks(self) -> list[Annotations]:
        return [each.annotations for each in self.instructions]

    @cached_property
    def stacks(self) -> list[Stack]:
        return self.block.stacks()

    @cached_property
    def row_at(self) -> dict[int, int]:
        return {each.address: row for row, each in enumerate(self.instructions)}

    @cached_property
    def idioms(self) -> dict[int, list[str]]:
        """The idioms that an instruction is part of. None is seen in doubtful code."""
        found: dict[int, list[str]] = defaultdict(list)
        if self.isa and self.is_hotspots:
            pairs = zip(self.operations, self.instructions, strict=True)
            certain = [operation if each.certain else UNKNOWN for operation, each in pairs]
            entries = self.rows_under(idioms.VERIFIED_ENTRY)
            for row, name in idioms.find(certain, self.isa, entries):
                is_doubtful = name == "g1-post-barrier" and self.block.origin.compiler == "c2"
                if not is_doubtful or self._is_near_card(row):
                    found[row].append(name)
        return dict(found)

    def _is_near_card(self, row: int) -> bool:
        """Programs too test `(a ^ b) >> 20`, but C2's barrier goes on to a card's number."""
        ahead = range(row, min(row + _LONGEST_BARRIER, len(self)))
        starts = (row, *filter(None, map(self.target_row, ahead)))
        near = (
            self.operations[max(x - _LONGEST_BARRIER, 0) : x + _LONGEST_BARRIER] for x in starts
        )
        return any(x.action == "shift" and x.constant == _CARD_BITS for run in near for x in run)

    @cached_property
    def entry(self) -> int:
        """OSR's has no label. It is the last prologue: C2 halts at the usual one, C1 has two."""
        verified = min(self.rows_under(idioms.VERIFIED_ENTRY), default=0)
        if not self.block.origin.osr:
            return verified
        bangs = {row for row, names in self.idioms.items() if "stack-bang" in names}
        return max((row for row in bangs if row - 1 not in bangs), default=verified + 1)

    @property
    def is_hotspots(self) -> bool:
        """Whether HotSpot made it, for a CPU whose idioms are known."""
        return self.isa is not None and self.block.origin.compiler != "openj9"

    def rows_under(self, *labels: str) -> list[int]:
        headed = ((row, each) for row, each in enumerate(self.instructions) if each.heading)
        return [row for row, each in headed if any(label in each.heading for label in labels)]

    def target_row(self, row: int) -> int | None:
        """Where a direct jump or call goes, if that is within the block."""
        return self.row_at.get(self.instructions[row].target or -1)

    def is_padding(self, row: int) -> bool:
        """The JIT fills gaps with instructions that do nothing, or that halt."""
        return self.operations[row].action == "nop" or self.operations[row].control == "stop"

    def is_poll(self, row: int) -> bool:
        return self.operations[row].action == "poll"

    def leading_to(self, row: int, most: int) -> list[int]:
        """The rows that run straight into this one, nearest first."""
        rows = []
        for above in range(row - 1, max(row - most, 0) - 1, -1):
            if self.operations[above].control != "next":
                break
            rows.append(above)
        return rows
