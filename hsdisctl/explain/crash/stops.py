"""Causes for a JVM that ended itself: it had no memory, or one of its checks failed."""

import re
from collections.abc import Iterator

from hsdisctl.explain.crash.finding import RuleMatch, compiler_name, found, name_of
from hsdisctl.explain.crash.illegal import emulation
from hsdisctl.explain.crash.places import in_compiled_code
from hsdisctl.explain.crash.stack import entered_by, responsible
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.machine import MemoryUse
from hsdisctl.listing.crash.report import SIGNAL_NUMBERS, CrashReport

_ABORT_FLAGS = {
    r"OutOfMemory encountered": "-XX:+CrashOnOutOfMemoryError",
    r"Saw \S+.*, aborting": "-XX:AbortVMOnException",
    r"Safepoint sync time longer": "-XX:+AbortVMOnSafepointTimeout",
    r"VM operation took too long": "-XX:+AbortVMOnVMOperationTimeout",
    r"MallocLimit": "-XX:MallocLimit",
    r"Not compilable at (?:tier|level)": "-XX:+AbortVMOnCompilationFailure",
}
_PURPOSE = r"bytes(?: for|\. Error detail:) (.+?)\.?$"
_SMALL_CPUS = ("x86", "arm", "ppc", "sparc")
_GUARD_PAGES = (12 * 1024, 16 * 1024)
_NEARLY = 0.95
_MARGIN = 64 * 2**20
"""The report is written after the failure, when others may have freed a little."""


def out_of_memory(crash: Crash) -> RuleMatch | None:
    report = crash.report
    stop = report.stop
    if not stop or stop.kind != "memory":
        return None
    message = stop.message or ""
    if stop.requested:
        purpose = re.search(_PURPOSE, message)
        what = f"the JVM could not get {_size(stop.requested)}"
        what += f" ({purpose[1]})" if purpose else ""
    else:
        what = message.rstrip(".") or "the text does not say what was asked for"
    evidence = [
        message if stop.requested else None,
        _compiling(report),
        *_limits(report.machine.memory),
    ]
    return found("out-of-memory", _tightest_limit(report), evidence, what=what)


def requested_abort(crash: Crash) -> RuleMatch | None:
    stop = crash.report.stop
    message = ((stop and stop.message) or "").removeprefix("fatal error: ")
    for words, flag in _ABORT_FLAGS.items():
        if re.search(words, message):
            case = "java-memory" if "OutOfMemory" in flag else "general"
            return found("requested-abort", case, flag=flag, message=message)
    return None


def aborted(crash: Crash) -> RuleMatch | None:
    """For a core that does not have the JVM's own words for why it ended."""
    report = crash.report
    if report.stop or not report.has_aborted:
        return None
    frame = responsible(report)
    if frame and frame.kind == "native":
        called = f"It was called in {name_of(frame)}."
        return found("native-library", "abort-in-core", [called, entered_by(report)])
    case = "jvm-abort" if frame and frame.kind == "vm" else "abort"
    return found("unknown-cause", case, [_compiling(report), entered_by(report)], pid=report.pid)


def internal_error(crash: Crash) -> RuleMatch | None:
    report = crash.report
    stop = report.stop
    if not stop:
        return None
    message = stop.message or "the text does not show which"
    evidence = [f"The check is at {stop.place} in HotSpot's source." if stop.place else None]
    if signal := re.search(r"caught unhandled signal (\d+)", message):
        name = SIGNAL_NUMBERS.get(int(signal[1]), "a signal")
        return found("internal-error", "signal", evidence, message=message, signal=name)
    if report.vm == "native-image":
        return found("native-image", "fatal-error", message=message)
    callers = (each for each in report.native_frames if each.kind != "vm")
    if "DEBUG MESSAGE" in message and (halted := next(callers, None)) and halted.compiler:
        return in_compiled_code(halted, "trap", [f"Its message is: {message}"])
    if emulator := emulation(report.machine):
        return found("internal-error", "emulated", [*evidence, emulator], message=message)
    case = "collector" if report.thread.role == "collector" else "general"
    return found("internal-error", case, evidence, message=message)


def _compiling(report: CrashReport) -> str | None:
    task = report.compile_task
    return f"{compiler_name(task.compiler)} was compiling {task.method}." if task else None


def _tightest_limit(report: CrashReport) -> str:
    """The case for the limit that the report shows to be reached, if it shows one."""
    memory, stop = report.machine.memory, report.stop
    message, requested = (stop.message or "", stop.requested or 0) if stop else ("", 0)
    needed = requested + _MARGIN
    if re.search(r"CodeCache|CodeHeap", message):
        return "code-cache"
    if re.search(r"[Cc]annot create .*thread", message):
        return "threads"
    if memory.most_mappings and (memory.mappings or 0) > _NEARLY * memory.most_mappings:
        return "mappings"
    if memory.commit_free is not None and memory.commit_free < needed:
        return "commit-limit"
    if _reaches_ulimit(memory, needed):
        return "ulimit"
    if report.machine.cpu in _SMALL_CPUS:
        return "32-bit"
    if memory.container and (memory.container_used or 0) + needed > memory.container:
        return "container"
    free = (memory.physical_free, memory.swap_free if memory.swap != 0 else 0)
    if None not in free and sum(filter(None, free)) < needed:
        return "machine"
    if "(mmap)" in message and requested in _GUARD_PAGES:
        return "stack-guard"
    return (
        "perhaps-ulimit"
        if memory.data or (memory.address_space and not memory.virtual)
        else "general"
    )


def _reaches_ulimit(memory: MemoryUse, needed: int) -> bool:
    """Against the least that the process is known to have had."""
    addresses = memory.virtual or memory.heap or 0
    uses = ((memory.address_space, addresses), (memory.data, memory.resident or 0))
    return any(limit and used + needed > limit for limit, used in uses)


def _limits(memory: MemoryUse) -> Iterator[str]:
    if memory.heap:
        yield f"The Java heap may grow to {_size(memory.heap)}."
    if memory.resident:
        yield f"The process had {_size(memory.resident)} in RAM."
    if memory.container:
        used = (
            f", of which {_size(memory.container_used)} was used" if memory.container_used else ""
        )
        yield f"The container's limit is {_size(memory.container)}{used}."
    if memory.physical and memory.physical_free is not None:
        swap = ", and no swap" if memory.swap == 0 else ""
        if memory.swap and memory.swap_free is not None:
            swap = f", and {_size(memory.swap_free)} of {_size(memory.swap)} of swap"
        yield f"Free: {_size(memory.physical_free)} of {_size(memory.physical)} of RAM{swap}."
    if memory.commit_limit and memory.commit_free is not None:
        left, limit = _size(memory.commit_free), _size(memory.commit_limit)
        yield f"Windows had {left} left of its commit limit of {limit}."
    if memory.address_space:
        used = f", of which {_size(memory.virtual)} was used" if memory.virtual else ""
        yield f"`ulimit -v` limits the address space to {_size(memory.address_space)}{used}."
    if memory.data:
        yield f"`ulimit -d` limits the process's data to {_size(memory.data)}."
    if memory.mappings and memory.most_mappings and memory.mappings > memory.most_mappings / 2:
        yield f"The process had {memory.mappings} of at most {memory.most_mappings} mappings."
    if memory.tasks and memory.most_tasks and memory.tasks > memory.most_tasks / 2:
        yield f"The container ran {memory.tasks} of at most {memory.most_tasks} threads."


def _size(count: int) -> str:
    for unit, size in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} bytes"
