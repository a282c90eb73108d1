"""Says where the time goes in code that a profiler has sampled."""

from collections.abc import Mapping

from msgspec import Struct

from hsdisctl.analysis.code import Code
from hsdisctl.listing import CodeBlob, Instruction
from hsdisctl.model.annotations import has_every_position
from hsdisctl.model.stack import Stack

MOST_SHOWN = 5
LEAST_SHARE = 0.05
"""Of the samples in the region."""

_LONGEST_INSTRUCTION = 15
_STORE_WITHIN = 4
_SLOW_IDIOMS = ("g1-fence", "fence", "atomic-update")
_AWAY = ("jump", "return")


class Fence(Struct, frozen=True):
    store: Instruction | None
    """The store that it follows."""
    field: str | None
    """The JVM's comment that names the field, such as `putfield count`, if it kept one."""
    source: tuple[str, ...]


class Hotspot(Struct, frozen=True):
    instruction: Instruction
    weight: float
    source: tuple[str, ...]
    """Innermost first: `Foo::add@12 (line 7)`."""
    source_is_own: bool
    """False if it is that of the next instruction which has one, as the JVM's table would say."""
    before: Instruction | None
    """What runs just before it, where that is the instruction above."""
    is_jump_target: bool
    cause: str | None
    """The idiom that `before` is, if it is one known to be slow."""
    fence: Fence | None


def hottest(block: CodeBlob, weights: Mapping[int, float]) -> list[Hotspot]:
    code = block.instructions
    least = LEAST_SHARE * sum(weights.values())
    hot = [row for row, each in enumerate(code) if weights.get(each.address, 0) > 0]
    hot.sort(key=lambda row: -weights[code[row].address])
    shown = hot[:1] + [row for row in hot[1:MOST_SHOWN] if weights[code[row].address] >= least]
    facts = Code(block)
    return [_hotspot(facts, row, weights[code[row].address]) for row in shown]


def _hotspot(code: Code, row: int, weight: float) -> Hotspot:
    instruction = code.instructions[row]
    has_before = row > 0 and _falls_into_next(code, row - 1)
    above = code.idioms.get(row - 1, ()) if has_before else ()
    cause = next((each for each in _SLOW_IDIOMS if each in above), None)
    return Hotspot(
        instruction,
        weight,
        _source(_stack_from(code, row)),
        source_is_own=bool(code.marks[row].stack),
        before=code.instructions[row - 1] if has_before else None,
        is_jump_target=any(each.jump_target == instruction.address for each in code.instructions),
        cause=cause,
        fence=_fence(code, row - 1) if cause == "fence" else None,
    )


def _falls_into_next(code: Code, row: int) -> bool:
    distance = code.instructions[row + 1].address - code.instructions[row].address
    return 0 < distance <= _LONGEST_INSTRUCTION and code.operations[row].control not in _AWAY


def _source(stack: Stack) -> tuple[str, ...]:
    places = ((f"{x.method}@{x.bci}", x.line) for x in stack)
    return tuple(f"{place} (line {line})" if line else place for place, line in places)


def _stack_from(code: Code, row: int) -> Stack:
    """A comment covers the instructions above it, but not those on the far side of a jump."""
    if code.marks[row].stack or has_every_position(code.marks):
        for below in range(row, len(code)):
            if code.marks[below].stack or code.operations[below].control in _AWAY:
                return code.marks[below].stack
    return ()


def _fence(code: Code, row: int) -> Fence:
    """Only the fence and stores to its field may name that field."""
    above = range(row - 1, max(row - _STORE_WITHIN, 0) - 1, -1)
    moves = {x: code.operations[x] for x in above if code.operations[x].action == "move"}
    fields = {x: move.memory for x, move in moves.items() if move.stores}
    stores = {x: memory for x, memory in fields.items() if memory and memory.area != "stack"}
    store = code.instructions[max(stores)] if stores else None
    for each in (row, *(x for x in stores if stores[x] == stores[max(stores)])):
        marks = code.marks[each]
        if marks.bytecode in ("putfield", "putstatic"):
            return Fence(store, f"{marks.bytecode} {marks.member}", _source(marks.stack))
    return Fence(store, None, _source(code.marks[row].stack))
