"""Gives the frames in a compilation's comments the names and lines that its source has."""

import re
from functools import cache

from msgspec.structs import replace

from hsdisctl.java import spellings
from hsdisctl.java.sources import Sources
from hsdisctl.listing import Block

_LINE = re.compile(r"(- (?:\(reexecute\) )?(\S+)::.*\(line )(\d+)(\).*)")


class Respeller:
    def __init__(self, sources: Sources) -> None:
        self._expansions = cache(sources.expansions)
        self._comment = cache(self._respelled)

    def block(self, block: Block) -> Block:
        distinct = {comment for each in block.instructions for comment in each.comments}
        if all(self._comment(comment) == comment for comment in distinct):
            return block
        code = (
            replace(x, comments=tuple(map(self._comment, x.comments))) for x in block.instructions
        )
        return replace(block, instructions=tuple(code))

    def _respelled(self, comment: str) -> str:
        if not comment.startswith("- ") and not spellings.is_lambda_class(comment):
            return comment
        if found := _LINE.fullmatch(comment):
            line = self._expansions(found[2]).get(int(found[3]), found[3])
            comment = f"{found[1]}{line}{found[4]}"
        return spellings.lasting(comment)
