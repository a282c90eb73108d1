"""Where a switch's jump table leads, read from the method's constants."""

from collections.abc import Sequence
from itertools import count, takewhile

from hsdisctl.analysis.code import Code

_WORD_SIZE = 8


def targets(code: Code, jumps: Sequence[int]) -> dict[int, list[int]]:
    """For each indirect jump, where its cases begin. Empty unless all the tables are there."""
    words = code.blob.constants
    starts = {jump: code.operations[jump - 1].constant or 0 for jump in jumps}
    firsts = set(starts.values())
    if not firsts <= words.keys():
        return {}

    def table(start: int) -> list[int]:
        def is_entry(at: int) -> bool:
            return words.get(at) in code.index_at and (at == start or at not in firsts)

        return [code.index_at[words[at]] for at in takewhile(is_entry, count(start, _WORD_SIZE))]

    return {jump: table(start) for jump, start in starts.items()}
