"""Times whole processes, ours and the peer's in turn, so that both meet the same noise."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HSDISCTL = Path(sys.executable).with_name("hsdisctl")
# A child's peak starts at its parent's, so the parent has to be small.
_MEASURE = """
import resource, subprocess, sys, time
started, quiet = time.perf_counter(), subprocess.DEVNULL
subprocess.check_call(sys.argv[1:], stdin=quiet, stdout=quiet, stderr=quiet)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Comparison:
    """A job, beside the tool that users would otherwise do it with."""

    HEADING = "| Job | hsdisctl | Peer | Its figure | Ratio | Goal |\n|---|---|---|---|---|---|"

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
class Budget:
    """A cost that no other tool has."""

    HEADING = "| Cost | Measured | Limit |\n|---|---|---|"

    name: str
    measured: float
    limit: float
    unit: str = "s"

    def row(self):
        verdict = "met" if self.measured <= self.limit else "missed"
        measured, limit = (f"{amount:.3g} {self.unit}" for amount in (self.measured, self.limit))
        return f"| {self.name} | {measured} | {limit}, {verdict} |"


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
    """Of one run, which must exit with `status`."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    started = time.perf_counter()
    ended = subprocess.call([str(part) for part in command], **quiet | options)
    assert ended == status, f"{command} exited {ended}"
    return time.perf_counter() - started


def median_seconds(command, *, runs=9, **options):
    return statistics.median(seconds(command, **options) for _ in range(runs))


def measure(command):
    """Wall seconds, and the peak megabytes of the largest process."""
    said = subprocess.check_output([sys.executable, "-S", "-c", _MEASURE, *map(str, command)])
    elapsed, kilobytes = map(float, said.split())
    return elapsed, kilobytes / 1024
