"""Times whole processes, ours and the peer's in turn, so that both meet the same noise."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HSDISCTL = Path(sys.executable).with_name("hsdisctl")


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: float
    peer_name: str
    peer: float
    goal: float | None = None
    """The highest ratio of ours to the peer's that meets the target."""
    unit: str = "s"

    def row(self):
        ratio = self.ours / self.peer
        verdict = "" if self.goal is None else "met" if ratio <= self.goal else "missed"
        goal = "" if self.goal is None else f"{self.goal:.2f}, {verdict}"
        ours, peer = (f"{amount:.3g} {self.unit}" for amount in (self.ours, self.peer))
        return f"| {self.name} | {ours} | {self.peer_name} | {peer} | {ratio:.2f} | {goal} |"


@dataclass(frozen=True)
class Bench:
    folder: Path
    """Scratch space, removed afterwards. HSDISCTL_HOME is inside it."""

    def compare(self, name, ours, peer_name, peer, *, goal=None, runs=9):
        """Median wall times. A side is a command, or a function that returns its own seconds."""
        times = [[side() if callable(side) else seconds(side) for side in (ours, peer)]
                 for _ in range(runs)]  # fmt: skip
        our_time, peer_time = (statistics.median(side) for side in zip(*times, strict=True))
        return Comparison(name, our_time, peer_name, peer_time, goal)


def seconds(command, *, status=0, **options):
    return measure(command, status=status, **options)[0]


def measure(command, *, status=0, **options):
    """Wall seconds and peak megabytes of one run, which must exit with `status`."""
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    started = time.perf_counter()
    child = subprocess.Popen([str(part) for part in command], **quiet | options)
    _, wait_status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(wait_status)
    assert child.returncode == status, f"{command} exited {child.returncode}"
    return elapsed, usage.ru_maxrss / 1024
