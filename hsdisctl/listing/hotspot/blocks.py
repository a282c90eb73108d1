"""Finds the blocks of code in a page, and leaves all other text as it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hsdisctl.listing import cpus
from hsdisctl.listing.decoder import Decoder, decoder_for
from hsdisctl.listing.hotspot import headers, hexrows, mending, printed
from hsdisctl.listing.model import Block, Instruction, Origin, Syntax
from hsdisctl.listing.pages import Page

_ADDRESS = re.compile(r"0x([0-9a-fA-F]{8,16}):[ \t]")
_INDENT = r"[ \t]*+(?:=>[ \t]*)?"
_GROUPS = r"[0-9a-fA-F]{4}(?:[ \t|]++[0-9a-fA-F]{1,4})*+[ \t|]*$"
_MACHCODE_ROW = re.compile(rf"(?m){_INDENT}0x\w+:[ \t]+(?:;|{_GROUPS})")
_DUMP_ROW = rf"{_INDENT}0x[0-9a-fA-F]{{8,16}}:[0-9a-fA-F? \t]*\n"
DUMP = re.compile(rf"{_DUMP_ROW}(?:\n{{0,2}}{_DUMP_ROW})*")
"""Rows of bytes or words. Mail programs put empty lines between them."""

_LEAD_IN = re.compile(r"[ \t]*(?:\[[A-Z][\w ()]*\][ \t]*$|# |= |;;|$)")
_END = re.compile(
    r"""\n[ \t]*+(?: (\[/(?:MachCode|Disassembly)\].*\n) | \[MachCode\] | \[Disassembly\]
        | Compiled\ method\ \( | Decoding\  | </print_nmethod> | -\ -\ -\ \[ | -{20} | ={20}
        | \.{4}[.\[] | ``` | \#\ A\ fatal )""",
    re.VERBOSE,
)
_DATA_STUB = re.compile(r"StubRoutines::\w+_(?:mask|flip|lut|indices|bits_set|base64)")
_ENTITY = re.compile("&(?:apos|lt|quot);")


@dataclass(frozen=True)
class Options:
    syntax: Syntax = "att"
    wanted: Callable[[Origin], bool] | None = None
    """Blocks that this refuses are not decoded, and are left out."""


@dataclass(frozen=True)
class _Found:
    start: int
    end: int
    address: int
    is_hex: bool


def read(page: Page, options: Options) -> Iterator[str | Block]:
    done = 0
    for found in _find_code(page):
        above, code = page.text[done : found.start], page.text[found.start : found.end]
        header = headers.read(above, found.address)
        if header.offset:
            yield above[: header.offset]
        yield from _block(header, above[header.offset :], code, found.is_hex, page, options)
        done = found.end
    if done < len(page.text):
        yield page.text[done:]


def _find_code(page: Page) -> Iterator[_Found]:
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
                yield _Found(row, done := dump.end(), address, is_hex=True)
            continue
        elif printed.ROW.match(text, row):
            start, is_hex = _start_of_lead_in(text, done, row), False
        else:
            continue
        done = searched = _end_of_code(text, row)
        yield _Found(start, done, address, is_hex)


def _block(
    header: headers.Header, above: str, code: str, is_hex: bool, page: Page, options: Options
) -> Iterator[str | Block]:
    in_xml = "&" in code and _ENTITY.search(code) is not None
    plain = headers.unescape(code) if in_xml else code
    origin = headers.with_signature(header.origin, plain)
    if options.wanted and not options.wanted(origin):
        return

    if not is_hex:
        instructions, footer = printed.parse(plain)
    elif page.cpu:
        instructions, footer = _decode(plain, header, decoder_for(page.cpu, options.syntax))
    else:
        raise cpus.unknown_cpu()

    is_stray_line = not is_hex and not origin.name and len(instructions) < 2
    if not instructions or is_stray_line:
        yield above + code
        return
    cpu = page.cpu.name if page.cpu else cpus.cpu_of_text(plain)
    original = None if is_hex else code
    yield Block(origin, cpu, tuple(instructions), above, tuple(footer), original, in_xml)


def _decode(
    text: str, header: headers.Header, decoder: Decoder
) -> tuple[list[Instruction], list[str]]:
    text = text.replace("MachCode]", "Disassembly]")
    rows = hexrows.parse(text, decoder.cpu)
    if len(rows.runs) > 1 or any(line.lstrip().startswith("0x") for line in rows.other_lines()):
        rows = hexrows.parse(mending.mend(text, header.end), decoder.cpu)
    if _DATA_STUB.match(header.origin.name):
        return hexrows.decode_as_data(rows), rows.footer
    opened = [at for at, lines in rows.headings.items() if "[Disassembly]" in lines[0]]
    return hexrows.decode(rows, decoder, header.starts or opened), rows.footer


def _start_of_lead_in(text: str, earliest: int, row: int) -> int:
    """Goes up from a block's first row, over the labels and `# parm0` lines that belong to it."""
    start = line = row
    while line > earliest:
        end = line - 1
        line = max(text.rfind("\n", 0, end) + 1, earliest)
        if not _LEAD_IN.match(text, line, end) or text.startswith("[Constant Pool", line):
            break
        if text[line:end].strip():
            start = line
    return start


def _end_of_code(text: str, row: int) -> int:
    """Past the closing mark or, without one, past the last row and its comments."""
    found = _END.search(text, row)
    if found and found[1]:
        return found.end()
    end = found.start() + 1 if found else len(text)
    while True:
        line = text.rfind("\n", 0, end - 1) + 1
        is_code = (_MACHCODE_ROW, printed.ROW, printed.COMMENT)
        if line <= row or any(pattern.match(text, line, end) for pattern in is_code):
            return end
        end = line
