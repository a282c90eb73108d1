"""Words with which a JVM starts a line. Whatever surrounds one was probably added on the way."""

import re
from collections.abc import Iterator

_METHOD = "ed method "
_CRASH = " error has been"
_OTHERS = (
    "[MachCode]",
    "[Hottest Region ",
    "<hotspot_log ",
    "There is insufficient memory",
    "Instructions: (pc=",
    "J9Generic_Signal_Number=",
    "siginfo: si_signo",
)
_LEADS = {
    _METHOD: re.compile(r"(?:Compil|Decoding compil)\Z"),
    _CRASH: re.compile(r"An? (?:fatal|unexpected)\Z"),
}
"""The marks that matter most share these endings, so that one search finds several."""
_LONGEST_LEAD = 15
_MANY_METHODS = 8


def offsets(text: str) -> list[int]:
    """Each search is a pass over the log, so text that is full of methods gets only two."""
    found = [
        lead.start()
        for ending, pattern in _LEADS.items()
        for at in _occurrences(ending, text)
        if (lead := pattern.search(text, max(at - _LONGEST_LEAD, 0), at))
    ]
    if len(found) < _MANY_METHODS:
        found += (at for mark in _OTHERS for at in _occurrences(mark, text))
    return sorted(found)


def are_in(text: str) -> bool:
    return bool(offsets(text))


def _occurrences(mark: str, text: str) -> Iterator[int]:
    at = text.find(mark)
    while at >= 0:
        yield at
        at = text.find(mark, at + 1)
