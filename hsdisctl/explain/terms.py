"""A glossary entry as one log shows it: the line, and details such as a corrected command."""

import re
from difflib import get_close_matches

from msgspec import Struct

from hsdisctl import process
from hsdisctl.explain.glossary import Entry
from hsdisctl.model.compilers import at_tier
from hsdisctl.patterns import regex
from hsdisctl.privacy.output import quote

_QUOTE_REACH = 300
_REPLAYED = regex(r"(?m)^compile (\S+) (\S+) \(\S+ (-?\d+) (\d)")
_COMMANDS = ("print", "exclude", "compileonly", "inline", "dontinline", "log", "break", "option")
_REJECTION = regex(r"(?:CompileCommand|CompilerOracle): (?:An error|unrecognized).*((?:\n.*){1,3})")
_LINE = regex(r"""(?m)^(?:Line: '?|\s*")(.{1,300}?)['"]?\s*$""")
_REASON = regex(r"(?m)^(?:Error: +|  )(\w.*?)\s*$")


class Term(Struct, frozen=True):
    entry: Entry
    line: str | None = None
    """For a message, the first line that shows it."""
    detail: str | None = None
    """What the log adds to the entry's general words."""


def term_in(text: str, entry: Entry) -> Term:
    if entry.id == "replay-file":  # never quoted: its lines hold the program's values
        return Term(entry, detail=_replayed(text))
    detail = rejection(text) if entry.id == "compile-command-rejected" else None
    return Term(entry, _quote(entry, text), detail)


def _quote(entry: Entry, text: str) -> str | None:
    found = entry.is_event and entry.match and re.search(entry.match, text, re.MULTILINE)
    if not found:
        return None
    start = text.rfind("\n", 0, found.start() + 1) + 1
    line = text[max(start, found.start() - _QUOTE_REACH) : found.end() + _QUOTE_REACH]
    return quote(line.partition("\n")[0], found[0].strip())


def _replayed(text: str) -> str | None:
    if not (found := _REPLAYED.search(text)):
        return None
    holder, name, entry_bci, tier = found.groups()
    compiler = at_tier(int(tier)).title
    osr = "" if entry_bci == "-1" else f", for the loop at bytecode {entry_bci}"
    return f"{compiler} was compiling {holder.replace('/', '.')}::{name} at tier {tier}{osr}."


def rejection(text: str) -> str | None:
    """Why the first rejected command in the text was rejected, and what to write instead."""
    message = _REJECTION.search(text)
    line = _LINE.search(message[1]) if message else None
    if not (message and line):
        return None
    reason = _REASON.search(message[1])
    said = f"It rejected `{line[1]}`" + (f": {reason[1].rstrip('.')}." if reason else ".")
    command = corrected(line[1])
    return f"{said} Write {process.quote([f'-XX:CompileCommand={command}'])}" if command else said


def corrected(line: str) -> str | None:
    """None if the mistake is not in the command's word or the method's name.

    Old JVMs echo the line with spaces in place of the separators that they had parsed.
    """
    line = line.partition("(")[0]
    names = re.findall(r"[\w$*<>+-]+", line)
    if not names or (line.count(",") > 1 and "::" in line):  # an option with a value
        return None
    is_command = line in _COMMANDS or re.match(r"\w+(?:,| (?! ))", line)
    near = get_close_matches(names[0].lower(), _COMMANDS, n=1, cutoff=0.7) if is_command else []
    command = near[0] if near else names[0] if is_command else "print"
    names = names[1:] if is_command else names
    if not names or (not near and "::" in line and "/" not in line and is_command):
        return None
    if len(names) == 1 or (names[-1][0].isupper() and not re.search("::|#|  ", line)):
        names.append("*")  # a class alone
    holder, method = (
        re.sub(r"(?<=[^*])\*.+", "*", name) for name in (".".join(names[:-1]), names[-1])
    )
    return f"{command},{holder}::{method}"
