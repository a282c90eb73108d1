"""Removes what a logger, container or mail program put before each of the JVM's lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, starmap

from msgspec import Struct

from hsdisctl.errors import InputError
from hsdisctl.listing.transport import marks
from hsdisctl.listing.transport.containers import ReportSorter
from hsdisctl.patterns import regex

_ROW = regex(r"0x(?<![^\s>|]0x)[0-9a-f]{8,16}: +(?:[0-9a-f]{2,8}|[a-z]{2,9})\s")
_JVM_LINE = regex(
    r"""\s*(?: \# | 0x | => | \[[A-Z] | <\w | total\ in | relocation | main\ code | Code:
        | SIG[A-Z] | EXCEPTION_ | Internal\ Error | Native\ memory | JRE\ version | Java\ VM
        | Possible\ reasons | Registers | General\ [pP]urpose | Handler1= | [A-Z]\w{1,2}[= ]+0
        | c[12],\ level | [\d.,]+% )""",
    re.VERBOSE,
)
_OWN_MARGIN = regex(r"(?>(?:[\s#?]|[\d.,]++%|[^\0-\x7f]|\.{4}|=>){0,300})")
"""What a JVM or JMH itself puts before a mark."""
_OWN_END = regex(r"(?:# |\.{4}|=>)\Z")
_HEX_ID = r"\b[0-9a-f]{6,}(?:-[0-9a-f]{4,})*\b"
_CALENDAR = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM"
_CHANGING = regex(rf"({_HEX_ID})|(\d+)|\b({_CALENDAR})\b|( +)|(\t\Z)|.")
_NOT_OF_THE_SOURCE = regex(
    rf"\S*\d:\d\d\S*|\b(?:{_CALENDAR})\b|(?<![\w-]){_HEX_ID}|(?<![\w\[.-])\d[\d./-]*|\s"
)
"""Times, request ids and line numbers. What is left of a prefix names a container or process."""

_LONGEST_PREFIX = 300
_MOST_AT_ONCE = 1024
_LOOK_AHEAD = 4096
_CONFIRMATIONS = 2
_BEFORE_A_BANNER = 64
"""Lines that other containers may write between a report's first line and its banner."""


def without_prefixes(pieces: Iterable[str]) -> Iterator[str]:
    """`pieces` are runs of whole lines. A line is held back only while its prefix is in doubt."""
    remover, reports = _Remover(), ReportSorter()
    held = original = ""
    for piece in chain(filter(None, pieces), [""]):
        text, held = remover.strip(held, piece, is_last=not piece)
        original += piece
        if text != original[: len(text)]:
            lines = zip(original.split("\n"), text.split("\n")[:-1], strict=False)
            if reports.must_see(text):
                text = reports.sorted((_source(whole, line), line) for whole, line in lines)
            else:
                reports.note_writers(starmap(_source, deque(lines, maxlen=_BEFORE_A_BANNER)))
        original = _last_lines(original, held.count("\n"))
        if text:
            yield text
    if rest := reports.rest():
        yield rest


def _last_lines(text: str, count: int) -> str:
    return "\n".join(text.rsplit("\n", count + 1)[-count - 1 :])


def _source(whole: str, line: str) -> str:
    """Who wrote it, by its prefix."""
    return _NOT_OF_THE_SOURCE.sub("", whole.removesuffix(line))


class _Prefix(Struct, frozen=True):
    pattern: re.Pattern[str]
    word: str
    """Text that every line with this prefix has, which is much quicker to look for."""
    outline: str
    """A pattern that the other containers' prefixes fit too, or nothing."""


class _Candidate(Struct, frozen=True):
    line: int
    sample: str
    """What stands on that line before the JVM's text."""
    needs_every_line: bool = False
    """Whether the lines below may be of any kind, so that all of them must have the prefix."""


class _Remover:
    """One log can have several prefixes: each container has its own."""

    def __init__(self) -> None:
        self._known: deque[_Prefix] = deque(maxlen=_MOST_AT_ONCE)
        self._has_marks = False
        self._has_begun = False

    def strip(self, held: str, text: str, *, is_last: bool) -> tuple[str, str]:
        """The text that is settled, and the rest."""
        for prefix in self._known:
            if prefix.word in text:
                text = prefix.pattern.sub("", text)
        text = held + text
        for _ in range(_MOST_AT_ONCE):
            for candidate in self._candidates(text):
                if self._is_like_known(candidate.sample):
                    break
                ahead = text[candidate.line : candidate.line + _LOOK_AHEAD]
                if _is_confirmed(candidate, ahead.split("\n")[1:-1], is_last):
                    break
                if not is_last and len(ahead) < _LOOK_AHEAD:
                    return text[: candidate.line], text[candidate.line :]
            else:
                self._has_begun = True
                return text, ""
            self._known.append(_prefix_like(candidate.sample))
            text = self._known[-1].pattern.sub("", text)
        raise InputError(
            f"The JVM's lines have more than {_MOST_AT_ONCE:,} different prefixes in one place.",
            "Export the log without them, or give each container's log as a file of its own.",
        )

    def _is_like_known(self, sample: str) -> bool:
        """Among many containers, the next lines of this one may be far below."""
        outline = _outline(sample)
        return bool(outline) and sum(each.outline == outline for each in self._known) > 1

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
    prefix = _prefix_like(candidate.sample)
    shape = re.compile(f"{prefix.pattern.pattern}|^{prefix.outline or '(?!)'}")
    lines = [(line, shape.match(line)) for line in below if shape.sub("", line).strip()]
    needed = min(_CONFIRMATIONS, len(lines)) if is_last else _CONFIRMATIONS
    if candidate.needs_every_line:
        return len(lines) >= max(needed, 1) and all(found for _, found in lines[:5])
    return (
        sum(bool(found and _JVM_LINE.match(line, found.end())) for line, found in lines) >= needed
    )


def _prefix_like(sample: str) -> _Prefix:
    """Numbers, ids, dates and the spaces that align them change from line to line."""
    if sample.isspace():
        return _Prefix(re.compile(f"(?m)^{re.escape(sample)}"), sample, "")
    mark = sample.strip(" ")
    parts = list(_CHANGING.finditer(mark))
    changing = (r"[0-9a-f]+(?:-[0-9a-f]+)*", r"\d+", f"(?:{_CALENDAR})", " +", r"(?:\t|$)")
    shape = "".join(
        changing[it.lastindex - 1] if it.lastindex else re.escape(it[0]) for it in parts
    )
    fixed = "".join("\n" if it.lastindex else it[0] for it in parts).split("\n")
    gap = max(len(sample) - len(sample.rstrip(" ")), 0 if mark.endswith("\t") else 1)
    pattern = re.compile(rf"(?m)^ *+{shape}[ \t]{{0,{gap}}}")
    return _Prefix(pattern, max(fixed, key=len), _outline(sample))


def _outline(sample: str) -> str:
    """Only `[name]` and `name |` have enough punctuation to be known by it."""
    if not re.search(r"\w(?:\]| *\|)", sample):
        return ""
    return r"[\w.-]++ *".join(map(re.escape, re.split(r"[\w.-]+ *", sample)))
