"""Tells JMH's measured iterations from its warm-up, by the stack of the thread that runs them.

That thread waits in `runIteration`, which JMH calls from two places: the first for the warm-up, and
the second to measure. So the answer depends neither on a clock, nor on what JMH prints or when.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from hsdisctl.model.stack import Frame
from hsdisctl.profile.sampler import DEEPEST_COPY
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.stacks.walker import Walker
from hsdisctl.sources.live.threads import JavaThread, last_java_call
from hsdisctl.sources.live.vm import HotSpotVm

Phase = Literal["warm-up", "measurement", "between"]

_RUNNER = "org.openjdk.jmh.runner.BaseRunner"
_CALL_LENGTH = 3
"""Bytes: the opcode, and the index of the method."""


class JmhRunner:
    def __init__(self, vm: HotSpotVm, walker: Walker) -> None:
        self.thread_id: int | None = None
        """Once it has been found."""
        self._vm = vm
        self._walker = walker
        self._walked: dict[int, tuple[bytes, list[Frame]]] = {}

    def phase(self, threads: Sequence[JavaThread]) -> Phase:
        """`between` stands for any doubt too."""
        with suppress(TornError):
            for thread in [each for each in threads if each.id == self.thread_id] or threads:
                frames = self._frames(thread)
                for depth, frame in enumerate(frames):
                    if frame.method.holder == _RUNNER:
                        self.thread_id = thread.id
                        return self._phase_at(frame, [x.method.name for x in frames[:depth]])
        return "between"

    def _frames(self, thread: JavaThread) -> list[Frame]:
        """Of a thread that waits. While its stack stays the same, that is not walked again."""
        call = last_java_call(self._vm, thread)
        if not call or call.sp not in thread.stack:
            return []
        stack = self._vm.process.read(call.sp, min(thread.stack.stop - call.sp, DEEPEST_COPY))
        if last_java_call(self._vm, thread) != call:
            return []
        if thread.id not in self._walked or self._walked[thread.id][0] != stack:
            walked = self._walker.walk_from_call(call.pc, call.sp, call.fp, stack).activations
            self._walked[thread.id] = stack, [frame for each in walked for frame in each.frames]
        return self._walked[thread.id][1]

    def _phase_at(self, caller: Frame, called: Sequence[str]) -> Phase:
        methods = self._walker.names.methods
        address = methods.addresses_of([caller.method]).get(caller.method)
        if not address or called[-1:] != ["runIteration"]:
            return "between"
        bytecodes, bci = methods.at(address).body.bytecodes, caller.bci
        if bytecodes[bci : bci + _CALL_LENGTH] not in bytecodes[:bci]:
            return "warm-up"
        is_setting_up = "awaitWarmupReady" in called
        return "between" if is_setting_up else "measurement"
