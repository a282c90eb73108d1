"""An instruction as typed facts, the same whichever disassembler and syntax printed it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

Control = Literal["next", "jump", "branch", "call", "return", "stop", "unknown"]
"""A branch is a conditional jump."""

Action = Literal[
    "move", "add", "multiply", "divide", "and", "or", "xor", "shift", "extreme", "convert",
    "compare", "test", "select", "shuffle", "fold", "poll", "fence", "atomic", "nop", "fused",
    "other",
]  # fmt: skip
"""`add` covers subtraction, and `extreme` is a minimum or maximum. A `shuffle` moves lanes about,
a `fold` adds them up one after another, and a `poll` is HotSpot's read of its safepoint page.
`fused` multiplies and adds floating-point numbers in one step."""

_CONDITIONS = ("eq ne", "lt ge", "le gt", "lo hs", "ls hi", "mi pl", "vs vc", "pe po", "al nv")
OPPOSITES = {a: b for pair in map(str.split, _CONDITIONS) for a, b in (pair, pair[::-1])}

SCALABLE = -1
"""The bits of an SVE register, which only the machine knows."""


class Register(Struct, frozen=True, gc=False):
    name: str
    """As it was printed, such as `r10d`."""
    whole: str
    """One name for all its parts: `r10`, `x3`. That of `xmm3`, `zmm3`, `d3` and `q3` is `v3`."""
    bits: int
    kind: Literal["integer", "vector", "mask", "stack", "thread", "pc", "flags"] = "integer"
    """Floating point lives in vector registers. HotSpot keeps its current thread in `thread`."""


FLAGS = Register("flags", "flags", 0, "flags")


class Memory(Struct, frozen=True, gc=False):
    """The address is `base + index * scale + offset`."""

    base: Register | None = None
    index: Register | None = None
    scale: int = 1
    offset: int = 0
    size: int = 0
    """In bytes, or 0 if the instruction does not say."""
    is_index_signed: bool = False
    """Whether an index of 32 bits is widened with its sign."""
    segment: str = ""

    @property
    def area(self) -> str:
        """`stack`, `thread`, `pc` for a constant beside the code, or else `heap`."""
        return self.base.kind if self.base and self.base.kind != "integer" else "heap"


Operand = Register | Memory | int | str
"""Text is whatever else a CPU has, such as a condition, a shift or a stub's name."""
Sum = tuple[tuple[Operand, int], ...]
"""Operands, each with its factor."""


class Effect(Struct, frozen=True, gc=False):
    destination: Register | Memory
    sum: Sum | None = None
    """The value written, if it is a linear sum of operands. Changes of width are ignored."""


class Operation(Struct, frozen=True, gc=False):
    mnemonic: str
    """Without a size suffix. Synonyms have one name."""
    operands: tuple[Operand, ...] = ()
    """In Intel's order on x86. The address of a direct jump or call is left out."""
    prefixes: tuple[str, ...] = ()
    control: Control = "next"
    condition: str = ""
    """Of a branch, by its AArch64 name: `eq`, `lt`, `hs`."""
    action: Action = "other"
    sources: tuple[Operand, ...] = ()
    """All that it reads, named or not. An address that is only worked out is no `Memory` here."""
    effects: tuple[Effect, ...] = ()
    """All that it writes. The stack pointer's moves in a push, pop or call are left out."""
    vector_bits: int = 0
    """How much it works on, if it is a packed instruction or moves a whole vector."""
    serves_scalars: bool = False
    """Whether the JIT also uses this packed instruction for one value, as for `Math.abs`."""
    is_masked: bool = False
    """Whether a mask may turn some of its lanes off."""
    builds_constant: bool = False
    """Whether it gives a piece of a long constant, or an address relative to its own."""

    @property
    def memory(self) -> Memory | None:
        """Its operand in memory, whether or not it touches that."""
        return next((each for each in self.operands if isinstance(each, Memory)), None)

    @property
    def registers(self) -> list[Register]:
        """All that it reads, writes or makes an address of."""
        parts = [*self.operands, *self.sources, *(each.destination for each in self.effects)]
        parts += (x for x in (self.memory.base, self.memory.index) if x) if self.memory else ()
        return [each for each in parts if isinstance(each, Register)]

    @property
    def constant(self) -> int | None:
        return next((each for each in self.operands if isinstance(each, int)), None)

    @property
    def loads(self) -> bool:
        return any(isinstance(each, Memory) for each in self.sources)

    @property
    def stores(self) -> bool:
        return any(isinstance(each.destination, Memory) for each in self.effects)

    @property
    def loads_constant(self) -> bool:
        """Whether it only sets a general register to its immediate."""
        match self.effects:
            case (Effect(Register(kind="integer"), ((int(), 1),)),):
                return not self.loads_literal
        return False

    @property
    def loads_literal(self) -> bool:
        """Whether it is AArch64's load from the address that is its constant."""
        return self.mnemonic.startswith("ldr") and not self.memory

    @property
    def copied(self) -> Register | Memory | None:
        """The source, if it only copies a value between registers and stack slots."""
        if len(self.operands) != 2 or self.action != "move" or len(self.effects) != 1:
            return None
        source = self.effects[0].sum and self.effects[0].sum[0][0]
        is_local = not self.memory or (self.memory.area == "stack" and not self.memory.index)
        widens = self.mnemonic.startswith(("movsx", "movzx", "sxt", "uxt", "ldrs"))
        return source if isinstance(source, Register | Memory) and is_local and not widens else None

    @property
    def is_indirect(self) -> bool:
        """Whether a register or memory says where this jump or call goes."""
        return self.control in ("jump", "call") and bool(self.sources)

    @property
    def bits(self) -> int:
        """The width of its first operand."""
        first = self.operands[0] if self.operands else None
        return 8 * first.size if isinstance(first, Memory) else getattr(first, "bits", 0)

    @property
    def is_gather(self) -> bool:
        """Whether it is a gather or a scatter, which take their indexes from a vector."""
        return "gather" in self.mnemonic or "scatter" in self.mnemonic

    @property
    def converts_integer(self) -> bool:
        """Whether it makes a float of an integer, which on x86 it may load itself."""
        return "si2" in self.mnemonic

    @property
    def tests_bit(self) -> bool:
        """Whether it is x86's test of one bit by its number."""
        return self.mnemonic == "bt"

    @property
    def is_signed(self) -> bool:
        return self.condition in ("lt", "le", "gt", "ge")

    @property
    def is_unsigned(self) -> bool:
        return self.condition in ("lo", "ls", "hi", "hs")

    @property
    def uses_vector_registers(self) -> bool:
        return any(isinstance(each, Register) and each.kind == "vector" for each in self.operands)


UNKNOWN = Operation("", control="unknown")


class InstructionSet(Struct, frozen=True):
    """All that analysis knows of a CPU. Each is defined beside its parser, and named in cpus.py."""

    family: str
    """The key of its patterns in idioms.toml."""
    parse: Callable[[str], Operation]
    spell_address: Callable[[list[str], int], str]
    """Joins an address's terms as those patterns do, given the size of the access."""
    trap_registers: tuple[str, ...]
    """Where C2 passes an uncommon trap its reason and action."""
    argument_registers: tuple[str, ...]
    """Where Java's and C's calls take their arguments, on any system."""
    result_registers: tuple[str, ...]
    """Where a call returns its value. The JIT reads no other register that a call may change."""
    has_verdicts: bool = True
    moves_short_vectors_as_doubles: bool = False
    """Whether one instruction moves both a double and a vector of up to 8 bytes."""
