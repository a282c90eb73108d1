"""A code blob, parsed once. Analysis reads these facts by instruction index, and never text."""

from collections import defaultdict
from functools import cached_property

from hsdisctl.model.annotations import Annotations, has_every_position
from hsdisctl.model.code import CodeBlob, Section
from hsdisctl.model.isa import idioms
from hsdisctl.model.isa.cpus import instruction_set_of, parse
from hsdisctl.model.isa.model import UNKNOWN, Operation
from hsdisctl.model.stack import Stack

_PADDING = Operation("nop", action="nop")
_CARD_BITS = 9
_LONGEST_BARRIER = 12
"""Instructions."""


class Code:
    def __init__(self, blob: CodeBlob) -> None:
        self.blob = blob
        self.jit = blob.origin.jit
        self.isa = instruction_set_of(blob.cpu)
        self.instructions = blob.instructions

    def __len__(self) -> int:
        return len(self.instructions)

    @cached_property
    def operations(self) -> list[Operation]:
        cpu = self.blob.cpu or ""
        return [parse(x.text, cpu) if x.kind != "padding" else _PADDING for x in self.instructions]

    @cached_property
    def annotations(self) -> list[Annotations]:
        return [each.annotations for each in self.instructions]

    @cached_property
    def stacks(self) -> list[Stack]:
        return self.blob.stacks()

    @cached_property
    def has_every_position(self) -> bool:
        return self.jit.keeps_positions and has_every_position(self.annotations)

    def positioned_from(self, index: int) -> int:
        """The instruction whose comment gives this one's position."""
        return next((x for x in range(index, len(self)) if self.annotations[x].stack), index)

    @cached_property
    def index_at(self) -> dict[int, int]:
        return {each.address: index for index, each in enumerate(self.instructions)}

    @cached_property
    def idioms(self) -> dict[int, list[str]]:
        """By index, the idioms that an instruction is part of. Doubtful decoding yields none."""
        found: dict[int, list[str]] = defaultdict(list)
        if self.isa and self.is_hotspots:
            pairs = zip(self.operations, self.instructions, strict=True)
            certain = [operation if each.certain else UNKNOWN for operation, each in pairs]
            entries = self.section_starts(Section.VERIFIED_ENTRY)
            for index, name in idioms.find(certain, self.isa, entries):
                is_doubtful = name == "g1-post-barrier" and self.jit.has_inline_card_marks
                if not is_doubtful or self._is_near_card(index):
                    found[index].append(name)
        return dict(found)

    def _is_near_card(self, index: int) -> bool:
        """Tells G1's barrier from a program's own `(a ^ b) >> 20`, by the card index nearby."""
        ahead = range(index, min(index + _LONGEST_BARRIER, len(self)))
        starts = (index, *filter(None, map(self.target_index, ahead)))
        near = (
            self.operations[max(x - _LONGEST_BARRIER, 0) : x + _LONGEST_BARRIER] for x in starts
        )
        return any(x.action == "shift" and x.constant == _CARD_BITS for run in near for x in run)

    @cached_property
    def entry(self) -> int:
        """The index of the verified entry point or, in OSR code, of the OSR entry.

        That has no label, but it is the last prologue, and a prologue begins with a stack bang.
        """
        verified = min(self.section_starts(Section.VERIFIED_ENTRY), default=0)
        if not self.blob.origin.osr:
            return verified
        bangs = {index for index, names in self.idioms.items() if "stack-bang" in names}
        return max((index for index in bangs if index - 1 not in bangs), default=verified + 1)

    @property
    def is_hotspots(self) -> bool:
        """Whether HotSpot made it, for a CPU whose idioms are known."""
        return self.isa is not None and self.jit.is_hotspot

    def section_starts(self, *sections: Section) -> list[int]:
        rows = enumerate(self.instructions)
        return [index for index, each in rows for begun in each.sections if begun in sections]

    def target_index(self, index: int) -> int | None:
        """Where a direct jump or call goes, if that is within this blob."""
        return self.index_at.get(self.instructions[index].target or -1)

    def is_padding(self, index: int) -> bool:
        """The JIT fills gaps with instructions that do nothing, or that halt."""
        return self.operations[index].action == "nop" or self.operations[index].control == "stop"

    def preceding(self, index: int, most: int) -> list[int]:
        """The instructions that fall through to this one, nearest first."""
        indexes = []
        for above in range(index - 1, max(index - most, 0) - 1, -1):
            if self.operations[above].control != "next":
                break
            indexes.append(above)
        return indexes
