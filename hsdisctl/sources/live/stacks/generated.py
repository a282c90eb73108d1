"""The rules for frames of compiled methods and of the JVM's stubs."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from hsdisctl.patterns import regex
from hsdisctl.sources.live.heaps import Stub
from hsdisctl.sources.live.memory import WORD
from hsdisctl.sources.live.stacks.compiled import CompiledCode
from hsdisctl.sources.live.stacks.conventions import FrameConventions
from hsdisctl.sources.live.stacks.machine import SymbolicMachine
from hsdisctl.sources.live.stacks.rules import UnwindRule
from hsdisctl.sources.live.stacks.tracing import Tracer, returned
from hsdisctl.sources.live.vm import HotSpotVm

_PASSES_EXCEPTION = regex("(?:unwind|forward)_exception|rethrow|ExceptionBlob")
_BEHIND, _AHEAD = 8, 48
"""Bytes of code around an address that show whether it is near a call or a return."""
_LONGEST_EXCURSION = 512
"""Bytes of code during which an intrinsic or a barrier may keep more on the stack."""
_MOST_STUB_RULES = 4000


class GeneratedFrames:
    """Where there are several rules, the first whose result is a real call site holds."""

    def __init__(self, vm: HotSpotVm, cpu: FrameConventions, tracer: Tracer) -> None:
        self._vm = vm
        self._cpu = cpu
        self._tracer = tracer
        self._frameless = cpu.leave(SymbolicMachine())
        self.stub_exit = lru_cache(_MOST_STUB_RULES)(self._trace_stub)

    def innermost_rules(self, code: CompiledCode, pc: int) -> Iterator[UnwindRule]:
        if code.has_no_frame_at(pc):
            yield self._frameless
            return
        if code.may_be_in_prologue(pc):
            yield from self._traced(code, pc)
        elif self._may_have_moved_sp(code, pc):
            yield from self._traced(code, pc) or (code.whole_frame,)
        else:
            yield code.whole_frame
            yield from self._traced(code, pc)

    def leaf_call_rules(self, code: CompiledCode, pc: int) -> tuple[UnwindRule, ...]:
        """Around a call that is no safepoint, a method may have pushed more than its frame."""
        if not self._cpu.after_call.search(self._vm.process.read(pc - _BEHIND, _BEHIND)):
            return ()
        return self._traced(code, pc) or (code.whole_frame,)

    def stub_call_rules(self, stub: Stub, pc: int) -> Iterator[UnwindRule]:
        size = WORD * self._vm.tables.get("CodeBlob::_frame_size", stub.address)
        if size > 0:
            yield UnwindRule.of_frame(size)
        yield from self.stub_exit(stub, pc)

    def _may_have_moved_sp(self, code: CompiledCode, pc: int) -> bool:
        """Tracing is slow, and most code shows at a glance that it needs none."""
        start = min(
            max(pc - _LONGEST_EXCURSION, code.frame_complete, code.span.start), pc - _BEHIND
        )
        around = self._vm.process.read(start, pc + _AHEAD - start)
        body = max(code.frame_complete - start, 0)
        cpu, here = self._cpu, pc - start
        return bool(cpu.raises_sp.match(around, here) or cpu.lowers_sp.search(around, body, here))

    def _traced(self, code: CompiledCode, pc: int) -> tuple[UnwindRule, ...]:
        if pc not in code.traced:
            code.keep_traced(pc, self._trace_method(code, pc))
        return code.traced[pc]

    def _trace_method(self, code: CompiledCode, pc: int) -> UnwindRule | None:
        """As far as a return, or a place where the frame is known to have its usual size."""
        if pc == code.frame_complete:
            return code.whole_frame
        for transfer, following, machine in self._tracer.steps(pc, code.span):
            if transfer == "return":
                return returned(machine)
            if transfer == "jump" and following not in code.span and not code.is_in_handler(pc):
                return self._cpu.leave(machine)
            if following == code.frame_complete or (
                transfer == "call" and code.position_ending_at(following)
            ):
                top = machine["sp"] + code.frame_size
                return UnwindRule(machine.load(top + -WORD), top, machine.load(top + -2 * WORD))
        return None

    def _trace_stub(self, stub: Stub, pc: int) -> tuple[UnwindRule, ...]:
        if stub.name == "vtable chunks":  # there are thousands, and none has a frame
            return (self._frameless,)
        way_out = self._tracer.way_out(pc, range(stub.address, stub.address + stub.size))
        if not way_out:
            return ()
        rule, machine = way_out
        if "adapters" in stub.name:  # they move the arguments, and the return address with them
            return (replace(rule, sp=machine[self._cpu.sender_sp]),)
        if _PASSES_EXCEPTION.search(stub.name):
            return (UnwindRule(machine[self._cpu.exception_pc], machine["sp"], machine["fp"]),)
        return (rule,)
