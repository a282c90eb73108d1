"""The registers and the stack of a thread that is only imagined to run on."""

from typing import Literal

from msgspec import Struct, field

from hsdisctl.sources.live.stacks.rules import UNKNOWN, Recovery

Transfer = Literal["next", "call", "branch", "jump", "indirect jump", "return", "stop"]
"""Where an instruction leads. After an indirect jump or a return, the register `pc` tells."""


class SymbolicMachine(Struct):
    """All that it holds is in terms of the registers at its start."""

    registers: dict[str, Recovery] = field(default_factory=dict)
    stored: dict[Recovery, Recovery] = field(default_factory=dict)
    _unknowns: int = 0

    def __getitem__(self, register: str) -> Recovery:
        return self.registers.get(register) or Recovery(register)

    def __setitem__(self, register: str, value: Recovery) -> None:
        self.registers[register] = value

    def load(self, address: Recovery) -> Recovery:
        return self.stored.get(address) or address.loaded()

    def unknown(self) -> Recovery:
        """Each is new, so what is stored through one is found again only through the same."""
        self._unknowns += 1
        return Recovery(f"{UNKNOWN.register} {self._unknowns}")

    def copy(self) -> "SymbolicMachine":
        return SymbolicMachine(dict(self.registers), dict(self.stored), self._unknowns)
