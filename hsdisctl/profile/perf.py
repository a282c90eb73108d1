"""Sampling by the kernel's CPU-time timer, through perf_event_open. No thread is stopped."""

import errno
import math
import mmap
import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from hsdisctl.profile import perf_events
from hsdisctl.profile.linux_threads import threads_of
from hsdisctl.profile.perf_events import LockedMemoryError, Ring, open_event
from hsdisctl.profile.sampler import DEEPEST_COPY, Sample, Sampler

_PERIOD = 2_003_000
"""Nanoseconds. A round number would keep step with the program's own timers.

In a virtual machine a sample takes some 20 microseconds from the thread, which is 1% of this.
"""
_SHORT_PERIOD = _PERIOD // 8
"""A new thread's first sample comes after a whole period, so one that ends sooner gives none."""
_SHORT_TURN = 1 / 4
"""The share of the time in which threads with the short period are sampled, to spare them."""
_TURN_PAUSE = 0.005
_SHORT_COPY = 16 << 10
_MANY_NEW_THREADS = 12
"""In one window. They lose half a period each, which is 5% of a CPU."""
_WINDOW = 0.25

_LARGEST_RING, _SMALLEST_RING, _ALL_RINGS = 8 << 20, max(128 << 10, mmap.PAGESIZE), 32 << 20
_FEWEST_IN_RING = 16
_LONGEST_PAUSE = 0.025
_ROUNDS = 5


class _Turns:
    """When to sample at the short period, so that it is on for its share of the time."""

    def __init__(self) -> None:
        self.is_on = True
        self._asked = time.monotonic()
        self._owed = 0.0

    def is_change_due(self) -> bool:
        earlier, self._asked = self._asked, time.monotonic()
        self._owed += (self._asked - earlier) * (_SHORT_TURN - self.is_on)
        was_on, self.is_on = self.is_on, self._owed > 0
        return self.is_on != was_on


class PerfSampler(Sampler):
    """Raises OSError where the kernel refuses."""

    name = "perf"
    period = _PERIOD / 1e9

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._cpus = os.sysconf("SC_NPROCESSORS_CONF")
        self._events: list[int] = []
        self._rings: dict[int, Ring] = {}
        self._event_of: dict[tuple[Ring, int], int] = {}
        """By thread. One that started while events were being opened may have two."""
        self._started_by: Counter[int] = Counter()
        self._ended = 0
        self._prolific: set[int] = set()
        """Threads that start many others. They all take the short period from them."""
        self._short_events: list[int] = []
        self._turns = _Turns()
        self._window_end = time.monotonic() + _WINDOW
        self._ring_size = _LARGEST_RING
        while self._ring_size * self._cpus > _ALL_RINGS and self._ring_size > 4 * _SMALLEST_RING:
            self._ring_size //= 2
        self._open()

    def take(self, most: int) -> list[Sample]:
        if self._short_events and self._turns.is_change_due():
            for event in self._short_events:
                perf_events.switch(event, self._turns.is_on)
        found = [(ring, place) for ring in self._rings.values() for place in self._samples_in(ring)]
        weight = max(math.ceil(len(found) / most), 1)
        kept = found[random.randrange(weight) :: weight]  # each has the same chance
        samples = [ring.sample(place, weight) for ring, place in kept]
        for ring in self._rings.values():
            ring.release()
        if time.monotonic() > self._window_end:
            self._end_window()
        return samples

    def close(self) -> None:
        while self._rings:
            self._rings.popitem()[1].close()
        self._short_events.clear()
        while self._events:
            os.close(self._events.pop())

    def _samples_in(self, ring: Ring) -> Iterator[int]:
        for kind, place in ring.records():
            if kind == perf_events.SAMPLE:
                _, pid, thread, event, period = ring.unpack(perf_events.SAMPLE_FIELDS, place)
                is_ours = (
                    pid == self._pid and self._event_of.setdefault((ring, thread), event) == event
                )
                stands_for = period if period == _PERIOD else period / _SHORT_TURN
                if is_ours and random.random() * _PERIOD < stands_for:
                    yield place
            elif kind == perf_events.LOSS:
                self.lost += ring.unpack(perf_events.LOSS_FIELDS, place)[0]
            elif kind == perf_events.NEW_THREAD:
                pid, parent = ring.unpack(perf_events.NEW_THREAD_FIELDS, place)
                self._started_by[parent] += pid == self._pid
            elif kind == perf_events.ENDED_THREAD:
                self._ended += 1

    def _end_window(self) -> None:
        self._window_end = time.monotonic() + _WINDOW
        self._event_of.clear()  # thread ids are reused
        prolific = {x for x, count in self._started_by.items() if count >= _MANY_NEW_THREADS}
        has_churn = self._ended >= _MANY_NEW_THREADS  # and not a pool that is filling up
        self._started_by.clear()
        self._ended = 0
        if has_churn and not prolific <= self._prolific:
            self._prolific |= prolific
            self.close()
            self._open()
            self.notes = (
                "The program starts many short threads. They were sampled more often, in bursts,"
                " which slows them by some percent. Each counts for its own time.",
            )

    def _open(self) -> None:
        """With rings as large as the limit on locked memory allows."""
        while True:
            try:
                self._cover_threads()
                break
            except OSError as error:
                self.close()
                if not isinstance(error, LockedMemoryError) or self._ring_size <= _SMALLEST_RING:
                    raise
                self._ring_size //= 2
        fills_in = self.period * self._ring_size / self._copy_size
        if self._prolific:
            fills_in = min(fills_in, _SHORT_PERIOD / 1e9 * self._ring_size / _SHORT_COPY)
        self.pause = min(fills_in / 4, _TURN_PAUSE if self._prolific else _LONGEST_PAUSE)
        self._turns = _Turns()

    @property
    def _copy_size(self) -> int:
        """Each sample takes this much of a ring, however little the stack holds."""
        return min(DEEPEST_COPY, self._ring_size // _FEWEST_IN_RING)

    def _cover_threads(self) -> None:
        covered: set[int] = set()
        for _ in range(_ROUNDS):  # a thread that was not covered yet may have started another
            for thread in (new := threads_of(self._pid) - covered):
                with suppress(ProcessLookupError):
                    self._cover(thread)
            covered |= new

    def _cover(self, thread: int) -> None:
        """On every CPU, since a thread may yet pin itself to one that it does not have now."""
        period, copy_size = _PERIOD, self._copy_size
        if thread in self._prolific:
            period, copy_size = _SHORT_PERIOD, min(_SHORT_COPY, copy_size)
        for cpu in range(self._cpus):
            try:
                self._events.append(event := open_event(thread, cpu, period, copy_size))
            except OSError as error:
                # The CPU is offline. A sandbox that has no perf says so of every one.
                if error.errno == errno.ENODEV and (self._rings or cpu < self._cpus - 1):
                    continue
                raise
            if period == _SHORT_PERIOD:
                self._short_events.append(event)
            if cpu in self._rings:
                self._rings[cpu].share_with(event)
            else:
                self._rings[cpu] = Ring(event, self._ring_size)
