"""What the two ways of sampling have in common."""

import os
from abc import ABC, abstractmethod
from typing import Literal

SamplerName = Literal["perf", "ptrace"]

Sample = tuple[int, int]
"""A thread's id, and the address that it was at."""


class Sampler(ABC):
    name: SamplerName
    lost = 0
    """Samples that the kernel dropped because they were not taken in time."""
    unsampled_share = 0.0
    """The share of the JVM's CPU time that was in the kernel, if this sampler is blind there."""
    pause: float
    """Seconds until the next `take` is due."""

    @abstractmethod
    def take(self) -> list[Sample]:
        """Those since the last call."""

    @abstractmethod
    def close(self) -> None: ...


def threads_of(pid: int) -> set[int]:
    try:
        return set(map(int, os.listdir(f"/proc/{pid}/task")))  # noqa: PTH208 (it is thrice as fast)
    except (FileNotFoundError, ProcessLookupError):
        return set()
