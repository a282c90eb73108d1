"""Which thread failed, and what its registers were then.

A crashed thread is deep in the JVM's error handler when the core is written. The registers that
matter are in a signal frame further up its stack. Old frames of harmless signals, such as null
checks, may lie there too, so one counts only if the JVM or the stack itself leads to it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from hsdisctl.listing.crash.report import Stop
from hsdisctl.privacy.output import stop_message
from hsdisctl.sources.core.file import DumpedThread
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.core.signals import LAYOUTS, Signal, SignalFrame, fault_at
from hsdisctl.sources.core.stacks import ThreadStacks
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.rules import Registers
from hsdisctl.sources.live.variables import LibjvmVariables
from hsdisctl.sources.live.vm import HotSpotVm

_ERROR_OBJECT = 16
"""Words. JDK 8 keeps an error's facts in an object on the stack, and its address in a variable."""
_FAILED_CHECKS, _OUT_OF_MEMORY = (0xE0000000, 0xE0000004), range(0xE0000001, 0xE0000004)
_STOP_FIELDS = ("_id", "_filename", "_lineno", "_message", "_detail_msg", "_size")
_FAILED_THREAD = "VMError::_thread"


class FailedState(Struct, frozen=True):
    registers: Registers
    """At the fault, if there was one."""
    fault: Signal | None = None
    """None if the process ended itself."""
    stop: Stop | None = None


def find_failure(memory: CoreMemory, reader: Reader, stacks: ThreadStacks) -> FailedState | None:
    """None if the process was dumped or killed while nothing was failing."""
    core, first = memory.core, memory.core.threads[0]
    signal, frame = core.signal, _noted_by_jvm(memory, reader.vm)
    # On AArch64, generated code reports a failed check by an illegal instruction.
    stop = None if frame and frame.signal.name != "SIGILL" else _stop(reader)
    has_aborted = signal and signal.name == "SIGABRT" and signal.sender in (core.pid, None)
    if has_aborted and not (frame or stop):
        frame = _being_handled(memory, stacks, first)
    if frame:
        return FailedState(frame.registers, None if stop else frame.signal, stop)
    if signal and signal.is_fault and not stop:  # no handler ran, as when the stack is used up
        return FailedState(first.registers, signal)
    if failing := _in_error_handler(memory, reader, stacks):
        return FailedState(failing.registers, stop=stop)
    return FailedState(first.registers) if has_aborted else None


def failed_thread(reader: Reader) -> int:
    """The address of the JVM's record of the thread that it reports on, or 0. JDK 8 has none."""
    tables = reader.vm.tables
    return tables.get(_FAILED_THREAD) if _FAILED_THREAD in tables.fields else 0


def _noted_by_jvm(memory: CoreMemory, vm: HotSpotVm) -> SignalFrame | None:
    """The error handler keeps the addresses of both halves of the first fault's signal frame."""
    core = memory.core
    # Stacks that have no guard pages between them may share a segment.
    pointers = sorted((each.registers["sp"] for each in core.threads), reverse=True)
    tops = {segment.end: sp for sp in pointers if (segment := core.segment_at(sp))}

    def in_frames(words: Sequence[int]) -> Iterator[int]:
        for end, sp in tops.items():
            inside = words[bisect_left(words, sp) : bisect_left(words, end)]
            yield from (each for each in inside if not each % WORD)

    low, high = min(tops.values(), default=0), max(tops, default=0)
    noted = set(in_frames(LibjvmVariables(vm).values_between(low, high)))
    for address in tuple(noted) if vm.version == 8 else ():
        with suppress(TornError):
            noted.update(in_frames(sorted(memory.words(address, _ERROR_OBJECT))))
    contexts = (x for x in sorted(noted, reverse=True) if x + LAYOUTS[core.cpu].siginfo in noted)
    return next(filter(None, (fault_at(memory, core.cpu, x) for x in contexts)), None)


def _being_handled(
    memory: CoreMemory, stacks: ThreadStacks, thread: DumpedThread
) -> SignalFrame | None:
    """A handler may abort with no report, as under -XX:+SuppressFatalErrorMessage."""
    cpu = memory.core.cpu
    starts = reversed(stacks.walk(thread.registers).signal_frames)
    frames = (fault_at(memory, cpu, start - LAYOUTS[cpu].start) for start in starts)
    return next(filter(None, frames), None)


def _in_error_handler(
    memory: CoreMemory, reader: Reader, stacks: ThreadStacks
) -> DumpedThread | None:
    """A debugger that -XX:OnError started does not put that thread first."""
    if not (address := failed_thread(reader)):
        return None
    stack = next((each.stack for each in stacks.java_threads if each.address == address), range(0))
    threads = memory.core.threads
    return next((each for each in threads if each.registers["sp"] in stack), threads[0])


def _stop(reader: Reader) -> Stop | None:
    """Why the JVM ended itself. Only libjvm's symbols lead to that, and not on JDK 8."""
    if not failed_thread(reader):
        return None
    process = reader.vm.process
    symbols = reader.stubs.symbols(reader.vm.library)
    found = symbols.addresses_of([f"_ZN7VMError{len(name)}{name}E" for name in _STOP_FIELDS])
    if len(found) < len(_STOP_FIELDS):
        return None
    id_, file, line, message, _, size = map(process.word, found)
    id_ &= 0xFFFFFFFF
    if id_ not in (*_FAILED_CHECKS, *_OUT_OF_MEMORY):
        return None
    place = f"{process.string(file).rpartition('/')[2]}:{line & 0xFFFFFFFF}" if file else None
    detail = process.string(found[_STOP_FIELDS.index("_detail_msg")])
    if id_ in _OUT_OF_MEMORY:
        return Stop("memory", place, f"Native memory allocation failed: {detail}", size or None)
    words = ": ".join(filter(None, (process.string(message) if message else "", detail)))
    return Stop("check", place, stop_message(" ".join(words.split())) or None)
