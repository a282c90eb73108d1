"""The JVM's list of its Java threads. Their names are the program's, and are not read."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.vm import HotSpotVm

ThreadState = Literal["Java", "native", "vm", "blocked"]

_STATES: tuple[ThreadState, ...] = ("Java", "native", "vm")
_MOST_THREADS = 100_000


class JavaThread(Struct, frozen=True):
    """The compilers' threads and some of the JVM's services are among them."""

    address: int
    id: int
    """The system's, as the JVM sees it from inside any container."""
    state: ThreadState
    """Whose code it runs. One that waits for a lock, sleeps or is parked is `blocked`."""
    stack: range


class JavaCall(Struct, frozen=True):
    """The frame from which a thread left Java code. `pc` is a return address."""

    pc: int
    sp: int
    fp: int


def java_threads(vm: HotSpotVm) -> Iterator[JavaThread]:
    """Those that end meanwhile are left out. Raises TornError if the list itself is replaced."""
    tables = vm.tables
    os_thread = tables.first("JavaThread::_osthread", "Thread::_osthread")
    fields = (f"JavaThread::{name}" for name in ("_thread_state", "_stack_base", "_stack_size"))
    read = tables.reader(os_thread, *fields)
    states = {tables.constant(f"_thread_in_{name}"): name for name in _STATES}
    for address in _addresses(vm):
        with suppress(TornError):
            system, state, base, size = read(address)
            id_ = tables.get("OSThread::_thread_id", system)
            # An odd state is the way out of the one before it.
            yield JavaThread(
                address, id_, states.get(state & ~1, "blocked"), range(base - size, base)
            )


def last_java_call(vm: HotSpotVm, thread: JavaThread) -> JavaCall | None:
    """None while the thread runs Java code, and if it has no Java frames."""
    tables = vm.tables
    read = tables.reader(*(f"JavaFrameAnchor::_last_Java_{name}" for name in ("pc", "sp", "fp")))
    pc, sp, fp = read(thread.address + tables.offset("JavaThread::_anchor"))
    return JavaCall(pc or vm.process.word(sp - WORD), sp, fp) if sp else None


def allocated_bytes(vm: HotSpotVm, thread: JavaThread) -> int:
    """Since it started. The JVM counts its allocation buffer only once that is full."""
    tables = vm.tables
    read = tables.reader("ThreadLocalAllocBuffer::_start", "ThreadLocalAllocBuffer::_top")
    start, top = read(thread.address + tables.offset("Thread::_tlab"))
    in_buffer = top - start if 0 < start < top else 0
    return tables.get("Thread::_allocated_bytes", thread.address) + in_buffer


def _addresses(vm: HotSpotVm) -> list[int]:
    tables = vm.tables
    if "Threads::_thread_list" not in tables.fields:
        read = tables.reader("ThreadsList::_threads", "ThreadsList::_length")
        first, count = read(tables.get("ThreadsSMRSupport::_java_thread_list"))
        return list(dict.fromkeys(vm.process.words(first, min(count, _MOST_THREADS))))
    found: dict[int, None] = {}
    address = tables.get("Threads::_thread_list")
    while address and address not in found and len(found) < _MOST_THREADS:
        found[address] = None
        address = tables.get("JavaThread::_next", address)
    return list(found)
