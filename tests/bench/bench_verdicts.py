"""The analysis of one large method, beside that of ten small ones."""

import time

from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.model.recording import Jvm
from tests.bench.timing import Budget
from tests.lab import jvms
from tests.lab.cache import run

LOOP = "for (int i = 0; i < a.length; i++) a[i] += b[i] * {};"


def method_with(loops, folder):
    """C2's code for one method with so many loops, as a hex log."""
    body = " ".join(LOOP.format(number + 3) for number in range(loops))
    (folder / "Many.java").write_text(
        f"public class Many {{ static void work(int[] a, int[] b) {{ {body} }}"
        "public static void main(String[] x) { int[] a = new int[256];"
        "for (int i = 0; i < 2000; i++) work(a, a); } }"
    )
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-Xbatch", "-XX:-UseOnStackReplacement")
    printing = "-XX:CompileCommand=print,Many::work"
    return run(jvms.linux_jdk(25) / "bin/java", *flags, printing, folder / "Many.java")


def timed(work, times=1):
    def seconds():
        started = time.perf_counter()
        for _ in range(times):
            work()
        return time.perf_counter() - started

    return seconds


def benchmarks(bench):
    logs = [method_with(loops, bench.folder) for loops in (60, 6)]
    large, small = ([*read_blocks(each)][-1] for each in logs)
    assert sum(each.role == "main" for each in analyse(large, Jvm("25")).loops) == 60
    found = bench.compare(
        "verdicts on a method with 60 loops",
        timed(lambda: analyse(large, Jvm("25"))),
        "ten methods with 6",
        timed(lambda: analyse(small, Jvm("25")), times=10),
    )
    yield Budget(
        f"Verdicts on 60 loops in one method, against {found.peer_name}",
        found.ours / found.peer,
        1.2,
        "times",
    )
