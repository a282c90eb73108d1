"""Rules out most of a log by its bytes, so that only the rest is parsed."""

import re
from collections.abc import Callable

from hsdisctl.model.java.names import Pattern


def may_mention(pattern: Pattern) -> Callable[[bytes], bool]:
    """A test that is true of any text which names such a method, however it is escaped."""
    spellings = [[_surest_part(text) for text in pair] for pair in pattern.for_jvm()]
    return lambda text: any(name in text and holder in text for holder, name in spellings)


def _surest_part(pattern: str) -> bytes:
    return max(re.findall(r"\w+", pattern, re.ASCII), key=len, default="").encode()
