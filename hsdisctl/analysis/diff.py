"""Two compilations of one method, with what differs from run to run masked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from hsdisctl.analysis.flow import is_padding
from hsdisctl.analysis.loops import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.isa.text_operations import parse
from hsdisctl.listing import Instruction, marks

CONTEXT = 3

_NOISE = (
    (r"\b([xyz]mm|k)\d+", r"\1"),
    (r"\[(r15|x28|rip|rsp|sp)\b[^\]]*", r"[\1"),
    (r"\b(?:e(?:[abcd]x|[sd]i|bp)|r\d+d)\b", "r32"),
    (r"\br(?:[abcd]x|[sd]i|bp|[89]|1[0-4])\b", "r64"),
    (r"\b(?:[abcd][lx]|[sd]il?|bpl?|r\d+[bw])\b", "r8"),
    (r"\b([wxvqdszp])(?!28\b)\d+\b", r"\1"),
)
_RELOCATIONS = (
    "{oop",
    "{metadata",
    "{external_word",
    "{internal_word",
    "{section_word",
    "{runtime",
    "{barrier",
    "{poll",
)
_ADDRESSES = range(1 << 28, 1 << 48)


class Change(NamedTuple):
    sign: str
    """`-` for the first only, `+` for the second only, and a space for both."""
    address: int
    """In the second code for `+`, and otherwise in the first."""


@dataclass(frozen=True)
class Difference:
    sides: tuple[Verdict, Verdict]
    loops: tuple[tuple[Loop | None, Loop | None], ...]
    """Loops that do the same job in each."""
    hunks: tuple[tuple[Change, ...], ...]


def diff(first: Verdict, second: Verdict) -> Difference:
    return Difference((first, second), tuple(_paired(first, second)), tuple(_hunks(first, second)))


def _paired(first: Verdict, second: Verdict) -> Iterator[tuple[Loop | None, Loop | None]]:
    jobs: dict[object, tuple[list[Loop], list[Loop]]] = {}
    for side, verdict in enumerate((first, second)):
        for loop in verdict.loops:
            if loop.is_from_java:
                # The JDK's own lines move from release to release.
                place = [marks.lines_of(loop.place)[-1:], [frame.name for frame in loop.place]]
                jobs.setdefault((str(place), loop.role), ([], []))[side].append(loop)
    for before, after in jobs.values():
        yield from zip_longest(before, after)


def _hunks(first: Verdict, second: Verdict) -> Iterator[tuple[Change, ...]]:
    before, after = (
        [x for x in each.block.instructions if x.address not in each.cold and not is_padding(x)]
        for each in (first, second)
    )
    keys = (
        list(_masked(before, first)),
        list(_masked(after, second)),
    )
    if keys[0] == keys[1]:
        return
    # With autojunk, common lines would be ignored; without it, time grows with the square.
    matcher = SequenceMatcher(None, *keys, autojunk=len(keys[0]) * len(keys[1]) > 4_000_000)
    for group in matcher.get_grouped_opcodes(CONTEXT):
        changes: list[Change] = []
        for tag, start, end, other_start, other_end in group:
            changes += [
                Change(" " if tag == "equal" else "-", row.address) for row in before[start:end]
            ]
            if tag != "equal":
                changes += [Change("+", row.address) for row in after[other_start:other_end]]
        yield tuple(changes)


def _masked(rows: Sequence[Instruction], verdict: Verdict) -> Iterator[str]:
    """Vector widths, field offsets and the program's constants stay."""
    for instruction, following in zip_longest(rows, rows[1:]):
        operation = parse(instruction.text, verdict.block.cpu or "")
        operands = ",".join(operation.operands)
        if instruction.target is not None:
            call = verdict.callees.get(instruction.address)
            check = verdict.checks.get(instruction.address)
            purpose = call.name if call else check or verdict.cold.get(instruction.target, "")
            operands = ",".join([*operation.operands[:-1], purpose])
        elif _holds_address(instruction, following, operation.constant):
            operands = re.sub(r"-?\b\d+\b", "", operands)
        for pattern, mask in _NOISE:
            operands = re.sub(pattern, mask, operands)
        yield f"{instruction.text.startswith('lock')} {operation.mnemonic} {operands}"


def _holds_address(
    instruction: Instruction, following: Instruction | None, constant: int | None
) -> bool:
    """AArch64 builds an address in pieces, and the card table's has no relocation."""
    mnemonics = {instruction.mnemonic, following.mnemonic if following else ""}
    return (
        any(comment.startswith(_RELOCATIONS) for comment in instruction.comments)
        or (instruction.mnemonic.startswith("mov") and "movk" in mnemonics)
        or instruction.mnemonic in ("adr", "adrp")
        or (instruction.mnemonic.startswith("movabs") and (constant or 0) in _ADDRESSES)
    )
