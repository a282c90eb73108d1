"""Removes what a logger, container or mail program put before each of HotSpot's lines."""

import re
from collections.abc import Iterable, Iterator

from hsdisctl.listing.transport import marks

_ROW = re.compile(r"(?<![^\s>|])(?:  |=>)?0x[0-9a-f]{8,16}: +(?:[0-9a-f]{2,8}|[a-z]{2,9})\s")
_JVM_LINE = re.compile(
    r"""\s*(?: \# | 0x | => | \[[A-Z] | <\w | total\ in | relocation | main\ code | Code:
        | SIG[A-Z] | EXCEPTION_ | Internal\ Error | Native\ memory | JRE\ version | Java\ VM
        | Possible\ reasons | Registers | General\ [pP]urpose | Handler1= | [A-Z]\w{1,2}[= ]+0
        | c[12],\ level | [\d.,]+% )""",
    re.VERBOSE,
)
_OWN_MARGIN = re.compile(r"(?:[\s#?]|[\d.,]++%|[^\0-\x7f]|\.{4}){0,300}+")
"""What a JVM or JMH itself puts before a mark."""
_OWN_END = re.compile(r"(?:# |\.{4})\Z")
_CALENDAR = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM"

_LONGEST_PREFIX = 300
_MOST_PREFIXES = 32
_MOST_LEARNED = 256
_LOOK_AHEAD = 4096
_CONFIRMATIONS = 2


def without_prefixes(pieces: Iterable[str]) -> Iterator[str]:
    """`pieces` are runs of whole lines. A line is held back only while its prefix is in doubt."""
    remover, held = _Remover(), ""
    for piece in pieces:
        text, held = remover.strip(held + piece, is_last=False)
        if text:
            yield text
    if held:
        yield remover.strip(held, is_last=True)[0]


class _Remover:
    """One log can have several prefixes: each container has its own."""

    def __init__(self) -> None:
        self._known: list[re.Pattern[str]] = []
        self._learned = 0
        self._has_markers = False

    def strip(self, text: str, *, is_last: bool) -> tuple[str, str]:
        """The text that is settled, and the rest."""
        for prefix in self._known:
            text = prefix.sub("", text)
        while self._learned < _MOST_LEARNED:
            for start, sample in self._candidates(text):
                ahead = text[start : start + _LOOK_AHEAD]
                following = ahead.splitlines()[1:]
                shape = _shape_of(sample)
                needed = min(_CONFIRMATIONS, len(following)) if is_last else _CONFIRMATIONS
                if _confirmations(shape, following) >= needed:
                    break
                if not is_last and len(ahead) < _LOOK_AHEAD:
                    return text[:start], text[start:]
            else:
                return text, ""
            self._known = [*self._known[1 - _MOST_PREFIXES :], shape]
            self._learned += 1
            text = shape.sub("", text)
        return text, ""

    def _candidates(self, text: str) -> Iterator[tuple[int, str]]:
        """Where each line starts that has something before HotSpot's text, and that something."""
        offsets = marks.offsets(text)
        self._has_markers = self._has_markers or bool(offsets)
        # A paste of bare rows. In a log, a program may print such rows itself.
        if not self._has_markers and not self._known and (row := _ROW.search(text)):
            offsets = [row.start()]
        for at in offsets:
            start = text.rfind("\n", max(at - _LONGEST_PREFIX - 1, 0), at) + 1
            if 0 < at - start <= _LONGEST_PREFIX and not _OWN_MARGIN.fullmatch(text, start, at):
                yield start, _OWN_END.sub("", text[start:at])


def _shape_of(sample: str) -> re.Pattern[str]:
    """Numbers, dates and the spaces that align them change from line to line."""
    mark = sample.strip(" ")
    shape = re.sub(r"(?:\\ )+", " +", re.sub(r"\d+", r"\\d+", re.escape(mark)))
    shape = re.sub(r"\\\t\Z", r"(?:\\t|$)", shape)
    shape = re.sub(rf"\b(?:{_CALENDAR})\b", f"(?:{_CALENDAR})", shape)
    gap = max(len(sample) - len(sample.rstrip(" ")), 0 if mark.endswith("\t") else 1)
    return re.compile(rf"(?m)^ *+{shape}[ \t]{{0,{gap}}}")


def _confirmations(shape: re.Pattern[str], lines: list[str]) -> int:
    """Output that merely broke into one of HotSpot's lines does not come before the next ones."""
    prefixed = ((line, shape.match(line)) for line in lines)
    return sum(bool(found and _JVM_LINE.match(line, found.end())) for line, found in prefixed)
