"""Code that a plugin has already disassembled: binutils, Capstone, LLVM, FCML or ours."""

import re
from functools import lru_cache

from msgspec import Struct

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, Content, Instruction, sections_in
from hsdisctl.model.isa.branches import may_branch, printed_target
from hsdisctl.patterns import regex

MARGIN = r"[ \t]*+(?>(?=0x|;)|(?:(?:[0-9.,]++%|=>|\?|[^\0-\x7f])[ \t]*+){0,300})"
"""What may stand before an address: indentation, and JMH's percentages and arrows. A console
that lacks the arrows has put other characters in their place."""

_TEXT = r"(?:[a-zA-Z.][\w.,]{0,24}+[+-]?|\(\w+\)|\{\w+\})(?![^\s;])[^;\n]*"
ROW = regex(
    rf"""{MARGIN} (?: 0x([0-9a-f]{{8,16}}) | (L[0-9a-f]{{4}}) ): [ \t]+
        ((?:[0-9a-f]{{2}}\ ){{1,15}}\ +)?  # Zing prints the bytes too
        (?![0-9a-f]{{8}}) ({_TEXT}) (?:;(.*))?""",
    re.VERBOSE,
)
COMMENT = regex(rf"{MARGIN};(?!;)(.*)")

_ADDRESS = regex(rf"{MARGIN}0x([0-9a-f]{{8,16}})(:[ \t]*(?:;|$))?")
_JOINED_ROW = regex(r"  0x(?<=[0-9a-zA-Z)}\]]  0x)(?=[0-9a-f]{8,16}: )")
_REGISTER = r"%(?:r\d\d?[bwd]?|[re](?:[a-d]x|[sd]i|[sb]p)|[xyz]mm\d\d?)"
_MEMORY = rf"(?:-?0x[0-9a-f]{{1,8}}|-?\d)?\({_REGISTER}(?:,\ ?{_REGISTER}(?:,\ ?\d)?)?\)"
_OPERAND = rf"(?>{_REGISTER}|{_MEMORY}|\$?-?0x[0-9a-f]{{1,16}}|\$\d)"
_COMMONEST = regex(rf"[a-z]++ \s++ (?:{_OPERAND}(?:,\ ?(?!$)|$))+", re.VERBOSE)
_REMARK = regex(r"[ \t](?:\# 0x|// |@ |<|= )|[A-Z]\w*::")
"""What binutils says of an operand, and the name of a stub."""
_FOREIGN = regex(
    r"""[A-Z][a-z]{2} | \[[A-Z]{4} | \w:\  | \d:\d\d:\d | \w/\w\w  # prose, a time or a path
      | [ \t]\S*[,%$].*\S[ \t]{2,}[^\s{]                          # a gap among the operands
      | %[a-z]{5} | %.*(?:\[|(?<![-%{\w])[g-z][a-z]{2})           # a word after a register
      | [a-wyz][A-Z] | %\w+[A-Z] | \w=                            # or glued to its end
      | 0x(?: [0-9a-f]{17} | [0-9a-f]++[g-zG-Z] | [0-9a-f]{8,}+[ \t]+[^\s,{+\]-] )""",
    re.VERBOSE,
)
_REST_OF_ROW = regex(r"[ \t]*(?:[%$,(:]|0x\w+(?!\w*:)|[a-z][a-z0-9.]*(?:$|[\s,]))")
_BROKEN_INTO = "other output broke into this line"
_LONGEST_STEP = 16
_LONGEST_TEXT = 300

_UNDECODED = regex(r"\(bad\)|\.byte|\.inst|\.long|\.word|Fail to decode|invalid\b")
_OUR_DOUBTS = regex(r"(?:not decoded|may be misaligned|APX needs)[^;]*;?")
_SECOND_COMMENT = regex(r"(?<=\S) *;(?=\*|   \{| - )")


class _Row(Struct):
    address: int
    code: bytes
    text: str
    heading: list[str]
    comments: list[str] = []
    is_doubted: bool = False


def parse(text: str) -> tuple[list[Instruction], list[str]]:
    """The instructions, and the lines left over below the last."""
    rows: list[_Row] = []
    others: list[str] = []
    labels: dict[str, int] = {}
    for line in _JOINED_ROW.sub("\n  0x", text).split("\n"):
        found = ROW.match(line)
        if found and (found[1] or rows) and _is_instruction(words := found[4].rstrip()):
            digits, label, code, _, comment = found.groups()
            address = int(digits, 16) if digits else rows[-1].address + 1
            rows.append(_Row(address, bytes.fromhex(code or ""), words, others))
            others = []
            if label:  # JITWatch's, for the target of a jump
                labels[label] = address
                rows[-1].comments.append(NO_ADDRESS)
        elif rows and (found := COMMENT.match(line)):
            comment = found[1]
        else:
            if line.strip():
                others = _take_other(line, rows, others)
            continue
        if comment:
            rows[-1].comments += _SECOND_COMMENT.split(comment) if ";" in comment else [comment]

    rows = _with_prefixes(rows) if "lock" in text else rows
    next_addresses = [*(row.address for row in rows[1:]), None]
    pairs = zip(rows, next_addresses, strict=False)
    return [_instruction(row, following, labels) for row, following in pairs], others


@lru_cache(maxsize=4096)
def _is_instruction(text: str) -> bool:
    """Whether nothing in it looks like another program's output."""
    if _COMMONEST.fullmatch(text):  # which is five times as quick to tell
        return True
    remark = _REMARK.search(text)
    end = remark.start() if remark else len(text)
    is_foreign = len(text) > _LONGEST_TEXT or _FOREIGN.search(text, 0, end)
    return not is_foreign or text.startswith("Fail to decode")


def _take_other(line: str, rows: list[_Row], others: list[str]) -> list[str]:
    """Files a line that is no instruction, and returns the heading of the next row so far."""
    found = _ADDRESS.match(line)
    if rows and found and 0 < int(found[1], 16) - rows[-1].address <= _LONGEST_STEP:
        is_blank = found[2] is not None
        rows.append(_Row(int(found[1], 16), b"", NO_TEXT, others if is_blank else [*others, line]))
        return []
    # If this is the rest of the row above, that row ends in what broke into it.
    if rows and _REST_OF_ROW.match(line) and not rows[-1].is_doubted:
        is_in_string = any('{oop("' in comment for comment in rows[-1].comments)
        if not is_in_string:
            rows[-1].is_doubted = True
            rows[-1].comments.append(_BROKEN_INTO)
    others.append(line)
    return others


def _with_prefixes(rows: list[_Row]) -> list[_Row]:
    """LLVM prints `lock` as an instruction of its own."""
    joined: list[_Row] = []
    for row in rows:
        above = joined[-1] if joined else row
        if above.text == "lock" and row.address == above.address + 1 and row.text != NO_TEXT:
            above.text, above.code = f"lock {row.text}", above.code + row.code
            above.heading += row.heading
            above.comments += row.comments
            above.is_doubted |= row.is_doubted
        else:
            joined.append(row)
    return joined


def _instruction(row: _Row, next_address: int | None, labels: dict[str, int]) -> Instruction:
    text, kind, branches = _described(row.text)
    comments, is_doubted = _comments(tuple(row.comments)) if row.comments else ((), False)
    target = None
    if branches:
        target = labels.get(text[-5:]) or printed_target(text, row.address, next_address)
    return Instruction(
        row.address,
        row.code,
        text,
        target,
        kind != "unknown" and not is_doubted and not row.is_doubted,
        kind,
        comments,
        tuple(row.heading),
        sections_in(row.heading) if row.heading else (),
    )


@lru_cache(maxsize=4096)
def _comments(lines: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    """The JVM's comments, and whether ours on the same row doubts it."""
    first, *others = map(str.strip, lines)
    doubt = _OUR_DOUBTS.match(first)
    comments = (first[doubt.end() :].strip() if doubt else first, *others)
    return tuple(filter(None, comments)), doubt is not None


@lru_cache(maxsize=4096)
def _described(text: str) -> tuple[str, Content, bool]:
    """The text without tabs, its kind, and whether it may be a direct branch."""
    text = text.expandtabs(1)
    if text.startswith("(padding)"):
        return text, "padding", False
    if text.startswith("(data)"):
        return text, "data", False
    if _UNDECODED.match(text):
        return text, "unknown", False
    return text, "code", may_branch(text.split(None, 1)[0])
