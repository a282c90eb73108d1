"""Signals, and the frames in which Linux keeps an interrupted thread's registers."""

import struct

from msgspec import Struct

from hsdisctl.sources.live.memory import ProcessMemory, TornError
from hsdisctl.sources.live.stacks.rules import Registers

_FAULTS = {
    4: ("SIGILL", "ILL_ILLOPC ILL_ILLOPN ILL_ILLADR ILL_ILLTRP ILL_PRVOPC ILL_PRVREG"),
    5: ("SIGTRAP", "TRAP_BRKPT TRAP_TRACE"),
    7: ("SIGBUS", "BUS_ADRALN BUS_ADRERR BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO"),
    8: ("SIGFPE", "FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV"),
    11: ("SIGSEGV", "SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR"),
}
"""By number, each with its codes from 1 on."""
_OTHERS = {3: "SIGQUIT", 6: "SIGABRT", 24: "SIGXCPU", 25: "SIGXFSZ", 31: "SIGSYS"}
"""The rest of the signals that leave a core."""
_GENERAL_CODES = {0: "SI_USER", -1: "SI_QUEUE", -6: "SI_TKILL", 128: "SI_KERNEL"}
_SIGINFO = struct.Struct("<i4xi4xQ")
"""The number, the code, and either an address or the sender's pid and uid."""


class Signal(Struct, frozen=True):
    name: str
    is_fault: bool
    """Whether it is one that an instruction can raise."""
    code: str | None = None
    address: int | None = None
    sender: int | None = None
    """Set if a process sent it. It is 0 for one outside the container."""


class SignalFrame(Struct, frozen=True):
    signal: Signal
    registers: Registers
    """As they were when the signal came."""


class FrameLayout(Struct, frozen=True):
    """Offsets from a signal frame's `ucontext_t`, and the frame's own start."""

    siginfo: int
    start: int
    """Where sp is once the handler has returned."""
    registers: int
    names: str
    mark_at: int
    mark: bytes
    """What every such frame has: x86's code segment, or the tag of AArch64's vector registers."""


LAYOUTS = {
    "x86_64": FrameLayout(
        siginfo=304,
        start=0,
        registers=40,
        names="r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi fp rbx rdx rax rcx sp pc flags cs err trapno",
        mark_at=184,
        mark=b"\x33\0",
    ),
    "aarch64": FrameLayout(
        siginfo=-128,
        start=-128,
        registers=184,
        names=" ".join(f"x{number}" for number in range(29)) + " fp lr sp pc",
        mark_at=464,
        mark=b"\x01\x80\x50\x46",
    ),
}


def signal_in(siginfo: bytes, number: int) -> Signal | None:
    """None if that number leaves no core. `siginfo` counts only if it is about the same signal."""
    name, codes = _FAULTS.get(number, (_OTHERS.get(number), ""))
    if not name:
        return None
    is_fault = number in _FAULTS
    if len(siginfo) < _SIGINFO.size or _SIGINFO.unpack_from(siginfo)[0] != number:
        return Signal(name, is_fault)
    _, code, detail = _SIGINFO.unpack_from(siginfo)
    code_name = (_GENERAL_CODES | dict(enumerate(codes.split(), 1))).get(code)
    if code <= 0:
        return Signal(name, is_fault, code_name, sender=detail & 0xFFFFFFFF)
    return Signal(name, is_fault, code_name, address=detail if is_fault else None)


def fault_at(memory: ProcessMemory, cpu: str, context: int) -> SignalFrame | None:
    """The frame whose `ucontext_t` is at that address, if there is one and it is a fault's."""
    layout = LAYOUTS[cpu]
    names = layout.names.split()
    try:
        siginfo = memory.read(context + layout.siginfo, _SIGINFO.size)
        mark = memory.read(context + layout.mark_at, len(layout.mark))
        values = memory.words(context + layout.registers, len(names))
    except TornError:
        return None
    signal = signal_in(siginfo, _SIGINFO.unpack(siginfo)[0])
    if not (signal and signal.is_fault and mark == layout.mark):
        return None
    return SignalFrame(signal, dict(zip(names, values, strict=True)))
