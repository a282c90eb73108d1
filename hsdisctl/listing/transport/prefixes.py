"""Removes what a logger, container or mail program put before each of the JVM's lines."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from hsdisctl.listing.transport import marks

_ROW = re.compile(r"0x(?<![^\s>|]0x)[0-9a-f]{8,16}: +(?:[0-9a-f]{2,8}|[a-z]{2,9})\s")
_JVM_LINE = re.compile(
    r"""\s*(?: \# | 0x | => | \[[A-Z] | <\w | total\ in | relocation | main\ code | Code:
        | SIG[A-Z] | EXCEPTION_ | Internal\ Error | Native\ memory | JRE\ version | Java\ VM
        | Possible\ reasons | Registers | General\ [pP]urpose | Handler1= | [A-Z]\w{1,2}[= ]+0
        | c[12],\ level | [\d.,]+% )""",
    re.VERBOSE,
)
_OWN_MARGIN = re.compile(r"(?:[\s#?]|[\d.,]++%|[^\0-\x7f]|\.{4}|=>){0,300}+")
"""What a JVM or JMH itself puts before a mark."""
_OWN_END = re.compile(r"(?:# |\.{4}|=>)\Z")
_CALENDAR = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM"

_LONGEST_PREFIX = 300
_MOST_AT_ONCE = 32
_MOST_IN_ALL = 128
_LOOK_AHEAD = 4096
_CONFIRMATIONS = 2


def without_prefixes(pieces: Iterable[str]) -> Iterator[str]:
    """`pieces` are runs of whole lines. A line is held back only while its prefix is in doubt."""
    remover, held = _Remover(), ""
    for piece in pieces:
        text, held = remover.strip(held, piece, is_last=False)
        if text:
            yield text
    if held:
        yield remover.strip(held, "", is_last=True)[0]


class _Candidate(Struct, frozen=True):
    line: int
    sample: str
    """What stands on that line before the JVM's text."""
    needs_every_line: bool = False
    """Whether the lines below may be of any kind, so that all of them must have the prefix."""


class _Remover:
    """One log can have several prefixes: each container has its own."""

    def __init__(self) -> None:
        self._known: list[re.Pattern[str]] = []
        self._has_marks = False
        self._has_begun = False

    def strip(self, held: str, text: str, *, is_last: bool) -> tuple[str, str]:
        """The text that is settled, and the rest."""
        for prefix in self._known[-_MOST_AT_ONCE:]:
            text = prefix.sub("", text)
        text = held + text
        while len(self._known) < _MOST_IN_ALL:
            for candidate in self._candidates(text):
                ahead = text[candidate.line : candidate.line + _LOOK_AHEAD]
                if _is_confirmed(candidate, ahead.split("\n")[1:-1], is_last):
                    break
                if not is_last and len(ahead) < _LOOK_AHEAD:
                    return text[: candidate.line], text[candidate.line :]
            else:
                break
            self._known.append(_shape_of(candidate.sample))
            text = self._known[-1].sub("", text)
        self._has_begun = True
        return text, ""

    def _candidates(self, text: str) -> Iterator[_Candidate]:
        offsets = marks.offsets(text)
        self._has_marks = self._has_marks or bool(offsets)
        for at in offsets:
            start, before = _before(text, at)
            if is_indent := before.removesuffix("# ").isspace() and not self._known:
                yield _Candidate(start, before.removesuffix("# "), needs_every_line=True)
            if not is_indent and not _OWN_MARGIN.fullmatch(before):
                yield _Candidate(start, _OWN_END.sub("", before))
        if self._has_marks or self._known:
            return
        # What follows is for a paste. In a log, a program may print such lines itself.
        if not self._has_begun and (at_log_line := marks.log_line(text)):
            start, before = _before(text, at_log_line)
            if not _OWN_MARGIN.fullmatch(before):
                yield _Candidate(start, before, needs_every_line=True)
        if row := _ROW.search(text):
            start, before = _before(text, row.start())
            if not _OWN_MARGIN.fullmatch(before):
                yield _Candidate(start, _OWN_END.sub("", before).rstrip(" "))


def _before(text: str, at: int) -> tuple[int, str]:
    """Where the line starts, and its text up to `at` unless that is too long for a prefix."""
    start = text.rfind("\n", max(at - _LONGEST_PREFIX - 1, 0), at) + 1
    return start, text[start:at] if at - start <= _LONGEST_PREFIX else ""


def _is_confirmed(candidate: _Candidate, below: list[str], is_last: bool) -> bool:
    """Output that merely broke into one of the JVM's lines does not come before the next ones."""
    shape = _shape_of(candidate.sample)
    lines = [(line, shape.match(line)) for line in below if shape.sub("", line).strip()]
    needed = min(_CONFIRMATIONS, len(lines)) if is_last else _CONFIRMATIONS
    if candidate.needs_every_line:
        return len(lines) >= max(needed, 1) and all(found for _, found in lines[:5])
    return (
        sum(bool(found and _JVM_LINE.match(line, found.end())) for line, found in lines) >= needed
    )


def _shape_of(sample: str) -> re.Pattern[str]:
    """Numbers, dates and the spaces that align them change from line to line."""
    if sample.isspace():
        return re.compile(f"(?m)^{re.escape(sample)}")
    mark = sample.strip(" ")
    shape = re.sub(r"(?:\\ )+", " +", re.sub(r"\d+", r"\\d+", re.escape(mark)))
    shape = re.sub(r"\\\t\Z", r"(?:\\t|$)", shape)
    shape = re.sub(rf"\b(?:{_CALENDAR})\b", f"(?:{_CALENDAR})", shape)
    gap = max(len(sample) - len(sample.rstrip(" ")), 0 if mark.endswith("\t") else 1)
    return re.compile(rf"(?m)^ *+{shape}[ \t]{{0,{gap}}}")
