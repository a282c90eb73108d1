"""Two compilations of one method, with what differs from run to run masked."""

from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.code import CodeBlob
from hsdisctl.model.isa.model import Memory, Operand, Register
from hsdisctl.model.isa.tokens import WITHHELD
from hsdisctl.model.stack import lines_of

CONTEXT = 3

_UNSTABLE_BASES = ("stack", "thread", "pc")
"""Offsets from these differ between runs and JDKs, for no reason that matters."""
_ADDRESSES = range(1 << 28, 1 << 48)
_PAGE = 4096


class Change(Struct, frozen=True):
    sign: str
    """`-` for the first only, `+` for the second only, and a space for both."""
    address: int
    """In the second code for `+`, and otherwise in the first."""


class Difference(Struct, frozen=True):
    sides: tuple[Verdict, Verdict]
    loops: tuple[tuple[Loop | None, Loop | None], ...]
    """Loops that do the same job in each."""
    hunks: tuple[tuple[Change, ...], ...]
    ignores_numbers: bool = False
    """Whether a side's numbers are withheld, so that neither side's were compared."""


def diff(first: Verdict, second: Verdict) -> Difference:
    ignores_numbers = any(each.blob.withheld - each.cold.keys() for each in (first, second))
    hunks = _hunks(_masked(first, ignores_numbers), _masked(second, ignores_numbers))
    return Difference((first, second), tuple(_paired(first, second)), tuple(hunks), ignores_numbers)


def _paired(first: Verdict, second: Verdict) -> Iterator[tuple[Loop | None, Loop | None]]:
    jobs: dict[object, tuple[list[Loop], list[Loop]]] = {}
    for side, verdict in enumerate((first, second)):
        for loop in verdict.loops:
            if loop.is_from_java:
                # The JDK's own lines move from release to release.
                place = [
                    lines_of(loop.place)[-1:],
                    [frame.method.name for frame in loop.place],
                ]
                jobs.setdefault((str(place), loop.role), ([], []))[side].append(loop)
    for before, after in jobs.values():
        yield from zip_longest(before, after)


def _hunks(first: dict[int, Hashable], second: dict[int, Hashable]) -> Iterator[tuple[Change, ...]]:
    before, after = list(first), list(second)
    keys = [list(first.values()), list(second.values())]
    if keys[0] == keys[1]:
        return
    # With autojunk, common lines would be ignored; without it, time grows with the square.
    matcher = SequenceMatcher(
        None, keys[0], keys[1], autojunk=len(keys[0]) * len(keys[1]) > 4_000_000
    )
    for group in matcher.get_grouped_opcodes(CONTEXT):
        changes: list[Change] = []
        for tag, start, end, other_start, other_end in group:
            changes += [Change(" " if tag == "equal" else "-", at) for at in before[start:end]]
            if tag != "equal":
                changes += [Change("+", at) for at in after[other_start:other_end]]
        yield tuple(changes)


def _masked(verdict: Verdict, ignores_numbers: bool) -> dict[int, Hashable]:
    """The usual path, by address. Vector widths, field offsets and the program's constants stay."""
    code = Code(_parsable(verdict.blob))
    keys: dict[int, Hashable] = {}
    for index, instruction in enumerate(code.instructions):
        address, operation = instruction.address, code.operations[index]
        if address in verdict.cold or code.is_padding(index):
            continue
        if ignores_numbers and not (instruction.certain and instruction.kind == "code"):
            continue  # a recording withholds these whole
        if ignores_numbers:
            operands = tuple(map(_shape_without_numbers, operation.operands))
        else:
            has_address = instruction.target is not None or _holds_address(code, index)
            operands = tuple(_shape(each, has_address) for each in operation.operands)
        call = verdict.callees.get(address)
        purpose = _purpose(call) if call else verdict.checks.get(address)
        keys[address] = operation.prefixes, operation.mnemonic, operands, purpose
    return keys


def _parsable(blob: CodeBlob) -> CodeBlob:
    """With a stand-in for each withheld number."""
    if not blob.withheld:
        return blob
    code = (replace(each, text=each.text.replace(WITHHELD, "1")) for each in blob.instructions)
    return replace(blob, instructions=tuple(code))


def _shape_without_numbers(operand: Operand) -> Hashable:
    if isinstance(operand, Register):
        return operand.kind, operand.bits
    if isinstance(operand, Memory):
        return operand.area, bool(operand.index), operand.size
    return None if isinstance(operand, int) or any(map(str.isdigit, operand)) else operand


def _purpose(call: Call) -> str:
    """A leaf call counts only by its kind, since not every source names stubs."""
    return call.kind if call.kind == "leaf" else call.name


def _shape(operand: Operand, has_address: bool) -> Hashable:
    if isinstance(operand, Register):
        return operand.kind, operand.bits
    if isinstance(operand, Memory):
        is_unstable = operand.area in _UNSTABLE_BASES or abs(operand.offset) in _ADDRESSES
        return (
            operand.area,
            bool(operand.index),
            operand.scale,
            operand.size,
            is_unstable or operand.offset,
        )
    return None if has_address else operand


def _holds_address(code: Code, index: int) -> bool:
    """Whether its constant is an address.

    Those of the card table, of most stubs and of the class space have no relocation to say so.
    """
    operation, *following = code.operations[index : index + 2]
    if code.annotations[index].relocation not in ("", "poll", "poll_return"):
        return True
    # In a hex log, a relocation may stand on a neighbour that has no constant for it to be about.
    beside = (
        x
        for x in (index - 1, index + 1)
        if 0 <= x < len(code) and code.operations[x].constant is None
    )
    is_beside = any(code.annotations[each].relocation in ("oop", "metadata") for each in beside)
    if is_beside and operation.action in ("move", "compare"):
        return True
    if any(each.builds_constant for each in (operation, *following)):
        return True
    constant = operation.constant or 0
    if operation.bits == 64:
        return operation.action in ("move", "xor") and constant in _ADDRESSES
    # A low address is loaded as 32 bits, and a class's offset is then added to it as 64.
    adds = (x for x in following if x.action == "add" and x.bits == 64 and x.constant is None)
    return operation.action == "move" and constant % _PAGE == 0 and any(adds)
