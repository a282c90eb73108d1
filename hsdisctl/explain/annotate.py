"""Says what each instruction of a block is for, from its comments and from its neighbours."""

from collections import defaultdict
from itertools import chain

from hsdisctl.explain import glossary, idioms, traps
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import Block, openj9

__all__ = ["Entry", "annotate"]


def annotate(block: Block, jdk: int | None = None) -> dict[int, tuple[Entry, ...]]:
    """By address, the idioms that an instruction is part of, then the entries for its comments.

    `Entry.topic` tells the two apart: an idiom's is "idioms". `jdk` is the feature release that
    compiled the block, such as 21. Without it, most uncommon traps have several possible reasons.
    """
    found: dict[int, list[Entry]] = defaultdict(list)
    is_openj9 = block.origin.compiler == openj9.COMPILER
    topics = ("openj9",) if is_openj9 else glossary.CODE_TOPICS
    if not is_openj9 and (family := idioms.FAMILIES.get(block.cpu or "")):
        lines = idioms.spell(block.instructions, family)
        for address, entry in chain(traps.find(lines, jdk), idioms.find(lines, family)):
            found[address].append(entry)
    for instruction in block.instructions:
        for comment in instruction.comments:
            if entries := glossary.found_in(comment, topics):
                found[instruction.address] += entries
    return {
        address: glossary.most_specific(sorted(entries, key=lambda each: each.topic != "idioms"))
        for address, entries in sorted(found.items())
    }
