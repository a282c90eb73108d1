"""Reads the JIT's own data on the hot methods during the sampling, since the JVM may end first."""

import time
from collections import Counter, defaultdict
from contextlib import suppress

from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import java_type
from hsdisctl.model.jit_state import JitState, MethodState, RecentTrap
from hsdisctl.model.samples import Activation
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.method_data import MethodDataReader
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.methods import LoadedMethods
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.tables import UnknownLayoutError
from hsdisctl.sources.live.trap_events import TrapEvents

_PAUSE = 0.2
"""Seconds between two looks, which grow as the sampling goes on."""
_LONGEST_PAUSE = 1.0
_MOST_AT_ONCE = 8
_LEAST_SAMPLES = 2
_MOST_KEPT = 2000
_GLANCES = 8
"""At a class's cache in one look. The program may be off its CPU for several in a row."""


class JitWatch:
    def __init__(self, reader: Reader, methods: LoadedMethods) -> None:
        self._reader = reader
        self._methods = methods
        self._method_data = MethodDataReader(reader.vm)
        self._events = TrapEvents(reader.vm)
        self._recent: Counter[Activation] = Counter()
        """The innermost Java frames since the last look."""
        self._in_traps = 0
        self._compiled: dict[Method, int] = {}
        """The addresses of the methods whose own compiled code ran since the last look."""
        self._started = self._looked = time.monotonic()
        self._states: dict[Method, MethodState] = {}
        self._traps: dict[RecentTrap, None] = {}
        self._supertypes: dict[str, set[str]] = defaultdict(set)
        self._cache_full_count: int | None = None

    def add(self, stack: CallStack) -> None:
        for each in stack.activations:
            if each.stack or each.compilation:
                self._recent[each] += 1
                if stack.code and each.compilation:
                    self._compiled[each.compilation.method] = stack.code.nmethod.method
                return
            self._in_traps += each.is_deoptimizing

    def look(self) -> None:
        """It does nothing if the last look was only a moment ago."""
        now = time.monotonic()
        if now < self._looked + min(_PAUSE + (now - self._started) / 20, _LONGEST_PAUSE):
            return
        self._looked = now
        metadata = Metadata(self._reader.vm)
        for address in self._hot_addresses():
            with suppress(TornError, UnknownLayoutError):
                self._read_method(address, metadata)
        with suppress(TornError, UnknownLayoutError):
            self._cache_full_count = self._reader.code_cache.full_count()
            if self._in_traps >= _LEAST_SAMPLES and len(self._traps) < _MOST_KEPT:
                self._traps |= dict.fromkeys(self._events.recent())
        self._recent.clear()
        self._compiled.clear()
        self._in_traps = 0

    def state(self) -> JitState:
        return JitState(
            tuple(self._states.values()),
            self._cache_full_count,
            tuple(self._traps),
            {name: tuple(sorted(seen)) for name, seen in self._supertypes.items()},
        )

    def _hot_addresses(self) -> list[int]:
        counts: Counter[Method] = Counter()
        for activation, count in self._recent.items():
            counts[activation.frames[0].method] += count
        hot = {x for x, count in counts.most_common(_MOST_AT_ONCE) if count >= _LEAST_SAMPLES}
        addresses = self._methods.addresses_of(hot) | self._compiled
        return [addresses[each] for each in hot if each in addresses]

    def _read_method(self, address: int, metadata: Metadata) -> None:
        tables = self._reader.vm.tables
        state = self._method_data.state(address, metadata)
        self._states.pop(state.method, None)
        self._states[state.method] = state
        if len(self._states) > _MOST_KEPT:
            del self._states[next(iter(self._states))]
        for klass in self._method_data.tested_classes(address):
            cached = {tables.get("Klass::_secondary_super_cache", klass) for _ in range(_GLANCES)}
            if names := {java_type(metadata.class_name(each)) for each in cached if each}:
                self._supertypes[java_type(metadata.class_name(klass))] |= names
