"""Where to cut a block that is too long for one page, so that both parts read as the whole does."""

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.listing.decoder import decoder_for
from hsdisctl.listing.hotspot import headers, hexrows
from hsdisctl.listing.hotspot.headers import Header
from hsdisctl.model.isa.cpus import Cpu
from hsdisctl.patterns import regex

_ROW = regex(r"(?m)^(?:[ \t]*(?:\[[A-Z].*\]|#.*)\n){0,20}.{0,100}?\b0x([0-9a-fA-F]{8,16}):\s")
"""A row of code, with the labels above it."""
_NEAR = 16 * 1024
"""How much of the block's code is looked at, at either end."""


class PageSplit(Struct, frozen=True):
    offset: int
    header: Header
    """For the part below the split."""


def find(text: str, start: int, cpu: Cpu | None, resumed: Header | None) -> PageSplit | None:
    """Near the end of the text, if the block that begins at `start` has rows there.

    `resumed` is the block's header, if the text itself begins at a split.
    """
    if not _ROW.search(text, len(text) - _NEAR) or not (first := _ROW.search(text, start)):
        return None
    offsets: dict[int, int] = {}
    for row in _ROW.finditer(text, max(len(text) - _NEAR, first.end())):
        offsets.setdefault(int(row[1], 16), row.start())
    addresses = list(offsets)[1:]  # the first may have lines above the part that was searched
    if not addresses:
        return None

    top = text[start : first.start() + _NEAR]  # a switch's table may make the header long
    header = resumed or _header(top, first.start() - start, first[1])
    rows = text[offsets[addresses[0]] :]
    starts = _instruction_starts(rows, cpu) if cpu and hexrows.ROW.search(rows) else {*addresses}
    address = next((each for each in reversed(addresses) if each in starts), addresses[-1])
    known = (*header.starts, address) if address in starts else header.starts
    below = replace(header, offset=0, starts=known, is_resumed=True)
    return PageSplit(offsets[address], replace(below, code_start=header.code_start and address))


def _header(text: str, first_row: int, digits: str) -> Header:
    header = headers.read(text[:first_row], int(digits, 16))
    return replace(header, origin=headers.with_signature(header.origin, headers.unescape(text)))


def _instruction_starts(rows: str, cpu: Cpu) -> set[int]:
    runs = hexrows.parse(rows, cpu).runs.items()
    code = (each for at, run in runs for each in decoder_for(cpu).decode(bytes(run), at))
    return {each.address for each in code if each.certain}
