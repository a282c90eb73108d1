"""Repairs rows of `[MachCode]` that the program's own output broke into.

HotSpot writes each byte with a call of its own, so a line from `System.out` can land anywhere in a
row. The row then goes on at the start of a later line.
"""

from itertools import pairwise

from hsdisctl.patterns import regex

_ADDRESSED = regex(r"(?m)^(?=[ \t]*0x[0-9a-f]{8,16}: )")
_BROKEN_ADDRESS = regex(
    r"(?m)^([ \t]*0x(?:[0-9a-f]{16}|[0-9a-f]{8}(?![0-9a-f])))"
    r"([^:].*\n(?:(?![ \t]*0x).*\n){0,50}?): "
)
_HEX_PIECE = regex(r"(?:[ |]*[0-9a-f]{2})*(?: \| ?| )?")
_ROW_ALONE = regex(r"[0-9a-f |]*\s*+(?:\[.*+\s*+)*")


def repair(text: str, end: int | None) -> str:
    """Each row whole, then what broke into it. A row that does not add up becomes a comment.

    `end` is the address after the last row, which cannot be checked without it.
    """
    text = _BROKEN_ADDRESS.sub(r"\2\1: ", text)
    lead, *parts = _ADDRESSED.split(text)
    addresses = [int(part.partition(":")[0], 16) for part in parts]
    sizes = [after - address for address, after in pairwise(addresses + ([end] if end else []))]
    return "".join([lead, *map(_repaired_row, parts, sizes), *parts[len(sizes) :]])


def _repaired_row(part: str, size: int) -> str:
    """`part` is a row of `size` bytes, and the lines down to the next row."""
    address, _, rest = part.partition(": ")
    if rest.startswith(";") or _ROW_ALONE.fullmatch(rest):
        return part
    pieces, others = [], []
    for line in rest.splitlines():
        piece = _HEX_PIECE.match(line)
        end = piece.end() if piece and piece[0].strip() else 0
        pieces.append(line[:end])
        others.append(line[end:])
    code = bytes.fromhex(" ".join(pieces).replace("|", ""))
    if len(code) != size:
        return f"  ;; Not decoded, because other output broke into this row:{part}"
    return "\n".join([f"{address}: {code.hex(' ', -2)}", *others, ""])
