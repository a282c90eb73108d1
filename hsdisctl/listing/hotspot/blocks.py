"""Reads the blocks of code in a page, and leaves all other text as it is."""

from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.listing import cpus
from hsdisctl.listing.decoder import Decoder, decoder_for
from hsdisctl.listing.hotspot import broken_rows, finding, gaps, headers, hexrows, printed
from hsdisctl.listing.pages import Page
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Syntax
from hsdisctl.patterns import regex
from hsdisctl.privacy.code import without_values

_RECORD_REACH = 8192
_DATA_STUB = regex(r"StubRoutines::\w+_(?:mask|flip|lut|indices|bits_set|base64)")
_ENTITY = regex("&(?:apos|lt|quot);")


class Options(Struct, frozen=True):
    syntax: Syntax = "att"
    wanted: Callable[[Origin], bool] | None = None
    """Blocks that this refuses are not decoded, and are left out."""
    constants: bool = True
    """Whether to keep the strings and boxed numbers that comments quote from the program."""


def read(page: Page, options: Options) -> Iterator[str | CodeBlob]:
    page, blocks = finding.find(page)
    text, done = page.text, 0
    has_records = "<nmethod " in text
    for found in blocks:
        above, code = text[done : found.start], text[found.start : found.end]
        is_first = found is blocks[0] and not finding.METHOD_START.search(above)
        header = (is_first and page.resumes) or headers.read(above, found.address)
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


def _block(
    header: headers.Header, above: str, code: str, is_hex: bool, page: Page, options: Options
) -> Iterator[str | CodeBlob]:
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
    if lost and not is_hex:  # whose own text is passed on, without the marks
        code += f"  ;; The log lacks up to {lost} bytes of this method's code.\n"
    yield CodeBlob(
        origin,
        page.cpu.name if page.cpu else cpus.cpu_of_text(plain),
        tuple(instructions),
        above,
        tuple(footer),
        None if is_hex else code,
        in_xml,
        lost,
        header.is_resumed,
        headers.constants_in(above),
    )


def _decode(
    text: str, header: headers.Header, decoder: Decoder
) -> tuple[list[Instruction], list[str]]:
    text = text.replace("MachCode]", "Disassembly]")
    rows = hexrows.parse(text, decoder.cpu)
    if len(rows.runs) > 1 or any(line.lstrip().startswith("0x") for line in rows.other_lines()):
        rows = hexrows.parse(broken_rows.repair(text, header.end), decoder.cpu)
    if _DATA_STUB.match(header.origin.name):
        return hexrows.decode_as_data(rows), rows.footer
    opened = [at for at, lines in rows.headings.items() if "[Disassembly]" in lines[0]]
    return hexrows.decode(rows, decoder, header.starts or opened), rows.footer
