"""How to get from a frame to its caller's, whichever table or code that was learnt from."""

from collections.abc import Mapping

from msgspec import Struct

from hsdisctl.sources.live.memory import WORD

Registers = Mapping[str, int]
"""By name. On every CPU, three are called `pc`, `sp` and `fp`. A link register is `lr`."""

ADDRESS_MASK = (1 << 48) - 1
"""AArch64 may sign a return address in the bits above."""


class StackCopy:
    """A thread's stack as it was at one moment, from its stack pointer upwards."""

    def __init__(self, start: int, content: bytes) -> None:
        self.start = start
        self.words = memoryview(content)[: len(content) // WORD * WORD].cast("Q")

    def word(self, address: int) -> int:
        """Raises LookupError outside the copy."""
        if address < self.start:
            raise IndexError
        return self.words[(address - self.start) // WORD]


class Recovery(Struct, frozen=True, gc=False):
    """A register plus the first offset. Each further offset is added to the word at that sum."""

    register: str
    offsets: tuple[int, ...] = (0,)

    def __add__(self, offset: int) -> "Recovery":
        return Recovery(self.register, (*self.offsets[:-1], self.offsets[-1] + offset))

    def loaded(self) -> "Recovery":
        return Recovery(self.register, (*self.offsets, 0))

    def evaluate(self, registers: Registers, stack: StackCopy) -> int:
        """0 if it rests on a register that is unknown, or on memory outside the stack."""
        try:
            value = registers[self.register] + self.offsets[0]
            for offset in self.offsets[1:]:
                value = stack.word(value) + offset
        except LookupError:
            return 0
        return value


SP, FP, UNKNOWN = Recovery("sp"), Recovery("fp"), Recovery("unknown")


class UnwindRule(Struct, frozen=True, gc=False):
    """The caller's registers, in terms of the callee's."""

    pc: Recovery
    sp: Recovery
    fp: Recovery = FP
    is_signal: bool = False
    """Whether the caller was interrupted, so that `pc` is no return address."""

    @classmethod
    def of_frame(cls, size: int) -> "UnwindRule":
        """HotSpot's frames of a fixed size end in the caller's fp and the return address."""
        return cls((SP + (size - WORD)).loaded(), SP + size, (SP + (size - 2 * WORD)).loaded())

    def apply(self, registers: Registers, stack: StackCopy) -> tuple[int, int, int]:
        return (
            self.pc.evaluate(registers, stack) & ADDRESS_MASK,
            self.sp.evaluate(registers, stack),
            self.fp.evaluate(registers, stack),
        )


FIRST_FRAME = UnwindRule(UNKNOWN, UNKNOWN)
"""For the function with which the system starts a thread."""
