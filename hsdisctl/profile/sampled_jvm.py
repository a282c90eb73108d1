"""One JVM while it is being sampled."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from hsdisctl.errors import HsdisctlError
from hsdisctl.profile.attribution import Attribution
from hsdisctl.profile.model import CpuTime, Profile, ProfileRequest, StopReason
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.vm import HotSpotVm

if sys.platform == "win32":
    from hsdisctl.profile.suspend import start_sampler
else:
    from hsdisctl.profile.linux_samplers import start_sampler

_WALKING_SHARE = 0.5
"""The share of one CPU that walking stacks may take. Beyond it, the rate falls."""
_USUAL_WALKS, _USUAL_SECONDS = 5000, 1.0
"""They stand in for the cost of a walk until that is known. The first walks are the slowest."""
_FEWEST_AT_ONCE = 8
_ACCOUNT_EVERY = 0.25


class SampledJvm:
    """Closing it closes the JVM's `process` too."""

    def __init__(self, vm: HotSpotVm, request: ProfileRequest) -> None:
        self.pid = vm.process.pid
        self.has_exited = False
        self.vm = vm
        self._request = request
        self.attribution = Attribution(Reader(vm), request.syntax)
        try:
            self.sampler = start_sampler(self.pid, request.sampler)
        except HsdisctlError:
            self._require_alive()  # the kernel also refuses a process that is ending
            raise
        self._started = self._last = self._accounted = time.monotonic()
        self._walks, self._seconds_walking = 0, 0.0
        self._times_at_start = cpu_times(self.pid)
        self._cpu_time = CpuTime()

    @property
    def seconds(self) -> float:
        return self._last - self._started

    @property
    def effective_count(self) -> float:
        return self.attribution.counts.effective_count

    def collect(self) -> None:
        """The samples of a JVM's last moment are dropped: nothing is left to name them by."""
        earlier, self._last = self._last, time.monotonic()
        times = cpu_times(self.pid) if self._last > self._accounted + _ACCOUNT_EVERY else None
        samples = self.sampler.take(self._affordable(self._last - earlier))
        started = time.thread_time()
        try:
            self._require_alive()
            self._add(samples)
        except ExitedError:
            self.has_exited = True
        except TornError:  # the JVM is shutting down
            pass
        else:
            if times:
                self._account(times)
        self._walks += len(samples)
        self._seconds_walking += time.thread_time() - started

    def is_alive(self) -> bool:
        with suppress(ExitedError, TornError):
            self._require_alive()
            return True
        return False

    def profile(
        self, ending: StopReason, notes: Sequence[str] = (), attribution: Attribution | None = None
    ) -> Profile:
        attribution = attribution or self.attribution
        return Profile(
            attribution.samples(),
            attribution.jvm,
            self.pid,
            self.sampler.name,
            self.seconds,
            self._request.analysed,
            ending,
            self.sampler.lost,
            self._cpu_time,
            (*self.sampler.notes, *notes),
            walked=attribution.walked,
            effective_count=attribution.counts.effective_count,
            period=self.sampler.period,
        )

    def cpu_time_between(
        self, before: tuple[float, float], after: tuple[float, float], samples: int
    ) -> CpuTime:
        user, kernel, sampler = after[0] - before[0], after[1] - before[1], self.sampler
        return CpuTime(
            total=user + kernel,
            out_of_sight=0 if sampler.counts_kernel else kernel,
            sampled=samples * sampler.period,
        )

    def close(self) -> None:
        self.sampler.close()
        self.vm.process.close()

    def _add(self, samples: Sequence[Sample]) -> None:
        self.attribution.add(samples, self.seconds)

    def _affordable(self, seconds: float) -> int:
        cost = (self._seconds_walking + _USUAL_SECONDS) / (self._walks + _USUAL_WALKS)
        return max(math.ceil(_WALKING_SHARE * seconds / cost), _FEWEST_AT_ONCE)

    def _account(self, times: tuple[float, float]) -> None:
        self._accounted = self._last
        if before := self._times_at_start:
            self._cpu_time = self.cpu_time_between(before, times, self.attribution.total)

    def _require_alive(self) -> None:
        self.vm.process.read(self.vm.library.base, 1)


def cpu_times(pid: int) -> tuple[float, float] | None:
    """In the program and in the kernel."""
    with suppress(psutil.Error):
        times = psutil.Process(pid).cpu_times()
        return times.user, times.system
    return None
