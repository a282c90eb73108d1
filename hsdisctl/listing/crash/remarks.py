"""What a crash report's facts mean, in words."""

from collections.abc import Iterator

from hsdisctl.isa.cpus import Cpu
from hsdisctl.listing.crash.operands import Access
from hsdisctl.listing.crash.report import Report
from hsdisctl.listing.hotspot.hexrows import HexRows
from hsdisctl.listing.model import Instruction

_PAGE = 4096
_WIDEST_ACCESS = 64


def why_no_instruction(facts: Report, rows: HexRows) -> str:
    pc = facts.pc
    if facts.own_stop:
        return f"The JVM stopped itself, so no instruction faulted: {facts.own_stop}"
    if pc is None:
        return "The report is cut off before it gives a pc."
    if facts.dump_pc not in (None, pc):
        return (
            f"The report has no bytes at pc {pc:#x}. Its dump is around the caller, at"
            f" {facts.dump_pc:#x}, so the instruction marked there is not the faulting one."
        )
    if pc == 0:
        return "pc is 0, where there is no code: a call, jump or return went to a null address."
    if facts.dump_pc is None and facts.saved_as:
        return f"This is only the console's summary. Decode the full report: {facts.saved_as}"
    if facts.dump_pc is None:
        return "The report has no `Instructions:` section."
    if rows.has_unreadable:
        return f"The memory at pc {pc:#x} could not be read: the report has ?? in place of bytes."
    if rows.runs:
        return f"The report's dump is cut off before the end of the instruction at pc {pc:#x}."
    return f"The report has no bytes at pc {pc:#x}: its `Instructions:` section is empty."


def same_place(address: int, facts: Report, cpu: Cpu) -> bool:
    """Whether an access at `address` would be reported as the fault's address."""
    reported = facts.fault_address
    if reported is None or reported % _PAGE:
        return address == reported
    if cpu.name == "s390x":  # which reports only the page
        return address // _PAGE == reported // _PAGE
    # A wide access that runs into a bad page is reported at that page's start.
    return 0 <= reported - address < _WIDEST_ACCESS


def remarks(
    facts: Report,
    fault: Instruction | None = None,
    access: Access | None = None,
    straddling: Instruction | None = None,
) -> tuple[str, ...]:
    found = list(_about_the_signal(facts, access))
    if fault and straddling:
        found.append(
            f"pc points into the middle of `{' '.join(straddling.text.split())}`, which starts"
            f" {fault.address - straddling.address} bytes earlier. The CPU ran bytes that were not"
            " meant as an instruction."
        )
    if fault and fault.kind == "unknown":
        found.append(
            "The bytes at pc are no instruction that Capstone knows. APX is one such kind."
        )
    if facts.mentions_hsdis:
        found.append(
            "The message about hsdis is a side effect and not the cause: the JVM looks for a"
            " disassembler while it writes a crash report."
        )
    return tuple(found)


def _about_the_signal(facts: Report, access: Access | None) -> Iterator[str]:
    if facts.was_sent:
        yield f"The signal was sent by a process ({facts.signal_code}), not caused by this code."
    elif facts.signal and "CXX_EXCEPTION" in facts.signal:
        yield "Native code threw a C++ exception. pc is where Windows raised it, not a fault."
    elif facts.hides_address:
        yield (
            f"The reported address {facts.fault_address:#x} is a placeholder, so this is no sign of"
            " a null pointer. On x86 the usual causes are a non-canonical address, a misaligned"
            " vector access and a privileged instruction."
        )
        if access and access.address >> 47 not in (0, 0x1FFFF):
            yield f"{access.address:#x} is not a canonical 48-bit address."
    elif facts.is_memory_fault and facts.fault_address == facts.pc:
        yield "The fault's address is pc itself: fetching the instruction failed, not an operand."
    elif facts.names_data_address and (facts.fault_address or 0) < _PAGE:
        yield "The fault's address is in the first page, which is typical of a null pointer."
