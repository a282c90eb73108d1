"""Says what each instruction of a block is for, from its comments and from its neighbours."""

from collections import defaultdict
from collections.abc import Iterator

from hsdisctl.explain import glossary, idioms, traps
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import Block
from hsdisctl.listing.openj9 import trace as openj9

__all__ = ["Entry", "annotate", "idioms_in"]


def annotate(block: Block, jdk: int | None = None) -> dict[int, tuple[Entry, ...]]:
    """By address, the idioms that an instruction is part of, then the entries for its comments.

    `Entry.topic` tells the two apart: an idiom's is "idioms". `jdk` is the feature release that
    compiled the block, such as 21. Without it, most uncommon traps have several possible reasons.
    """
    found: dict[int, list[Entry]] = defaultdict(list)
    for address, entry in idioms_in(block, jdk):
        found[address].append(entry)
    topics = ("openj9",) if block.origin.compiler == openj9.COMPILER else glossary.CODE_TOPICS
    for instruction in block.instructions:
        for comment in instruction.comments:
            if entries := glossary.found_in(comment, topics):
                found[instruction.address] += entries
    return {address: _in_order(entries) for address, entries in sorted(found.items())}


def idioms_in(block: Block, jdk: int | None = None) -> Iterator[tuple[int, Entry]]:
    """What the instructions themselves show, by address. OpenJ9 has none of HotSpot's idioms."""
    family = idioms.FAMILIES.get(block.cpu or "")
    if family and block.origin.compiler != openj9.COMPILER:
        lines = idioms.spell(block.instructions, family)
        yield from traps.find(lines, jdk)
        yield from idioms.find(lines, family)


def _in_order(entries: list[Entry]) -> tuple[Entry, ...]:
    if len(entries) == 1:
        return (entries[0],)
    return glossary.most_specific(sorted(entries, key=lambda each: each.topic != "idioms"))
