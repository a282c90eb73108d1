"""How far a loop's counter moves in one pass, which tells how much the loop was unrolled."""

import re
from collections.abc import Sequence
from functools import lru_cache

from hsdisctl.isa.text_operations import Operation

Value = tuple[str, int]
"""What some place held when the pass began, plus a constant."""

_LOST: Value = ("", 0)
_COMPARISONS = ("cmp", "test", "cbz", "cbnz")
_WRITES_NOTHING = re.compile(r"cmp|cmn|test|tst|j.*|b|b\..*|[ct]bn?z|nop|prefetch.*")


def step_of(one_pass: Sequence[Operation]) -> int | None:
    """None unless the last comparison in the pass is of a counter that moves by a constant."""
    values: dict[str, Value] = {}
    compared: list[Value] = []

    def read(operand: str) -> Value:
        return values.get(_place(operand), (_place(operand), 0))

    for operation in one_pass:
        if operation.mnemonic in _COMPARISONS:
            compared = [read(operand) for operand in operation.operands]
        if operation.operands and not _WRITES_NOTHING.fullmatch(operation.mnemonic):
            destination, source, offset = _effect(operation)
            origin, so_far = read(source) if source else _LOST
            values[_place(destination)] = (origin, so_far + offset)

    for origin, _ in compared:
        came_from, step = values.get(origin, _LOST)
        if origin and came_from == origin and step:
            return step
    return None


def _effect(operation: Operation) -> tuple[str, str | None, int]:
    """Where it writes and, if it only copies or adds a constant, from where and how much."""
    name, (first, *others) = operation
    if name in ("str", "stur"):
        return others[0], first, 0
    if name in ("mov", "ldr", "ldur", "movd", "vmovd") and len(others) == 1:
        return first, others[0], 0
    if name in ("inc", "dec"):
        return first, first, 1 if name == "inc" else -1
    if name in ("add", "sub") and operation.constant is not None:
        source = others[0] if len(others) == 2 else first
        return first, source, operation.constant if name == "add" else -operation.constant
    if name == "lea" and (found := re.fullmatch(r"\[(\w+)([+-]\d+)\]", others[0])):
        return first, found[1], int(found[2])
    return first, None, 0


@lru_cache(maxsize=4096)
def _place(operand: str) -> str:
    """One name for a register's 32 and 64 bits."""
    for narrow, wide in ((r"^w(\d+)$", r"x\1"), (r"^e(\w\w)$", r"r\1"), (r"^(r\d+)d$", r"\1")):
        operand = re.sub(narrow, wide, operand)
    return operand
