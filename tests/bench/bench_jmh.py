"""`profile` on a JMH run: how far it moves the score, and how soon its report follows."""

import re
import statistics
import subprocess
import time

from tests.bench.timing import HSDISCTL, Budget, Comparison
from tests.lab import jmh, jvms

PAIRS = 14
ROUNDS = ("-f", "1", "-wi", "3", "-w", "300ms", "-i", "5", "-r", "300ms")
MOST_PERCENT = 2


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    with_perfasm = jmh.perfasm_command(home, bench.folder)
    alone = [*with_perfasm[: with_perfasm.index("-f")], *ROUNDS]
    profiled = [HSDISCTL, "profile", "--", *alone]
    pairs = [in_turn(alone, profiled, is_reversed=n % 2) for n in range(PAIRS)]
    change = statistics.median(after / before - 1 for (before, _), (after, _) in pairs)
    yield Budget("The change in a JMH score under `profile`", abs(100 * change), MOST_PERCENT, "%")
    ours = statistics.median(delay for _, (_, delay) in pairs)
    _, theirs = timed([HSDISCTL, "run", "--jdk", home, "--", *alone, *with_perfasm[-2:]])
    yield Comparison(
        "`profile` of JMH, from the last iteration to the report",
        ours,
        "JMH's perfasm",
        theirs,
        0.5,
    )


def in_turn(*commands, is_reversed):
    """The machine's speed drifts, so each side goes first as often as the other."""
    step = -1 if is_reversed else 1
    return [timed(each) for each in commands[::step]][::step]


def timed(command):
    """The median score of the measured iterations, and the seconds from the last to the end."""
    scores = []
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), text=True, **streams) as child:
        for line in child.stdout:
            if found := re.match(r"Iteration +\d+: ([\d.]+)", line):
                scores.append(float(found[1]))
                last = time.perf_counter()
    assert child.returncode == 0
    return statistics.median(scores), time.perf_counter() - last
