"""Gives the frames in a compilation's comments the names and lines that its source has."""

import re
from functools import cache, lru_cache

from msgspec.structs import replace

from hsdisctl.listing import CodeBlob
from hsdisctl.model.java import spellings
from hsdisctl.model.java.sources import Sources
from hsdisctl.sources.logs.code import constant_words

_LINE = re.compile(r"(- (?:\(reexecute\) )?(\S+)::.*\(line )(\d+)(\).*)")


class Respeller:
    def __init__(self, sources: Sources) -> None:
        self._expansions = cache(sources.expansions)
        self._comments = lru_cache(4096)(lambda lines: tuple(map(self._respelled, lines)))
        self._shared = lru_cache(4096)(lambda code: code)

    def block(self, block: CodeBlob) -> CodeBlob:
        """An answer may hold thousands, so they share what is equal, and lose the log's text."""
        code = (
            replace(x, bytes=self._shared(x.bytes), comments=self._comments(x.comments))
            for x in block.instructions
        )
        return replace(block, instructions=tuple(code), header=constant_words(block), printed=None)

    def _respelled(self, comment: str) -> str:
        if not comment.startswith("- ") and not spellings.is_lambda_class(comment):
            return comment
        if found := _LINE.fullmatch(comment):
            line = self._expansions(found[2]).get(int(found[3]), found[3])
            comment = f"{found[1]}{line}{found[4]}"
        return spellings.lasting(comment)
