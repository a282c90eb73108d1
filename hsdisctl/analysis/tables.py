"""Where a switch's jump table leads, read from the constants that HotSpot prints from JDK 11."""

import re
from collections.abc import Sequence
from itertools import count, takewhile

from hsdisctl.analysis.code import Code

_WORD = re.compile(r"(0x[0-9a-f]+)(?: \(offset: +\d+\))?: +0x[0-9a-f]{8} +(0x[0-9a-f]{16})")
_WORD_SIZE = 8


def targets(code: Code, jumps: Sequence[int]) -> dict[int, list[int]]:
    """By the row of each indirect jump, its cases' rows. Empty unless all the tables are there."""
    words = {int(at, 16): int(word, 16) for at, word in _WORD.findall(code.block.header)}
    starts = {jump: code.operations[jump - 1].constant or 0 for jump in jumps}
    firsts = set(starts.values())
    if not firsts <= words.keys():
        return {}

    def table(start: int) -> list[int]:
        def is_entry(at: int) -> bool:
            return words.get(at) in code.row_at and (at == start or at not in firsts)

        return [code.row_at[words[at]] for at in takewhile(is_entry, count(start, _WORD_SIZE))]

    return {jump: table(start) for jump, start in starts.items()}
