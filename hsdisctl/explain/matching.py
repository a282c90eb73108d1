"""Finds glossary entries in a line, by their patterns."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry

_MESSAGE_TOPICS = (*glossary.EVENT_TOPICS, "compilation", "inlining", "perfasm")
"""Their patterns are too specific to fit a program's own output by chance."""

_Search = Callable[[str, int], re.Match[str] | None]


@lru_cache(maxsize=16384)
def found_in(line: str, topics: tuple[str, ...], anywhere: bool = True) -> tuple[Entry, ...]:
    """From left to right. Unless `anywhere`, a term counts only where it begins the line."""
    margins = {0} if anywhere else {0, len(line) - len(line.lstrip())}
    starts = [
        (found.start(), entry)
        for margin in margins
        for search, entry in _searches(topics, anywhere)
        if (found := search(line, margin))
    ]
    starts.sort(key=lambda pair: pair[0])
    return glossary.most_specific(entry for _, entry in starts)


@cache
def _searches(topics: tuple[str, ...], anywhere: bool) -> list[tuple[_Search, Entry]]:
    searches: list[tuple[_Search, Entry]] = []
    for entry in glossary.entries(topics):
        if entry.match and (anywhere or entry.topic in _MESSAGE_TOPICS):
            searches.append((re.compile(entry.match).search, entry))
        elif entry.match and entry.topic not in glossary.CODE_TOPICS:
            searches.append((re.compile(entry.match).match, entry))
    return searches
