"""The names of a thread's registers, in the orders in which Linux gives them."""

import struct

from hsdisctl.sources.live.stacks.rules import Registers

_AARCH64 = " ".join(f"x{number}" for number in range(29)) + " fp lr sp pc"
_IN_THREAD_STATUS = {
    "x86_64": "r15 r14 r13 r12 fp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax pc cs flags sp",
    "aarch64": _AARCH64,
    "ppc64le": " ".join(f"r{number}" for number in range(32)) + " pc",
    "riscv64": "pc",
}


def of_thread_status(cpu: str, content: bytes) -> Registers:
    """From the general registers of NT_PRSTATUS, as ptrace and core files have them."""
    names = _IN_THREAD_STATUS[cpu].split()
    return dict(zip(names, struct.unpack_from(f"<{len(names)}Q", content), strict=True))
