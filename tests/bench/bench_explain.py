"""`explain` beside start-up for a word or a crash, and beside `decode` for a log."""

from tests.bench.bench_decode import MEGABYTE, repeat
from tests.bench.timing import HSDISCTL
from tests.explain.reports import FENCE_REPORT
from tests.lab import jvms
from tests.listing import logs, test_openj9


def benchmarks(bench):
    explain, usage = [HSDISCTL, "explain"], [HSDISCTL, "--help"]
    for name, subject in (
        ("a finding", "missing-dependency"),
        ("a word", "OopMap"),
        ("a pasted message", "[0.036s][warning][os] Loading hsdis library failed"),
    ):
        yield bench.compare(f"explain {name}", [*explain, subject], "hsdisctl --help", usage)

    java = (jvms.linux_jdk(25) / "bin/java",)
    logs.crash_report(java, bench.folder)
    crash = [*explain, bench.folder / "hs_err.log"]
    yield bench.compare("explain an hs_err", crash, "hsdisctl --help", usage, goal=1.5)

    log = bench.folder / "input.log"
    decode = [HSDISCTL, "decode", log]
    for name, text, size in (
        ("a perfasm report", FENCE_REPORT, 0),
        ("a 20 MB OpenJ9 trace", test_openj9.LOG, 20 * MEGABYTE),
        ("a 50 MB hex log", logs.printed_code(java, "java.*::*"), 50 * MEGABYTE),
    ):
        repeat(log, text.encode(), max(round(size / len(text)), 1))
        runs = 3 if size else 9
        yield bench.compare(f"explain {name}", [*explain, log], "decode", decode, runs=runs)
    noted = [*decode, "--explain"]
    yield bench.compare("decode --explain a 50 MB hex log", noted, "decode", decode, runs=3)
