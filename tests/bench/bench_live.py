"""`asm --pid` and `profile`: how soon they answer, and the memory that they take."""

import json
import signal
import statistics
import subprocess
import time

from hsdisctl.sources.live.recording import attach
from tests.bench.timing import HSDISCTL, Comparison, measure
from tests.lab import jmh, jvms
from tests.lab.cache import run
from tests.profile.support import sampling
from tests.sources.live.support import POSITIONS, SOURCES, compiled, java

METHODS = 15_000
MOST_MEGABYTES = 150


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    classes = compiled(home, bench.folder / "classes")
    yield from asm_in_a_large_jvm(bench, home, classes)
    yield from beside_javac(bench, home, classes)


def asm_in_a_large_jvm(bench, home, classes):
    """javac and its libraries make half of the methods, and generated classes the rest."""
    body = "static int m{0}(String s) {{ return s.charAt({0} & 1) + Math.max(s.length(), {0}); }}"
    methods = "".join(map(body.format, range(1000)))
    calls = "".join(f'm{number}("ab");' for number in range(1000))
    names = [f"Many{number}" for number in range(10)]
    main = f"public static void main(String[] a) {{ {calls} }}"
    for name in names:
        (classes / f"{name}.java").write_text(f"public class {name} {{ {methods} {main} }}")
    run(home / "bin/javac", "-d", classes, *(classes / f"{name}.java" for name in names))
    work = ["Linger", *names, "javac", "-d", bench.folder, *SOURCES]
    flags = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:-UseCodeCacheFlushing"]
    flags.append("-XX:CompileCommand=dontinline,Many*::*")
    with java(home, classes, *flags, *work) as jvm:
        with attach(jvm.pid) as recording:
            count = len(recording.compilations)
        assert count >= METHODS, count
        ours = [HSDISCTL, "asm", "HashMap::putVal", "--tier", "1", "--pid", jvm.pid]
        peer = [home / "bin/jcmd", jvm.pid, "Compiler.codelist"]
        name = f"asm --pid, {count:,} compiled methods"
        found = bench.compare(name, ours, "jcmd Compiler.codelist, names only", peer, runs=5)
    yield Comparison(found.name, found.ours, found.peer_name, found.peer, goal=1 / found.peer)


def beside_javac(bench, home, classes):
    work = ["-Drounds=1000000", "-Dthreads=200", "Linger", "javac", "-d", bench.folder, *SOURCES]
    command = [home / "bin/java", *POSITIONS, "-cp", classes, *work]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as jvm:
        try:
            _, megabytes = measure([HSDISCTL, "profile", "--pid", jvm.pid, "--duration", 10])
            delay = statistics.median(report_delay(jvm.pid) for _ in range(3))
        finally:
            jvm.kill()
    name = "profile of javac with 200 threads, peak memory"
    yield Comparison(name, megabytes, "the limit", MOST_MEGABYTES, 1, "MB")
    name = "profile of javac, from the last sample to the report"
    yield Comparison(name, delay, "JMH's perfasm", perfasm_delay(bench, home), 0.5)


def report_delay(pid):
    with sampling(pid, "--duration", "1000") as command:
        time.sleep(2)
        stopped = time.perf_counter()
        command.send_signal(signal.SIGINT)
        assert json.loads(command.communicate()[0])["samples"]
        return time.perf_counter() - stopped


def perfasm_delay(bench, home):
    """From the benchmark's last iteration to the end of JMH."""
    command = [HSDISCTL, "run", "--jdk", home, "--", *jmh.perfasm_command(home, bench.folder)]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as child:
        ends = [time.perf_counter() for line in child.stdout if line.startswith("Iteration")]
    return time.perf_counter() - ends[-1]
