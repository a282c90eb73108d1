"""What the ways of sampling have in common."""

from abc import ABC, abstractmethod
from typing import Literal

from msgspec import Struct

from hsdisctl.sources.live.stacks.rules import Registers

SamplerName = Literal["perf", "ptrace", "suspend"]

DEEPEST_COPY = 63 << 10
"""Bytes of a stack. perf can copy no more."""


class Sample(Struct, frozen=True, gc=False):
    """It holds the program's values, so it is dropped as soon as its stack has been walked."""

    thread: int
    registers: Registers
    stack: bytes = b""
    weight: int = 1
    """The periods of CPU time that it stands for."""


class Sampler(ABC):
    name: SamplerName
    period: float
    """Seconds of a thread's CPU time from one sample to the next, at the full rate."""
    pause: float
    """Seconds until the next `take` is due."""
    counts_kernel = False
    """Whether time in the kernel gives samples."""
    lost = 0
    """Samples that the kernel dropped because they were not taken in time."""
    notes: tuple[str, ...] = ()

    @abstractmethod
    def take(self, most: int) -> list[Sample]:
        """Those since the last call. If there are more than `most`, fewer stand for them all."""

    @abstractmethod
    def close(self) -> None: ...
