"""Whatever a process's memory holds, the reader gives an answer or a clear error."""

import random
from contextlib import closing, suppress

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java.names import parse
from hsdisctl.sources.live.linux import LinuxProcess
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.recording import LiveRecording
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.support import POSITIONS, java


class Garbled(LinuxProcess):
    """Changes a byte in some of the copies that it reads. The JVM itself is not touched."""

    def __init__(self, pid, seed):
        super().__init__(pid)
        self.chance = random.Random(seed)
        self.rate = 0

    def _read(self, address, size):
        content = bytearray(super()._read(address, size))
        if content and self.chance.random() < self.rate:
            byte = self.chance.choice([0, 0xFF, 0x80, self.chance.randrange(256)])
            content[self.chance.randrange(len(content))] = byte
        return bytes(content)


@pytest.mark.heavy
def test_garbled_memory_gives_no_traceback(machine_jdk, classes):
    """Addresses differ in each run, so the seeds do not fix what is tried."""
    read = 0
    with java(machine_jdk, classes, *POSITIONS, "-Xbatch", "Linger", "Shapes") as jvm:
        for seed in range(400):
            with closing(Garbled(jvm.pid, seed)) as process, suppress(HsdisctlError, TornError):
                process.rate = (0, 0.002, 0.02)[seed % 3]
                vm = HotSpotVm(process)
                recording = LiveRecording(vm)
                process.rate = (0.01, 0.05)[seed % 2]
                read += len(recording.blocks(recording.compilations[-40:]))
                list(recording.uses(parse("Shapes::*")))
    assert read > 20
