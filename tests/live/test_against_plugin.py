"""The plugin sees a JVM from inside, so it is the oracle for reading it from outside."""

import os

import pytest

from hsdisctl.live.recording import attach
from tests.lab import jvms
from tests.live import comparing
from tests.live.support import SOURCES, java

pytestmark = pytest.mark.lab


@pytest.mark.parametrize("version", [*jvms.LINUX_VERSIONS, jvms.NEWEST_VERSIONS[-1]])
def test_live_code_is_what_the_plugin_printed(version, classes, host_plugin, tmp_path):
    log = tmp_path / "jit.log"
    work = ["Linger", "Kernels", "Shapes", "Idioms", "javac", "-d", tmp_path, *SOURCES]
    environment = os.environ | {"LD_LIBRARY_PATH": str(host_plugin.parent)}
    flags = ["-Drounds=2", *comparing.printing(log)]
    with java(jvms.linux_jdk(version), classes, *flags, *work, env=environment) as jvm:
        printed = comparing.printed_in(log)
        with attach(jvm.pid) as recording:
            kept = [each for each in recording.compilations if each.id in printed]
            live = recording.blocks(kept)

    assert len(live) > 0.7 * len(printed) > 150
    assert any("javac" in x.origin.name and x.origin.compiler == "c2" for x in live.values())
    found = [
        difference
        for id_, block in live.items()
        for difference in comparing.differences(printed[id_], block, recording.jvm)
    ]
    assert not found, f"{len(found)} differences:\n" + "\n".join(found[:: len(found) // 12 + 1])
