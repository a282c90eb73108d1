"""The registers and memory that an instruction uses, with the values that a report gives them."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from hsdisctl.model.code import Instruction
from hsdisctl.model.isa import cpus
from hsdisctl.model.isa.cpus import Cpu
from hsdisctl.model.isa.model import Memory, Operation, Register

_AARCH64_NAMES = {"x29": "fp", "x30": "lr"}

Addend = tuple[str, int]


class Reference(Struct, frozen=True):
    address: int
    formula: str
    """How the registers give it: `r10 + 0xc`."""


class Operands:
    def __init__(self, instruction: Instruction, cpu: Cpu, values: Mapping[str, int]) -> None:
        """`values` are by the report's names for the registers."""
        self._operation: Operation = cpus.parse(instruction.text, cpu.name)
        self._next = instruction.address + len(instruction.bytes)
        self._cpu = cpu
        self._values = values

    def registers(self) -> list[str]:
        """The report's names for those that it reads. One that it only sets holds a stale value."""
        operation = self._operation
        only_set = {each.destination for each in operation.effects} - {*operation.sources}
        named = [x for x in operation.operands if isinstance(x, Memory) or x not in only_set]
        in_order = (*(named[::-1] if self._cpu.is_x86 else named), *operation.sources)
        parts = (
            part
            for each in in_order
            for part in ((each.base, each.index) if isinstance(each, Memory) else (each,))
        )
        names = (self._name(part) for part in parts if isinstance(part, Register))
        return list(dict.fromkeys(filter(None, names)))

    def address_registers(self) -> list[str]:
        """The report's names for those from which it works out an address."""
        parts = (part for memory in self._touched() for part in (memory.base, memory.index))
        return list(filter(None, (self._name(part) for part in parts if part)))

    def accesses(self) -> list[Reference]:
        """The addresses that it touches. Empty unless the report has all that they depend on."""
        try:
            sums = [list(self._terms(memory)) for memory in self._touched()]
        except KeyError:
            return []
        return [self._total(terms) for terms in sums]

    def _touched(self) -> Iterator[Memory]:
        operation, cpu = self._operation, self._cpu
        # Only x86's operations say for certain whether an address is used or just worked out.
        if operation.loads or operation.stores or not cpu.is_x86:
            yield from (each for each in operation.operands[::-1] if isinstance(each, Memory))
        if cpu.is_x86 and (operation.mnemonic == "push" or operation.control == "call"):
            stack = Register("rsp" if cpu.bits == 64 else "esp", "rsp", cpu.bits)
            yield Memory(stack, offset=-cpu.bits // 8)

    def _terms(self, memory: Memory) -> Iterator[Addend]:
        base, index = memory.base, memory.index
        # No report has a segment's base, and ARM's pc runs ahead by more than one instruction.
        if memory.segment in ("fs", "gs") or (memory.area == "pc" and not self._cpu.is_x86):
            raise KeyError(memory)
        if base and base.kind == "pc":
            yield "the next instruction", self._next
        elif base:
            yield base.name, self._value(base)
        if index:
            value = self._value(index)
            if memory.is_index_signed and index.bits == 32:
                value -= (value & 0x80000000) << 1
            times = f"*{abs(memory.scale)}" if abs(memory.scale) > 1 else ""
            yield "-" * (memory.scale < 0) + index.name + times, value * memory.scale
        if memory.offset or not (base or index):
            yield f"{memory.offset:#x}", memory.offset

    def _name(self, register: Register) -> str | None:
        whole = register.whole
        names = [whole]
        if self._cpu.name == "x86":
            names = [f"e{whole[1:]}"]
        elif self._cpu.name == "aarch64" and whole.startswith("x"):
            names += [f"r{whole[1:]}", _AARCH64_NAMES.get(whole, "")]
        return next((name for name in names if name in self._values), None)

    def _value(self, register: Register) -> int:
        return self._values[self._name(register) or ""] % (1 << register.bits)

    def _total(self, terms: list[Addend]) -> Reference:
        formula = " + ".join(name for name, _ in terms).replace("+ -", "- ")
        return Reference(sum(value for _, value in terms) % (1 << self._cpu.bits), formula)
