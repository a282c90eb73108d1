"""Takes other output out of the lines of a method.

HotSpot prints a line with many small writes, so a line from `System.out` or from the JVM's own
logging can land anywhere in it. The intruder ends with its newline, and the broken line goes on
after that. To find where an intruder begins, the words that it opens with are learned from the
page.
"""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from hsdisctl.patterns import regex

_OWN_LINE = (
    r"[ \t]*+(?:(?:=>[ \t]*)?0x[0-9a-fA-F]{8}|[;#\n<]|\[/?[A-Z][a-z]\w*(?: [\w()]+){0,6}\]|-{20})"
)
_COMMONEST = rf"(?!  0x0000|{' ' * 22};|\n)"  # which saves trying the rest
_STRAY = regex(rf"\n{_COMMONEST}(?!{_OWN_LINE}|[ \t]*[\d.,]+%)(.+)")
_BREAKABLE = regex(rf"{_OWN_LINE}|[ \t]*+$| [a-z ]+(?:\[|$)|Compiled method \(|Decoding ")
_ROW = r"[ \t]*0x[0-9a-f]{8,16}:"
_NEW_LINE = regex(rf"{_ROW}|Compiled method \(|Decoding compiled")
_WHOLE_LINE = regex(rf"(?![ \t]*\n){_OWN_LINE}")
_JVM_LOGS = (
    r"\[(?:Loaded \S+ from|Unloading class) ",
    r"\[(?:[\d.,]+m?s|\d{4}-\d\d-\d\dT[\d:.+-]+)\]\[",
)
# No disassembler writes a capital in an instruction, except in the name of a stub.
_IN_INSTRUCTION = regex(
    r"(?m)^ *0x[0-9a-f]{8,16}:(?:[ \t]++|[^;A-Z\n]*+(?<=[0-9a-z)}\]]))([A-Z][a-z]+\b(?!::).*)"
)
_LIKE_PROSE = regex(r"[A-Z][A-Za-z]+[ :]|\[\w|\d\d[:/.-]\d|\d{4}[/-]\d|\{\"")
_LIKE_CODE = regex(
    r"""::| Oop(?:Map|\ [}\[]) | '\ in\ ' | [)']\} | \(line\  | ^[0-9a-f\ ]*(?:$|\|\ [0-9a-f]{2})
      | ^Fail\ to\ decode | ^Fatal\ error:\ Disassembling""",
    re.VERBOSE,
)
_OPENING = regex(r"(?=[\w\[{])(?:\[?[A-Za-z]{5,60}[\]:]? |\S{1,60}(?: +\S{1,60})?)")
"""One word if that is long enough to tell, or else two."""
_MOST_OPENINGS = 16
_LONGEST = 300

Extent = tuple[int, int]


class Intruders(Struct, frozen=True):
    opening: re.Pattern[str]
    whole: re.Pattern[str]
    """Matches all of an intruder whose lines are always alike.

    Up to JDK 11, println writes its newline separately, so HotSpot's text may follow on its line.
    """


def learn(text: str, code: Sequence[Extent]) -> Intruders | None:
    """What broke into these spans of the text, if anything did."""
    strays = [found for span in code for found in _STRAY.finditer(text, *span)]
    if not strays and "][" not in text and "[Loaded " not in text:
        return None
    in_rows = [found for span in code for found in _IN_INSTRUCTION.finditer(text, *span)]
    alike: dict[str, list[re.Match[str]]] = {}
    for found in (*strays, *in_rows):
        if not _LIKE_CODE.search(found[1]) and (shape := _opening_shape(found[1])):
            alike.setdefault(shape, []).append(found)

    openings, wholes = [*_JVM_LOGS], ["(?!)"]
    for shape in sorted(alike, key=lambda shape: -len(alike[shape]))[:_MOST_OPENINGS]:
        known = re.compile("|".join(openings))
        lines = [found[1] for found in alike[shape] if not _may_continue_broken_line(found, known)]
        is_likely = len(lines) > 1 or any(map(_LIKE_PROSE.match, lines))
        if is_likely and not _is_part_of_code(shape, text):
            openings.append(shape)
            wholes += _usual_form(lines)
    return Intruders(re.compile("|".join(openings)), re.compile("|".join(wholes)))


def set_apart(text: str, methods: Sequence[Extent], intruders: Intruders) -> str:
    """Each method with its lines whole, and below it what had broken in."""
    parts, done = [], 0
    for start, end in methods:
        start = max(start, done)
        if intruders.opening.search(text, start, end):
            parts.append(text[done:start])
            repaired, done = _method(text, start, end, intruders)
            parts.append(repaired)
    return "".join([*parts, text[done:]])


def _method(text: str, start: int, end: int, intruders: Intruders) -> tuple[str, int]:
    """The repaired text, and where in `text` it ends: a broken last line goes on below `end`."""
    own: list[str] = []
    others: list[str] = []
    unfinished, owes_newline = "", False
    while line := text[start : text.find("\n", start) + 1]:
        if start >= end and (not unfinished or _NEW_LINE.match(line)):
            break
        start += len(line)
        if unfinished.strip() and _NEW_LINE.match(line):
            own.append(f"{unfinished}\n")
            unfinished = ""
        head, intruder, tail = _split(line, unfinished, intruders)
        if intruder:
            others.append(intruder.removesuffix("\n") + "\n")
        owes_newline = owes_newline or bool(tail)
        unfinished += head + tail
        if owes_newline and unfinished.endswith("\n") and not _WHOLE_LINE.match(text, start):
            unfinished, owes_newline = unfinished[:-1], False
        if unfinished.endswith("\n"):
            own.append(unfinished)
            unfinished = ""
    return "".join([*own, unfinished and f"{unfinished}\n", *others]), start


def _split(line: str, unfinished: str, intruders: Intruders) -> tuple[str, str, str]:
    """What stands before an intruder, the intruder, and what follows it on its line."""
    found = intruders.opening.search(line)
    head = line[: found.start()] if found else ""
    if not found or head.endswith('("') or not (unfinished or _BREAKABLE.match(head)):
        return line, "", ""
    whole = intruders.whole.match(line, found.start())
    if whole and line[whole.end()] != "\n":
        return head, whole[0], line[whole.end() :]
    row = _NEW_LINE.search(line, found.end())
    end = row.start() if row else len(line)
    return head, line[found.start() : end], line[end:]


def _may_continue_broken_line(line: re.Match[str], known: re.Pattern[str]) -> bool:
    """The rest of a broken line stands below an intruder, and may have another at its end."""
    above = line.string.rfind("\n", 0, line.start()) + 1
    return known.search(line.string, above, line.end() + 1) is not None


def _usual_form(lines: list[str]) -> list[str]:
    """The shape that most of the lines have, if nearly all the others begin with it."""
    usual, count = Counter(_shape(line[:_LONGEST]) for line in lines).most_common(1)[0]
    begin_so = sum(re.match(usual, line) is not None for line in lines)
    return [usual] if count > max(len(lines) / 2, 2) and begin_so > 0.9 * len(lines) else []


def _opening_shape(line: str) -> str:
    found = _OPENING.match(line)
    if not found:
        return ""
    return _shape(found[0]) + (r"(?=\n)" if found.end() == len(line) and " " not in line else "")


def _shape(text: str) -> str:
    """A pattern that takes any numbers. A leading one keeps its width, as hex may precede it."""
    digits = len(text) - len(text.lstrip("0123456789"))
    return r"\d" * digits + re.sub(r"\d+", r"\\d+", re.escape(text[digits:]))


def _is_part_of_code(shape: str, text: str) -> bool:
    """A row cannot follow straight on an intruder, since the line that it broke has yet to end."""
    found = re.findall(rf'(?<![\n"]){shape}.*\n({_ROW})?', text)
    return 4 * sum(map(bool, found)) > len(found)
