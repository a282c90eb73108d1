"""Words with which a JVM starts a line. Whatever surrounds one was probably added on the way."""

from collections.abc import Iterator

MARKS = (
    "[MachCode]",
    "Compiled method (",
    "Decoding compiled method",
    "[Hottest Region ",
    "<hotspot_log ",
    "A fatal error has been",
    "An unexpected error has been",
    "There is insufficient memory",
    "Instructions: (pc=",
    "J9Generic_Signal_Number=",
    "siginfo: si_signo",
)


def offsets(text: str) -> list[int]:
    return sorted(at for mark in MARKS for at in _occurrences(mark, text))


def are_in(text: str) -> bool:
    return any(mark in text for mark in MARKS)


def _occurrences(mark: str, text: str) -> Iterator[int]:
    at = text.find(mark)
    while at >= 0:
        yield at
        at = text.find(mark, at + 1)
