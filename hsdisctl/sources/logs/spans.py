"""Logs are read in pieces and then by offset, so that memory does not follow their size."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from hsdisctl.model.java.names import Pattern

_PIECE = 1024 * 1024
_LONGEST_SPAN = 24 * 1024 * 1024
"""The largest compilations that HotSpot allows itself take a quarter of this."""


class Span(Struct, gc=False):
    path: Path
    start: int
    end: int | None = None
    """None while it is open, and so for the last one in a file that was cut off."""

    def read(self) -> bytes:
        size = _LONGEST_SPAN if self.end is None else min(self.end - self.start, _LONGEST_SPAN)
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.start)
            return file.read(size)

    def text(self) -> str:
        return self.read().decode(errors="replace")


def pieces(file: BinaryIO, kept_together: bytes = b"\n") -> Iterator[tuple[int, bytes]]:
    """Each with its offset. A piece begins with the line break before its first line.

    Pieces are cut only where `kept_together` begins, if it occurs at all.
    """
    offset, rest = -1, b"\n"
    while content := file.read(_PIECE):
        content = rest + content
        cut = content.rfind(kept_together)
        if cut <= 0 and (cut := content.rfind(b"\n")) <= 0:
            cut = len(content)
        yield offset, content[:cut]
        offset, rest = offset + cut, content[cut:]
    yield offset, rest


def may_mention(pattern: Pattern) -> Callable[[bytes], bool]:
    """A quick test that spares parsing most of a log. No text that names such a method fails."""
    spellings = [[_surest_part(text) for text in pair] for pair in pattern.for_jvm()]
    return lambda text: any(name in text and holder in text for holder, name in spellings)


def _surest_part(pattern: str) -> bytes:
    return max(re.findall(r"\w+", pattern, re.ASCII), key=len, default="").encode()
