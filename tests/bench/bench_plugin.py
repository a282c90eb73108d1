"""The plugin's share of printing time, and the cost of starting a command."""

import json
import os
from pathlib import Path

from tests.bench.timing import HSDISCTL, Budget, median_seconds
from tests.lab import jvms, plugins
from tests.lab.cache import run

# As many lines as real code has (4.4 bytes each), with no decoding behind them.
DECODE_NOTHING = """
for (long at = start, line = 0; at < end; line++) {
    event(events, "insn", at);
    print(stream, "%s", "movq    %rbx, %rax");
    at += line % 5 < 2 ? 5 : 4;
    event(events, "/insn", at < end ? at : end);
}"""
EVERYTHING = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly", "-Xcomp")


def benchmarks(bench):
    ours = Path(json.loads(run(HSDISCTL, "build", "--json"))["path"])
    idle = plugins.doing(bench.folder / "idle" / ours.name, DECODE_NOTHING)
    java = jvms.linux_jdk(21) / "bin/java"
    printing = [java, *EVERYTHING, "-version"]
    with_ours, with_idle = (
        median_seconds(printing, runs=3, env=os.environ | {"LD_LIBRARY_PATH": str(plugin.parent)})
        for plugin in (ours, idle)
    )
    name = "The plugin's decoding, while a JVM prints all its code"
    yield Budget(name, 100 * (with_ours / with_idle - 1), 15, "%")
    yield Budget(
        "Starting a program with `run`", median_seconds([HSDISCTL, "run", "--", "true"]), 0.25
    )
