"""Finds the blocks of code in a page, and leaves all other text as it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from hsdisctl.listing import cpus
from hsdisctl.listing.decoder import Decoder, decoder_for
from hsdisctl.listing.hotspot import gaps, headers, hexrows, intruders, mending, printed
from hsdisctl.listing.hotspot.values import without_values
from hsdisctl.listing.model import Block, Instruction, Origin, Syntax
from hsdisctl.listing.pages import Page

_ADDRESS = re.compile(r"0x([0-9a-fA-F]{8,16}):[ \t]")
_INDENT = r"[ \t]*+(?:=>[ \t]*)?"
_GROUPS = r"[0-9a-fA-F]{4}(?:[ \t|]++[0-9a-fA-F]{1,4})*+[ \t|]*$"
_MACHCODE_ROW = re.compile(rf"(?m){_INDENT}0x\w+:[ \t]+(?:;|{_GROUPS})")
_DUMP_ROW = rf"{_INDENT}0x[0-9a-fA-F]{{8,16}}:[0-9a-fA-F? \t]*\n"
DUMP = re.compile(rf"{_DUMP_ROW}(?:\n{{0,2}}{_DUMP_ROW})*+")
"""Rows of bytes or words. Mail programs put empty lines between them."""

_LEAD_IN = re.compile(r"[ \t]*(?:\[[A-Z][\w ()]*\][ \t]*$|# |= |;;|$)")
_END = re.compile(
    r"""\n[ \t]*+(?: (\[/(?:MachCode|Disassembly)\].*\n) | \[MachCode\] | \[Disassembly\]
        | Compiled\ method\ \( | Decoding\  | </print_nmethod> | -\ -\ -\ \[ | -{20} | ={20}
        | \.{4}[.\[] | ``` | \#\ A\ fatal | ImmutableOopMap\{.*pc\ offsets
        | [^\s0;].{0,300}?(?:Compiled|Decoding\ compiled)\ method\ [(0] )""",
    re.VERBOSE,
)
_METHOD_START = re.compile(r"Compiled method \(|Decoding ")
_LONGEST_LEAD_IN = 4096
_RECORD_REACH = 8192
_DATA_STUB = re.compile(r"StubRoutines::\w+_(?:mask|flip|lut|indices|bits_set|base64)")
_ENTITY = re.compile("&(?:apos|lt|quot);")


@dataclass(frozen=True)
class Options:
    syntax: Syntax = "att"
    wanted: Callable[[Origin], bool] | None = None
    """Blocks that this refuses are not decoded, and are left out."""
    constants: bool = True
    """Whether to keep the strings and boxed numbers that comments quote from the program."""


@dataclass(frozen=True)
class _Found:
    start: int
    end: int
    address: int
    is_hex: bool


def read(page: Page, options: Options) -> Iterator[str | Block]:
    page, blocks = _without_intruders(page)
    text, done = page.text, 0
    has_records = "<nmethod " in text
    for found in blocks:
        above, code = text[done : found.start], text[found.start : found.end]
        resumed = page.resumes if found is blocks[0] and not _METHOD_START.search(above) else None
        header = resumed or headers.read(above, found.address)
        if header.nmethod and has_records:
            header = headers.with_record(header, text[found.start : found.end + _RECORD_REACH])
        if page.stops_short and found is blocks[-1]:
            header = replace(header, end=None)
        if header.offset:
            yield above[: header.offset]
        yield from _block(header, above[header.offset :], code, found.is_hex, page, options)
        done = found.end
    if done < len(text):
        yield text[done:]


def _without_intruders(page: Page) -> tuple[Page, list[_Found]]:
    blocks = list(_find_code(page))
    learned = intruders.learn(page.text, [(each.start, each.end) for each in blocks])
    if not learned:
        return page, blocks
    methods, done = [], 0
    for each in blocks:
        headings = [found.start() for found in _METHOD_START.finditer(page.text, done, each.start)]
        methods.append((headings[-1] if headings else each.start, done := each.end))
    page = replace(page, text=intruders.set_apart(page.text, methods, learned))
    return page, list(_find_code(page))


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
        done = searched = _end_of_code(text, row, page.stops_short)
        yield _Found(start, done, address, is_hex)


def _block(
    header: headers.Header, above: str, code: str, is_hex: bool, page: Page, options: Options
) -> Iterator[str | Block]:
    in_xml = "&" in code and _ENTITY.search(code) is not None
    plain = headers.unescape(code) if in_xml else code
    origin = headers.with_signature(header.origin, plain)
    if options.wanted and not options.wanted(origin):
        return
    if not options.constants and (hidden := without_values(plain)) != plain:
        plain, code = hidden, headers.escape(hidden) if in_xml else hidden

    if not is_hex:
        instructions, footer = printed.parse(plain)
    elif page.cpu:
        instructions, footer = _decode(plain, header, decoder_for(page.cpu, options.syntax))
    elif page.is_crash:  # which has more to tell than its code
        instructions, footer = [], []
    else:
        raise cpus.unknown_cpu()

    is_stray_line = not is_hex and not origin.name and len(instructions) < 2
    if not instructions or is_stray_line:
        yield above + code
        return
    lost = 0
    if header.code_start or header.nmethod:
        instructions, footer, lost = gaps.marked(
            instructions, footer, header.code_start, header.end
        )
    yield Block(
        origin,
        page.cpu.name if page.cpu else cpus.cpu_of_text(plain),
        tuple(instructions),
        above,
        tuple(footer),
        None if is_hex else code,
        in_xml,
        lost,
        header.is_resumed,
    )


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
