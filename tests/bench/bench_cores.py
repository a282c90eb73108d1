"""`decode CORE` beside `jhsdb jstack --core`, and on the core of a large heap."""

from hsdisctl.jdk.choose import choose_jdk
from tests.bench.timing import HSDISCTL, Budget, measure
from tests.sources.core import dumps

LARGE_HEAP = ("-Xms8g", "-Xmx8g", "-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:-UseCompressedOops")


def benchmarks(bench):
    home = choose_jdk(None).home  # the jhsdb of the lab's JDKs cannot read their own cores
    classes, java = dumps.program(bench.folder / "classes"), home / "bin/java"
    core = dumps.crashed(
        [java, *dumps.arguments(classes, *dumps.KINDS["c2"])], bench.folder / "small"
    )
    peer = [home / "bin/jhsdb", "jstack", "--exe", java, "--core", core]
    ours = [HSDISCTL, "decode", core]
    yield bench.compare("`decode` of a core", ours, "`jhsdb jstack --core`", peer, goal=0.5)

    # The heap is never touched, so the file has holes and takes little of the disk.
    core = dumps.crashed(
        [java, *dumps.arguments(classes, "jni", *LARGE_HEAP)], bench.folder / "large"
    )
    assert core.stat().st_size > 8 << 30
    elapsed, megabytes = measure([HSDISCTL, "decode", core])
    yield Budget("`decode` of a core of 8 GB", elapsed, 1)
    yield Budget("Its peak memory", megabytes, 150, "MB")
