"""Rows of hex: `[MachCode]`, a crash report's `Instructions:`, and pastes of either."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.listing.decoder import Decoder, as_data
from hsdisctl.listing.hotspot import comments
from hsdisctl.model.code import Instruction, sections_in
from hsdisctl.model.isa.cpus import Cpu
from hsdisctl.patterns import regex

ROW = regex(
    r"0x([0-9a-fA-F]{8,16}):[ \t]+[0-9a-fA-F]{2,8}(?:[ \t|]+[0-9a-fA-F]{2,8}){0,64}[ \t|]*\n"
)
LONGEST_ROW = 64 * 1024

_LINE = regex(
    r"""(?: [ \t]*+ (?:=>[ \t]*|) 0x([0-9a-fA-F]{8,16}+):[ \t]*+
            (?: (;.*+(?>(?:\n\ *+\s*+;(?!;).*+)*)) | ([0-9a-fA-F?| \t]*+)$ )
          | (.+) ) \n*+""",
    re.MULTILINE | re.VERBOSE,
)


class HexRows(Struct):
    runs: dict[int, bytearray] = {}
    """The bytes by address, joined wherever one row continues another."""
    comments: list[tuple[int, str]] = []
    headings: dict[int, list[str]] = {}
    footer: list[str] = []
    has_unreadable: bool = False

    def other_lines(self) -> Iterable[str]:
        return chain(*self.headings.values(), self.footer)

    def bytes_from(self, address: int) -> bytes:
        for start, code in self.runs.items():
            if start <= address < start + len(code):
                return bytes(code[address - start :])
        return b""


def parse(text: str, cpu: Cpu) -> HexRows:
    rows = HexRows(has_unreadable="??" in text)
    run, run_end = bytearray(), -1
    for digits, comment, tokens, other in _LINE.findall(text):
        if other:
            if not other.isspace():
                rows.footer.append(other)
            continue
        address = int(digits, 16)
        if rows.footer:
            rows.headings.setdefault(address, []).extend(rows.footer)
            rows.footer = []
        if comment:
            rows.comments.append((address, comment))
            continue
        skipped, code = _row_bytes(tokens, cpu)
        if not code:
            continue
        address += skipped
        if address != run_end:
            if address + len(code) == run_end and run.endswith(code):  # the same row twice
                continue
            run = rows.runs[address] = bytearray()
        run += code
        run_end = address + len(code)
    return rows


def decode(rows: HexRows, decoder: Decoder, starts: Iterable[int]) -> list[Instruction]:
    """`starts` are known beginnings of instructions. Section labels give more."""
    known = set(starts)
    # Right after a gap, a label may have stood above a row that was lost.
    after_gaps = sorted(rows.runs)[0 if known else 1 :]
    known |= {at for at, lines in rows.headings.items() if sections_in(lines)} - {*after_gaps}
    instructions: list[Instruction] = []
    for address, code in sorted(rows.runs.items()):
        instructions += decoder.decode(bytes(code), address, known)
    return _annotated(instructions, rows, in_windows=decoder.cpu.is_x86)


def decode_as_data(rows: HexRows) -> list[Instruction]:
    runs = sorted(rows.runs.items())
    data = [row for address, code in runs for row in as_data(bytes(code), address)]
    return _annotated(data, rows, in_windows=False)


def _annotated(
    instructions: list[Instruction], rows: HexRows, in_windows: bool
) -> list[Instruction]:
    if not instructions:
        return []
    comments.attach(instructions, rows.comments, in_windows)
    for address, lines in rows.headings.items():
        index = bisect_right(instructions, address, 1, key=attrgetter("address")) - 1
        heading = (*instructions[index].heading, *lines)
        instructions[index] = replace(
            instructions[index], heading=heading, sections=sections_in(heading)
        )
    return instructions


def _row_bytes(row: str, cpu: Cpu) -> tuple[int, bytes]:
    """How many bytes at the row's start are unreadable, and the bytes that follow them.

    Tokens of eight digits are words, so their order in memory is the CPU's. Shorter ones are in
    memory order already.
    """
    if len(row) > LONGEST_ROW:
        raise InputError(
            f"The log has a row of more than {LONGEST_ROW >> 10} KB of hex, which no JVM prints.",
            "Give the log with its line breaks as the JVM wrote them.",
        )
    if row[4:5] == " ":  # [MachCode], which is nearly all that there is to read
        try:
            return 0, bytes.fromhex(row.replace("|", ""))
        except ValueError:
            pass  # it is cut off inside a byte, or has unreadable ones

    tokens = row.replace("|", " ").split()
    skipped, code = 0, b""
    for token in tokens:
        if "?" in token and not code:
            skipped += len(token) // 2
        elif "?" in token or len(token) != len(tokens[0]) or len(token) not in (2, 4, 8):
            break
        elif len(token) == 8:
            code += int(token, 16).to_bytes(4, cpu.byte_order)
        else:
            code += bytes.fromhex(token)
    return skipped, code
