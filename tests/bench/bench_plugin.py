"""The plugin's share of printing time, and the commands that do little but start."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from tests.bench.timing import HSDISCTL, seconds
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
    for name, flags, runs in (("one method", jvms.PRINT_HASHCODE, 21), ("-Xcomp", EVERYTHING, 5)):
        with_ours, with_idle = (
            partial(
                seconds, [java, *flags, "-version"], env=os.environ | {"LD_LIBRARY_PATH": folder}
            )
            for folder in (str(ours.parent), str(idle.parent))
        )
        peer = "a plugin that decodes nothing"
        yield bench.compare(f"Printing, {name}", with_ours, peer, with_idle, goal=1.15, runs=runs)

    floor = [sys.executable, "-c", "import typer"]
    for command in ("--version", "--help", "build", "run -- true", "env", "fetch", "recipes",
                    "manifest", "cache"):  # fmt: skip
        ours = [HSDISCTL, *command.split()]
        yield bench.compare(f"`{command}`, warm", ours, "Python importing typer", floor)
