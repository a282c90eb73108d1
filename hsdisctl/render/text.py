"""Styled lines, which the command line paints. Text from outside is never taken as escapes."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from hsdisctl.patterns import regex

Style = Literal["good", "bad", "warning", "command", "bold", "dim"]
Fragment = str | tuple[str, Style]
Line = list[Fragment]

_WIDEST = 100
_CONTROLS = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def text_of(part: Fragment) -> str:
    return part if isinstance(part, str) else part[0]


def as_bytes(lines: Iterable[Line]) -> bytes:
    """Without their styles, for a file or a pipe."""
    return printable("".join("".join(map(text_of, line)) + "\n" for line in lines)).encode()


def notes_of_sides(first: Sequence[str], second: Sequence[str]) -> Iterator[Line]:
    """Each has the sign of the side that it is about, unless it is about both."""
    for note in dict.fromkeys((*first, *second)):
        side = "" if note in first and note in second else " (-)" if note in first else " (+)"
        yield [(f"note{side}: ", "warning"), note]


def table(headings: Sequence[str], rows: Sequence[Sequence[Fragment]]) -> Iterator[Line]:
    """Aligned columns. Nothing is cut or wrapped, so a path can be copied from any terminal."""
    head: Line = [(heading, "bold") for heading in headings]
    lines = [head, *rows] if head else rows
    lengths = [[_columns(printable(text_of(cell))) for cell in line] for line in lines]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for line, used in zip(lines, lengths, strict=True):
        gaps = [" " * (width - length + 2) for width, length in zip(widths, used, strict=True)]
        yield [part for pair in zip(line, gaps, strict=True) for part in pair][:-1]


def _columns(text: str) -> int:
    """A Chinese character takes two, and a combining accent none."""
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)


def paragraph(text: str, indent: str) -> Iterator[Line]:
    for line in wrapped(text, len(indent)):
        yield [indent, line]


def wrapped(text: str, margin: int) -> list[str]:
    """A flag or a path is never broken, so that it can be copied."""
    room = max(prose_width() - margin, 20)
    return textwrap.wrap(text, room, break_on_hyphens=False, break_long_words=False) or [""]


def prose_width() -> int:
    return min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST)
