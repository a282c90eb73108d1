"""Which threads are due a sample, so that each gets them in proportion to its CPU time.

To be ready to run is not enough: on a loaded machine, a thread that wakes for a moment spends
far longer waiting for a CPU than using one.
"""

import random
import time
from abc import ABC, abstractmethod

from msgspec import Struct, field

from hsdisctl.profile.sampler import Sample, Sampler

PERIOD = 0.005
_BUSIEST = 0.1
"""The share of one CPU that looking for busy threads may take. With many, it looks less often."""
_SPARE_CREDIT = 4
"""Systems add a running thread's time up only every few milliseconds."""
_AWAKE, _ACTIVE = 0.05, 1
"""Seconds since a thread's clock last moved. Until then it may be due, and its clock is read."""
_NOTICEABLE = PERIOD / 10


class ThreadClocks(ABC):
    """The CPU time of a process and of its threads, in seconds."""

    @abstractmethod
    def ids(self) -> set[int]: ...

    @abstractmethod
    def of_process(self) -> float: ...

    @abstractmethod
    def of_thread(self, id_: int) -> float | None:
        """None once it has ended."""

    def is_running(self, id_: int) -> bool:
        """True where only stopping it would tell."""
        return True


class _Thread(Struct):
    used: float
    last_ran: float
    credit: float = field(default_factory=random.random)
    """The samples that it is owed. Running for a period earns one."""


class BusyThreads:
    """It reads the clocks of idle threads only when the process has used more than the others."""

    def __init__(self, clocks: ThreadClocks) -> None:
        self.pause = PERIOD
        self._clocks = clocks
        self._looked = self._searched = self._next_search = time.monotonic()
        self._of_process = clocks.of_process()
        self._unexplained = 0.0
        used = {id_: clocks.of_thread(id_) for id_ in clocks.ids()}
        self._threads = {id_: _Thread(seconds or 0, 0) for id_, seconds in used.items()}
        self._active: set[int] = set()

    def due(self, most: int) -> dict[int, int]:
        """By id, with the weight that its sample would have. Call `pay` for each that gives one."""
        started = time.thread_time()
        self._read_active_clocks()
        usual = max(PERIOD, (time.thread_time() - started) / _BUSIEST)
        # A little ahead of a busy thread's credit, and never in step with the program.
        self.pause = usual * random.uniform(0.4, 1.2)
        self._search_if_due()
        awake = [x for x in self._active if self._looked - self._threads[x].last_ran < _AWAKE]
        owed = [x for x in awake if self._threads[x].credit >= 1 and self._clocks.is_running(x)]
        chosen = sorted(owed, key=lambda x: -self._threads[x].credit)[:most]  # the others wait
        return {x: max(1, int(self._threads[x].credit) - _SPARE_CREDIT + 1) for x in chosen}

    def pay(self, id_: int, weight: int) -> None:
        self._threads[id_].credit -= weight

    def _read_active_clocks(self) -> None:
        self._looked = time.monotonic()
        before, self._of_process = self._of_process, self._clocks.of_process()
        explained = sum([self._earn(id_) for id_ in list(self._active)])
        self._unexplained += self._of_process - before - explained
        self._unexplained = max(self._unexplained, -_SPARE_CREDIT * PERIOD)

    def _search_if_due(self) -> None:
        if self._unexplained <= _NOTICEABLE:
            self._searched = self._looked
        elif self._looked >= self._next_search:
            started = time.monotonic()
            self._read_idle_clocks(self._looked - self._searched)
            self._unexplained, self._searched = 0, self._looked
            self._next_search = started + (time.monotonic() - started) / _BUSIEST

    def _read_idle_clocks(self, elapsed: float) -> None:
        present = self._clocks.ids()
        for id_ in self._threads.keys() - self._active:
            self._earn(id_)
        for id_ in present - self._threads.keys():
            if (used := self._clocks.of_thread(id_)) is not None:
                thread = self._threads[id_] = _Thread(used, self._looked)
                # One that runs now also stands for those that came and went between two looks.
                is_running = used and self._clocks.is_running(id_)
                thread.credit += (max(elapsed, used) if is_running else used) / PERIOD
                self._active.add(id_)

    def _earn(self, id_: int) -> float:
        """Returns the CPU time that it has used since the last look."""
        thread, used = self._threads[id_], self._clocks.of_thread(id_)
        if used is None:
            del self._threads[id_]
            self._active.discard(id_)
            return 0
        gain, thread.used = max(used - thread.used, 0), used
        if gain:
            # Time that gave no sample is not saved up for long, or one sample would stand for it.
            earned = gain / PERIOD
            thread.credit = min(thread.credit, _SPARE_CREDIT + earned) + earned
            thread.last_ran = self._looked
            self._active.add(id_)
        elif self._looked - thread.last_ran > _ACTIVE:
            self._active.discard(id_)
        return gain


class StoppingSampler(Sampler):
    """Stops the threads that are due a sample."""

    period = pause = PERIOD

    def __init__(self, clocks: ThreadClocks) -> None:
        self._threads = BusyThreads(clocks)

    def take(self, most: int) -> list[Sample]:
        due = self._threads.due(most)
        self.pause = self._threads.pause
        samples = self._stop(due) if due else []
        for each in samples:
            self._threads.pay(each.thread, each.weight)
        return samples

    @abstractmethod
    def _stop(self, due: dict[int, int]) -> list[Sample]:
        """`due` has the weight of each thread's sample. A thread may give none."""
