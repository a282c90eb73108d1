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


def responsible(report: CrashReport) -> CrashFrame | None:
    """The innermost frame outside the system's libraries, which do as they are told."""
    named = (each for each in native_stack(report) if each.library or each.kind != "native")
    frame = next((each for each in named if not is_system(each)), None)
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
    return f"The last Java method on the stack is {frames[0].method}."


def native_stack(report: CrashReport) -> tuple[CrashFrame, ...]:
    return report.native_frames or ((report.frame,) if report.frame else ())


def is_system(frame: CrashFrame) -> bool:
    return re.match(_SYSTEM_LIBRARY, frame.library or "") is not None
