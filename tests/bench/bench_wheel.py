"""A new user's first `install`: from the wheel, which builds nothing."""

import os
import statistics
from pathlib import Path
from tempfile import mkdtemp

from tests.bench.timing import Budget, seconds
from tests.lab import jvms
from tests.lab.cache import run
from tests.support import installed
from tests.support.java import has_assembly, print_hashcode


def benchmarks(bench):
    wheel = installed.release_wheel(bench.folder / "dist", os.environ["HSDISCTL_HOME"])
    yield Budget("The wheel", wheel.stat().st_size / 1e6, 15, "MB")
    jdk = jvms.copy_jdk(jvms.linux_jdk(21), bench.folder / "jdk")

    def first_install(program, **settings):
        environment = os.environ | settings | {"HSDISCTL_HOME": mkdtemp(dir=bench.folder)}
        taken = seconds([program, "install", jdk], env=environment, cwd=bench.folder)
        assert has_assembly(print_hashcode(jdk))
        run(program, "uninstall", jdk)
        return taken

    def from_the_wheel():
        # uv compiles no bytecode as it installs, so this is the slower of the two installers.
        program = installed.install(wheel, Path(mkdtemp(dir=bench.folder)))
        return first_install(program, **installed.NO_INDEX)

    taken = statistics.median(from_the_wheel() for _ in range(5))
    yield Budget("A first `install` from the wheel", taken, 1)
