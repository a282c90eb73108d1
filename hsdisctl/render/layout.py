"""A compilation laid out for reading: source lines, labels, loop marks and folded cold code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from hsdisctl.analysis.diff import Change, Difference
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.explain.annotate import Entry, annotate
from hsdisctl.listing import Instruction
from hsdisctl.model.stack import Stack
from hsdisctl.render.listing import doubt

FAULT = "<== the JVM crashed here"


class Row(Struct, frozen=True):
    instruction: Instruction
    offset: int
    label: str
    text: str
    """With a label, or else a purpose, in place of a target's address."""
    note: str
    """What it is for, in a few words."""
    stack: Stack
    entries: tuple[Entry, ...]
    loop: Loop | None
    """The innermost loop that it is in."""
    cold: str
    """Why it can be folded away. Empty for code on the usual path."""
    is_padding: bool

    @property
    def starts_loop(self) -> bool:
        return self.loop is not None and self.loop.address == self.instruction.address


def labels_of(verdict: Verdict, unfolded: bool = False) -> dict[int, str]:
    """By address, for each loop and each place that the code which is shown jumps to."""
    shown = [x for x in verdict.blob.instructions if unfolded or x.address not in verdict.cold]
    targets = {each.jump_target for each in shown} | {loop.address for loop in verdict.loops}
    labelled = dict.fromkeys(each.address for each in shown if each.address in targets)
    return {address: f"L{number}" for number, address in enumerate(labelled, 1)}


def lay_out(verdict: Verdict, unfolded: bool = False) -> list[Row]:
    """A row for each instruction. Unless `unfolded`, branches to cold code name its purpose."""
    code, cold = verdict.blob.instructions, verdict.cold
    annotations = annotate(verdict.blob, verdict.jdk)
    labels = labels_of(verdict, unfolded)

    rows = []
    unplaced = dict(labels)  # OpenJ9's guards share an address with the row below them
    for instruction, stack in zip(code, verdict.blob.stacks(), strict=True):
        address, target = instruction.address, instruction.target
        entries = annotations.get(address, ())
        call, check = verdict.callees.get(address), verdict.checks.get(address)
        name = labels.get(target or 0)
        if not name and target and (call or target in cold):
            name = f"<{call.name if call else check or cold[target]}>"
        text = f"{instruction.text.rpartition(' ')[0]} {name}" if name else instruction.text
        purpose = check or (call and call.name)
        note = purpose if purpose and purpose not in text else _note(instruction, entries)
        # The trap itself is folded away, so the branch that leads to it takes its explanation.
        behind = annotations.get(verdict.traps.get(address, -1), ())
        entries += tuple(entry for entry in behind if entry.id == "uncommon-trap")
        label = unplaced.pop(address, "")
        loop = None if address in cold else verdict.loop_at(address)
        offset = address - code[0].address
        why, is_padding = cold.get(address, ""), address in verdict.padding
        if address == verdict.blob.fault:
            note, why = ", ".join(filter(None, (FAULT, note))), ""
        rows.append(
            Row(instruction, offset, label, text, note, stack, entries, loop, why, is_padding)
        )
    return rows


def hunks(difference: Difference | None) -> list[list[tuple[Change, Row]]]:
    """Each change with its row."""
    if not difference or not difference.hunks:
        return []
    first, second = (
        {row.instruction.address: row for row in lay_out(side)} for side in difference.sides
    )
    return [
        [(each, (second if each.sign == "+" else first)[each.address]) for each in hunk]
        for hunk in difference.hunks
    ]


def runs(rows: Sequence[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """The rows cut into runs, each with whether it is cold."""
    return ((is_cold, list(run)) for is_cold, run in groupby(rows, key=lambda row: bool(row.cold)))


def summary(cold_rows: Sequence[Row]) -> str:
    """What a folded run holds. Nothing, if it is all padding."""
    kinds = Counter(row.cold for row in cold_rows if not row.is_padding)
    if not kinds:
        return ""
    return f"{kinds.total()} cold instruction{'s' * (kinds.total() > 1)}: {', '.join(kinds)}"


def _note(instruction: Instruction, entries: Sequence[Entry]) -> str:
    if not instruction.certain:
        return doubt(instruction)
    if idioms := [entry.title for entry in entries if entry.topic == "idioms"]:
        return re.sub(r"^[A-Z](?=[a-z])", lambda capital: capital[0].lower(), idioms[0])
    said = instruction.annotations
    if said.relocation in ("oop", "metadata"):
        return said.referent
    return f"{said.bytecode} {said.member}" if said.bytecode.startswith(("get", "put")) else ""
