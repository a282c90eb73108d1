"""Real JMH, from Debian, with a benchmark compiled for it."""

import os
from pathlib import Path

from tests.lab import debian
from tests.lab.cache import run

JARS = ("jmh-core", "jmh-generator-annprocess", "joptsimple", "commons-math3")
BENCHMARK = Path(__file__).parent / "programs/FenceBenchmark.java"
# cpu-clock needs no hardware counters. The margin keeps the loop in one region, jumps and all.
PROFILER = "perfasm:events=cpu-clock;mergeMargin=256"


def compiled(jdk, folder, *sources):
    """The class path that runs these benchmarks."""
    root = debian.files(
        "sid", "amd64", "libjmh-java", "libjoptsimple-java", "libcommons-math3-java"
    )
    jars = [root / f"usr/share/java/{name}.jar" for name in JARS]
    class_path = os.pathsep.join(map(str, [folder, *jars]))
    processor = ("-processor", "org.openjdk.jmh.generators.BenchmarkProcessor")
    run(jdk / "bin/javac", "-cp", class_path, *processor, "-d", folder, *sources)
    return class_path


def perfasm_command(jdk, folder):
    """A short run of the benchmark."""
    debian.install("linux-perf")
    rounds = ("-f", "1", "-wi", "5", "-w", "1s", "-i", "2", "-r", "1s")
    java = (jdk / "bin/java", "-Djmh.ignoreLock=true", "-cp", compiled(jdk, folder, BENCHMARK))
    return [*java, "org.openjdk.jmh.Main", *rounds, "-prof", PROFILER]
