"""The kernel's ring of samples, with a file in its place."""

import mmap
import os
import struct
from contextlib import closing

from hsdisctl.profile import perf

PID = os.getpid()


def sample(address, thread, pid=PID, event=1):
    return struct.pack("I2xHQIIQ", 9, 32, address, pid, thread, event)


def test_each_sample_is_taken_once_even_where_the_ring_wraps(monkeypatch, tmp_path):
    size, page = perf._RING_BYTES, mmap.PAGESIZE
    records = b"".join(
        [
            sample(0xA, thread=1),
            sample(0xB, thread=2, event=2),
            sample(0xC, thread=1, event=3),  # a second event on the same thread
            sample(0xD, thread=3, pid=PID + 1),  # a child process, which inherits the events
            struct.pack("I2xH8xQ", 2, 24, 7),
        ]
    )
    memory = bytearray(page + size)
    memory[-40:], memory[page : page + len(records) - 40] = records[:40], records[40:]
    struct.pack_into("QQ", memory, 1024, 2 * size - 40 + len(records), 2 * size - 40)
    (ring := tmp_path / "ring").write_bytes(memory)
    monkeypatch.setattr(perf, "_open_event", lambda *_: os.open(ring, os.O_RDWR))
    monkeypatch.setattr(perf, "threads_of", lambda pid: {1})
    monkeypatch.setattr(os, "sysconf", lambda name: 1)

    with closing(perf.PerfSampler(PID)) as sampler:
        assert sampler.take() == [(1, 0xA), (2, 0xB)]
        assert (sampler.take(), sampler.lost) == ([], 7)
