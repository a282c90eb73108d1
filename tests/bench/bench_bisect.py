"""`bisect` beside its floor, the runs themselves. The goal is under a tenth more."""

import json
import os
import subprocess
import time
from timeit import timeit

from hsdisctl.process.user import unattended
from tests.bench.timing import HSDISCTL, Budget
from tests.bisect import programs
from tests.lab import bugs, jvms


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    programs.compile_all(home, bench.folder)
    haystack = programs.haystack(home, bench.folder, 1000, 333)
    crash = bugs.BUGS["TestArrayAccessAboveRCAfterSplitIf"].words()
    yield beside_its_runs(bench, "one of 1,000 methods", home, haystack)
    yield beside_its_runs(bench, "a crash within 0.1 s", bugs.old_jdk(), crash)


def supervision():
    """Seconds that count as part of each run, but are hsdisctl's own."""
    ours = timeit(lambda: unattended(["true"], os.environ, None, len, len, None), number=20)
    return (ours - timeit(lambda: subprocess.run(["true"]), number=20)) / 20


def beside_its_runs(bench, name, home, words):
    command = [HSDISCTL, "bisect", "--json", "--jdk", home, "--report", bench.folder / name, "--"]
    started = time.perf_counter()
    done = subprocess.run([*command, *words], stdin=subprocess.DEVNULL, capture_output=True)
    seconds = time.perf_counter() - started
    answer = json.loads(done.stdout)
    assert answer["verdict"] == "jit"
    runs = sum(trial["seconds"] for trial in answer["trials"])
    runs -= answer["runs"] * supervision()
    return Budget(f"`bisect`, {name}, beyond its runs", 100 * (seconds / runs - 1), 10, "%")
