"""`doctor` beside lddtree, and `list` on many JDKs."""

import os
import shutil

from tests.bench.timing import HSDISCTL, Budget, median_seconds
from tests.lab import jvms, plugins
from tests.lab.cache import run

LDDTREE = ["/usr/bin/python3", "/usr/bin/lddtree"]


def benchmarks(bench):
    jdk = jvms.copy_jdk(jvms.linux_jdk(21), bench.folder / "jdk")
    plugin = shutil.copy(plugins.upstream("llvm"), jdk / "lib")
    for options, goal in ((["--no-run"], 1.7), ([], 2)):
        name = f"`{' '.join(['doctor', *options])}`, a plugin that needs 110 MB of LLVM"
        ours = [HSDISCTL, "doctor", jdk, *options]
        yield bench.compare(name, ours, "lddtree", [*LDDTREE, plugin], goal=goal, runs=21)

    homes = [jvms.copy_jdk(jvms.linux_jdk(n), bench.folder / str(n)) for n in jvms.LINUX_VERSIONS]
    run(HSDISCTL, "install", *homes[::2])
    ours = [HSDISCTL, "doctor", homes[0], "--no-run"]
    peer = [*LDDTREE, next(homes[0].rglob("hsdis-amd64.so"))]
    yield bench.compare("`doctor --no-run`, our static plugin", ours, "lddtree", peer, runs=21)
    for index in range(50):
        copy = bench.folder / f"user/.sdkman/candidates/java/{index}"
        shutil.copytree(homes[index % len(homes)], copy, copy_function=os.link)
    environment = os.environ | {"HOME": str(bench.folder / "user")}
    yield Budget("`list`, 50 JDKs", median_seconds([HSDISCTL, "list"], env=environment), 1)
