"""Two runs' code for the same methods, with what differs from run to run masked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from hsdisctl.analysis.flow import is_padding
from hsdisctl.analysis.loops import Loop
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.layout import Row, lay_out
from hsdisctl.asm.result import Result
from hsdisctl.isa.operations import parse
from hsdisctl.listing import marks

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


@dataclass(frozen=True)
class Change:
    sign: str
    """`-` for the first run only, `+` for the second only, and a space for both."""
    row: Row


@dataclass(frozen=True)
class Comparison:
    first: Compilation | None
    second: Compilation | None
    loops: tuple[tuple[Loop | None, Loop | None], ...]
    """Loops that do the same job in each."""
    hunks: tuple[tuple[Change, ...], ...]

    @property
    def same(self) -> bool:
        return bool(self.first and self.second) and not self.hunks


def compare(first: Result, second: Result) -> list[Comparison]:
    sides = [_by_key(result.compilations) for result in (first, second)]
    return [_compared(sides[0].get(key), sides[1].get(key)) for key in sides[0] | sides[1]]


def _by_key(compilations: Sequence[Compilation]) -> dict[object, Compilation]:
    return {(each.method, each.tier, each.block.origin.osr_bci): each for each in compilations}


def _compared(first: Compilation | None, second: Compilation | None) -> Comparison:
    if not first or not second:
        return Comparison(first, second, (), ())
    return Comparison(first, second, tuple(_paired(first, second)), tuple(_hunks(first, second)))


def _paired(first: Compilation, second: Compilation) -> Iterator[tuple[Loop | None, Loop | None]]:
    jobs: dict[object, tuple[list[Loop], list[Loop]]] = {}
    for side, compilation in enumerate((first, second)):
        for loop in compilation.loops:
            if loop.is_from_java:
                # The JDK's own lines move from release to release.
                place = [marks.lines_of(loop.place)[-1:], [frame.name for frame in loop.place]]
                jobs.setdefault((str(place), loop.role), ([], []))[side].append(loop)
    for before, after in jobs.values():
        yield from zip_longest(before, after)


def _hunks(first: Compilation, second: Compilation) -> Iterator[tuple[Change, ...]]:
    before, after = (
        [row for row in lay_out(each) if not row.cold and not is_padding(row.instruction)]
        for each in (first, second)
    )
    keys = (
        list(_masked(before, first.block.cpu or "")),
        list(_masked(after, second.block.cpu or "")),
    )
    if keys[0] == keys[1]:
        return
    # With autojunk, common lines would be ignored; without it, time grows with the square.
    matcher = SequenceMatcher(None, *keys, autojunk=len(keys[0]) * len(keys[1]) > 4_000_000)
    for group in matcher.get_grouped_opcodes(CONTEXT):
        changes: list[Change] = []
        for tag, start, end, other_start, other_end in group:
            changes += [Change(" " if tag == "equal" else "-", row) for row in before[start:end]]
            if tag != "equal":
                changes += [Change("+", row) for row in after[other_start:other_end]]
        yield tuple(changes)


def _masked(rows: Sequence[Row], cpu: str) -> Iterator[str]:
    """Vector widths, field offsets and the program's constants stay."""
    for row, following in zip_longest(rows, rows[1:]):
        instruction = row.instruction
        operation = parse(instruction.text, cpu)
        operands = ",".join(operation.operands)
        if instruction.target is not None:
            purpose = row.text.partition("<")[2]
            operands = ",".join([*operation.operands[:-1], purpose])
        elif _holds_address(row, following, operation.constant):
            operands = re.sub(r"-?\b\d+\b", "", operands)
        for pattern, mask in _NOISE:
            operands = re.sub(pattern, mask, operands)
        yield f"{instruction.text.startswith('lock')} {operation.mnemonic} {operands}"


def _holds_address(row: Row, following: Row | None, constant: int | None) -> bool:
    """AArch64 builds an address in pieces, and the card table's has no relocation."""
    instruction = row.instruction
    mnemonics = {instruction.mnemonic, following.instruction.mnemonic if following else ""}
    return (
        any(comment.startswith(_RELOCATIONS) for comment in instruction.comments)
        or (instruction.mnemonic.startswith("mov") and "movk" in mnemonics)
        or instruction.mnemonic in ("adr", "adrp")
        or (instruction.mnemonic.startswith("movabs") and (constant or 0) in _ADDRESSES)
    )
