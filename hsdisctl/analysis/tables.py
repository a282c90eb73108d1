"""Where a switch's jump table leads, read from the constants that HotSpot prints from JDK 11."""

import re
from collections.abc import Sequence
from itertools import count, takewhile

from hsdisctl.listing import Block

_WORD = re.compile(r"(0x[0-9a-f]+)(?: \(offset: +\d+\))?: +0x[0-9a-f]{8} +(0x[0-9a-f]{16})")
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
_WORD_SIZE = 8


def targets(block: Block, jumps: Sequence[int]) -> dict[int, list[int]]:
    """By the index of each indirect jump, its addresses. Empty unless all the tables are there."""
    words = {int(at, 16): int(word, 16) for at, word in _WORD.findall(block.header)}
    code = {each.address for each in block.instructions}
    starts = {}
    for jump in jumps:
        loaded = _ADDRESS.search(block.instructions[jump - 1].text)
        if not loaded or int(loaded[0], 16) not in words:
            return {}
        starts[jump] = int(loaded[0], 16)

    def table(start: int) -> list[int]:
        def is_entry(at: int) -> bool:
            return words.get(at) in code and (at == start or at not in starts.values())

        return [words[at] for at in takewhile(is_entry, count(start, _WORD_SIZE))]

    return {jump: table(start) for jump, start in starts.items()}
