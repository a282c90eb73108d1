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
_NO_FALL_THROUGH = ("jump", "return")


class Fence(Struct, frozen=True):
    store: Instruction | None
    """The store that it follows."""
    field: str | None
    """The JVM's comment that names the field, such as `putfield count`, if it kept one."""
    source: tuple[str, ...]


class HotInstruction(Struct, frozen=True):
    instruction: Instruction
    weight: float
    source: tuple[str, ...]
    """Innermost first: `Foo::add@12 (line 7)`."""
    source_is_own: bool
    """False if `source` is taken from the next instruction that has one, as the JVM does."""
    before: Instruction | None
    """What runs just before it, where that is the instruction above."""
    is_jump_target: bool
    cause: str | None
    """The idiom that `before` is, if it is one known to be slow."""
    fence: Fence | None


def hottest(blob: CodeBlob, weights: Mapping[int, float]) -> list[HotInstruction]:
    code = blob.instructions
    least = LEAST_SHARE * sum(weights.values())
    weighed = [(index, weights.get(each.address, 0)) for index, each in enumerate(code)]
    hot = sorted((pair for pair in weighed if pair[1] > 0), key=lambda pair: -pair[1])
    shown = hot[:1] + [pair for pair in hot[1:MOST_SHOWN] if pair[1] >= least]
    facts = Code(blob)
    return [_describe(facts, index, weight) for index, weight in shown]


def _describe(code: Code, index: int, weight: float) -> HotInstruction:
    instruction = code.instructions[index]
    has_before = index > 0 and _falls_into_next(code, index - 1)
    above = code.idioms.get(index - 1, ()) if has_before else ()
    cause = next((each for each in _SLOW_IDIOMS if each in above), None)
    return HotInstruction(
        instruction,
        weight,
        tuple(map(str, _stack_from(code, index))),
        source_is_own=bool(code.annotations[index].stack),
        before=code.instructions[index - 1] if has_before else None,
        is_jump_target=any(each.jump_target == instruction.address for each in code.instructions),
        cause=cause,
        fence=_fence(code, index - 1) if cause == "fence" else None,
    )


def _falls_into_next(code: Code, index: int) -> bool:
    distance = code.instructions[index + 1].address - code.instructions[index].address
    is_adjacent = 0 < distance <= _LONGEST_INSTRUCTION
    return is_adjacent and code.operations[index].control not in _NO_FALL_THROUGH


def _stack_from(code: Code, index: int) -> Stack:
    """A comment covers the instructions above it, but not those on the far side of a jump."""
    if code.annotations[index].stack or has_every_position(code.annotations):
        for below in range(index, len(code)):
            if code.annotations[below].stack or code.operations[below].control in _NO_FALL_THROUGH:
                return code.annotations[below].stack
    return ()


def _fence(code: Code, index: int) -> Fence:
    """The volatile store behind a fence. Comments on other instructions may name other fields."""
    above = range(index - 1, max(index - _STORE_WITHIN, 0) - 1, -1)
    moves = {x: code.operations[x] for x in above if code.operations[x].action == "move"}
    fields = {x: move.memory for x, move in moves.items() if move.stores}
    stores = {x: memory for x, memory in fields.items() if memory and memory.area != "stack"}
    store = code.instructions[max(stores)] if stores else None
    for each in (index, *(x for x in stores if stores[x] == stores[max(stores)])):
        noted = code.annotations[each]
        if noted.bytecode in ("putfield", "putstatic"):
            return Fence(store, f"{noted.bytecode} {noted.member}", tuple(map(str, noted.stack)))
    return Fence(store, None, tuple(map(str, code.annotations[index].stack)))
