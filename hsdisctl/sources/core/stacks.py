"""The frames of a core's threads, in the form in which a crash report has them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.model.samples import UNKNOWN_CODE, Activation
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.native.mangling import demangled
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.compiled import CompiledCode
from hsdisctl.sources.live.stacks.rules import Registers
from hsdisctl.sources.live.stacks.walker import CallStack, Walker
from hsdisctl.sources.live.threads import JavaThread, java_threads, last_java_call

_LONGEST_STACK = 8 << 20
"""Bytes."""
_NULL_TESTS = (165, 166, 198, 199)
"""The bytecodes that compare references. C2 may let any later access stand in for such a test."""


class ThreadStack(Struct, frozen=True):
    """Both lists are innermost first."""

    native_frames: tuple[CrashFrame, ...] = ()
    """One for each machine frame."""
    java_frames: tuple[CrashFrame, ...] = ()
    is_whole: bool = True
    nearest: Frame | None = None
    """Where the JVM has no position for pc, the next one that it has."""


class ThreadStacks:
    def __init__(self, memory: CoreMemory, reader: Reader) -> None:
        self._memory = memory
        self._vm = reader.vm
        self._walker = Walker(reader)
        self.java_threads: list[JavaThread] = []
        self.has_every_thread = False
        with suppress(TornError):  # the crash may have damaged the list
            self.java_threads, self.has_every_thread = list(java_threads(reader.vm)), True

    def thread_at(self, sp: int) -> JavaThread | None:
        """By its stack, since a core that was taken outside a container has other ids."""
        return next((each for each in self.java_threads if sp in each.stack), None)

    def walk(self, registers: Registers) -> CallStack:
        return self._walker.walk(registers, self._stack_from(registers["sp"]))

    def of_failed(self, registers: Registers, thread: JavaThread | None) -> ThreadStack:
        """Native code may have no unwind tables, so the Java frames are found without them."""
        walked = self.walk(registers)
        java = self._from_last_call(thread) if thread else None
        if java and any(each.frames for each in java.activations):
            native = takewhile(lambda each: not each.frames, walked.activations)
            above = tuple(each for each in native if each != java.activations[0])
            return self._described(CallStack(above + java.activations, java.is_whole))
        stack = self._described(walked, registers["pc"])
        may_have_java = (java or thread.state == "Java") if thread else not self.has_every_thread
        return stack if stack.java_frames or may_have_java else replace(stack, is_whole=True)

    def of_running(self, thread: JavaThread, registers: Registers | None) -> ThreadStack:
        if java := self._from_last_call(thread):
            return self._described(java)
        if thread.state != "Java":
            return ThreadStack()
        if not registers:
            return ThreadStack(is_whole=False)
        return self._described(self.walk(registers), registers["pc"])

    def _from_last_call(self, thread: JavaThread) -> CallStack | None:
        """None if it is in no call from Java code."""
        try:
            call = last_java_call(self._vm, thread)
        except TornError:
            return CallStack((UNKNOWN_CODE,), is_whole=False)
        if not call:
            return None
        return self._walker.walk_from_call(call.pc, call.sp, call.fp, self._stack_from(call.sp))

    def _stack_from(self, sp: int) -> bytes:
        return self._memory.core.stored_at(sp, _LONGEST_STACK)

    def _described(self, walked: CallStack, pc: int = 0) -> ThreadStack:
        """`pc` is that of the innermost frame, unless that is at a call."""
        first, *callers = walked.activations
        nearest = None
        if pc and walked.code and first.compilation and not first.stack:
            with suppress(TornError):
                stack, nearest = self._position(walked.code, pc)
                first = replace(first, stack=stack)
        activations = (first, *callers)
        java = [frame for each in activations for frame in _java_frames(each)]
        if nearest:
            java[0] = replace(java[0], is_near=True)
        native = tuple(_machine_frame(each, self._vm.library.name) for each in activations)
        return ThreadStack(native, tuple(java), walked.is_whole, nearest)

    def _position(self, code: CompiledCode, pc: int) -> tuple[Stack, Frame | None]:
        """The Java frames at pc, in a JVM that records only calls and safepoints.

        An access that doubles as a null check has the position of its handler. Elsewhere only the
        calls that the positions on both sides share are given, with the next position itself.
        """
        info = code.info
        handler = dict(info.null_checks()).get(pc)
        if handler and (position := info.position_after(handler)):
            scope = info.stack(position)[0]
            bytecodes = Metadata(self._vm).body(scope.method).bytecodes
            if 0 <= scope.bci < len(bytecodes) and bytecodes[scope.bci] not in _NULL_TESTS:
                return code.activation(position).stack, None
        earlier = [each for each in info.positions if each.end <= pc]
        before = code.activation(earlier[-1] if earlier else None).frames
        after = code.activation(info.position_after(pc)).frames
        shared = 1
        while (
            shared < min(len(before), len(after))
            and before[-shared] == after[-shared]
            and before[-shared - 1].method == after[-shared - 1].method
        ):
            shared += 1
        return after[-shared:], after[0]


def _java_frames(activation: Activation) -> Iterator[CrashFrame]:
    frames, compilation = activation.frames, activation.compilation
    is_interpreted = activation.activity == "interpreter"
    for number, frame in enumerate(frames, 1):
        method = frame.method
        name = f"{method.holder}.{method.name}{method.signature or ''}"
        made = (
            f"{compilation.id}{'%' * compilation.osr} {compilation.compiler} "
            if compilation
            else ""
        )
        yield CrashFrame(
            "interpreted" if is_interpreted else "compiled",
            f"j  {name}+{max(frame.bci, 0)}" if is_interpreted else f"J {made}{name}",
            replace(method, loader=None),
            compilation.compiler if compilation else None,
            is_wrapper=activation.activity == "stubs",
            line=frame.line,
            tier=activation.tier,
            is_inlined=number < len(frames),
        )


def _machine_frame(activation: Activation, jvm: str) -> CrashFrame:
    if java := list(_java_frames(activation)):
        return java[-1]
    symbol = activation.function and demangled(activation.function)
    if activation.activity in ("stubs", "interpreter"):
        return CrashFrame("stub", f"v  ~{symbol or 'Interpreter'}", symbol=symbol or "Interpreter")
    is_jvm = activation.activity == "jvm"
    library = jvm if is_jvm else activation.library
    text = f"{'V' if is_jvm else 'C'}  [{library or 'unknown code'}]  {symbol or ''}".rstrip()
    return CrashFrame("vm" if is_jvm else "native", text, library=library, symbol=symbol)
