"""Interpreted frames, and the moments in which the interpreter has none."""

from bisect import bisect_right
from contextlib import suppress
from functools import cache
from itertools import islice

from hsdisctl.model.samples import Activation
from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.stacks.conventions import (
    METHOD_SLOT,
    RETURN_SLOT,
    SENDER_SP_SLOT,
    FrameConventions,
)
from hsdisctl.sources.live.stacks.machine import SymbolicMachine
from hsdisctl.sources.live.stacks.methods import NO_BCI
from hsdisctl.sources.live.stacks.names import UNNAMED, CodeNames
from hsdisctl.sources.live.stacks.rules import (
    FP,
    SP,
    UNKNOWN,
    Recovery,
    Registers,
    StackCopy,
    UnwindRule,
)
from hsdisctl.sources.live.stacks.tracing import Tracer, returned
from hsdisctl.sources.live.stubs import Stubs

_WHOLE_FRAME = UnwindRule((FP + RETURN_SLOT).loaded(), (FP + SENDER_SP_SLOT).loaded(), FP.loaded())

_BUILDS_OR_REMOVES_FRAME = regex(r"method entry|return(?:_register_finalizer)?$")
_FIXED_FRAME = 12 * WORD
_LONGEST_ENTRY = 120
"""Instructions until a frame has been built."""


class Interpreter:
    def __init__(
        self, stubs: Stubs, names: CodeNames, cpu: FrameConventions, tracer: Tracer
    ) -> None:
        self._stubs = stubs
        self._methods = names.methods
        self._freshness = names.freshness
        self.pointer_slot = cpu.bytecode_pointer_slot
        self.checked: dict[tuple[int, int], Activation] = {}
        """What `frame_of` has given since all was last checked."""
        self._cpu = cpu
        self._tracer = tracer
        self._transition = cache(self._trace)

    def frame_of(self, method: int, pointer: int) -> Activation | None:
        """From a frame's Method and bytecode pointer. None if they do not belong together."""
        with suppress(TornError):
            if activation := self._methods.at(method).interpreting(pointer):
                self.checked[method, pointer] = activation
                return activation
        return None

    def innermost(
        self, registers: Registers, stack: StackCopy
    ) -> tuple[Activation, UnwindRule | None]:
        pc, sp, fp = registers["pc"], registers["sp"], registers["fp"]
        # While a frame is being built, it is written through sp and will be read through fp.
        if transition := self._transition(pc, fp - sp if 0 <= fp - sp <= _FIXED_FRAME else None):
            with suppress(TornError):
                address = transition[0].evaluate(registers, stack)
                method = self._methods.at(address, self._freshness.batch)
                return method.interpreted(NO_BCI), transition[1]
            return UNNAMED, transition[1]
        with suppress(LookupError, TornError):
            method = self._methods.at(stack.word(fp + METHOD_SLOT), self._freshness.batch)
            # The frame's own pointer is brought up to date only before a call.
            frame = method.interpreting(registers.get(self._cpu.bytecode_pointer, 0))
            if frame := frame or method.interpreting(stack.word(fp + self.pointer_slot)):
                return frame, _WHOLE_FRAME
        return UNNAMED, None

    def rule_without_frame(self, pc: int) -> UnwindRule | None:
        """For a call that the interpreter makes with no frame, as for `Math.sin`."""
        transition = self._transition(pc, None)
        return transition[1] if transition and transition[0] is UNKNOWN else None

    def _trace(self, pc: int, fp_above_sp: int | None) -> tuple[Recovery, UnwindRule] | None:
        """The method and its caller, if the frame is not yet built or is gone again."""
        codelets = self._stubs.codelets
        codelet = codelets[bisect_right(codelets, pc, key=lambda each: each.code.start) - 1]
        if not _BUILDS_OR_REMOVES_FRAME.search(codelet.description):
            return None
        first_fp = FP if fp_above_sp is None else SP + fp_above_sp
        steps = self._tracer.steps(pc, codelet.code, SymbolicMachine({"fp": first_fp}))
        for transfer, _, machine in islice(steps, _LONGEST_ENTRY):
            fp = machine["fp"]
            if transfer in ("return", "indirect jump") and fp == first_fp:
                if _may_be_return_address(machine["pc"]):
                    return UNKNOWN, returned(machine)
            elif fp + self._cpu.last_slot_built in machine.stored:
                slots = (METHOD_SLOT, RETURN_SLOT, SENDER_SP_SLOT, 0)
                method, *caller = (machine.load(fp + slot) for slot in slots)
                return method, UnwindRule(caller[0], caller[1], caller[2])
        return None


def _may_be_return_address(target: Recovery) -> bool:
    """It comes from the stack, or was already in a register."""
    is_known = not target.register.startswith(UNKNOWN.register)
    return target.register == "sp" or (is_known and target.offsets == (0,))
