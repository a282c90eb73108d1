"""Where in a page the blocks of code are."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.listing.hotspot import intruders, printed
from hsdisctl.listing.pages import Page
from hsdisctl.patterns import regex

_ADDRESS = regex(r"0x([0-9a-fA-F]{8,16}):[ \t]")
_INDENT = r"[ \t]*+(?:=>[ \t]*)?"
_GROUPS = r"[0-9a-fA-F]{4}(?>(?:[ \t|]++[0-9a-fA-F]{1,4})*)[ \t|]*$"
_MACHCODE_ROW = regex(rf"(?m){_INDENT}0x\w+:[ \t]+(?:;|{_GROUPS})")
_DUMP_ROW = rf"{_INDENT}0x[0-9a-fA-F]{{8,16}}:[0-9a-fA-F? \t]*\n"
DUMP = regex(rf"{_DUMP_ROW}(?>(?:\n{{0,2}}{_DUMP_ROW})*)")
"""Rows of bytes or words. Mail programs put empty lines between them."""

_LEAD_IN = regex(r"[ \t]*(?:\[[A-Z][\w ()]*\][ \t]*$|# |= |;;|$)")
_END = regex(
    r"""\n[ \t]*+(?![0;])(?: (\[/(?:MachCode|Disassembly)\].*\n) | \[MachCode\] | \[Disassembly\]
        | Compiled\ method\ \( | Decoding\ (?:\w+Stub|.*0x) | </print_nmethod>
        | -\ -\ -\ \[ | -{20} | ={20} | \.{4}[.\[] | ``` | \#\ A\ fatal
        | ImmutableOopMap\{.*pc\ offsets
        | [^\s0;].{0,300}?(?:Compiled|Decoding\ compiled)\ method\ [(0] )""",
    re.VERBOSE,
)
METHOD_START = regex(r"Compiled method \(|Decoding ")
_LONGEST_LEAD_IN = 4096


class CodeExtent(Struct, frozen=True):
    start: int
    end: int
    address: int
    is_hex: bool


def find(page: Page) -> tuple[Page, list[CodeExtent]]:
    """The page with other output moved out of its blocks, and the blocks in that page."""
    blocks = list(_find_code(page))
    learned = intruders.learn(page.text, [(each.start, each.end) for each in blocks])
    if not learned:
        return page, blocks
    methods, done = [], 0
    for each in blocks:
        headings = [found.start() for found in METHOD_START.finditer(page.text, done, each.start)]
        methods.append((headings[-1] if headings else each.start, done := each.end))
    page = replace(page, text=intruders.set_apart(page.text, methods, learned))
    return page, list(_find_code(page))


def _find_code(page: Page) -> Iterator[CodeExtent]:
    text = page.text
    # In a log, a dump of plain bytes is the stack or the program's own output.
    takes_dumps = page.is_whole_log and "[MachCode]" not in text and "[Entry Point]" not in text
    done = searched = 0
    while found := _ADDRESS.search(text, searched):
        row, address = text.rfind("\n", 0, found.start()) + 1, int(found[1], 16)
        opener = text.rfind("[MachCode]", searched, row)
        searched = text.index("\n", found.start()) + 1
        if opener >= 0 and "[/MachCode]" not in text[opener:row]:
            start, is_hex = text.rfind("\n", 0, opener) + 1, True
        elif _MACHCODE_ROW.match(text, row):
            start, is_hex = _start_of_lead_in(text, done, row), True
        elif dump := DUMP.match(text, row):
            searched = dump.end()
            if takes_dumps and "Top of Stack" not in text[max(row - 100, 0) : row]:
                yield CodeExtent(row, done := dump.end(), address, is_hex=True)
            continue
        elif printed.ROW.match(text, row):
            start, is_hex = _start_of_lead_in(text, done, row), False
        else:
            continue
        done = searched = _end_of_code(text, row, page.stops_short)
        yield CodeExtent(start, done, address, is_hex)


def _start_of_lead_in(text: str, earliest: int, row: int) -> int:
    """Goes up from a block's first row, over the labels and `# parm0` lines that belong to it."""
    start = _top_of_labels(text, earliest, row)
    # Other output may stand among them.
    signature = text.rfind("# {method}", max(earliest, start - _LONGEST_LEAD_IN), start)
    if signature < 0 or _END.search(text, signature, start) or "# {method}" in text[start:row]:
        return start
    return _top_of_labels(text, earliest, max(text.rfind("\n", 0, signature) + 1, earliest))


def _top_of_labels(text: str, earliest: int, row: int) -> int:
    start = line = row
    while line > earliest:
        end = line - 1
        line = max(text.rfind("\n", 0, end) + 1, earliest)
        if not _LEAD_IN.match(text, line, end) or text.startswith("[Constant Pool", line):
            break
        if text[line:end].strip():
            start = line
    return start


def _end_of_code(text: str, row: int, goes_on: bool) -> int:
    """Past the closing mark or, without one, past the last row and its comments."""
    found = _END.search(text, row)
    if found and found[1]:
        return found.end()
    if goes_on and not found:
        return len(text)
    end = found.start() + 1 if found else len(text)
    while True:
        line = text.rfind("\n", 0, end - 1) + 1
        if line <= row or (text[line] != "<" and _is_code(text, line, end)):
            return end
        end = line


def _is_code(text: str, start: int, end: int) -> bool:
    return any(
        each.match(text, start, end) for each in (printed.ROW, printed.COMMENT, _MACHCODE_ROW)
    )
