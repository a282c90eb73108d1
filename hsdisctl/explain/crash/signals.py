"""Causes that the signal and its address settle, whatever code was running."""

import re

from hsdisctl.explain.crash.finding import RuleMatch, found, name_of
from hsdisctl.explain.crash.illegal import emulation
from hsdisctl.explain.crash.stack import entered_by, exiting, owner, responsible, system_function
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.report import CrashReport

_GUARD_REACH = 64 * 1024
_NEAR_STACK_END = 256 * 1024
_LARGEST_LIBRARY = 16 * 2**20
"""A pc below this is no address, but may be an offset into a library."""
_LOWEST_PROGRAM = 0x400000
_FIRST_PAGES = 0x10000
_VSYSCALL_PAGE = range(0xFFFFFFFFFF600000, 0xFFFFFFFFFF601000)
_UNALIGNED_IS_FINE = ("amd64", "x86", "aarch64")
_SENDERS = ("kill", "__kill", "__pthread_kill", "raise", "gsignal")
_WINDOWS_EXCEPTIONS = {
    "0xc000013a": "that the program was ended with Ctrl-C",
    "0xc0000374": "that the native heap is damaged",
    "0xc06d007e": "that a DLL which is loaded on first use was not found",
    "0xc06d007f": "that a DLL which is loaded on first use lacks a function",
    "0xe0434352": "that .NET code threw an exception",
}


def signal_sent(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if not report.was_sent:
        # A compiler's failed check ends by raising a signal.
        if (function := system_function(report)) not in _SENDERS or report.compile_task:
            return None
        evidence = f"It came in {function}, which sends signals."
        return found("signal-sent", "itself", [evidence], signal=report.signal or "a signal")
    case = "itself" if report.sender and report.sender == report.pid else "general"
    sender = f"Process {report.sender}" if report.sender else "A process"
    code = report.signal_code
    evidence = f"Its code is {code}." if code else "The report says that it was sent."
    return found("signal-sent", case, [evidence], signal=report.signal, sender=sender)


def stack_overflow(crash: Crash) -> RuleMatch | None:
    report = crash.report
    stack, sp = report.thread.stack, report.registers.get("sp")
    evidence = None
    if report.signal == "EXCEPTION_STACK_OVERFLOW":
        evidence = "Windows raised EXCEPTION_STACK_OVERFLOW."
    elif report.mentions_overflow:
        evidence = "The JVM printed that an irrecoverable stack overflow has occurred."
    elif stack and sp and report.is_core and report.hides_address and sp - stack[0] < _GUARD_REACH:
        evidence = "The stack had no room left for the signal's handler, so there is no report."
    elif stack and sp and report.names_data_address:
        address = report.fault_address or 0
        is_below_sp = -_NEAR_STACK_END < sp - address < stack[1] - stack[0]
        if abs(address - stack[0]) < _GUARD_REACH and is_below_sp:
            size = (stack[1] - stack[0]) // 1024
            evidence = f"The address {address:#x} is at the end of the thread's {size} KB stack."
    if not evidence:
        return None
    case = {"compiler": "compiler", "foreign": "foreign"}.get(report.thread.role or "", "general")
    place = name_of(responsible(report) or report.frame)
    return found("stack-overflow", case, [evidence], place=place)


def mapped_file(crash: Crash) -> RuleMatch | None:
    report = crash.report
    code, machine, file = report.signal_code, report.machine, report.fault_mapping
    if _was_reading_jar(report):
        evidence = "The fault is in libzip, which maps a jar's table of contents."
        case = "jar" if not report.jdk else "jar-of-jdk-8" if report.jdk <= 8 else "boot-jar"
        return found("mapped-file", case, [evidence], file=file or "a jar")
    if report.posix_signal != "SIGBUS" or "MISALIGN" in (report.signal or ""):
        return None
    if report.in_shared_archive:
        evidence = "The JVM says that it could not access its class data sharing archive."
        return found("mapped-file", "shared-archive", [evidence])
    if machine.os == "bsd":  # which sends SIGBUS for pages that are merely protected, too
        return None
    if code in ("BUS_ADRERR", "BUS_OBJERR") or report.signal == "EXCEPTION_IN_PAGE_ERROR":
        evidence = f"{code or report.signal} means that the system could not supply the page."
        case = "perf-data" if "hsperfdata" in (file or "") else "general"
        return found("mapped-file", case, [evidence], file=file or "a mapped file")
    if code is None and machine.cpu in _UNALIGNED_IS_FINE:
        return found("mapped-file", "likely", ["On this CPU, SIGBUS seldom has another cause."])
    return None


def division(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if report.posix_signal != "SIGFPE":
        return None
    kind = report.signal_code or report.signal
    frame = report.frame
    case = "general"
    if "FLT" in (kind or ""):
        case = "floating-point"
    elif frame and frame.kind == "compiled" and report.vm == "hotspot":
        case = "compiled"
    elif frame and frame.kind == "vm":
        case = "vm"
    evidence = [f"The system reports {kind}.", entered_by(report)]
    return found("division", case, evidence, place=name_of(frame))


def cxx_exception(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if "CXX_EXCEPTION" not in (report.signal or ""):
        return None
    return found("cxx-exception", "general", [entered_by(report)], place=owner(report))


def unnamed_exception(crash: Crash) -> RuleMatch | None:
    report = crash.report
    kind, _, code = (report.signal or "").partition(" ")
    if kind != "exception":
        return None
    meaning = _WINDOWS_EXCEPTIONS.get(code)
    evidence = [meaning and f"That code means {meaning}.", entered_by(report)]
    return found("native-library", "exception", evidence, code=code, place=owner(report))


def vsyscall(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if (report.pc or 0) not in _VSYSCALL_PAGE:
        return None
    evidence = [f"pc {report.pc:#x} is in the vsyscall page.", emulation(report.machine)]
    return found("vsyscall", "general", evidence)


def code_not_executable(crash: Crash) -> RuleMatch | None:
    """macOS on ARM lets a thread either write the JIT's code or run it, and not both."""
    report = crash.report
    frame, machine = report.frame, report.machine
    if not frame or report.signal != "SIGBUS" or machine.cpu not in ("aarch64", None):
        return None
    if frame.library == "libjvm.dylib" and (frame.symbol or "").startswith("CodeHeap::"):
        return found("code-not-executable", "write", [f"The fault is in {frame.symbol}."])
    if machine.os != "bsd" or not frame.is_generated:
        return None
    if report.fault_address == report.pc:
        evidence = "The fault's address is pc, which is in code that the JVM generated."
    elif "SafeFetch" in (frame.symbol or ""):
        evidence = "That stub is made to survive a bad address, so it most likely never ran."
    else:
        return None
    return found("code-not-executable", "general", [evidence], place=name_of(frame))


def wild_jump(crash: Crash) -> RuleMatch | None:
    report = crash.report
    pc = report.pc
    if pc is None or report.posix_signal not in ("SIGSEGV", "SIGBUS"):
        return None
    may_be_linux = report.machine.os in ("linux", None) and report.signal == "SIGSEGV"
    is_tiny = pc < _LARGEST_LIBRARY and may_be_linux
    if report.fault_address is None:  # a summary, whose frame may be the caller's
        is_fetch = pc < _FIRST_PAGES or (is_tiny and pc < _LOWEST_PROGRAM)
    else:
        is_fetch = report.fault_address == pc and not report.hides_address
    if not is_fetch:
        return None

    place, entry = owner(report), entered_by(report)
    if not (pc and is_tiny):
        caller = None if entry or responsible(report) else report.return_library
        case = "general" if entry or responsible(report) or caller else "no-caller"
        case = {"vm": "vm", "Java": "java"}.get(report.thread.state or "", case)
        at_sp = (
            caller and f"The word at sp, where a call leaves its return address, is in {caller}."
        )
        clues = [entry, at_sp, exiting(report)]
        return found("wild-jump", case, clues, pc=hex(pc), place=caller or place)
    was_loading = any((it.symbol or "").startswith("dlopen") for it in report.native_frames)
    evidence = [
        f"pc {pc:#x} is no address, but looks like an offset in a library.",
        report.machine.musl and f"The system's C library is musl ({report.machine.musl}).",
        "A library was being loaded." if was_loading else entry,
    ]
    if report.machine.musl:
        return found("glibc-on-musl", "general", evidence, place=place)
    return found("wild-jump", "unrelocated", evidence, pc=hex(pc), place=place)


def _was_reading_jar(report: CrashReport) -> bool:
    frame = responsible(report)
    if not (frame and re.match(r"libzip\.", frame.library or "")) or report.was_sent:
        return False
    is_lookup = re.match(r"newEntry|readCEN|ZIP_GetEntry|ZIP_GetNextEntry", frame.symbol or "")
    is_bus_error = report.signal == "SIGBUS" and not (report.java_frames or frame.symbol)
    holders = [each.method.holder for each in report.java_frames[:1] if each.method]
    return bool(is_lookup or is_bus_error or holders == ["java.util.zip.ZipFile"])
