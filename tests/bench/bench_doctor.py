"""`doctor` beside lddtree, and `list` on many JDKs."""

import os
import shutil
import statistics

from tests.bench.timing import HSDISCTL, Comparison, seconds
from tests.lab import jvms, libraries, plugins
from tests.lab.cache import run

LDDTREE = ["/usr/bin/python3", "/usr/bin/lddtree"]


def benchmarks(bench):
    jdk = jvms.copy_jdk(jvms.linux_jdk(21), bench.folder / "jdk")
    plugin = shutil.copy(plugins.upstream("llvm"), jdk / "lib")
    for options, goal in ((["--no-run"], 1.7), ([], 2)):
        name = f"`{' '.join(['doctor', *options])}`, the JDK's LLVM plugin"
        ours = [HSDISCTL, "doctor", jdk, *options]
        yield bench.compare(name, ours, "lddtree", [*LDDTREE, plugin], goal=goal, runs=21)

    windows = jvms.copy_jdk(jvms.windows_jdk(21), bench.folder / "windows")
    needs_llvm = {"exports": [plugins.ENTRY], "imports": {"LLVM-C.dll": ["LLVMCreateDisasm"]}}
    libraries.build(windows / "bin/hsdis-amd64.dll", "x86_64-windows", **needs_llvm)
    taken = statistics.median(seconds([HSDISCTL, "doctor", windows], status=1) for _ in range(9))
    yield Comparison("`doctor`, a Windows JDK without LLVM-C.dll", taken, "one second", 1, 1)

    homes = [jvms.copy_jdk(jvms.linux_jdk(n), bench.folder / str(n)) for n in jvms.LINUX_VERSIONS]
    run(HSDISCTL, "install", *homes[::2])
    for index in range(50):
        copy = bench.folder / f"user/.sdkman/candidates/java/{index}"
        shutil.copytree(homes[index % len(homes)], copy, copy_function=os.link)
    environment = os.environ | {"HOME": str(bench.folder / "user")}
    taken = statistics.median(seconds([HSDISCTL, "list"], env=environment) for _ in range(9))
    yield Comparison("`list`, 50 JDKs, 30 with a plugin", taken, "one second", 1, 1)
