"""What the walker must know of a CPU, and of HotSpot's frames on it."""

import re
from collections.abc import Callable

from msgspec import Struct

from hsdisctl.sources.live.stacks.machine import SymbolicMachine, Transfer
from hsdisctl.sources.live.stacks.rules import UnwindRule


class FrameConventions(Struct, frozen=True):
    execute: Callable[[SymbolicMachine, str, str], Transfer]
    """Takes a mnemonic and its operands, as Capstone prints them."""
    leave: Callable[[SymbolicMachine], UnwindRule]
    """The caller's registers, if the machine has no frame and returns now."""
    dwarf_registers: dict[int, str]
    raises_sp: re.Pattern[bytes]
    """Matches the code from any place in an epilogue, or just before the pops after a call."""
    lowers_sp: re.Pattern[bytes]
    """Matches an instruction that makes room on the stack."""
    after_call: re.Pattern[bytes]
    """Is found in the eight bytes before a return address."""
    bytecode_pointer: str
    sender_sp: str
    """Holds the caller's stack pointer on the way into the interpreter."""
    exception_pc: str
    """Holds the return address while an exception is passed to the caller."""
    bytecode_pointer_slot: int
    """In bytes from an interpreted frame's `fp`."""
    last_slot_built: int
    """Of the slots that the walker reads, the one that the interpreter fills last."""


# In bytes from an interpreted frame's `fp`, on both CPUs.
RETURN_SLOT, SENDER_SP_SLOT, METHOD_SLOT = 8, -8, -24
