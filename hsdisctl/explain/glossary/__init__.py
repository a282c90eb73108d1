"""What the words, comments and idioms in a JVM's output mean. Each TOML file here is one topic."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from hsdisctl import data
from hsdisctl.patterns import regex

TOPICS = {
    "messages": "Messages from the JVM",
    "causes": "Why a JVM crashed",
    "slowdowns": "Why a program is slow",
    "no-assembly": "Why a log has no assembly",
    "compilation": "The JIT's logs",
    "inlining": "Why a call is or is not inlined",
    "idioms": "The JIT's idioms",
    "comments": "Comments on instructions",
    "traps": "Why an uncommon trap is taken, and what follows",
    "layout": "Headers, sections and tables",
    "opto": "PrintOptoAssembly",
    "profile": "Counters and profile data",
    "perfasm": "JMH perfasm",
    "openj9": "OpenJ9",
}
EVENT_TOPICS = ("messages", "no-assembly")
CODE_TOPICS = ("idioms", "comments")
"""Enough for the comments on an instruction."""
_MESSAGE_TOPICS = (*EVENT_TOPICS, "compilation", "inlining", "perfasm")
"""Their patterns are too specific to fit a program's own output by chance."""
_ENTRY_START = regex(r"\n(?=\[([\w-]+)\]\n)")

_Patterns = list[tuple[re.Pattern[str], "Entry"]]


class Wording(data.Record, frozen=True):
    """How one form of a crash's cause is worded, with blanks such as `${method}`."""

    message: str = ""
    next_step: str = ""


class Entry(data.Record, frozen=True):
    id: str
    topic: str
    title: str
    summary: str
    """One line."""
    text: str
    """Paragraphs. An indented one is a command or sample, to be shown as it is."""
    match: str | None = None
    """A regular expression that finds it in a line."""
    example: str | None = None
    """A line that `match` finds it in."""
    words: tuple[str, ...] = ()
    """Other names to look it up by."""
    see: tuple[str, ...] = ()
    """Other entries, and pages of the troubleshooting wiki."""
    replaces: tuple[str, ...] = ()
    """Vaguer entries, which are left out wherever this one applies."""
    cases: dict[str, Wording] = {}  # noqa: RUF012
    """Of a crash's cause."""
    next_step: str = ""
    """Only what can be the reason that a log has no assembly has one."""
    is_from_loader: bool = False
    """Whether the system says the same of any library, and not just of the plugin."""

    @property
    def is_event(self) -> bool:
        """Whether it tells of something that happened, and is not just a part of a listing."""
        return self.topic in EVENT_TOPICS


@cache
def topic(name: str) -> Mapping[str, Entry]:
    return _load(name)


def entries(topics: Iterable[str] = TOPICS) -> list[Entry]:
    return [entry for name in topics for entry in topic(name).values()]


@cache
def entry(entry_id: str) -> Entry:
    """Only its own text is parsed: a whole topic may take 10 ms."""
    name = next(name for name in TOPICS if entry_id in _texts(name))
    return _load(name, _texts(name)[entry_id])[entry_id]


@cache
def _texts(name: str) -> dict[str, str]:
    """The TOML of each entry of a topic, by its id."""
    _, *parts = _ENTRY_START.split(_file_of(name).read_text("utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _file_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.toml")


def _load(name: str, part: str = "") -> dict[str, Entry]:
    def with_names(tables: dict[str, Any]) -> dict[str, Any]:
        if name == "inlining":
            tables = {key: it | {"match": _decision(it["words"])} for key, it in tables.items()}
        return {key: {"id": key, "topic": name, **table} for key, table in tables.items()}

    return data.load(_file_of(name), dict[str, Entry], with_names, part)


def most_specific(found: Iterable[Entry]) -> tuple[Entry, ...]:
    """Each entry once, without those that another replaces."""
    unique: dict[str, Entry] = {}
    for each in found:
        unique.setdefault(each.id, each)
    replaced = {name for each in unique.values() for name in each.replaces}
    return tuple(each for each in unique.values() if each.id not in replaced)


@lru_cache(maxsize=16384)
def found_in(line: str, topics: tuple[str, ...], anywhere: bool = True) -> tuple[Entry, ...]:
    """From left to right. Unless `anywhere`, a term counts only where it begins the line."""
    searched, matched = _patterns(topics, anywhere)
    starts = [(found.start(), entry) for each, entry in searched if (found := each.search(line))]
    for margin in sorted({0, len(line) - len(line.lstrip())}):
        starts += [(margin, entry) for each, entry in matched if each.match(line, margin)]
    starts.sort(key=lambda pair: pair[0])
    return most_specific(entry for _, entry in starts)


@cache
def _patterns(topics: tuple[str, ...], anywhere: bool) -> tuple[_Patterns, _Patterns]:
    """Those that count anywhere in a line, and those that must begin it."""
    searched, matched = [], []
    for entry in entries(topics):
        if entry.match and (anywhere or entry.topic in _MESSAGE_TOPICS):
            searched.append((re.compile(entry.match), entry))
        elif entry.match and entry.topic not in CODE_TOPICS:
            matched.append((re.compile(entry.match), entry))
    return searched, matched


def _decision(reasons: Iterable[str]) -> str:
    """A pattern for the end of a line of PrintInlining."""
    words = "|".join(map(re.escape, reasons))
    return rf"\)   (?:.*   )?(?:failed to inline: )?\(?(?:{words})(?: ?$|[),]|  )"
