"""Finds the instruction that a crash report is about, and says only what the report supports."""

import re
from collections.abc import Iterator
from itertools import chain, tee
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import target
from hsdisctl.listing import cpus
from hsdisctl.listing.crash import banners, hs_err, other_vms
from hsdisctl.listing.crash.operands import Operands, Reference
from hsdisctl.listing.crash.report import CrashReport
from hsdisctl.listing.decoder import Decoder, as_data, decoder_for
from hsdisctl.listing.hotspot import blocks, finding, hexrows
from hsdisctl.listing.hotspot.hexrows import HexRows
from hsdisctl.listing.pages import Page
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.isa.cpus import CPUS, THUMB, Cpu
from hsdisctl.privacy.code import shown_instruction
from hsdisctl.privacy.registers import could_be_address, shown_register

_THUMB_BIT = 0x20
_DUMP_REACH = 256
_PAGE = 4096
_WIDEST_ACCESS = 64
_GAP_BEFORE_ROW = r"(?:.++\n){0,20}?(?=[ \t]*(?:=>[ \t]*)?0x([0-9a-fA-F]{8,16}):)"

Instructions = tuple[Instruction, ...]
Dump = Literal["empty", "unreadable", "undecoded", "decoded"]


class RegisterValue(Struct, frozen=True):
    name: str
    value: int | None
    """None if it is withheld, since it may be a value of the program's."""
    meaning: str | None


class Crash(Struct, frozen=True):
    """A report's facts, with what decoding adds. explain.crash puts them into words."""

    report: CrashReport
    cpu: str | None
    dump: Dump = "empty"
    """What became of the bytes around pc. Without a decoder for the CPU they stay undecoded."""
    code: Instructions = ()
    """The code around `report.dump_pc`: the whole method if the report has it."""
    fault: Instruction | None = None
    registers: tuple[RegisterValue, ...] = ()
    """Those that the faulting instruction names."""
    access: Reference | None = None
    matches_fault_address: bool | None = None
    """None where the report gives nothing to compare with."""
    before: Instruction | None = None
    """As decoded from the method's entry, the instruction that ends at pc or runs over it."""

    @property
    def is_misaligned(self) -> bool:
        """Whether pc is in the middle of an instruction."""
        before, fault = self.before, self.fault
        return bool(before and fault and before.address + len(before.bytes) > fault.address)


def read_crash(page: Page, options: blocks.Options) -> Iterator[str | CodeBlob | Crash]:
    """The crash, then the whole report with its code decoded."""
    text = page.text
    facts = other_vms.parse(text) or hs_err.parse(text)
    if facts.is_empty and not banners.is_report(text):
        yield from blocks.read(replace(page, is_crash=False), options)
        return
    if facts.is_mixed:
        yield Crash(facts, None)
        yield text
        return
    dump, dumped = _image_dump(text) if facts.vm == "native-image" else _hotspot_dump(text)
    cpu = page.cpu or _cpu_of(facts, dumped)
    if not cpu:
        yield Crash(facts, None, "undecoded" if dump else "empty")
        yield text
        return
    page = replace(page, cpu=cpu)
    if not dump:
        yield Crash(facts, cpu.name)
        yield from blocks.read(page, options)
        return

    in_thumb = cpu.name == "arm" and facts.registers.get("cpsr", 0) & _THUMB_BIT
    decoder = decoder_for(THUMB if in_thumb else cpu, options.syntax)
    rows = hexrows.parse(dumped, cpu)
    above, early = tee(blocks.read(replace(page, text=text[: dump.start]), options))
    below, late = tee(blocks.read(replace(page, text=text[dump.stop :]), options))
    # Only as much is decoded before the answer as it takes to find the method that crashed.
    listed = chain(early, late) if not facts.frame or facts.frame.is_generated else ()
    decoded = (item for item in listed if isinstance(item, CodeBlob) and not item.printed)
    method = next((it.instructions for it in decoded if _starts_at(it.instructions, facts.pc)), ())
    around = _decode_dump(rows, facts, method, decoder)

    yield _diagnose(facts, rows, method or around, decoder)
    yield from above
    if not around:
        yield text[dump]
    elif not options.wanted:
        yield CodeBlob(Origin("Instructions"), cpu.name, around)
        yield from (f"{line}\n" for line in rows.other_lines())
    yield from below


def crash_in_memory(
    facts: CrashReport, cpu: Cpu, rows: HexRows, method: Instructions, options: blocks.Options
) -> Crash:
    """For a core. `rows` has the bytes around pc, and `method` any compiled code that holds it."""
    decoder = decoder_for(cpu, options.syntax)
    crash = _diagnose(facts, rows, method or _decode_dump(rows, facts, (), decoder), decoder)
    return crash if options.constants else _without_values(crash, cpu)


def _without_values(crash: Crash, cpu: Cpu) -> Crash:
    facts = crash.report
    used = Operands(crash.fault, cpu, facts.registers).address_registers() if crash.fault else []
    registers = tuple(
        replace(each, value=shown_register(facts.registers[each.name], each.name in used))
        for each in crash.registers
    )
    crash = replace(crash, registers=registers)
    if facts.fault_address and not could_be_address(facts.fault_address):
        crash = replace(crash, report=replace(facts, fault_address=None))
    if not all(could_be_address(facts.registers[name]) for name in used):
        return replace(crash, access=None, matches_fault_address=None)
    return crash


def _cpu_of(facts: CrashReport, dumped: str) -> Cpu | None:
    if facts.machine.cpu:
        return CPUS.get(target.cpu_named(facts.machine.cpu) or "")
    if facts.vm != "native-image":
        return None  # paging has tried HotSpot's rows already
    return cpus.cpu_of_code(64, lambda cpu: b"".join(hexrows.parse(dumped, cpu).runs.values()))


def _image_dump(text: str) -> tuple[slice | None, str]:
    """Where a native image's bytes around pc are, and those rows as HotSpot would write them."""
    if not (found := re.search(f"(?m)^(?:{other_vms.IMAGE_DUMP_ROW})+", text)):
        return None, ""
    return slice(*found.span()), re.sub(r"> | 0x(?=\w\w\b)", " ", found[0])


def _hotspot_dump(text: str) -> tuple[slice | None, str]:
    """The rows after `Instructions:`, with any lines that another program printed among them."""
    if not (title := re.search(hs_err.DUMP_TITLE, text)):
        return None, ""
    pc, end = int(title[1], 16), title.end()
    while gap := re.compile(_GAP_BEFORE_ROW).match(text, end):
        rows = finding.DUMP.match(text, gap.end())
        if not rows or (gap[0] and abs(int(gap[1], 16) - pc) > _DUMP_REACH):
            break
        end = rows.end()
    dumped = text[title.end() : end]
    return slice(title.end(), end) if dumped else None, dumped


def _decode_dump(
    rows: HexRows, facts: CrashReport, method: Instructions, decoder: Decoder
) -> Instructions:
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


def _starts_at(code: Instructions, address: int | None) -> Instruction | None:
    return next((each for each in code if each.address == address and each.certain), None)


def _diagnose(facts: CrashReport, rows: HexRows, code: Instructions, decoder: Decoder) -> Crash:
    cpu, pc = decoder.cpu, facts.pc
    code = tuple(map(shown_instruction, code))
    dump: Dump = "unreadable" if rows.has_unreadable else "decoded" if rows.runs else "empty"
    at_pc = rows.bytes_from(pc) if pc and not facts.stop else b""
    fault = decoder.first(at_pc, pc) if pc and at_pc else None
    if not (pc and fault) or (fault.kind == "unknown" and len(at_pc) < cpu.longest):
        return Crash(facts, cpu.name, dump, code)
    if (listed := _starts_at(code, pc)) and listed.bytes == fault.bytes:
        fault = listed  # which has HotSpot's comments

    operands = Operands(fault, cpu, facts.registers)
    used, touched = operands.registers(), operands.accesses()
    matching = [access for access in touched if _same_place(access.address, facts, cpu)]
    access = next(iter(matching or touched), None)
    return Crash(
        facts,
        cpu.name,
        dump,
        code,
        fault,
        registers=tuple(RegisterValue(n, facts.registers[n], facts.meanings.get(n)) for n in used),
        access=access,
        matches_fault_address=bool(matching) if access and facts.names_data_address else None,
        before=_before_pc(facts, rows, decoder),
    )


def _same_place(address: int, facts: CrashReport, cpu: Cpu) -> bool:
    """Whether an access at `address` would be reported as the fault's address."""
    reported = facts.fault_address
    if reported is None or reported % _PAGE:
        return address == reported
    if cpu.name == "s390x":  # which reports only the page
        return address // _PAGE == reported // _PAGE
    # A wide access that runs into a bad page is reported at that page's start.
    return 0 <= reported - address < _WIDEST_ACCESS


def _before_pc(facts: CrashReport, rows: HexRows, decoder: Decoder) -> Instruction | None:
    entry, pc = facts.method_entry, facts.pc
    if not (entry and pc):
        return None
    for each in decoder.decode(rows.bytes_from(entry), entry, [entry]):
        if each.address < pc <= each.address + len(each.bytes):
            return each if each.certain and each.kind == "code" else None
    return None
