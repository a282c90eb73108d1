"""Where a JVM's time went. Every figure is a number of samples."""

from collections import Counter
from collections.abc import Mapping
from math import sqrt
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.hot_instructions import Hotspot
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.profile.sampler import SamplerName

ENOUGH_SAMPLES = 400
"""With these, a share is within five points of the truth 19 times out of 20."""

Activity = Literal["interpreter", "stubs", "collector", "compiler", "jvm", "native", "unknown"]
StopReason = Literal["done", "interrupted", "exited"]


class HotCode(Struct, frozen=True):
    """One compilation."""

    verdict: Verdict
    samples: Counter[int]
    """By the address of the instruction."""
    in_loops: Counter[int]
    """By the address of the loop: with its slow paths, and without its inner loops."""
    hottest: tuple[Hotspot, ...]


class HotMethod(Struct, frozen=True):
    """All the compilations of one method at one tier, with what they inlined."""

    method: Method
    compiler: str
    tier: int
    osr: bool
    samples: int
    code: HotCode | None
    """The hottest of them. Only the hottest methods have it."""


class Inlined(Struct, frozen=True):
    method: Method
    samples: int
    """With those of the methods that were inlined into it in turn."""
    own_samples: int
    callers: tuple[Method, ...]
    """The compiled methods that hold it, hottest first."""


class Other(Struct, frozen=True):
    """Time outside compiled Java code."""

    kind: Activity
    library: str | None
    samples: int
    parts: tuple[tuple[str, int], ...]
    """Its hottest functions or stubs, as far as they have names."""


class Profile(Struct, frozen=True):
    """The samples of `methods` and `others` add up to `samples`. Each list is hottest first."""

    pid: int
    jvm: Jvm
    sampler: SamplerName
    seconds: float
    ending: StopReason
    samples: int
    lost: int
    unsampled_share: float
    """Of the JVM's CPU time, which it spent in the kernel where the sampler could not see it."""
    methods: tuple[HotMethod, ...]
    inlined: tuple[Inlined, ...]
    others: tuple[Other, ...]
    notes: tuple[str, ...] = ()
    source_file: Path | None = None

    @property
    def has_too_few(self) -> bool:
        return self.samples < ENOUGH_SAMPLES

    @property
    def margin(self) -> float:
        """How far chance may put a share off, 19 times out of 20."""
        return min(1 / sqrt(self.samples or 1), 1)

    @property
    def has_all_positions(self) -> bool:
        return records_all_positions(self.jvm.flags)

    def share(self, samples: float) -> float:
        return samples / (self.samples or 1)


def records_all_positions(flags: Mapping[str, str]) -> bool:
    """Otherwise the JVM knows the source of calls and safepoint polls alone."""
    return flags.get("DebugNonSafepoints") == "true"
