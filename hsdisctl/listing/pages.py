"""Cuts a log into pages that can each be read alone, in little memory or in another process."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from hsdisctl.isa.cpus import Cpu
from hsdisctl.listing import cpus
from hsdisctl.listing.hotspot import hexrows
from hsdisctl.listing.openj9 import trace as openj9

LONGEST_PAGE = 8 * 1024 * 1024

_CRASH_BANNERS = (
    "# A fatal error has been",
    "# An unexpected error has",
    "# There is insufficient memory",
)
_CRASH_MARKS = (*_CRASH_BANNERS, "Instructions: (pc=")
_CRASH_BANNER = re.compile(rf"(?m)^(?:[ \t]*#[ \t]*\n)?[ \t]*(?:{'|'.join(_CRASH_BANNERS)})")
_CLOSERS = ("[/MachCode]", "[/Disassembly]")
_METHOD_HEADERS = ("Compiled method (", "Decoding compiled method", "[Hottest Region ")
_OPENING = re.compile(
    r"Compiled method \(|Decoding |\[(?:MachCode|Disas|0x|Hottest Region )|0x[0-9a-fA-F]{8,16}:"
)
_HEX_ROW = re.compile(
    r"0x([0-9a-fA-F]{8,16}):[ \t]+[0-9a-fA-F]{2,8}(?:[ \t|]+[0-9a-fA-F]{2,8})*[ \t|]*\n"
)
_SAMPLED_ROWS = 1000


@dataclass(frozen=True)
class Page:
    text: str
    cpu: Cpu | None
    is_crash: bool = False
    is_whole_log: bool = False
    is_openj9: bool = False


def paginate(pieces: Iterable[str], chosen: Cpu | None = None) -> Iterator[Page]:
    """`pieces` are runs of whole lines. A `chosen` CPU overrules the log."""
    rest = iter(pieces)
    first = next(rest, "")
    if openj9.is_trace(first):
        for compilation in openj9.compilations(chain([first], rest)):
            yield Page(compilation, None, is_openj9=True)
    else:
        yield from _hotspot_pages(chain([first], rest), chosen)


def _hotspot_pages(pieces: Iterable[str], chosen: Cpu | None) -> Iterator[Page]:
    cpu, pending, is_first = chosen, "", True
    for piece in pieces:
        pending += piece
        cpu = cpu or cpus.stated_cpu(piece) or _guess_cpu(pending)
        cut = _safe_cut(pending) if cpu or not _HEX_ROW.search(pending) else 0
        if len(pending) - cut > LONGEST_PAGE:
            cut = len(pending)
        if cut:
            yield from _pages(pending[:cut], chosen, cpu, is_whole_log=False)
            is_first = is_first and not _OPENING.search(pending, 0, cut)
            pending = pending[cut:]
    if pending:
        yield from _pages(pending, chosen, cpu, is_whole_log=is_first)


def _pages(text: str, chosen: Cpu | None, cpu: Cpu | None, is_whole_log: bool) -> Iterator[Page]:
    """One page, or one for each crash report and one for the code above the first."""
    if not _holds_crash(text):
        yield Page(text, cpu, is_whole_log=is_whole_log)
        return
    banners = [found.start() for found in _CRASH_BANNER.finditer(text)]
    if banners and not _OPENING.search(text, 0, banners[0]):
        del banners[0]  # mere prose above a report must not come before its answer
    for start, end in pairwise([0, *banners, len(text)]):
        part = text[start:end]
        # Above a report, prose may quote its banner.
        is_crash = _holds_crash(part) if start or not banners else _is_report(part)
        yield Page(part, chosen or cpus.stated_cpu(part) or cpu, is_crash)


def _is_report(text: str) -> bool:
    return "Instructions: (pc=" in text or _CRASH_BANNER.search(text) is not None


def _holds_crash(text: str) -> bool:
    return any(mark in text for mark in _CRASH_MARKS)


def _safe_cut(text: str) -> int:
    """How much of the text is complete, whatever comes next."""
    if _holds_crash(text):
        return 0
    closed = max(text.rfind(closer) for closer in _CLOSERS)
    opening = _OPENING.search(text, closed + 1)
    if not opening:
        return len(text)
    # Before JDK 13 nothing closes a method but the next one.
    headers = (text.rfind(header, opening.start()) for header in _METHOD_HEADERS)
    last_start = next((offset for offset in headers if offset >= 0), opening.start())
    return text.rfind("\n", 0, last_start) + 1


def _guess_cpu(text: str) -> Cpu | None:
    rows = [row for row, _ in zip(_HEX_ROW.finditer(text), range(_SAMPLED_ROWS), strict=False)]
    if not rows:
        return None
    sample = "".join(row[0] for row in rows)
    bits = 64 if len(rows[-1][1]) > 8 else 32
    return cpus.cpu_of_code(bits, lambda cpu: b"".join(hexrows.parse(sample, cpu).runs.values()))
