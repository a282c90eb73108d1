"""The rows of instructions in an OpenJ9 trace log. The text stays the JIT's, in Intel's order."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.model.code import Content, Instruction

MOST_ROWS = 100_000

_OBJECT = r"\[ *(?:0x)?[0-9a-fA-F]{8,16}\]"
_ENCODED = rf"""(?x) \n[ \t]*(?:0x)?([0-9a-fA-F]{{8,16}})\ [0-9a-f]{{8}}\ +(?:{_OBJECT}\ +)?
    (?: ((?:[0-9a-f]{{2}}\ )+) | ((?:[0-9a-f]{{8}}\ )+) )?\ *
    (?:\d+\ \t)?  # off x86, the bytecode index
    (\S.*)"""
_UNENCODED = rf"\n ?{_OBJECT}[ \t]+(?:\d+ \t)?(\S.*)"
_COMMENT = re.compile(r"(?:#|\t;) ")
_LABEL = re.compile(r"(?:Outlined |Snippet )?Label (L\d+)")
_TARGET = re.compile(r"\(([0-9A-Fa-f]{8,16})\)|Helper Address = (?:0x)?([0-9A-Fa-f]{8,16})")
_X86_64 = re.compile(r"\b(?:r[a-d]x|r[sd]i|r[sb]p)\b")
_X86 = re.compile(r"\be[sb]p\b")
_BYTES_IN_COLUMN = 11
"""The log cuts longer instructions short."""


class _Listing(Struct):
    """A row replaces any earlier one at its address: out-of-line code is listed twice, and all
    code once more after its branches have been relocated."""

    rows: dict[int, Instruction] = {}
    labels: dict[str, int] = {}
    headings: dict[int, dict[str, None]] = {}

    def add(self, address: int, code: str, words: str, rest: str) -> None:
        text, comments = _split(rest)
        if code or words:  # words are in the machine's byte order, which the log does not give
            kind: Content = "data" if text.startswith((".", "dd ", "dq ")) else "code"
            raw = bytes.fromhex(code)
            self.rows[address] = Instruction(address, raw, text, kind=kind, comments=comments)
        elif label := _LABEL.match(text):
            self.labels[label[1]] = address
            if not text.startswith("Label"):
                self.headings.setdefault(address, {})[text] = None
        elif block := next((each for each in comments if "BBStart" in each), None):
            self.headings.setdefault(address, {})[block.removeprefix("fence ")] = None


def rows_in(text: str, row: str, start: int = 0) -> Iterator[re.Match[str]]:
    for count, found in enumerate(re.compile(row).finditer(text, start)):
        if count == MOST_ROWS:
            raise InputError(
                f"One listing in the trace has more than {MOST_ROWS:,} rows.",
                "Trace that method at a lower optLevel, or with disableInlining.",
            )
        yield found


def encoded(text: str) -> tuple[list[Instruction], str | None]:
    """The code as it is in memory, and its CPU if that shows. Rows without bytes are left out."""
    listing = _Listing()
    for found in rows_in(text, _ENCODED, max(text.find("Post Binary Instr"), 0)):
        address, *columns = found.groups("")
        listing.add(int(address, 16), *columns)
    is_relocated = "Post Relocation Instructions" in text
    code = [_finished(listing, address, is_relocated) for address in sorted(listing.rows)]
    texts = "\n".join(row.text for row in code)
    return code, "x86_64" if _X86_64.search(texts) else "x86" if _X86.search(texts) else None


def unencoded(text: str) -> list[Instruction]:
    """Instructions that have no addresses yet, numbered from 0."""
    every = (_split(found[1]) for found in rows_in(text, _UNENCODED))
    rows = (row for row in every if row[0] != "assocreg")
    return [
        Instruction(index, b"", words, comments=comments)
        for index, (words, comments) in enumerate(rows)
    ]


def _split(row: str) -> tuple[str, tuple[str, ...]]:
    text, *comments = (" ".join(part.split()) for part in _COMMENT.split(row))
    return text or "?", tuple(filter(None, comments))


def _finished(listing: _Listing, address: int, is_relocated: bool) -> Instruction:
    row = listing.rows[address]
    text, target = row.text, None
    if (label := _LABEL.search(text)) and label[1] in listing.labels:
        target = listing.labels[label[1]]
        text = text.replace(label[0], hex(target))
    elif text.startswith("call") and (found := _TARGET.search(" ".join(row.comments))):
        target = int(found[1] or found[2], 16)

    size = len(row.bytes)
    is_cut = size == _BYTES_IN_COLUMN and address + size not in listing.rows
    is_stale = label and not is_relocated and (target is None or target > address)
    return replace(
        row,
        bytes=b"" if is_cut or is_stale else row.bytes,
        text=text,
        target=target,
        heading=tuple(listing.headings.get(address, ())),
    )
