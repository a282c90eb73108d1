"""Says where the time goes in code that a profiler has sampled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hsdisctl.explain import glossary
from hsdisctl.explain.annotate import annotate
from hsdisctl.explain.glossary import Entry
from hsdisctl.isa import spelling
from hsdisctl.listing import Block, Instruction

MOST_SHOWN = 5
LEAST_SHARE = 0.05
"""Of the samples in the region."""

_LONGEST_INSTRUCTION = 15
_STORE_WITHIN = 4
_SLOW_IDIOMS = ("fence", "g1-fence", "atomic-update")
_JUMPS_AWAY = re.compile(r"(?:jmp|ret)\w?\b|br? ")
_STORE = re.compile(r"v?mov\w* (?:byte)?(\[(?![er]sp).*\]),.*|str[bh]? \w+,(\[(?!sp).*\])")


@dataclass(frozen=True)
class Fence:
    store: Instruction | None
    """The store that it follows."""
    field: str | None
    """The JVM's comment that names the field, such as `putfield count`, if it kept one."""
    source: tuple[str, ...]


@dataclass(frozen=True)
class Hotspot:
    instruction: Instruction
    weight: float
    source: tuple[str, ...]
    """Innermost first: `Foo::add@12 (line 7)`."""
    source_is_own: bool
    """False if it is that of the next instruction which has one, as the JVM's table would say."""
    before: Instruction | None
    """What runs just before it, where that is the instruction above."""
    is_jump_target: bool
    cause: Entry | None
    """The idiom that `before` is, if it is one known to be slow."""
    fence: Fence | None


def hottest(block: Block, weights: Mapping[int, float], jdk: int | None = None) -> list[Hotspot]:
    code = block.instructions
    least = LEAST_SHARE * sum(weights.values())
    hot = [row for row, each in enumerate(code) if weights.get(each.address, 0) > 0]
    hot.sort(key=lambda row: -weights[code[row].address])
    shown = hot[:1] + [row for row in hot[1:MOST_SHOWN] if weights[code[row].address] >= least]
    notes = annotate(block, jdk)
    return [_hotspot(code, row, weights[code[row].address], notes) for row in shown]


def entries_for(hotspot: Hotspot) -> list[Entry]:
    found = [glossary.entry("skid"), *([hotspot.cause] if hotspot.cause else [])]
    if hotspot.fence and not hotspot.fence.source:
        found.append(glossary.entry("missing-comment"))
    return found


def _hotspot(
    code: Sequence[Instruction], row: int, weight: float, notes: Mapping[int, tuple[Entry, ...]]
) -> Hotspot:
    instruction = code[row]
    before = code[row - 1] if row and _falls_into(code[row - 1], instruction) else None
    above = notes.get(before.address, ()) if before else ()
    cause = next((each for each in above if each.id in _SLOW_IDIOMS), None)
    is_volatile = cause is not None and cause.id == "fence"
    return Hotspot(
        instruction,
        weight,
        _source_from(code[row:]),
        source_is_own=bool(_source(instruction)),
        before=before,
        is_jump_target=any(each.jump_target == instruction.address for each in code),
        cause=cause,
        fence=_fence(code[max(row - 1 - _STORE_WITHIN, 0) : row]) if is_volatile else None,
    )


def _falls_into(above: Instruction, instruction: Instruction) -> bool:
    is_next = 0 < instruction.address - above.address <= _LONGEST_INSTRUCTION
    return is_next and not _JUMPS_AWAY.match(above.text)


def _source(instruction: Instruction) -> tuple[str, ...]:
    lines = (each for each in instruction.comments if each.startswith("- "))
    return tuple(line.removeprefix("- ").removeprefix("(reexecute) ") for line in lines)


def _source_from(code: Sequence[Instruction]) -> tuple[str, ...]:
    """A comment covers the instructions above it, but not those on the far side of a jump."""
    for instruction in code:
        if (source := _source(instruction)) or _JUMPS_AWAY.match(instruction.text):
            return source
    return ()


def _fence(code: Sequence[Instruction]) -> Fence:
    """`code` ends with the fence. Only the fence and stores to its field may name that field."""
    *above, fence = code
    respell = spelling.aarch64 if fence.mnemonic == "dmb" else spelling.x86
    stores = [
        (each, found[1] or found[2])
        for each in reversed(above)
        if (found := _STORE.fullmatch(respell(each.text)))
    ]
    store = stores[0][0] if stores else None
    for each in (fence, *(each for each, place in stores if place == stores[0][1])):
        for comment in each.comments:
            if comment.startswith(("*putfield", "*putstatic")):
                return Fence(store, comment[1:].partition(" {")[0], _source(each))
    return Fence(store, None, _source(fence))
