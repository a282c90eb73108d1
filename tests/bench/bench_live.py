"""`asm --pid` in a JVM with much code."""

from hsdisctl.sources.live.recording import attach
from tests.bench.timing import HSDISCTL, Budget, median_seconds
from tests.lab import jvms
from tests.lab.cache import run
from tests.sources.live.support import SOURCES, compiled, java

METHODS = 15_000


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    classes = compiled(home, bench.folder / "classes")
    yield asm_in_a_large_jvm(bench, home, classes)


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
        return Budget(
            f"`asm --pid`, among {count:,} compiled methods", median_seconds(ours, runs=5), 1
        )
