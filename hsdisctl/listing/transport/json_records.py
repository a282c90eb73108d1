"""Takes a JVM's lines out of the JSON in which a container or log service keeps them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise

import msgspec

from hsdisctl.errors import InputError
from hsdisctl.listing.transport import marks
from hsdisctl.patterns import regex

KeyPath = tuple[str | int | None, ...]
"""Leads from a record to its text. None stands for every item of an array."""

LARGEST_EXPORT = 32 * 1024 * 1024
"""Characters. An export that is indented or newest first has to be held whole."""

_USUAL_KEYS = ("log", "textPayload", "MESSAGE")
"""Where Docker, Google Cloud and journald keep a line of a program's output."""
_RECORD = regex(r'(?m)^(?:[^{\n]{0,300}?[ \t])??((?:\[ ?)?\{ ?".*|\[".*)\n')
_INDENTED = regex(r'\s*(?:\[\s*)?[\[{][ \t]*\n\s*["{]')
_BLANK = regex(r"\s*")
_IN_STRING = regex(r'(?:": ?|^\s*)"(?:[^"\\]|\\.)*\Z')
_ROW_ADDRESS = regex(r"0x([0-9a-f]{8,16}):")
_REPORT_BACKWARDS = regex(r"END\.\s+vm_info:|Java VM:.*\n.*JRE version:")
_LOOKED_AT = 8192
_LONGEST_LEAD = 300


def unwrapped(pieces: Iterable[str]) -> Iterator[str]:
    """A program's own log records stay as they are, unless a JVM's line turns up in one."""
    reader = _Reader()
    rest = _one_record_a_line(iter(pieces))
    for number, piece in enumerate(rest):
        has_record = '"' in piece[:_LOOKED_AT] and _RECORD.search(piece, 0, _LOOKED_AT)
        if not has_record and not piece.startswith(("{", "[{", '["')):
            yield piece
            continue
        texts = reader.texts(piece)
        if _is_newest_first("".join(texts)):
            held, is_whole = _held(rest)
            if number or not is_whole:
                raise InputError(
                    "This JSON export has its newest records first.",
                    "Export it oldest first, or turn it round with `tac FILE`.",
                )
            texts = reader.texts(piece + held)[::-1]
        yield "".join(texts)


def require_unwrapped(text: str) -> str:
    """A JVM's line that is still inside a JSON string would be read with its escapes."""
    leads = (text[max(at - _LONGEST_LEAD, 0) : at] for at in marks.offsets(text))
    is_in_string = any(_IN_STRING.search(lead.rpartition("\n")[2]) for lead in leads)
    if is_in_string and ('":' in text or '",\n' in text):  # a CSV table has strings too
        raise InputError(
            "The JVM's lines are in JSON that is cut off, nested in a string, or indented and"
            f" over {LARGEST_EXPORT >> 20} MB.",
            "Export the log as text, or take it out with jq, as in `jq -r '.[].message' FILE`.",
        )
    return text


class _Reader:
    """Learns where records keep their text from the first one that holds a JVM's line."""

    def __init__(self) -> None:
        self._paths: list[KeyPath] = [x for key in _USUAL_KEYS for x in ((key,), (None, key))]
        self._has_learnt = False

    def texts(self, piece: str) -> list[str]:
        """One for each record, and one for each line that is none."""
        lines = [(line, _parsed(line)) for line in re.findall(r".*\n", piece)]
        if not self._has_learnt and marks.are_in(piece):
            marked = (record for line, record in lines if record and marks.are_in(line))
            if path := next((path for each in marked for path in _marked_paths(each)), None):
                self._paths.append(path)
                self._has_learnt = True
        return [text for line, record in lines for text in self._texts_in(record) or [line]]

    def _texts_in(self, record: object) -> list[str]:
        found = next(filter(None, (_strings_at(record, path) for path in self._paths)), [])
        bare = (text.removesuffix("\n").removesuffix("\r") for text in found)
        return [text.replace("\r\n", "\n") + "\n" for text in bare]


def _one_record_a_line(pieces: Iterator[str]) -> Iterator[str]:
    """Undoes the indentation of the JSON values that the input begins with."""
    text = next(pieces, "")
    if not _INDENTED.match(text):
        return chain([text], pieces)
    text += _held(pieces)[0]
    lines, at = [], 0
    with suppress(ValueError, RecursionError):
        while (start := _BLANK.match(text, at)) and _INDENTED.match(text, at):
            record, at = json.JSONDecoder().raw_decode(text, start.end())
            lines.append(json.dumps(record))
    is_export = any(map(marks.are_in, lines))
    return chain(["\n".join(lines) + text[at:] if is_export else text], pieces)


def _held(pieces: Iterator[str]) -> tuple[str, bool]:
    """As much as may be held at once, and whether that is all."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > LARGEST_EXPORT:
            break
    return "".join(held), size <= LARGEST_EXPORT


def _is_newest_first(text: str) -> bool:
    """A JVM prints addresses in rising order. Timestamps would not do: many lines share one."""
    steps = list(pairwise(int(digits, 16) for digits in _ROW_ADDRESS.findall(text)))
    falling, rising = sum(a > b for a, b in steps), sum(a < b for a, b in steps)
    return falling > 2 * rising + 1 or _REPORT_BACKWARDS.search(text) is not None


def _parsed(line: str) -> object:
    found = _RECORD.match(line)
    with suppress(msgspec.DecodeError, RecursionError):
        return found and msgspec.json.decode(found[1])
    return None


def _strings_at(record: object, path: KeyPath) -> list[str]:
    values = [record]
    for key in path:
        if key is None:
            values = [item for each in values if isinstance(each, list) for item in each]
        else:
            values = [_children(each).get(key) for each in values]
    return [each for each in values if isinstance(each, str)]


def _children(record: object) -> dict[str | int, object]:
    if isinstance(record, list):
        return dict(enumerate(record))
    return record if isinstance(record, dict) else {}


def _marked_paths(record: object) -> Iterator[KeyPath]:
    """An array in an array is one record, such as Loki's `[time, line]`, so its index stays."""
    waiting: list[tuple[KeyPath, object]] = [((), record)]
    for path, value in waiting:
        if isinstance(value, str) and marks.are_in(value):
            yield path
        is_records = isinstance(value, list) and path[-1:] != (None,)
        children = _children(value).items()
        waiting += (((*path, None if is_records else key), child) for key, child in children)
