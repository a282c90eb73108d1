"""Tells the collector's and the compilers' threads from the program's."""

import re
import time
from functools import cache

from hsdisctl.model.samples import Activation, Activity
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.memory import ProcessMemory
from hsdisctl.sources.live.stacks.walker import CallStack, Walker

# The VM thread runs the serial collector, and the others' pauses.
_COLLECTOR_THREAD = re.compile(
    r"(?:Par)?GC |G1 |Gang worker|CMS |Shen(?:andoah|Worker|Control|Uncommit|Regulator)|"
    r"RuntimeWorker|StringDedup|VM Thread"
    r"|[ZX](?:Worker|Director|Driver|Stat|Uncommitter|Unmapper)"
)
_COMPILER_THREAD = re.compile(r"C[12] Comp|JVMCI")
_STALE_AFTER = 2
"""Seconds. Threads are renamed, and their ids reused."""


class ThreadKinds:
    """A program may give its threads any name, so a name counts only where no Java code runs."""

    def __init__(self, process: ProcessMemory, walker: Walker) -> None:
        self._walker = walker
        self._kind_by_name = cache(lambda thread: _kind_of(process.thread_name(thread)))
        self._runs_java: dict[int, bool] = {}
        self._activation = cache(lambda kind, function: Activation(kind, function=function))
        self._refreshed = 0.0

    def refresh(self) -> None:
        if time.monotonic() - self._refreshed > _STALE_AFTER:
            self._refreshed = time.monotonic()
            self._kind_by_name.cache_clear()
            self._runs_java.clear()

    def stack_of(self, sample: Sample) -> CallStack:
        """For one of the JVM's own threads, only the innermost frame, with that thread's kind."""
        kind, runs_java = self._kind_by_name(sample.thread), self._runs_java.get(sample.thread)
        if kind and runs_java is False:
            found = self._walker.walk(sample.registers, b"")
            if found.activations[0].activity == "jvm":
                return CallStack((self._activation(kind, found.activations[0].function),))
        found = self._walker.walk(sample.registers, sample.stack)
        if not kind or runs_java:
            return found
        if any(each.tier is not None or each.stack for each in found.activations):
            self._runs_java[sample.thread] = True
            return found
        if found.is_whole:
            self._runs_java[sample.thread] = False
        elif kind == "collector" and all(each.activity != "jvm" for each in found.activations):
            return found
        return CallStack((self._activation(kind, found.activations[0].function),))


def _kind_of(thread_name: str) -> Activity | None:
    if _COLLECTOR_THREAD.match(thread_name):
        return "collector"
    return "compiler" if _COMPILER_THREAD.match(thread_name) else None
