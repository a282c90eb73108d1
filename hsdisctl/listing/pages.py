"""Cuts a log into pages that can each be read alone, in little memory or in another process."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.listing import cpus
from hsdisctl.listing.crash import banners
from hsdisctl.listing.hotspot import hexrows, page_splits
from hsdisctl.listing.hotspot.headers import Header
from hsdisctl.listing.openj9 import trace as openj9
from hsdisctl.listing.source import CutOffError
from hsdisctl.model.isa.cpus import Cpu
from hsdisctl.patterns import regex

LONGEST_PAGE = 512 * 1024
"""A block that is longer is read in parts. Decoded, hex takes some fifty times its size."""
LONGEST_REPORT = 16 * 1024 * 1024
"""Tens of thousands of threads or mappings make a crash report this long."""

_MOST_CODE_IN_REPORT = 2 * LONGEST_PAGE
_CLOSERS = ("[/MachCode]", "[/Disassembly]")
_METHOD_HEADERS = ("Compiled method (", "Decoding compiled method", "[Hottest Region ")
_OPENING = regex(
    r"""Compiled\ method\ \( | Decoding\  | \#\ \{method\} | 0x[0-9a-fA-F]{8,16}:
      | \[(?: MachCode | Disas | 0x | Hottest\ Region | (?:Verified\ )?Entry\ Point )""",
    re.VERBOSE,
)
_ROW = regex(r"0x[0-9a-fA-F]{8,16}:[^;\n]*")
_DUMP_TITLE = "Instructions: (pc="
_SAMPLED_ROWS = 1000


class Page(Struct, frozen=True):
    text: str
    cpu: Cpu | None
    is_crash: bool = False
    is_whole_log: bool = False
    """Whether the log has no other code. Only then are bare rows of bytes taken for code."""
    is_openj9: bool = False
    resumes: Header | None = None
    """Of the block that the page before was cut inside."""
    stops_short: bool = False
    """Whether the next page resumes this one's last block."""


def paginate(
    pieces: Iterable[str], chosen: Cpu | None = None, by_compilation: bool = True
) -> Iterator[Page]:
    """`pieces` are runs of whole lines. A `chosen` CPU overrules the log.

    Only `by_compilation` can OpenJ9's pages be read as blocks, but then they may be large.
    """
    rest = iter(pieces)
    first = next(rest, "")
    if openj9.is_trace(first):
        trace = chain([first], rest)
        for text in openj9.compilations(trace) if by_compilation else trace:
            yield Page(text, None, is_openj9=True)
        return
    pager = _Pager(chosen)
    try:
        for piece in chain([first], rest):
            for part in _page_sized(piece):
                yield from pager.feed(part)
    except CutOffError:
        yield from pager.finish()
        raise
    yield from pager.finish()


class _Pager:
    def __init__(self, chosen: Cpu | None) -> None:
        self._chosen = self._cpu = chosen
        self._pending = ""
        self._has_report = False
        self._code_in_report = 0
        self._has_given_code = False
        self._resumes: Header | None = None

    def feed(self, piece: str) -> Iterator[Page]:
        self._pending += piece
        self._cpu = self._cpu or cpus.stated_cpu(piece) or _guess_cpu(piece)
        self._has_report = self._has_report or banners.holds_report(piece)
        if self._has_report:
            self._code_in_report += sum(map(len, _ROW.findall(piece)))
            yield from self._reports(is_last=False)
        if not self._has_report:
            yield from self._code()

    def finish(self) -> Iterator[Page]:
        self._cpu = self._cpu or _guess_cpu(self._pending)
        if self._has_report:
            yield from self._reports(is_last=True)
        if self._pending:
            yield replace(self._take(len(self._pending)), is_whole_log=not self._has_given_code)

    def _reports(self, is_last: bool) -> Iterator[Page]:
        """A page for each report that has ended, and one for whatever stands above each."""
        parts = list(_around_reports(self._pending))
        for number, (text, is_report, has_ended) in enumerate(parts, 1):
            is_open = number == len(parts) and not (has_ended or is_last)
            if is_open and not is_report:
                break
            if is_open and not self._report_is_full():
                return
            page = self._take_unfinished() if is_open else self._take(len(text))
            cpu = self._chosen or cpus.stated_cpu(text) or self._cpu or _guess_cpu(text)
            self._has_given_code = True
            yield replace(page, cpu=cpu, is_crash=is_report)
        self._has_report, self._code_in_report = False, 0

    def _report_is_full(self) -> bool:
        return len(self._pending) > LONGEST_REPORT or self._code_in_report > _MOST_CODE_IN_REPORT

    def _code(self) -> Iterator[Page]:
        waits_for_cpu = not self._cpu and hexrows.ROW.search(self._pending)
        cut = 0 if waits_for_cpu else _complete(self._pending)
        if cut:
            page = self._take(cut)
            self._has_given_code = self._has_given_code or bool(_OPENING.search(page.text))
            yield page
        if len(self._pending) > LONGEST_PAGE:
            self._cpu = self._cpu or _guess_cpu(self._pending)
            page = self._take_unfinished()
            self._has_given_code = self._has_given_code or not page.stops_short
            yield replace(page, is_whole_log=not self._has_given_code)

    def _take_unfinished(self) -> Page:
        """All that is pending, but for the last rows of a block that goes on."""
        start = _complete(self._pending)
        seam = page_splits.find(self._pending, start, self._cpu, None if start else self._resumes)
        if not seam:
            return self._take(start if _is_header(self._pending, start) else len(self._pending))
        page = replace(self._take(seam.offset), stops_short=True)
        self._resumes = seam.header
        return page

    def _take(self, size: int) -> Page:
        page = Page(self._pending[:size], self._cpu, resumes=self._resumes)
        self._pending, self._resumes = self._pending[size:], None
        return page


def _page_sized(piece: str) -> Iterator[str]:
    """One line of HTML or JSON may have held a whole log."""
    start = 0
    while start < len(piece):
        end = piece.find("\n", start + LONGEST_PAGE) + 1 or len(piece)
        yield piece[start:end]
        start = end


def _around_reports(text: str) -> Iterator[tuple[str, bool, bool]]:
    """The text in parts, each with whether it is a report and whether that has ended."""
    starts = banners.report_starts(text)
    is_prose_above = bool(starts) and not _OPENING.search(text, 0, starts[0])
    # Mere prose goes with the report, so that it does not come before the answer.
    for start, end in pairwise([0, *starts[is_prose_above:], len(text)]):
        part = text[start:end]
        if starts and not banners.is_report(part):
            yield part, False, False
            continue
        size = banners.report_end(part)
        # People paste the summary from the console, and below it the sections that matter.
        if size and _DUMP_TITLE not in part[:size] and _DUMP_TITLE in part[size:]:
            size = (further := banners.report_end(part[size:])) and size + further
        yield part[:size], True, size is not None
        if size and part[size:]:
            yield part[size:], banners.is_report(part[size:]), False


def _complete(text: str) -> int:
    """How much of the text is complete, whatever comes next."""
    closed = max(text.rfind(closer) for closer in _CLOSERS)
    opening = _OPENING.search(text, closed + 1)
    if not opening:
        return len(text)
    # Before JDK 13 nothing closes a method but the next one.
    headers = (text.rfind(header, opening.start()) for header in _METHOD_HEADERS)
    last_start = next((offset for offset in headers if offset >= 0), opening.start())
    return text.rfind("\n", 0, last_start) + 1


def _is_header(text: str, start: int) -> bool:
    """Whether a method has only just begun there, below other text."""
    return start > 0 and len(text) - start < LONGEST_PAGE


def _guess_cpu(text: str) -> Cpu | None:
    rows = list(islice(hexrows.ROW.finditer(text), _SAMPLED_ROWS))
    if not rows:
        return None
    sample = "".join(row[0] for row in rows)
    bits = 64 if len(rows[-1][1]) > 8 else 32
    return cpus.cpu_of_code(bits, lambda cpu: b"".join(hexrows.parse(sample, cpu).runs.values()))
