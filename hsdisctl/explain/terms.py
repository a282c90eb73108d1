"""A glossary entry as one log shows it."""

import re

from msgspec import Struct

from hsdisctl.explain import commands
from hsdisctl.explain.glossary import Entry
from hsdisctl.model.compilers import at_tier

_LONGEST_QUOTE = 300
_REPLAYED = r"(?m)^compile (\S+) (\S+) \(\S+ (-?\d+) (\d)"


class Term(Struct, frozen=True):
    entry: Entry
    line: str | None = None
    """For a message, the first line that shows it."""
    detail: str | None = None
    """What the log adds to the entry's general words."""


def term_in(text: str, entry: Entry) -> Term:
    if entry.id == "replay-file":  # never quoted: its lines hold the program's values
        return Term(entry, detail=_replayed(text))
    detail = commands.rejection(text) if entry.id == "compile-command-rejected" else None
    return Term(entry, _quote(entry, text), detail)


def _quote(entry: Entry, text: str) -> str | None:
    found = entry.is_event and entry.match and re.search(entry.match, text, re.MULTILINE)
    if not found:
        return None
    start = text.rfind("\n", 0, found.end()) + 1
    kept = max(start, found.end() - _LONGEST_QUOTE)
    line = text[kept : kept + _LONGEST_QUOTE + 1].partition("\n")[0].strip()
    return line if kept == start else f"...{line}"


def _replayed(text: str) -> str | None:
    if not (found := re.search(_REPLAYED, text)):
        return None
    holder, name, entry_bci, tier = found.groups()
    compiler = at_tier(int(tier)).title
    osr = "" if entry_bci == "-1" else f", for the loop at bytecode {entry_bci}"
    return f"{compiler} was compiling {holder.replace('/', '.')}::{name} at tier {tier}{osr}."
