"""The rows of instructions in an OpenJ9 trace log. The text stays the JIT's, in Intel's order."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.model.code import Content, Instruction
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.patterns import regex

MOST_ROWS = 100_000

_OBJECT = r"\[ *(?:0x)?[0-9a-fA-F]{8,16}\]"
_ENCODED = regex(rf"""(?x) \n[ \t]*(?:0x)?([0-9a-fA-F]{{8,16}})\ [0-9a-f]{{8}}\ +(?:{_OBJECT}\ +)?
    (?! [0-9a-f ]{{1,30}}+ (?:\n|\Z) )  # a row that is cut off inside its bytes
    (?: ((?:[0-9a-f]{{2}}\ )+) | ((?:[0-9a-f]{{8}}\ )+) )?(\ *)
    (?:\d+\ \t)?  # off x86, the bytecode index
    (\S.*)""")
_UNENCODED = regex(rf"\n ?{_OBJECT}[ \t]+(?:\d+ \t)?(\S.*)")
_COMMENT = regex(r"(?:#|\t;) ")
_LABEL = regex(r"(?:Outlined |Snippet )?Label (L\d+)")
_TARGET = regex(r"\(([0-9A-Fa-f]{8,16})\)|Helper Address = (?:0x)?([0-9A-Fa-f]{8,16})")
_X86_64 = regex(r"\b(?:r[a-d]x|r[sd]i|r[sb]p)\b")
_X86 = regex(r"\be[sb]p\b")
_GUARD = regex(r"vgnop Site:\w+,")
_ROOM_FOR_A_BYTE = 3
"""Spaces. The log cuts an instruction short where its column of bytes ends."""


class _Listing(Struct):
    """A row replaces any earlier one at its address: out-of-line code is listed twice, and all
    code once more after its branches have been relocated."""

    rows: dict[int, Instruction] = {}
    guards: dict[int, dict[str, Instruction]] = {}
    """They take no room until the VM writes a jump over the row at their address."""
    full: set[int] = set()
    """The rows whose bytes fill their column."""
    labels: dict[str, int] = {}
    headings: dict[int, dict[str, None]] = {}

    def add(self, address: int, code: str, words: str, room: str, rest: str) -> None:
        text, comments = _split(rest)
        text = _GUARD.sub("vgnop", text) if "vgnop" in text else text
        if code or words:  # words are in the machine's byte order, which the log does not give
            kind: Content = "data" if text.startswith((".", "dd ", "dq ")) else "code"
            raw = bytes.fromhex(code)
            self.rows[address] = Instruction(address, raw, text, kind=kind, comments=comments)
            if len(room) < _ROOM_FOR_A_BYTE:
                self.full.add(address)
        elif text.startswith("vgnop"):
            guard = Instruction(address, b"", text, comments=comments)
            self.guards.setdefault(address, {})[text] = guard
        elif label := _LABEL.match(text):
            self.labels[label[1]] = address
            if not text.startswith("Label"):
                self.headings.setdefault(address, {})[text] = None
        elif block := next((each for each in comments if "BBStart" in each), None):
            self.headings.setdefault(address, {})[block.removeprefix("fence ")] = None

    def in_order(self) -> Iterator[Instruction]:
        for address, row in sorted(self.rows.items()):
            first, *others = [*self.guards.get(address, {}).values(), row]
            yield replace(first, heading=tuple(self.headings.get(address, ())))
            yield from others


def rows_in(text: str, row: re.Pattern[str], start: int = 0) -> Iterator[re.Match[str]]:
    for count, found in enumerate(row.finditer(text, start)):
        if count == MOST_ROWS:
            raise InputError(
                f"One listing in the trace has more than {MOST_ROWS:,} rows.",
                "Trace that method at a lower optLevel, or with disableInlining.",
            )
        yield found


def encoded(text: str) -> tuple[list[Instruction], str | None]:
    """The code as it is in memory, and its CPU if that shows. Only guards take no room."""
    listing = _Listing()
    for found in rows_in(text, _ENCODED, max(text.find("Post Binary Instr"), 0)):
        address, *columns = found.groups("")
        listing.add(int(address, 16), *columns)
    texts = "\n".join(row.text for row in listing.rows.values())
    cpu = "x86_64" if _X86_64.search(texts) else "x86" if _X86.search(texts) else None
    is_relocated = "Post Relocation Instructions" in text
    return [_finished(listing, row, is_relocated, cpu) for row in listing.in_order()], cpu


def unencoded(text: str) -> list[Instruction]:
    """Instructions that have no addresses yet, numbered from 0."""
    every = (_split(found[1]) for found in rows_in(text, _UNENCODED))
    rows = (row for row in every if row[0] != "assocreg")
    return [
        Instruction(index, b"", words, comments=comments)
        for index, (words, comments) in enumerate(rows)
    ]


@lru_cache(maxsize=4096)  # each row is listed two or three times
def _split(row: str) -> tuple[str, tuple[str, ...]]:
    text, *comments = (" ".join(part.split()) for part in _COMMENT.split(row))
    return text or "?", tuple(filter(None, comments))


def _finished(
    listing: _Listing, row: Instruction, is_relocated: bool, cpu: str | None
) -> Instruction:
    """Its bytes are right, or else left out."""
    text, target = row.text, None
    if (label := _LABEL.search(text)) and label[1] in listing.labels:
        target = listing.labels[label[1]]
        text = text.replace(label[0], hex(target))
    elif text.startswith("call") and (found := _TARGET.search(" ".join(row.comments))):
        target = int(found[1] or found[2], 16)

    is_stale = label and not is_relocated and (target is None or target > row.address)
    is_right = not is_stale and _has_whole_bytes(listing, row, cpu)
    return replace(row, bytes=row.bytes if is_right else b"", text=text, target=target)


def _has_whole_bytes(listing: _Listing, row: Instruction, cpu: str | None) -> bool:
    """The rows of snippets are printed by hand, and some do not fit the bytes beside them."""
    may_be_cut = row.address in listing.full and row.address + len(row.bytes) not in listing.rows
    if not cpu or row.kind != "code" or row.text.startswith(("nop", "vgnop")):
        return not may_be_cut
    return _is_one_instruction(row.bytes, cpu)


@lru_cache(maxsize=4096)
def _is_one_instruction(code: bytes, cpu: str) -> bool:
    first = decoder_for(CPUS[cpu]).first(code, 0) if code else None
    return bool(first and first.certain and first.bytes == code)
