"""An x86 or AArch64 instruction taken apart, whichever syntax and disassembler wrote it."""

import re
from functools import lru_cache
from typing import NamedTuple

from hsdisctl.isa import spelling

_OPERAND = re.compile(r"(?:[^,\[{]|\[[^\]]*\]|\{[^}]*\})+")


class Operation(NamedTuple):
    mnemonic: str
    operands: tuple[str, ...]
    """The destination first, as `spelling` writes them."""

    @property
    def memory(self) -> str:
        """The operand that is in memory, if one is."""
        return next((operand for operand in self.operands if "[" in operand), "")

    @property
    def uses_thread(self) -> bool:
        """Whether it reads or writes a field of HotSpot's current thread."""
        return re.search(r"\[(?:r15|x28)\b", self.memory) is not None

    @property
    def uses_stack(self) -> bool:
        return re.search(r"\[r?sp\b", self.memory) is not None

    @property
    def constant(self) -> int | None:
        """Its last operand, if that is a number."""
        is_number = self.operands and re.fullmatch(r"-?\d+", self.operands[-1])
        return int(self.operands[-1]) if is_number else None


@lru_cache(maxsize=16384)
def parse(text: str, cpu: str) -> Operation:
    spelled = spelling.aarch64(text) if cpu == "aarch64" else spelling.x86(text)
    mnemonic, _, operands = spelled.removeprefix("lock ").partition(" ")
    return Operation(mnemonic, tuple(_OPERAND.findall(operands)))
