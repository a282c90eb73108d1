"""The tree of calls agrees with PrintInlining, on javac at work."""

import pytest

from hsdisctl.sources.logs.compilelog.log import CompileLog
from tests.asm.support import PROGRAMS
from tests.lab import jvms
from tests.sources.logs import print_inlining


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 17, 21, 25, 27])
def test_every_compilation_inlines_what_print_inlining_says(version, tmp_path):
    sources = [PROGRAMS / name for name in ("Causes.java", "Kernels.java", "Shapes.java")]
    print_inlining.run_javac(jvms.linux_jdk(version), tmp_path / "log", "-d", tmp_path, *sources)
    log, printed = CompileLog(tmp_path / "log"), print_inlining.printed(tmp_path / "log")
    tasks = {each.id: log.task(each) for each in log.compilations}
    differing = [id_ for id_, task in tasks.items() if print_inlining.logged(task) != printed[id_]]
    assert sum(task.tier == 4 and bool(task.calls) for task in tasks.values()) > 20
    # The JVM's own text is garbled now and then, where another thread prints into it.
    assert len(differing) <= 2, differing
