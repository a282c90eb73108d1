"""Turns a thread's registers and stack bytes into named frames.

The bytes may come from a sampler or from a core file. Each step must arrive at a real call site.
Where none does, the stack is cut.
"""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from hsdisctl.model.samples import UNKNOWN_CODE, Activation
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks import aarch64, x86
from hsdisctl.sources.live.stacks.compiled import CompiledCode
from hsdisctl.sources.live.stacks.conventions import METHOD_SLOT, RETURN_SLOT, SENDER_SP_SLOT
from hsdisctl.sources.live.stacks.names import CodeNames
from hsdisctl.sources.live.stacks.rules import (
    ADDRESS_MASK,
    FIRST_FRAME,
    Registers,
    StackCopy,
    UnwindRule,
)
from hsdisctl.sources.live.stacks.sites import INTERPRETED, ReturnSite, Sites
from hsdisctl.sources.live.tables import VmStructs

_CONVENTIONS = {"x86_64": x86.conventions, "aarch64": aarch64.conventions}
_DEEPEST = 10_000
_MOST_BEFORE_SIGNAL = 300
"""Frames of signal handlers. A damaged stack could otherwise lead round in a circle."""
_CALL_BY_JVM = Activation("jvm", function="JavaCalls::call")
"""Stands for all the native frames between two Java frames."""
_AARCH64_WRAPPER_SLOT = -8
"""Where an entry frame points to its JavaCallWrapper. Only JVMs for x86 say so themselves."""
_METHOD_WORD, _RETURN_WORD, _SENDER_SP_WORD = (
    slot // WORD for slot in (METHOD_SLOT, RETURN_SLOT, SENDER_SP_SLOT)
)


class CallStack(Struct, frozen=True, gc=False):
    activations: tuple[Activation, ...]
    """Innermost first. There is at least one."""
    is_whole: bool = False
    """Whether it reaches the thread's first Java frame, or its first frame if it runs no Java."""
    code: CompiledCode | None = None
    """That of the innermost frame, if it is in an nmethod."""
    signal_frames: tuple[int, ...] = ()
    """For each signal that is being handled, the address of its context. Innermost first."""


class Walker:
    """It keeps what it has learnt of the JVM's code, and no byte of a stack."""

    def __init__(self, reader: Reader) -> None:
        vm = reader.vm
        self.names = CodeNames(reader)
        self._tables = vm.tables
        conventions = _CONVENTIONS.get(vm.cpu)
        self._sites = Sites(reader, self.names, conventions(vm.version)) if conventions else None

    def refresh(self) -> None:
        """Call it whenever the JVM has run on, since it frees code and unloads classes."""
        names, sites = self.names, self._sites
        names.methods.refresh()
        names.compiled.refresh()
        if not names.freshness.next_batch():
            return
        if must_forget := names.freshness.must_forget():
            names.methods.forget()
            names.compiled.forget()
        names.libraries.refresh()
        if sites and must_forget:
            sites.forget()
        elif sites:
            sites.check_again()

    def walk(self, registers: Registers, stack: bytes) -> CallStack:
        """`stack` starts at `sp`. Without it, or on another CPU, there is only the first frame."""
        if not self._sites or not stack:
            with suppress(TornError):
                activation, blob = self.names.at(registers["pc"])
                code = blob if isinstance(blob, CompiledCode) else None
                return CallStack((activation,), code=code)
            return CallStack((UNKNOWN_CODE,))
        return _Walk(self._sites, self._tables, StackCopy(registers["sp"], stack)).run(registers)

    def walk_from_call(self, pc: int, sp: int, fp: int, stack: bytes) -> CallStack:
        """For a frame that is waiting for a call to return to `pc`. `stack` starts at `sp`."""
        if not self._sites:
            return CallStack((UNKNOWN_CODE,))
        walk = _Walk(self._sites, self._tables, StackCopy(sp, stack))
        return walk.run({"pc": pc, "sp": sp, "fp": fp}, is_in_call=True)


class _Walk:
    """Reading outside the copy of the stack raises LookupError, which cuts the walk."""

    def __init__(self, sites: Sites, tables: VmStructs, stack: StackCopy) -> None:
        self._sites = sites
        self._tables = tables
        self._stack = stack
        self._found: list[Activation] = []
        self._code: CompiledCode | None = None
        self._signal_frames: tuple[int, ...] = ()

    def run(self, registers: Registers, is_in_call: bool = False) -> CallStack:
        try:
            if is_in_call:
                is_whole = self._follow(registers["pc"], registers["sp"], registers["fp"])
            else:
                is_whole = self._follow(*self._leave_innermost(registers))
        except (LookupError, TornError):
            is_whole = False
        found = tuple(self._found) or (UNKNOWN_CODE,)
        return CallStack(found, is_whole, self._code, self._signal_frames)

    def _leave_innermost(self, registers: Registers) -> tuple[int, int, int]:
        activation, code, rules = self._sites.innermost(registers, self._stack)
        if not self._found:
            self._code = code
        self._found.append(activation)
        return self._caller(rules, registers, is_java=activation.activity == "compiled")

    def _caller(
        self, rules: Iterable[UnwindRule], registers: Registers, is_java: bool = False
    ) -> tuple[int, int, int]:
        """Its pc, sp and fp. They are all 0 after a thread's first frame."""
        for rule in rules:
            if rule is FIRST_FRAME:
                return 0, 0, 0
            pc, sp, fp = rule.apply(registers, self._stack)
            if rule.is_signal and len(self._found) < _MOST_BEFORE_SIGNAL:
                self._signal_frames += (registers["sp"],)
                return self._leave_innermost({"pc": pc, "sp": sp, "fp": fp})
            if self._sites.returning_to(pc, is_java):
                return pc, sp, fp
        raise LookupError

    def _follow(self, pc: int, sp: int, fp: int) -> bool:
        """Returns whether it has come to the first frame."""
        sites = self._sites
        is_java, lowest = False, self._stack.start
        for _ in range(_DEEPEST):
            if not pc:
                return not (is_java or sp or fp)
            if not (site := sites.returning_to(pc & ADDRESS_MASK, is_java)):
                break
            if site.frame_words and sp >= lowest:
                pc, sp, fp = self._leave_compiled(site, sp)
                lowest, is_java = sp, True
            elif site is INTERPRETED and fp + sites.interpreter.pointer_slot >= lowest:
                pc, sp, fp, lowest = self._leave_interpreted(fp)
                is_java = True
            elif site.kind == "deoptimised" and site.code:
                pc = self._stack.word(sp + site.code.original_pc_offset)
            elif site.kind == "entry":
                (pc, sp, fp), is_java = self._last_java_frame(fp), False
            elif site.kind == "other":
                self._found.append(site.activation)
                (pc, sp, fp), is_java = self._caller(site.rules, {"sp": sp, "fp": fp}), False
            else:
                break
        return False

    def _leave_compiled(self, site: ReturnSite | None, sp: int) -> tuple[int, int, int]:
        """And each compiled caller whose site has been checked. Most frames are left here."""
        words, start = self._stack.words, self._stack.start
        checked, add = self._sites.checked.get, self._found.append
        top = (sp - start) // WORD
        while site is not None and site.frame_words:
            add(site.activation)
            top += site.frame_words
            site = checked(words[top - 1])
        return words[top - 1], start + top * WORD, words[top - 2]

    def _leave_interpreted(self, fp: int) -> tuple[int, int, int, int]:
        """And each interpreted caller. After the caller's registers comes the last frame's `fp`."""
        interpreter, checked = self._sites.interpreter, self._sites.checked.get
        words, start = self._stack.words, self._stack.start
        pointer_slot = interpreter.pointer_slot
        pointer_word = pointer_slot // WORD
        while True:
            at = (fp - start) // WORD
            slots = words[at + _METHOD_WORD], words[at + pointer_word]
            if activation := interpreter.checked.get(slots) or interpreter.frame_of(*slots):
                self._found.append(activation)
            # Deoptimisation first pushes empty frames, and then calls the JVM to fill them.
            elif not self._found[-1].is_deoptimizing:
                raise LookupError
            pc, callers_fp = words[at + _RETURN_WORD], words[at]
            if checked(pc) is not INTERPRETED or callers_fp + pointer_slot < fp:
                return pc, words[at + _SENDER_SP_WORD], callers_fp, fp
            fp = callers_fp

    def _last_java_frame(self, entry_fp: int) -> tuple[int, int, int]:
        """When the JVM calls Java, it notes where the thread had left Java before, if it had."""
        tables, word = self._tables, self._stack.word
        slot = tables.constants.get("frame::entry_frame_call_wrapper_offset", _AARCH64_WRAPPER_SLOT)
        wrapper = word(entry_fp + WORD * slot)
        anchor = wrapper + tables.offset("JavaCallWrapper::_anchor")
        if not (sp := word(anchor + tables.offset("JavaFrameAnchor::_last_Java_sp"))):
            return 0, 0, 0
        pc = word(anchor + tables.offset("JavaFrameAnchor::_last_Java_pc")) or word(sp - WORD)
        if not (self._sites.returning_to(pc) and sp > entry_fp):
            raise LookupError
        self._found.append(_CALL_BY_JVM)
        return pc, sp, word(anchor + tables.offset("JavaFrameAnchor::_last_Java_fp"))
