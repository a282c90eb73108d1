"""OpenJDK's LLVM plugin for Windows, from the source archives: cold, and then for another CPU."""

from tests.bench.bench_llvm import HOUR, stopwatch
from tests.bench.timing import HSDISCTL, Budget
from tests.lab import sources
from tests.lab.cache import run

JOBS = (
    ("Cold `build --recipe jdk-llvm --target aarch64-windows`", "aarch64-windows", 240),
    ("Then the same for x86_64-windows", "x86_64-windows", 90),
)


def benchmarks(bench):
    given = sources.options(jdk=sources.jdk(21), llvm=sources.llvm())
    asked = ("--recipe=jdk-llvm", "--jdk=21", *given)
    run(HSDISCTL, "fetch", *asked)
    for name, target, limit in JOBS:
        with stopwatch() as spent:
            run(HSDISCTL, "build", *asked, "--target", target, "--offline", timeout=HOUR)
        yield Budget(name, spent["wall"], limit)
