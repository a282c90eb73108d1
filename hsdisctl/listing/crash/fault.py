"""Finds the instruction that a crash report is about, and says only what the report supports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hsdisctl.isa.cpus import THUMB, Cpu
from hsdisctl.listing import cpus
from hsdisctl.listing.crash import operands, report
from hsdisctl.listing.crash.operands import Access
from hsdisctl.listing.crash.remarks import remarks, same_place, why_no_instruction
from hsdisctl.listing.crash.report import Report
from hsdisctl.listing.decoder import Decoder, as_data, decoder_for
from hsdisctl.listing.hotspot import blocks, hexrows
from hsdisctl.listing.hotspot.hexrows import HexRows
from hsdisctl.listing.model import Block, Instruction, Origin
from hsdisctl.listing.pages import Page

_THUMB_BIT = 0x20
_DUMP_REACH = 256
_GAP_BEFORE_ROW = re.compile(r"(?:.++\n){0,20}?(?=[ \t]*(?:=>[ \t]*)?0x([0-9a-fA-F]{8,16}):)")

Code = tuple[Instruction, ...]


@dataclass(frozen=True)
class Register:
    name: str
    value: int
    meaning: str | None


@dataclass(frozen=True)
class Crash:
    report: Report
    cpu: str | None
    code: Code = ()
    """The code around `report.dump_pc`: the whole method if the report has it."""
    fault: Instruction | None = None
    why_no_fault: str | None = None
    registers: tuple[Register, ...] = ()
    """Those that the faulting instruction names."""
    access: Access | None = None
    matches_fault_address: bool | None = None
    """None where the report gives nothing to compare with."""
    remarks: tuple[str, ...] = ()


def read_crash(page: Page, options: blocks.Options) -> Iterator[str | Block | Crash]:
    """The crash, then the whole report with its code decoded."""
    facts, text = report.parse(page.text), page.text
    dump = _find_dump(text)
    if dump and not page.cpu:
        raise cpus.unknown_cpu()
    if not (dump and page.cpu):
        yield _without_fault(facts, page.cpu, HexRows(), ())
        yield from blocks.read(page, options)
        return

    in_thumb = page.cpu.name == "arm" and facts.registers.get("cpsr", 0) & _THUMB_BIT
    decoder = decoder_for(THUMB if in_thumb else page.cpu, options.syntax)
    rows = hexrows.parse(text[dump], page.cpu)
    above = list(blocks.read(replace(page, text=text[: dump.start]), options))
    below = list(blocks.read(replace(page, text=text[dump.stop :]), options))
    decoded = (item for item in above + below if isinstance(item, Block) and not item.printed)
    method = next((it.instructions for it in decoded if _starts_at(it.instructions, facts.pc)), ())
    around = _decode_dump(rows, facts, method, decoder)

    yield _diagnose(facts, rows, method or around, decoder)
    yield from above
    if not around:
        yield text[dump]
    elif not options.wanted:
        yield Block(Origin("Instructions"), page.cpu.name, around)
        yield from (f"{line}\n" for line in rows.other_lines())
    yield from below


def _find_dump(text: str) -> slice | None:
    """The rows after `Instructions:`, with any lines that another program printed among them."""
    if not (title := report.DUMP_TITLE.search(text)):
        return None
    pc, end = int(title[1], 16), title.end()
    while gap := _GAP_BEFORE_ROW.match(text, end):
        rows = blocks.DUMP.match(text, gap.end())
        if not rows or (gap[0] and abs(int(gap[1], 16) - pc) > _DUMP_REACH):
            break
        end = rows.end()
    return slice(title.end(), end) if end > title.end() else None


def _decode_dump(rows: HexRows, facts: Report, method: Code, decoder: Decoder) -> Code:
    """What lies before a compiled method is its header and constants; what follows, tables."""
    starts = [start for start in (facts.dump_pc, facts.method_entry, facts.function_entry) if start]
    starts += (each.address for each in method if each.certain)
    is_compiled = facts.method_entry is not None
    code_start = facts.method_entry or 0
    code_end = method[-1].address + len(method[-1].bytes) if method and is_compiled else 2**64

    instructions: list[Instruction] = []
    for address, run in sorted(rows.runs.items()):
        raw, first, last = bytes(run), max(code_start - address, 0), max(code_end - address, 0)
        instructions += as_data(raw[:first], address)
        instructions += decoder.decode(raw[first:last], address + first, starts)
        instructions += as_data(raw[last:], address + last)
    return tuple(instructions)


def _starts_at(code: Code, address: int | None) -> Instruction | None:
    return next((each for each in code if each.address == address and each.certain), None)


def _without_fault(facts: Report, cpu: Cpu | None, rows: HexRows, code: Code) -> Crash:
    reason = why_no_instruction(facts, rows)
    return Crash(facts, cpu.name if cpu else None, code, None, reason, remarks=remarks(facts))


def _diagnose(facts: Report, rows: HexRows, code: Code, decoder: Decoder) -> Crash:
    cpu, pc = decoder.cpu, facts.pc
    at_pc = rows.bytes_from(pc) if pc and not facts.own_stop else b""
    if not (pc and at_pc):
        return _without_fault(facts, cpu, rows, code)
    fault = decoder.first(at_pc, pc)
    if fault.kind == "unknown" and len(at_pc) < cpu.longest:
        return _without_fault(facts, cpu, rows, code)
    if (listed := _starts_at(code, pc)) and listed.bytes == fault.bytes:
        fault = listed  # which has HotSpot's comments

    registers = operands.Registers(cpu, facts.registers)
    in_att = decoder_for(cpu).first(at_pc, pc)
    used = operands.registers_used(in_att, registers)
    touched = operands.accesses(in_att, registers)
    matching = [access for access in touched if same_place(access.address, facts, cpu)]
    access = next(iter(matching or touched), None)
    return Crash(
        facts,
        cpu.name,
        code,
        fault,
        registers=tuple(Register(n, facts.registers[n], facts.meanings.get(n)) for n in used),
        access=access,
        matches_fault_address=bool(matching) if access and facts.names_data_address else None,
        remarks=remarks(facts, fault, access, _straddling(facts, rows, decoder)),
    )


def _straddling(facts: Report, rows: HexRows, decoder: Decoder) -> Instruction | None:
    """The instruction that pc is in the middle of, as seen from the method's entry."""
    entry, pc = facts.method_entry, facts.pc
    if not (entry and pc):
        return None
    for each in decoder.decode(rows.bytes_from(entry), entry, [entry]):
        if each.address < pc < each.address + len(each.bytes):
            return each if each.certain and each.kind == "code" else None
    return None
