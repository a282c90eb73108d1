"""Finds the blocks of code in a page, and leaves all other text as it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hsdisctl.listing import cpus, headers, hexrows, printed
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.listing.model import Block, Origin, Syntax
from hsdisctl.listing.pages import Page

_ADDRESS = re.compile(r"0x([0-9a-fA-F]{8,16}):[ \t]")
_INDENT = r"[ \t]*+(?:=>[ \t]*)?"
_GROUPS = r"[0-9a-fA-F]{4}(?:[ \t|]++[0-9a-fA-F]{1,4})*+[ \t|]*$"
_MACHCODE_ROW = re.compile(rf"(?m){_INDENT}0x\w+:[ \t]+(?:;|{_GROUPS})")
_DUMP_ROW = rf"{_INDENT}0x[0-9a-fA-F]{{8,16}}:[0-9a-fA-F? \t]*\n"
DUMP = re.compile(rf"{_DUMP_ROW}(?:\n{{0,2}}{_DUMP_ROW})*")
"""Rows of bytes or words. Mail programs put empty lines between them."""

_LEAD_IN = re.compile(r"[ \t]*(?:\[[A-Z][\w ()]*\]$|# |= |;;|$)")
_END = re.compile(
    r"""\n[ \t]*+(?: (\[/(?:MachCode|Disassembly)\].*\n) | \[MachCode\] | \[Disassembly\]
        | Compiled\ method\ \( | Decoding\  | </print_nmethod> | -\ -\ -\ \[ | -{20} | ={20}
        | \.{4}[.\[] | ``` | \#\ A\ fatal | \[Entry\ Point\] )""",
    re.VERBOSE,
)
_ENTITY = re.compile("&(?:apos|lt|quot);")


@dataclass(frozen=True)
class Options:
    syntax: Syntax = "att"
    wanted: Callable[[Origin], bool] | None = None
    """Blocks that this refuses are not decoded, and are left out."""


def read(page: Page, options: Options) -> Iterator[str | Block]:
    text = page.text
    # In a log, a dump of plain bytes is the stack or the program's own output.
    takes_dumps = page.is_whole_log and "[MachCode]" not in text and "[Entry Point]" not in text
    done = searched = 0
    while found := _ADDRESS.search(text, searched):
        row = text.rfind("\n", 0, found.start()) + 1
        searched = text.index("\n", found.start()) + 1
        if _MACHCODE_ROW.match(text, row):
            is_hex, end = True, _end_of_code(text, row)
        elif dump := DUMP.match(text, row):
            if not takes_dumps or "Top of Stack" in text[max(row - 100, 0) : row]:
                searched = dump.end()
                continue
            is_hex, end = True, dump.end()
        elif printed.ROW.match(text, row):
            is_hex, end = False, _end_of_code(text, row)
        else:
            continue

        start = _start_of_lead_in(text, done, row)
        above, code = text[done:start], text[start:end]
        header = headers.read(above, int(found[1], 16))
        if header.offset:
            yield above[: header.offset]
        yield from _block(header, above[header.offset :], code, is_hex, page, options)
        done = searched = end
    if done < len(text):
        yield text[done:]


def _block(
    header: headers.Header, above: str, code: str, is_hex: bool, page: Page, options: Options
) -> Iterator[str | Block]:
    in_xml = "&" in code and _ENTITY.search(code) is not None
    plain = headers.unescape(code) if in_xml else code
    origin = headers.with_signature(header.origin, plain)
    if options.wanted and not options.wanted(origin):
        return

    if is_hex:
        if not page.cpu:
            raise cpus.unknown_cpu()
        rows = hexrows.parse(plain.replace("MachCode]", "Disassembly]"), page.cpu)
        opened = [at for at, lines in rows.headings.items() if "[Disassembly]" in lines]
        starts = header.starts or opened
        instructions = hexrows.decode(rows, decoder_for(page.cpu, options.syntax), starts)
        footer, cpu = rows.footer, page.cpu.name
    else:
        instructions, footer = printed.parse(plain)
        cpu = page.cpu.name if page.cpu else cpus.cpu_of_text(plain)

    is_stray_line = not is_hex and not origin.name and len(instructions) < 2
    if instructions and not is_stray_line:
        original = None if is_hex else code
        yield Block(origin, cpu, tuple(instructions), above, tuple(footer), original, in_xml)
    else:
        yield above + code


def _start_of_lead_in(text: str, earliest: int, row: int) -> int:
    """Goes up from a block's first row, over the labels and `# parm0` lines that belong to it."""
    opener = text.rfind("[MachCode]", earliest, row)
    if opener >= 0 and "[/MachCode]" not in text[opener:row]:
        return max(text.rfind("\n", 0, opener) + 1, earliest)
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
