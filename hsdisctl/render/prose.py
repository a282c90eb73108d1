"""Sentences, wrapped to the terminal."""

import shutil
import textwrap
from collections.abc import Iterator

from hsdisctl.render.text import Line

WIDEST = 100


def paragraph(text: str, indent: str) -> Iterator[Line]:
    for line in wrapped(text, len(indent)):
        yield [indent, line]


def wrapped(text: str, margin: int) -> list[str]:
    """A flag or a path is never broken, so that it can be copied."""
    room = max(width() - margin, 20)
    return textwrap.wrap(text, room, break_on_hyphens=False, break_long_words=False) or [""]


def width() -> int:
    return min(shutil.get_terminal_size((WIDEST, 24)).columns, WIDEST)
