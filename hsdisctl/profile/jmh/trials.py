"""Keeps the samples of JMH's measured iterations apart from all others.

A trial is JMH's word for one benchmark's warm-up and measurement in one JVM. A fork has one trial.
With `-f 0`, the JVM that was started has them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.java import jmh
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Samples
from hsdisctl.profile.attribution import Attribution
from hsdisctl.profile.jmh.runner import JmhRunner, Phase
from hsdisctl.profile.model import CpuTime, Profile, ProfileRequest
from hsdisctl.profile.sampled_jvm import SampledJvm, cpu_times
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.launched.jmh import FORK
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.threads import JavaThread, allocated_bytes, java_threads
from hsdisctl.sources.live.vm import HotSpotVm

_HARNESS = "org.openjdk.jmh.runner."
_GLANCE = 3
"""The stacks of a batch in which a JVM that is no fork is searched for a benchmark."""


class AllocatedBytes(Struct, frozen=True):
    """What the JVM's threads allocated while no `@Setup` or `@TearDown` was seen to run."""

    size: int = 0
    seconds: float = 0


class BenchmarkTrial(Struct, frozen=True):
    profile: Profile
    """Of its measured iterations."""
    stub: Method | None
    """None if no sample was in it."""
    warm_up: Samples = Samples()
    allocation: AllocatedBytes = AllocatedBytes()


class _Reading(Struct, frozen=True):
    """The JVM's counters at a moment in a measured iteration."""

    time: float
    cpu: tuple[float, float] | None
    allocated: Mapping[int, int]
    """By thread."""


class _Measurement(Struct):
    attribution: Attribution
    seconds: float = 0
    cpu_time: CpuTime = CpuTime()
    allocation: AllocatedBytes = AllocatedBytes()
    stub: Method | None = None
    worker: int | None = None
    """A thread that ran the stub."""

    def admits(self, sample: Sample, stack: CallStack) -> bool:
        """JMH's own threads count only in the stub, and not in a `@Setup` or as they report."""
        frames = [frame for each in stack.activations for frame in each.frames]
        if stub := jmh.stub_in(frames):
            self.stub, self.worker = self.stub or stub, self.worker or sample.thread
        return bool(stub) or not any(each.method.holder.startswith(_HARNESS) for each in frames)


class LaunchedJvm(SampledJvm):
    """A JVM of the user's command, which may turn out to run benchmarks."""

    def __init__(self, vm: HotSpotVm, request: ProfileRequest) -> None:
        super().__init__(vm, request)
        self.report_files: list[Path] = []
        """What JMH's own JVM had open for writing. Its report may go to one of them."""
        self._trials: list[BenchmarkTrial] = []
        self._is_fork = self.attribution.jvm.command.startswith(FORK)
        self._runner: JmhRunner | None = None
        self._measurement: _Measurement | None = None
        self._reading: _Reading | None = None
        if self._is_fork:
            self._follow_runner()
            self._measurement = _Measurement(self.attribution.fresh())

    @property
    def effective_count(self) -> float:
        if not self._runner:
            return super().effective_count
        return self._measurement.attribution.counts.effective_count if self._measurement else 0

    def finish_trials(self) -> list[BenchmarkTrial]:
        self._end_trial()
        return self._trials

    def _add(self, samples: Sequence[Sample]) -> None:
        """A batch is measured only if JMH was measuring both before and after it."""
        if not self._runner:
            stacks = self.attribution.add(samples, self.seconds)[:_GLANCE]
            if any(jmh.stub_in(each.frames) for stack in stacks for each in stack.activations):
                self._follow_runner()
            return
        before, self._reading = self._reading, None
        threads = list(java_threads(self.vm))
        phase = self._runner.phase(threads)
        if not self._is_fork and self._is_next_trial(phase, threads):
            self._end_trial()
            before = None
        if phase == "measurement":
            self._reading = self._read_counters(
                x for x in threads if x.id != self._runner.thread_id
            )
        if before and self._reading:
            self._measure(samples, before, self._reading)
            return
        if self._reading:  # what came in since this batch may still be of the warm-up
            samples = [*samples, *self.sampler.take(len(samples) + 1)]
        self.attribution.add(samples, self.seconds)

    def _follow_runner(self) -> None:
        self._runner = JmhRunner(self.vm, self.attribution.walker)
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            files = (psutil.Process(process.ppid()) if self._is_fork else process).open_files()
            self.report_files = [Path(x.path) for x in files if getattr(x, "mode", "w") != "r"]

    def _is_next_trial(self, phase: Phase, threads: Iterable[JavaThread]) -> bool:
        """Each trial has threads of its own, which tells them apart if there is no warm-up."""
        worker = self._measurement and self._measurement.worker
        return phase == "warm-up" or bool(worker and all(each.id != worker for each in threads))

    def _read_counters(self, threads: Iterable[JavaThread]) -> _Reading:
        allocated = {each.id: allocated_bytes(self.vm, each) for each in threads}
        return _Reading(self.seconds, cpu_times(self.pid), allocated)

    def _measure(self, samples: Sequence[Sample], before: _Reading, after: _Reading) -> None:
        measured = self._measurement = self._measurement or _Measurement(self.attribution.fresh())
        seconds = after.time - before.time
        measured.seconds += seconds
        admitted = measured.attribution.add(samples, measured.seconds, measured.admits)
        if len(admitted) == len(samples):
            size = sum(n - before.allocated.get(id_, 0) for id_, n in after.allocated.items())
            so_far = measured.allocation
            measured.allocation = AllocatedBytes(so_far.size + size, so_far.seconds + seconds)
        if before.cpu and after.cpu:
            weight = sum(each.weight for each in samples)
            measured.cpu_time += self.cpu_time_between(before.cpu, after.cpu, weight)

    def _end_trial(self) -> None:
        if measured := self._measurement:
            profile = self.profile("exited", attribution=measured.attribution)
            profile = replace(profile, seconds=measured.seconds, cpu_time=measured.cpu_time)
            rest = self.attribution.samples()
            in_stub = (x for x in rest.stacks if jmh.stub_in(frame for frame, _ in x.frames()))
            warm_up = Samples(tuple(in_stub), jit=rest.jit)
            self._trials.append(
                BenchmarkTrial(profile, measured.stub, warm_up, measured.allocation)
            )
            self._measurement = None
