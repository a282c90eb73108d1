"""Two compilations of one method: whether they do the same, and which instructions differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from msgspec import Struct

from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.masking import Masked, MaskedCode, names_stack_pointer
from hsdisctl.analysis.numbering import compute_the_same
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.isa.model import OPPOSITES, Operation
from hsdisctl.model.stack import lines_of

CONTEXT = 3


class Change(Struct, frozen=True):
    sign: str
    """`-` for the first only, `+` for the second only, and a space for both."""
    address: int
    """In the second code for `+`, and otherwise in the first."""
    referent: str = ""
    """What it calls or loads, since its text may be the same on both sides."""


class Difference(Struct, frozen=True):
    sides: tuple[Verdict, Verdict]
    loops: tuple[tuple[Loop | None, Loop | None], ...]
    """Loops that do the same job in each."""
    same: bool | None
    """None if they have the same operations, callees and constants, and yet may differ."""
    hunks: tuple[tuple[Change, ...], ...]
    """Empty if the code is the same."""
    ignores_numbers: bool = False
    """Whether a side's numbers are withheld, so that neither side's were compared."""


def diff(first: Verdict, second: Verdict) -> Difference:
    ignores_numbers = any(each.blob.withheld - each.cold.keys() for each in (first, second))
    old, new = (MaskedCode(each, ignores_numbers) for each in (first, second))
    loops = tuple(_paired(first, second))
    if old.is_complete and new.is_complete and _are_equal(old, new):
        return Difference((first, second), loops, True, ())
    differs = _work(old) != _work(new) or _refer_to_others(old, new)
    hunks = tuple(_hunks(old, new, _with_referents if differs else _without_registers))
    if not hunks and not ignores_numbers:
        hunks = tuple(_hunks(old, new, _with_registers))
    return Difference((first, second), loops, False if differs else None, hunks, ignores_numbers)


def _are_equal(old: MaskedCode, new: MaskedCode) -> bool:
    if old.verdict.is_followed and new.verdict.is_followed:
        return compute_the_same(old, new)
    before, after = ([(x.usual[at], _with_registers(x, at)) for at in x.usual] for x in (old, new))
    return before == after


def _work(masked: MaskedCode) -> tuple[Counter[Hashable], set[int]]:
    """The operations and constants, without what register allocation and block layout add."""
    operations, constants = Counter[Hashable](), set[int]()
    for index, each in masked.usual.items():
        operation = masked.code.operations[index]
        if not masked.verdict.is_followed:  # its addresses cannot be told from its constants
            operations[operation.mnemonic] += 1
        elif operation.loads_constant or (operation.action == "move" and _is_on_stack(operation)):
            constants.update(filter(None, each.numbers))
        elif not (operation.copied or _is_bookkeeping(operation)):
            operations[_job(operation, each, masked.ignores_numbers)] += 1
    return operations, constants


def _is_on_stack(operation: Operation) -> bool:
    return any(each.kind == "stack" for each in operation.registers)


def _is_bookkeeping(operation: Operation) -> bool:
    """Whether it jumps, keeps the frame, or loads a constant, which may be done many times."""
    if operation.control == "jump" or operation.mnemonic in ("push", "pop", "vzeroupper"):
        return True
    is_from_table = operation.loads_literal or (operation.memory and operation.memory.area == "pc")
    if is_from_table and operation.action == "move":
        return True
    is_zeroing = any(each.sum == () for each in operation.effects)
    return is_zeroing or names_stack_pointer(operation) or operation.control == "return"


def _job(operation: Operation, masked: Masked, ignores_numbers: bool) -> Hashable:
    """One key for the forms between which registers and layout choose, such as `lea` and `add`."""
    if operation.control == "branch":
        return frozenset((operation.condition, OPPOSITES.get(operation.condition))), masked.numbers
    if operation.control == "call":
        return masked.shape
    uses_heap = operation.memory and operation.memory.area != "stack"
    if uses_heap and (operation.loads or operation.stores):
        return masked.shape, masked.numbers
    terms = operation.effects[0].sum if operation.effects else None
    if terms is None or operation.action == "move":
        return operation.mnemonic, operation.bits, masked.numbers
    if ignores_numbers:
        return "sum", operation.bits
    factors = sorted(factor for term, factor in terms if not isinstance(term, int))
    constant = sum(term * factor for term, factor in terms if isinstance(term, int))
    is_masked = operation.constant is not None and not masked.numbers
    return "sum", operation.bits, *factors, None if is_masked else constant


def _refer_to_others(old: MaskedCode, new: MaskedCode) -> bool:
    """A kind of referent is compared only if both sources name as many of that kind."""
    named: dict[str, tuple[list[Hashable], list[Hashable]]] = defaultdict(lambda: ([], []))
    for side, masked in enumerate((old, new)):
        for each in masked.usual.values():
            if each.referent and each.referent.is_known:
                named[each.referent.kind][side].append(each.referent.name)
    return any(len(a) == len(b) and set(a) != set(b) for a, b in named.values())


def _without_registers(masked: MaskedCode, index: int) -> Hashable:
    return masked.usual[index].shape, masked.usual[index].numbers


def _with_referents(masked: MaskedCode, index: int) -> Hashable:
    referent = masked.usual[index].referent
    return _without_registers(masked, index), referent if referent and referent.is_known else None


def _with_registers(masked: MaskedCode, index: int) -> Hashable:
    return masked.usual[index].shape, *masked.code.operations[index].registers


def _paired(first: Verdict, second: Verdict) -> Iterator[tuple[Loop | None, Loop | None]]:
    jobs: dict[object, tuple[list[Loop], list[Loop]]] = defaultdict(lambda: ([], []))
    for side, verdict in enumerate((first, second)):
        for loop in verdict.loops:
            if loop.is_from_java:
                # The JDK's own lines move from release to release.
                names = tuple(frame.method.name for frame in loop.place)
                jobs[lines_of(loop.place)[-1:], names, loop.role][side].append(loop)
    for before, after in jobs.values():
        yield from zip_longest(before, after)


def _hunks(
    old: MaskedCode, new: MaskedCode, key: Callable[[MaskedCode, int], Hashable]
) -> Iterator[tuple[Change, ...]]:
    def change(sign: str, index: int) -> Change:
        side = new if sign == "+" else old
        referent = side.usual[index].referent
        shown = str(referent.name) if sign != " " and referent and referent.is_known else ""
        return Change(sign, side.code.instructions[index].address, shown)

    before, after = list(old.usual), list(new.usual)
    left, right = ([key(side, index) for index in side.usual] for side in (old, new))
    if left == right:
        return
    # With autojunk, common lines would be ignored; without it, time grows with the square.
    matcher = SequenceMatcher(None, left, right, autojunk=len(left) * len(right) > 4_000_000)
    for group in matcher.get_grouped_opcodes(CONTEXT):
        changes: list[Change] = []
        for tag, start, end, other_start, other_end in group:
            changes += [change(" " if tag == "equal" else "-", at) for at in before[start:end]]
            if tag != "equal":
                changes += [change("+", at) for at in after[other_start:other_end]]
        yield tuple(changes)
