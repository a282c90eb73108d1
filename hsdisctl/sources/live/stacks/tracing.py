"""Finds a frame's caller by following its code onward, for code that has no unwind table.

Every path from an instruction to a return leaves the stack as the caller had it. So it is enough
to follow one of them, without knowing which way the branches would really go.
"""

from collections.abc import Iterator

from hsdisctl.model.isa.cpus import CPUS, new_engine
from hsdisctl.sources.live.memory import WORD
from hsdisctl.sources.live.stacks.conventions import FrameConventions
from hsdisctl.sources.live.stacks.machine import SymbolicMachine, Transfer
from hsdisctl.sources.live.stacks.rules import UnwindRule
from hsdisctl.sources.live.vm import HotSpotVm

_LONGEST_TRACE = 2000
_BYTES_AT_ONCE = 32


class Tracer:
    def __init__(self, vm: HotSpotVm, cpu: FrameConventions) -> None:
        self._read = vm.process.read
        self._cpu = cpu
        self._disassemble = new_engine(CPUS[vm.cpu]).disasm_lite

    def steps(
        self, start: int, code: range, machine: SymbolicMachine | None = None
    ) -> Iterator[tuple[Transfer, int, SymbolicMachine]]:
        """After each instruction that can be reached: its kind, the next address, and the state."""
        paths = [(start, machine or SymbolicMachine())]
        decoded: dict[int, tuple[int, int, str, str]] = {}
        seen: set[int] = set()
        while paths and len(seen) < _LONGEST_TRACE:
            address, machine = paths.pop()
            if address in seen or address not in code:
                continue
            seen.add(address)
            if address not in decoded:
                content = self._read(address, min(_BYTES_AT_ONCE, code.stop - address))
                decoded |= {each[0]: each for each in self._disassemble(content, address)}
            _, size, mnemonic, operands = decoded.get(address, (0, 0, "", ""))
            transfer = self._cpu.execute(machine, mnemonic, operands) if size else "stop"
            following = _target(operands) if transfer == "jump" else address + size
            yield transfer, following, machine
            if transfer == "branch":
                paths.append((_target(operands), machine.copy()))
            if transfer in ("next", "call", "branch", "jump"):
                paths.append((following, machine))

    def way_out(self, start: int, code: range) -> tuple[UnwindRule, SymbolicMachine] | None:
        """By a return if there is one, or else by a tail call. With the state at that point."""
        indirect = direct = None
        for transfer, following, machine in self.steps(start, code):
            has_popped_target = machine["pc"] == machine.load(machine["sp"] + -WORD)
            if transfer == "return" or (transfer == "indirect jump" and has_popped_target):
                return returned(machine), machine
            if transfer == "indirect jump":
                indirect = indirect or machine
            elif transfer == "jump" and following not in code:
                direct = direct or machine
        tail_call = indirect or direct
        return (self._cpu.leave(tail_call), tail_call) if tail_call else None


def returned(machine: SymbolicMachine) -> UnwindRule:
    return UnwindRule(machine["pc"], machine["sp"], machine["fp"])


def _target(operands: str) -> int:
    return int(operands.rpartition(" ")[2].lstrip("#"), 0)
