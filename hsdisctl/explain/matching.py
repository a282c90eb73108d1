"""Finds glossary entries in lines, by their patterns."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry

_WHOLE_LINE_TOPICS = (*glossary.NEWS_TOPICS, "compilation", "inlining", "perfasm")
_WORD = re.compile("[A-Za-z]{3,}")
_NOT_LITERAL = re.compile(r"\\.|\[(?:\\.|[^]\\])+\]|[A-Za-z][?*{]")
_INNERMOST_GROUP = re.compile(r"\([^()]*\)")

Search = Callable[[str, int], re.Match[str] | None]


class Matcher:
    def __init__(self, entries: Iterable[Entry]) -> None:
        patterns = [(re.compile(each.match), each) for each in entries if each.match]
        self._anywhere: list[tuple[Search, Entry]] = [(it.search, each) for it, each in patterns]
        self._whole_lines: list[tuple[Search, Entry]] = [
            (it.search if each.topic in _WHOLE_LINE_TOPICS else it.match, each)
            for it, each in patterns
            if each.topic not in glossary.CODE_TOPICS
        ]

    def found_in(self, line: str, anywhere: bool = True) -> tuple[Entry, ...]:
        """From left to right. Unless `anywhere`, a word of a listing must begin the line."""
        margins = {0} if anywhere else {0, len(line) - len(line.lstrip())}
        starts = [
            (found.start(), each)
            for margin in margins
            for search, each in (self._anywhere if anywhere else self._whole_lines)
            if (found := search(line, margin))
        ]
        starts.sort(key=lambda pair: pair[0])
        return glossary.most_specific(each for _, each in starts) if starts else ()


@lru_cache(maxsize=16384)
def in_comment(comment: str, topics: tuple[str, ...]) -> tuple[Entry, ...]:
    return for_topics(topics).found_in(comment)


@cache
def for_topics(topics: tuple[str, ...]) -> Matcher:
    return Matcher(glossary.entries(topics))


def for_text(text: str, topics: tuple[str, ...]) -> Matcher:
    """Without the patterns whose words the text lacks, which in a program's log is most of them."""
    words = " ".join(set(_WORD.findall(text)))
    entries = (each for each in glossary.entries(topics) if each.match)
    return Matcher(it for it in entries if any(key in words for key in key_words(it.match or "")))


@cache
def key_words(pattern: str) -> tuple[str, ...]:
    """Whatever the pattern matches holds one of these. An empty one says nothing."""
    literal, count = _NOT_LITERAL.sub(" ", pattern), 1
    while count:
        literal, count = _INNERMOST_GROUP.subn(" ", literal)
    return tuple(max(_WORD.findall(each), key=len, default="") for each in literal.split("|"))
