"""Code that a plugin has already disassembled: binutils, Capstone, LLVM, FCML or ours."""

import re
from dataclasses import dataclass, field

from hsdisctl.isa.branches import printed_target
from hsdisctl.listing.model import Instruction, Kind

MARGIN = r"(?:[ \t\u2190-\u21ff\u2500-\u257f]|[0-9.,]++%|=>)*"
"""What may stand before an address: indentation, and JMH's percentages and arrows."""

ROW = re.compile(
    rf"""{MARGIN} 0x([0-9a-f]{{8,16}}): [ \t]+
        ((?:[0-9a-f]{{2}}\ )+\ +)?  # Zing prints the bytes too
        (?![0-9a-f]{{8}})
        ( (?:[a-zA-Z.][\w.,]{{0,24}}+[+-]? | \(\w+\) | \{{\w+\}}) (?![^\s;]) [^;\n]* )
        (?:;(.*))?""",
    re.VERBOSE,
)
COMMENT = re.compile(rf"{MARGIN};(?!;)(.*)")

_UNDECODED = re.compile(r"\(bad\)|\.byte|\.inst|\.long|\.word|Fail to decode|invalid\b")
_OUR_DOUBTS = re.compile(r"(?:not decoded|may be misaligned|APX needs)[^;]*;?")
_SECOND_COMMENT = re.compile(r"(?<=\S) *;(?=\*|   \{)")


@dataclass
class _Row:
    address: int
    code: bytes
    text: str
    heading: list[str]
    comments: list[str] = field(default_factory=list)


def parse(text: str) -> tuple[list[Instruction], list[str]]:
    """The instructions, and the lines left over below the last."""
    rows: list[_Row] = []
    others: list[str] = []
    for line in text.split("\n"):
        if found := ROW.match(line):
            digits, code, words, comment = found.groups()
            rows.append(_Row(int(digits, 16), bytes.fromhex(code or ""), words.strip(), others))
            others = []
        elif rows and (found := COMMENT.match(line)):
            comment = found[1]
        else:
            if line.strip():
                others.append(line)
            continue
        if comment:
            rows[-1].comments += _SECOND_COMMENT.split(comment)

    next_addresses = [*(row.address for row in rows[1:]), None]
    return list(map(_instruction, rows, next_addresses)), others


def _instruction(row: _Row, next_address: int | None) -> Instruction:
    text = row.text.expandtabs(1)
    comments = [comment.strip() for comment in row.comments]
    doubted = bool(comments and _OUR_DOUBTS.match(comments[0]))
    if doubted:
        comments[0] = _OUR_DOUBTS.sub("", comments[0]).strip()
    kind = _kind(text)
    return Instruction(
        row.address,
        row.code,
        text,
        printed_target(text, row.address, next_address),
        certain=kind != "unknown" and not doubted,
        kind=kind,
        comments=tuple(filter(None, comments)),
        heading=tuple(row.heading),
    )


def _kind(text: str) -> Kind:
    if text.startswith("(padding)"):
        return "padding"
    if text.startswith("(data)"):
        return "data"
    return "unknown" if _UNDECODED.match(text) else "code"
