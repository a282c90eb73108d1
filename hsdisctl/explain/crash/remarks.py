"""Why a report has no faulting instruction, and what in it would mislead a reader."""

from collections.abc import Iterator

from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.explain.crash.stack import is_near_null
from hsdisctl.explain.wording import counted
from hsdisctl.listing import Crash
from hsdisctl.model.isa.cpus import CPUS


def why_no_instruction(crash: Crash) -> str:
    report = crash.report
    if report.is_mixed:
        return "The text's bytes may be another report's."
    if report.stop:
        return "The JVM stopped itself, so no instruction faulted."
    if report.has_aborted:
        return "The process ended itself, so no instruction faulted."
    if report.is_core and report.pc:
        return f"The core has no code at pc {report.pc:#x}."
    if report.is_zero and report.pc is None:
        return "The Zero VM does not record pc."
    if report.vm == "openj9":
        return "OpenJ9 does not print the bytes at pc."
    if crash.dump == "undecoded" and report.machine.cpu:
        return f"There is no decoder for this CPU, {report.machine.cpu}."
    if crash.dump == "undecoded":
        return (
            "The report does not name its CPU, and its bytes do not settle it. Give `decode`"
            f" --arch with one of: {', '.join(CPUS)}."
        )
    return _why_no_bytes(crash)


def _why_no_bytes(crash: Crash) -> str:
    report = crash.report
    pc = report.pc
    if pc is None and crash.code:
        return "The text gives no pc, so none of the instructions below can be marked as the fault."
    if pc is None:
        return "The text gives no pc."
    if report.dump_pc not in (None, pc):
        return (
            f"The report has no bytes at pc {pc:#x}. Its dump is around the caller, at"
            f" {report.dump_pc:#x}, so the instruction marked there is not the faulting one."
        )
    if pc == 0:
        return "pc is 0, where there is no code: a call, jump or return went to a null address."
    if report.dump_pc is None and report.saved_as:
        return f"This is only the console's summary. Decode the full report: {report.saved_as}"
    if report.dump_pc is None:
        return "The text has no `Instructions:` section."
    if crash.dump == "unreadable":
        return f"The memory at pc {pc:#x} could not be read: the report has ?? in place of bytes."
    if crash.dump == "decoded":
        return f"The report's dump is cut off before the end of the instruction at pc {pc:#x}."
    return f"The text has no bytes at pc {pc:#x}: its `Instructions:` section is empty or cut off."


def remarks(crash: Crash) -> tuple[str, ...]:
    found = list(_about_the_signal(crash))
    before, fault = crash.before, crash.fault
    if before and fault and crash.is_misaligned:
        found.append(
            f"pc points into the middle of `{' '.join(before.text.split())}`, which starts"
            f" {counted(fault.address - before.address, 'byte')} earlier. The CPU ran bytes that"
            " were not meant as an instruction."
        )
    if fault and fault.kind == "unknown":
        found.append("The bytes at pc are no instruction that Capstone knows.")
    if crash.report.is_pc_assumed:
        found.append(
            "pc is assumed to be the middle of the dump. Where pc itself was not readable, that is"
            " the caller."
        )
    found += _about_a_core(crash)
    if cause_of(crash).is_provisional:
        found.append(
            "The cause is provisional. The whole report may show another, since the text lacks: "
            f"{', '.join(crash.report.lacks)}."
        )
    if crash.report.mentions_hsdis:
        found.append(
            "The message about hsdis is a side effect and not the cause: the JVM looks for a"
            " disassembler while it writes a crash report."
        )
    return tuple(found)


def _about_a_core(crash: Crash) -> Iterator[str]:
    report = crash.report
    if nearest := report.nearest:
        place = f" The next recorded place is in {nearest.method}, line {nearest.line}."
        yield (
            "This JVM recorded the source only of calls and safepoints, so methods that are inlined"
            f" at pc may be missing.{place if nearest.line else ''} For the exact place, run with"
            " -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."
        )
    if report.is_stack_cut:
        yield "The stack could not be followed to its end, so its outer Java frames are missing."


def _about_the_signal(crash: Crash) -> Iterator[str]:
    report, access = crash.report, crash.access
    if report.was_sent:
        yield "The signal was sent by a process, so this is only where the thread happened to be."
    elif report.signal and "CXX_EXCEPTION" in report.signal:
        yield "pc is where Windows raised the C++ exception, not a fault."
    elif report.hides_address:
        yield (
            f"The reported address {report.fault_address:#x} is a placeholder, so this is no sign"
            " of a null pointer. On x86 the usual causes are a non-canonical address, a misaligned"
            " vector access and a privileged instruction."
        )
        if access and access.address >> 47 not in (0, 0x1FFFF):
            yield f"{access.address:#x} is not a canonical 48-bit address."
    elif report.is_memory_fault and report.fault_address == report.pc:
        yield "The fault's address is pc itself: fetching the instruction failed, not an operand."
    elif is_near_null(report):
        yield "The fault's address is in the first page, which is typical of a null pointer."
