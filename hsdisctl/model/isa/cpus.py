"""One record for each CPU: how to decode its code, and how to analyse it."""

from collections.abc import Callable
from functools import lru_cache, reduce
from operator import or_
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.isa import branches, others
from hsdisctl.model.isa.aarch64 import AARCH64
from hsdisctl.model.isa.model import InstructionSet, Operation
from hsdisctl.model.isa.x86 import X86_32, X86_64
from hsdisctl.patterns import regex

_ADDRESS = regex(r"0x[0-9a-f]+$")


def _always_four(code: bytes) -> int:
    return 4


def _s390_size(code: bytes) -> int:
    return (2, 4, 4, 6)[code[0] >> 6]


def _riscv_size(code: bytes) -> int:
    return 4 if code[0] & 3 == 3 else 2


def _thumb_size(code: bytes) -> int:
    return 4 if code[-1] >= 0xE8 else 2


class Cpu(Struct, frozen=True):
    """It goes to other processes with the pages of a big log, so it may hold no lambda."""

    name: str
    bits: int
    capstone: str
    """Capstone's architecture, then its modes. They are the plugin's too."""
    idioms: str
    """A pattern for the hex of what nearly all code holds, such as prologues and returns."""
    byte_order: Literal["little", "big"] = "little"
    alignment: int = 4
    longest: int = 4
    size_of: Callable[[bytes], int] | None = _always_four
    """An instruction's size from its first two bytes. On x86 only decoding it tells."""
    fillers: tuple[bytes, ...] = (bytes(4),)
    """What padding starts with."""
    instruction_set: InstructionSet | None = None
    """None where only operands and control flow are understood, as in others.py."""

    @property
    def is_x86(self) -> bool:
        return self.size_of is None


_X86_64 = Cpu(
    "x86_64",
    64,
    "X86 64",
    "ff5548|4883[ec][c4].[08]|4881[ec][c4].[08]0.0000|554889e5|4[89c]8[9b][4-7][4c]24|0f1f4[04]00",
    alignment=1,
    longest=15,
    size_of=None,
    fillers=(b"\xf4\xf4", b"\0\0"),
    instruction_set=X86_64,
)
_ALL = (
    _X86_64,
    replace(
        _X86_64,
        name="x86",
        bits=32,
        capstone="X86 32",
        idioms="898424....f[ef]ff|558[13]ec|83c4.[048c]5d|558bec|5589e5",
        instruction_set=X86_32,
    ),
    Cpu(
        "aarch64",
        64,
        "AARCH64",
        "c0035fd6|1f2003d5|fd7b..a[89]|00013fd6|e[0-9]03[01].aa",
        instruction_set=AARCH64,
    ),
    Cpu("arm", 32, "ARM ARM V8", "1eff2fe1|..4.2de9|..[48].bde8|..d0[48]de2"),
    Cpu("ppc64le", 64, "PPC 64", "2[01]0[04]804e|a60[23].[89]7[c-f]|..ff21f8"),
    Cpu("ppc64", 64, "PPC 64 BIG_ENDIAN", "4e800[04]2[01]|7[c-f].[89]0[23]a6|f821ff..", "big"),
    Cpu(
        "s390x",
        64,
        "SYSTEMZ BIG_ENDIAN SYSTEMZ_ARCH14",
        "e3.0f...00[02]4|b90400..|eb..f...00[02]4|a7fb....",
        "big",
        alignment=2,
        longest=6,
        size_of=_s390_size,
        fillers=(bytes(2),),
    ),
    Cpu(
        "riscv64",
        64,
        "RISCV RISCV64 RISCV_A RISCV_C RISCV_FD RISCV_V RISCV_ZBA RISCV_ZBB RISCV_ZBC RISCV_ZBKB"
        " RISCV_ZBKC RISCV_ZBKX RISCV_ZBS RISCV_ZICFISS",
        "67800000|130101[0f].|233[048c][18]10.|b3025140|23b00200|97020000|83b2.b..|06e.22e.|22e.06e.",
        alignment=2,
        size_of=_riscv_size,
        fillers=(bytes(2),),
    ),
)
CPUS = {cpu.name: cpu for cpu in _ALL}
THUMB = replace(
    CPUS["arm"],
    capstone="ARM THUMB V8",
    alignment=2,
    size_of=_thumb_size,
)


def instruction_set_of(cpu: str | None) -> InstructionSet | None:
    return CPUS[cpu].instruction_set if cpu in CPUS else None


def parse(text: str, cpu: str) -> Operation:
    """`cpu` is a name from `CPUS`. What is no instruction gives `UNKNOWN`."""
    if "0x0000" in text and branches.may_branch(text.split(None, 1)[0]):
        text = _ADDRESS.sub("0", text)  # each target would take its own place in the cache
    return _parse(text, cpu)


@lru_cache(maxsize=65536)
def _parse(text: str, cpu: str) -> Operation:
    if instruction_set := instruction_set_of(cpu):
        return instruction_set.parse(text)
    return others.parse(text, cpu)


def new_engine(cpu: Cpu, in_att: bool = False) -> Any:
    """Capstone, set up for this CPU."""
    import capstone

    arch, *modes = cpu.capstone.split()
    mode = reduce(or_, (getattr(capstone, f"CS_MODE_{name}") for name in modes), 0)
    engine = capstone.Cs(getattr(capstone, f"CS_ARCH_{arch}"), mode)
    if cpu.is_x86 and in_att:
        engine.syntax = capstone.CS_OPT_SYNTAX_ATT
    return engine
