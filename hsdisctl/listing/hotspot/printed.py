"""Code that a plugin has already disassembled: binutils, Capstone, LLVM, FCML or ours."""

import re
from collections import defaultdict
from functools import lru_cache
from operator import attrgetter

from msgspec.structs import force_setattr, replace

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, Content, Instruction, sections_in
from hsdisctl.model.isa.branches import may_branch, printed_target
from hsdisctl.patterns import regex
from hsdisctl.privacy.code import COMMONEST_INSTRUCTION

MARGIN = r"[ \t]*+(?>(?=0x|;)|(?:(?:[0-9.,]++%|=>|\?|[^\0-\x7f])[ \t]*+){0,300})"
"""What may stand before an address: indentation, and JMH's percentages and arrows. A console
that lacks the arrows has put other characters in their place."""

_TEXT = r"(?:[a-zA-Z.][\w.,]{0,24}+[+-]?|\(\w+\)|\{\w+\})(?![^\s;])[^;\n]*+"
ROW = regex(
    rf"""{MARGIN} (?: 0x([0-9a-f]{{8,16}}) | (L[0-9a-f]{{4}}) ): [ \t]+
        (?: ([0-9a-f]{{2}}\ (?:[0-9a-f]{{2}}\ ){{0,14}}\ +) | )  # Zing prints the bytes too
        (?![0-9a-f]{{8}}) ({_TEXT}) (?: ;(.*) | )""",
    re.VERBOSE,
)
COMMENT = regex(rf"{MARGIN};(?!;)(.*)")

_ADDRESS = regex(rf"{MARGIN}0x([0-9a-f]{{8,16}})(:[ \t]*(?:;|$))?")
_JOINED_ROW = regex(r"  0x(?<=[0-9a-zA-Z)}\]]  0x)(?=[0-9a-f]{8,16}: )")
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


def parse(text: str) -> tuple[list[Instruction], list[str]]:
    """The instructions, and the lines left over below the last."""
    rows: list[Instruction] = []
    comments: dict[int, list[str]] = defaultdict(list)  # by the row's index
    branches: list[int] = []
    others: list[str] = []
    labels: dict[str, int] = {}
    for line in _JOINED_ROW.sub("\n  0x", text).split("\n"):
        found = ROW.match(line)
        if found and (rows or found[1]) and (described := _described(found[4])):
            digits, label, code, _, comment = found.groups()
            words, kind, may_jump = described
            if may_jump:
                branches.append(len(rows))
            address = int(digits, 16) if digits else rows[-1].address + 1
            if label:  # JITWatch's, for the target of a jump
                labels[label] = address
                comments[len(rows)].append(NO_ADDRESS)
            raw = bytes.fromhex(code) if code else b""
            row = Instruction(address, raw, words, None, kind != "unknown", kind)
        elif rows and (found := COMMENT.match(line)):
            comments[len(rows) - 1].append(found[1])
            continue
        elif rows and (found := _next_address(line, rows[-1])):
            if not found[2]:  # it has words, but they are no instruction
                others.append(line)
            row, comment = Instruction(int(found[1], 16), b"", NO_TEXT, None, False, "unknown"), ""
        else:
            if line.strip():
                others.append(line)
                if rows and _REST_OF_ROW.match(line):
                    _mark_as_broken(comments[len(rows) - 1])
            continue
        if comment:
            comments[len(rows)].append(comment)
        if others:
            row, others = replace(row, heading=tuple(others), sections=sections_in(others)), []
        rows.append(row)

    _add_targets(rows, branches, labels)
    _add_comments(rows, comments)
    return _with_prefixes(rows) if "lock" in map(attrgetter("text"), rows) else rows, others


@lru_cache(maxsize=4096)
def _described(words: str) -> tuple[str, Content, bool] | None:
    """An instruction's text without tabs, its kind, and whether it may be a direct branch."""
    words = words.rstrip()
    if not COMMONEST_INSTRUCTION.fullmatch(words) and _is_foreign(words):
        return None
    text = words.expandtabs(1)
    if text.startswith("(padding)"):
        return text, "padding", False
    if text.startswith("(data)"):
        return text, "data", False
    if _UNDECODED.match(text):
        return text, "unknown", False
    return text, "code", may_branch(text.split(None, 1)[0])


def _is_foreign(text: str) -> bool:
    """Whether something in it looks like another program's output."""
    remark = _REMARK.search(text)
    end = remark.start() if remark else len(text)
    is_odd = len(text) > _LONGEST_TEXT or _FOREIGN.search(text, 0, end)
    return bool(is_odd) and not text.startswith("Fail to decode")


def _next_address(line: str, above: Instruction) -> re.Match[str] | None:
    found = _ADDRESS.match(line)
    return found if found and 0 < int(found[1], 16) - above.address <= _LONGEST_STEP else None


def _mark_as_broken(comments: list[str]) -> None:
    """A row whose rest stands below it ends in what broke into it. A string may span lines."""
    if _BROKEN_INTO not in comments and not any('{oop("' in each for each in comments):
        comments.append(_BROKEN_INTO)


def _add_targets(rows: list[Instruction], branches: list[int], labels: dict[str, int]) -> None:
    """To spare a copy of each row, this and `_add_comments` change them."""
    for index in branches:
        row, following = rows[index], rows[index + 1].address if index + 1 < len(rows) else None
        target = labels.get(row.text[-5:]) or printed_target(row.text, row.address, following)
        force_setattr(row, "target", target)


def _add_comments(rows: list[Instruction], comments: dict[int, list[str]]) -> None:
    for index, lines in comments.items():
        cleaned, is_doubted = _comments(tuple(lines))
        force_setattr(rows[index], "comments", cleaned)
        if is_doubted:
            force_setattr(rows[index], "certain", False)


@lru_cache(maxsize=4096)
def _comments(lines: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    """The JVM's comments, and whether one of ours doubts their row."""
    parts = [x for line in lines for x in (_SECOND_COMMENT.split(line) if ";" in line else [line])]
    first, *others = map(str.strip, parts)
    doubt = _OUR_DOUBTS.match(first)
    comments = (first[doubt.end() :].strip() if doubt else first, *others)
    return tuple(filter(None, comments)), doubt is not None or _BROKEN_INTO in lines


def _with_prefixes(rows: list[Instruction]) -> list[Instruction]:
    """LLVM prints `lock` as an instruction of its own."""
    joined = rows[:1]
    for row in rows[1:]:
        lock = joined[-1]
        if lock.text == "lock" and row.address == lock.address + 1 and row.kind == "code":
            joined[-1] = Instruction(
                lock.address,
                lock.bytes + row.bytes,
                f"lock {row.text}",
                certain=lock.certain and row.certain,
                comments=lock.comments + row.comments,
                heading=lock.heading + row.heading,
                sections=lock.sections + row.sections,
            )
        else:
            joined.append(row)
    return joined
