"""Reads the file that -XX:+LogCompilation writes, even if it is cut off."""

from pathlib import Path

from hsdisctl.patterns import regex
from hsdisctl.sources.logs.spans import Span

START = regex(r"(?m)^<(?:hotspot_log|nmethod compile_id|task compile_id)")
"""Finds such a log in a text, even if its top was not pasted."""

_AS_WRITTEN = regex(rb"<\?xml [^>]*>\r?\n<hotspot_log ")


def is_as_written(file: Path) -> bool:
    """Whether it is such a log, and nothing has been done to it."""
    return file.is_file() and _AS_WRITTEN.match(Span(file, 0, 200).read()) is not None


def is_closed(file: Path) -> bool:
    """Whether the JVM wrote its last line. Only the end is read."""
    return b"</hotspot_log>" in Span(file, max(file.stat().st_size - 100, 0)).read()
