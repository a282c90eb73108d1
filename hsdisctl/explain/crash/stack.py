"""Whose code is on the crashed thread's stack."""

import re

from hsdisctl.explain.crash.finding import name_of
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.listing.crash.report import CrashReport

_SYSTEM_LIBRARY = (
    r"(?i)lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(?:abi)?|objc|dyld|system\w*)[-.]"
    r"|ld[-.]|linux-vdso|(?:ntdll|kernel32|kernelbase|aclayers|ucrtbase|msvc[rp]\w+|vcruntime\w+)\."
)
_JNI_FUNCTION = r"\bJava_\w+\+\w+ in (?:.*[/\\])?(\S+) at 0x"
_FIRST_PAGE = 4096


def responsible(report: CrashReport) -> CrashFrame | None:
    """The innermost frame outside the system's libraries, which do as they are told."""
    stack = native_stack(report)
    named = (each for each in stack if each.library or each.kind != "native")
    frame = next((each for each in named if not is_system(each)), None)
    if frame and frame.kind == "vm" and not all(it.library for it in stack[: stack.index(frame)]):
        return None  # code that has no name stands between the JVM and the fault
    is_below_native = frame and frame != report.frame and not frame.library
    return None if is_below_native else frame


def owner(report: CrashReport) -> str:
    """The native code that is to answer for a crash whose own frame may name none."""
    frame = responsible(report)
    if frame and (frame.kind != "vm" or frame == report.frame):
        return name_of(frame)
    return report.dump_library or library_in_register(report) or "native code"


def library_in_register(report: CrashReport) -> str | None:
    """The call of a native method often leaves its function's address behind."""
    held = (re.search(_JNI_FUNCTION, meaning) for meaning in report.meanings.values())
    return next((it[1] for it in held if it), None)


def system_function(report: CrashReport) -> str | None:
    """The function of the system's that the signal came in."""
    return report.frame.symbol if report.frame and is_system(report.frame) else None


def entered_by(report: CrashReport) -> str | None:
    frames = report.java_frames
    if not frames or frames[0] == report.frame:
        return None
    return f"The innermost Java method is {frames[0].method}."


def exiting(report: CrashReport) -> str | None:
    return "The JVM was exiting." if report.is_exiting else None


def unverified(report: CrashReport) -> list[str]:
    """What would let invalid bytecode reach the JVM."""
    if not report.skips_verification:
        return []
    agent = ["An agent is loaded, which may rewrite bytecode."] if report.has_agent else []
    return ["The command line turns bytecode verification off.", *agent]


def native_stack(report: CrashReport) -> tuple[CrashFrame, ...]:
    return report.native_frames or ((report.frame,) if report.frame else ())


def is_system(frame: CrashFrame) -> bool:
    return re.match(_SYSTEM_LIBRARY, frame.library or "") is not None


def is_near_null(report: CrashReport) -> bool:
    """Whether the instruction read or wrote in the first page, as through a null pointer."""
    return report.names_data_address and (report.fault_address or 0) < _FIRST_PAGE
