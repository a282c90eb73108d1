"""What the user asks of a profile, and the answer."""

from functools import cached_property
from math import sqrt
from operator import add
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from hsdisctl.analysis import hot_callers, hot_methods
from hsdisctl.analysis.hot_callers import HotPackage, OwnMethod
from hsdisctl.analysis.hot_methods import HotMethod, InlinedMethod, OtherCode
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.slowdowns.model import Slowdown, Slowdowns
from hsdisctl.analysis.slowdowns.ranking import find_slowdowns
from hsdisctl.model.benchmark import Benchmark
from hsdisctl.model.code import Syntax
from hsdisctl.model.java import ownership
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import told_apart
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activity, Samples, Weight
from hsdisctl.profile.sampler import SamplerName

ENOUGH_SAMPLES = 400
"""With these, a share is within five points of the truth 19 times out of 20."""

_LEAST_CPU_TIME = 0.5
"""Seconds. The system tells its own time from the program's only roughly."""

StopReason = Literal["done", "interrupted", "exited"]


class ProfileRequest(Struct, frozen=True):
    """Sampling ends at the first of `duration`, `samples`, Ctrl-C and the program's end."""

    duration: float | None = None
    samples: int | None = None
    delay: float = 0
    sampler: SamplerName | None = None
    """None takes perf where the kernel allows it."""
    analysed: int = 5
    """How many of the hottest methods get verdicts."""
    syntax: Syntax = "att"


class CpuTime(Struct, frozen=True):
    """In seconds, over nearly all of the sampling."""

    total: float = 0
    """By the system's account of the process."""
    out_of_sight: float = 0
    """In the kernel, if the sampler is blind there."""
    sampled: float = 0
    """What the samples stand for."""

    def __add__(self, other: "CpuTime") -> "CpuTime":
        return CpuTime(*map(add, astuple(self), astuple(other)))

    @property
    def kernel_share(self) -> float:
        return self._share(self.out_of_sight)

    @property
    def missing_share(self) -> float:
        """What the sampler should have seen, and did not."""
        return self._share(max(self.total - self.out_of_sight - self.sampled, 0))

    def _share(self, seconds: float) -> float:
        return seconds / self.total if self.total > _LEAST_CPU_TIME else 0


class Profile(Struct, frozen=True, dict=True):
    """Samples, and how they were taken. `methods` and `others` add up to all of them."""

    samples: Samples
    jvm: Jvm
    pid: int
    sampler: str
    seconds: float
    analysed: int
    ending: StopReason = "done"
    lost: int = 0
    cpu_time: CpuTime = CpuTime()
    notes: tuple[str, ...] = ()
    source_file: Path | None = None
    walked: int | None = None
    """The samples that were looked at, if one may stand for several."""
    effective_count: float | None = None
    """The number of plain samples that would be as exact, if that is not their total."""
    period: float = 0
    """The seconds of CPU time that one sample stands for."""
    is_whole_run: bool = False
    """Whether we started the program, and sampled it from its start to its own successful end."""
    benchmark: Benchmark | None = None
    """In a JMH run. The samples are then those of its measured iterations, in all its forks."""

    @property
    def causes(self) -> tuple[Slowdown, ...]:
        return self.slowdowns.found

    @cached_property
    def slowdowns(self) -> Slowdowns:
        return find_slowdowns(self.samples, self.jvm, self.own_classes)

    @cached_property
    def own_classes(self) -> frozenset[str]:
        holders = set().union(*self.samples.holders.values())
        return ownership.own_classes(holders, ClassPath(self.jvm.class_path), self.jvm.command)

    @cached_property
    def own_methods(self) -> list[OwnMethod]:
        return hot_callers.own_methods(self.samples, self.own_classes)

    @cached_property
    def tiers(self) -> dict[int | Activity, Weight]:
        return hot_callers.tiers(self.samples)

    @cached_property
    def packages(self) -> list[HotPackage]:
        return hot_callers.packages(self.samples)

    @cached_property
    def methods(self) -> list[HotMethod]:
        return hot_methods.hot_methods(self.samples, self.jvm, self.analysed)

    @cached_property
    def loops(self) -> list[tuple[Loop, Weight]]:
        """In all the code that was kept, whatever `analysed` is."""
        analysed = {id(each.code.sampled): each.code for each in self.methods if each.code}
        every = hot_methods.hot_code(self.samples, self.jvm)
        return hot_methods.hot_loops(analysed.get(id(each.sampled), each) for each in every)

    @cached_property
    def inlined(self) -> list[InlinedMethod]:
        return hot_methods.inlined_methods(self.samples)

    @cached_property
    def others(self) -> list[OtherCode]:
        return hot_methods.other_code(self.samples)

    @cached_property
    def names(self) -> dict[Method, str]:
        """For each method, with its parameters if the profile has an overload of it."""
        compiled = [each.compilation.method for each in self.methods]
        callers = [each.method for each in self.own_methods]
        callers += (each.site.method for each in self.causes if each.site)
        return told_apart(compiled + callers + [each.method for each in self.inlined])

    @property
    def has_too_few(self) -> bool:
        return self._count < ENOUGH_SAMPLES

    @property
    def margin(self) -> float:
        """How far chance may put a share off, 19 times out of 20."""
        return min(1 / sqrt(self._count or 1), 1)

    @property
    def cut_share(self) -> float:
        """Of the samples, those whose outer callers are not known."""
        return self.share(sum(each.weight for each in self.samples.stacks if each.is_cut))

    @property
    def _count(self) -> float:
        return self.effective_count or self.samples.total

    def share(self, weight: Weight) -> float:
        return weight / (self.samples.total or 1)
