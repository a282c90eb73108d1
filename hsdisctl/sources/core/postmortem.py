"""What a core tells of a JVM's last moment: the crash, or else what its threads were doing."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from hsdisctl.listing import Crash, Options
from hsdisctl.sources.core.crash import CrashReader
from hsdisctl.sources.core.failure import find_failure
from hsdisctl.sources.core.file import CoreFile
from hsdisctl.sources.core.opening import notes_on, open_core
from hsdisctl.sources.core.signals import Signal
from hsdisctl.sources.core.stacks import ThreadStack, ThreadStacks
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.threads import ThreadState

_BUSIEST_FIRST = ("Java", "vm", "native", "blocked")


class ThreadAtDump(Struct, frozen=True):
    id: int
    state: ThreadState
    stack: ThreadStack


class Postmortem(Struct, frozen=True):
    path: Path
    jdk: Path | None
    """As it was given."""
    pid: int
    release: str
    cpu: str
    signal: Signal | None
    """What ended the process. None where a debugger took the core."""
    crash: Crash | None
    threads: tuple[ThreadAtDump, ...]
    """Those with Java frames, the running ones first. Empty if a thread's own failure ended it."""
    notes: tuple[str, ...]


def read_core(path: Path, jdk: Path | None, options: Options) -> Postmortem:
    """`jdk` is where this machine has the JDK that ran, if not at the same path."""
    with open_core(path, jdk) as (memory, vm):
        core, reader = memory.core, Reader(vm)
        stacks = ThreadStacks(memory, reader)
        failure = find_failure(memory, reader, stacks)
        crash = CrashReader(memory, reader, stacks).read(failure, options) if failure else None
        threads = [] if crash and not crash.report.was_sent else list(_threads(core, stacks))
        threads.sort(key=lambda each: _BUSIEST_FIRST.index(each.state))
        notes = tuple(notes_on(memory, jdk))
        if not stacks.has_every_thread:
            notes += ("The JVM's list of threads is damaged, so threads or frames may be missing.",)
        return Postmortem(
            path, jdk, core.pid, vm.release, vm.cpu, core.signal, crash, tuple(threads), notes
        )


def _threads(core: CoreFile, stacks: ThreadStacks) -> Iterator[ThreadAtDump]:
    for thread in stacks.java_threads:
        dumped = (each.registers for each in core.threads if each.registers["sp"] in thread.stack)
        stack = stacks.of_running(thread, next(dumped, None) if thread.state == "Java" else None)
        if stack.java_frames or not stack.is_whole:
            yield ThreadAtDump(thread.id, thread.state, stack)
