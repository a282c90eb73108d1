"""A compilation laid out for reading: source lines, labels, loop marks and folded cold code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.flow import is_padding
from hsdisctl.analysis.loops import Loop
from hsdisctl.asm.analysis import Compilation
from hsdisctl.explain.annotate import Entry
from hsdisctl.listing import Instruction, marks
from hsdisctl.listing.marks import Stack

_OBJECT = re.compile(r"\{(?:oop|metadata)\((?:a )?(.*?)(?: for \{method\}.*|\{0x\w+\}.*)?\)?\}?")


@dataclass(frozen=True)
class Row:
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

    @property
    def starts_loop(self) -> bool:
        return self.loop is not None and self.loop.address == self.instruction.address


def lay_out(compilation: Compilation, unfolded: bool = False) -> list[Row]:
    """A row for each instruction. Unless `unfolded`, branches to cold code name its purpose."""
    code = compilation.block.instructions
    cold, checks, calls = _purposes(compilation)
    shown = [each for each in code if unfolded or each.address not in cold]
    targets = {each.jump_target for each in shown} | {loop.address for loop in compilation.loops}
    labelled = (each.address for each in shown if each.address in targets)
    labels = {address: f"L{number}" for number, address in enumerate(labelled, 1)}
    loops = {address: loop for loop in compilation.loops for address in loop.addresses}

    rows = []
    for instruction, stack in zip(code, marks.stacks(code), strict=True):
        address, target = instruction.address, instruction.target
        entries = compilation.annotations.get(address, ())
        call, check = calls.get(address), checks.get(address)
        name = labels.get(target or 0)
        if not name and target and (call or target in cold):
            name = f"<{call.name if call else check or cold[target]}>"
        text = f"{instruction.text.rpartition(' ')[0]} {name}" if name else instruction.text
        said = check or (call and call.name)
        note = said if said and said not in text else _note(instruction, entries)
        if target and target in cold:
            entries += _trap_behind(compilation, target)
        label, loop, offset = labels.get(address, ""), loops.get(address), address - code[0].address
        rows.append(
            Row(instruction, offset, label, text, note, stack, entries, loop, cold.get(address, ""))
        )
    return rows


def runs(rows: Sequence[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """The rows cut into runs, each with whether it is cold."""
    return ((is_cold, list(run)) for is_cold, run in groupby(rows, key=lambda row: bool(row.cold)))


def summary(cold_rows: Sequence[Row]) -> str:
    """What a folded run holds. Nothing, if it is all padding."""
    kinds = Counter(row.cold for row in cold_rows if not is_padding(row.instruction))
    if not kinds:
        return ""
    return f"{kinds.total()} cold instruction{'s' * (kinds.total() > 1)}: {', '.join(kinds)}"


def _purposes(compilation: Compilation) -> tuple[dict[int, str], dict[int, str], dict[int, Call]]:
    """By address: why an instruction is cold, what a branch checks, and what a call is."""
    if not compilation.structure:
        return {}, {}, {}
    flow, cold = compilation.structure.flow, compilation.structure.cold
    reasons = {each.address: "stubs" for each in flow.code[flow.stubs :]}
    reason = ""
    for block in sorted(cold.blocks):
        if block < flow.entry:
            reason = "unused entry" if compilation.block.origin.osr else "receiver check"
        elif block not in flow.reachable:
            traps = [call.name for call in flow.calls_in([block]) if call.kind == "trap"]
            reason = traps[0] if traps else "exception"
        else:  # the later blocks of a slow path follow its first
            reason = cold.exits.get(block) or cold.slow_paths.get(block) or reason
        reasons |= {each.address: reason for each in flow.instructions([block])}
    checks = {
        flow.last(block).address: name for block, name in compilation.structure.checks.items()
    }
    return reasons, checks, {flow.code[row].address: call for row, call in flow.calls.items()}


def _trap_behind(compilation: Compilation, address: int) -> tuple[Entry, ...]:
    """The trap itself is folded away, so the branch that leads to it takes its explanation."""
    assert compilation.structure
    flow = compilation.structure.flow
    row = flow.row_at[address]
    path = flow.instructions(flow.straight_from(row)) if row in flow.rows else []
    entries = (entry for each in path for entry in compilation.annotations.get(each.address, ()))
    return tuple(islice((entry for entry in entries if entry.id == "uncommon-trap"), 1))


def _note(instruction: Instruction, entries: Sequence[Entry]) -> str:
    if not instruction.certain:
        return "not decoded" if instruction.kind == "unknown" else "may be misaligned"
    if idioms := [entry.title for entry in entries if entry.topic == "idioms"]:
        return re.sub(r"^[A-Z](?=[a-z])", lambda capital: capital[0].lower(), idioms[0])
    for comment in instruction.comments:
        if found := _OBJECT.fullmatch(comment):
            return found[1].replace("'", "").replace("/", ".")
    bytecode = marks.bytecode_of(instruction)
    return bytecode if bytecode.startswith(("get", "put")) else ""
