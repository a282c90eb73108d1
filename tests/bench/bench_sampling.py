"""What `profile` costs: the JVM's time, our own for each stack, and the wait for the report."""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from unittest import mock

from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.sampled_jvm import SampledJvm
from hsdisctl.profile.thread_kinds import ThreadKinds
from hsdisctl.sources.live.running import wait_for_vm
from hsdisctl.sources.live.stacks.walker import Walker
from tests.bench.bench_stacks import async_profiler_jar, javac
from tests.bench.timing import Budget, Comparison
from tests.lab import jvms
from tests.sources.live.support import POSITIONS, compiled, java

ROUNDS = 15
SAMPLERS = {"perf": (2, "event=cpu,alluser,interval=2ms"), "ptrace": (5, "event=cpu,interval=5ms")}
"""The most that each may cost the JVM in percent, and async-profiler's options for its rate."""
WALK_SECONDS, STRETCH = 30, 1500

# The command itself, which also prints the time since it took its last batch of samples.
TIMED_COMMAND = """
import atexit, runpy, sys, time
from hsdisctl.profile.sampled_jvm import SampledJvm
collect, times = SampledJvm.collect, []
SampledJvm.collect = lambda jvm: (times.append(time.monotonic()), collect(jvm))[1]
atexit.register(lambda: print(time.monotonic() - times[-1], file=sys.stderr))
runpy.run_module("hsdisctl", run_name="__main__")
"""


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    classes = compiled(home, bench.folder / "classes")
    with java(home, f"{classes}{os.pathsep}{async_profiler_jar()}", "Metered") as jvm:
        yield from slowdowns(Meter(jvm))
    with javac(bench, 21, classes, *POSITIONS) as jvm:
        yield from walks(jvm.pid)
        name = "From the last of 10 s of javac's samples to the report"
        yield Budget(name, report_delay(jvm.pid), 0.7)


class Meter:
    """Each method has the JVM do the same work, and gives its wall time."""

    def __init__(self, jvm):
        self._jvm = jvm

    def alone(self, work=""):
        self._jvm.stdin.write(f"{work}\n".encode())
        self._jvm.stdin.flush()
        return int(self._jvm.stdout.readline()) / 1e9

    def under_peer(self, options, work=""):
        self.alone(f"start,loglevel=error,{options}")
        seconds = self.alone(work)
        self.alone("stop")
        return seconds

    def under_ours(self, sampler, work=""):
        jvm = SampledJvm(wait_for_vm(self._jvm.pid), ProfileRequest(sampler=sampler))
        with closing(jvm), ThreadPoolExecutor(1) as pool:
            # It takes a moment to read the hot code, and to notice short threads.
            while not jvm.attribution.total or (work and not jvm.sampler.notes):
                _collect_until(pool.submit(self.alone, work), jvm)
            return _collect_until(pool.submit(self.alone, work), jvm)


def _collect_until(future, jvm):
    while not wait([future], jvm.sampler.pause).done:
        jvm.collect()
    return future.result()


def slowdowns(meter):
    cases = [(x, x, "", *rest) for x, rest in SAMPLERS.items()]
    cases.append(("perf in short threads", "perf", "threads", *SAMPLERS["perf"]))
    for title, sampler, work, limit, options in cases:
        rounds = [
            (meter.under_ours(sampler, work), meter.alone(work), meter.under_peer(options, work))
            for _ in range(ROUNDS)
        ]
        ours, _, peer = map(statistics.median, zip(*rounds, strict=True))
        yield Comparison(
            f"Fixed work under `profile`, with {title}", ours, "async-profiler", peer, 1
        )
        added = statistics.median(sampled / plain - 1 for sampled, plain, _ in rounds)
        yield Budget(f"What {title} adds to fixed work", 100 * added, limit, "%")


def walks(pid):
    """Nothing is put off until the report: a walk gives names and lines."""
    started = time.process_time()
    with timed_walks() as seconds:
        profile = session.of_process(pid, ProfileRequest(duration=WALK_SECONDS))
    in_all = 1e6 * (time.process_time() - started) / profile.walked
    for title, stretch in (("first", seconds[:STRETCH]), ("last", seconds[-STRETCH:])):
        name = f"CPU time of a walk on javac, the {title} {len(stretch):,} of {len(seconds):,}"
        yield Budget(name, 1e6 * statistics.mean(stretch), 120, "µs")
    print(f"All of our CPU time, for each sample of any thread: {in_all:.0f} µs", file=sys.stderr)


@contextmanager
def timed_walks():
    """The CPU time of each walk of a thread that runs Java, with the upkeep before it."""
    seconds, walk, refresh = [0], ThreadKinds.stack_of, Walker.refresh

    def timed_refresh(walker):
        started = time.thread_time()
        refresh(walker)
        seconds[-1] += time.thread_time() - started

    def timed_walk(kinds, sample):
        started = time.thread_time()
        found = walk(kinds, sample)
        if found.activations[0].activity not in ("collector", "compiler"):
            seconds.append(time.thread_time() - started)
        return found

    with (
        mock.patch.object(ThreadKinds, "stack_of", timed_walk),
        mock.patch.object(Walker, "refresh", timed_refresh),
    ):
        yield seconds


def report_delay(pid):
    command = [sys.executable, "-c", TIMED_COMMAND, "profile", "--pid", str(pid)]
    said = subprocess.run(command, capture_output=True, check=True).stderr
    return float(said.split()[-1])
