"""The kernel's ring of samples, with a file in its place."""

import errno
import mmap
import os
import random
import struct
import time
from contextlib import closing
from itertools import cycle

import pytest

from hsdisctl.profile import perf, perf_events
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.sampled_jvm import SampledJvm
from hsdisctl.render.profile import content
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import MadeUpJvm, code_of

PID = os.getpid()
SIZE, PAGE = 128 << 10, mmap.PAGESIZE
REGISTERS = list(perf_events._REGISTER_NUMBERS.values())


def record(kind, content):
    return struct.pack("I2xH", kind, 8 + len(content)) + content


def sample(address, thread, pid=PID, event=1, period=perf._PERIOD):
    registers = [address if name == "pc" else 0 for name in REGISTERS]
    head = struct.pack(
        f"QIIQQQ{len(registers)}Q", address, pid, thread, event, period, 2, *registers
    )
    return record(9, head + struct.pack("Q16sQ", 16, b"a stack!leftover", 8))


@pytest.fixture
def kernel(monkeypatch, tmp_path):
    """Fills the ring with records that run over its end. Returns the events that get opened."""
    monkeypatch.setattr(perf, "threads_of", lambda pid: {1, 2})
    monkeypatch.setattr(perf, "_LARGEST_RING", SIZE)
    monkeypatch.setattr(os, "sysconf", lambda name: 1)
    monkeypatch.setattr(perf_events.Ring, "share_with", lambda *_: None)

    def fill(*records):
        content, memory, opened = b"".join(records), bytearray(PAGE + SIZE), []
        memory[-56:], memory[PAGE : PAGE + len(content) - 56] = content[:56], content[56:]
        struct.pack_into("QQ", memory, 1024, 2 * SIZE - 56 + len(content), 2 * SIZE - 56)
        (ring := tmp_path / "ring").write_bytes(memory)

        def open_event(thread, cpu, period, stack_bytes):
            opened.append((thread, period))
            return os.open(ring, os.O_RDWR)

        monkeypatch.setattr(perf, "open_event", open_event)
        return opened

    return fill


def test_each_sample_is_taken_once_even_where_the_ring_wraps(kernel):
    kernel(
        sample(0xA, thread=1),
        sample(0xB, thread=2, event=2),
        sample(0xC, thread=1, event=3),  # a second event on the same thread
        sample(0xD, thread=3, pid=PID + 1),  # a child process, which inherits the events
        record(2, struct.pack("8xQ", 7)),
    )
    with closing(perf.PerfSampler(PID)) as sampler:
        taken = [(x.thread, x.registers["pc"], x.stack, x.weight) for x in sampler.take(9)]
        assert taken == [(1, 0xA, b"a stack!", 1), (2, 0xB, b"a stack!", 1)]
        assert (sampler.take(9), sampler.lost) == ([], 7)


def test_too_many_samples_are_thinned_and_keep_their_weight(kernel):
    kernel(*(sample(0xA, thread=1 + number // 60) for number in range(80)))
    with closing(perf.PerfSampler(PID)) as sampler:
        assert [(x.thread, x.weight) for x in sampler.take(8)] == [(1, 10)] * 6 + [(2, 10)] * 2


@pytest.mark.parametrize(("ended", "period"), [(20, perf._SHORT_PERIOD), (0, perf._PERIOD)])
def test_a_thread_that_starts_many_short_ones_hands_them_a_short_period(
    ended, period, kernel, monkeypatch
):
    monkeypatch.setattr(perf, "_WINDOW", -1)
    fields = struct.pack("4IQ", PID, PID, 99, 2, 0)
    opened = kernel(*[record(7, fields)] * 20, *[record(4, fields)] * ended)
    with closing(perf.PerfSampler(PID)) as sampler:
        sampler.take(9)
    assert dict(opened) == {1: perf._PERIOD, 2: period}


def test_the_short_period_is_on_for_a_quarter_of_the_time_and_counts_for_all(kernel, monkeypatch):
    now, switches, taken = 0, [], 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr(perf_events, "switch", lambda _, is_on: switches.append((now, is_on)))
    monkeypatch.setattr(random, "random", cycle([0.49, 0.51]).__next__)
    kernel(*[sample(0xA, thread=3, period=perf._SHORT_PERIOD)] * 8)
    with closing(perf.PerfSampler(PID)) as sampler:
        sampler._prolific = {2}
        sampler.close()
        sampler._open()
        for now in range(1, 11):  # noqa: B007 (the clock reads it)
            taken += len(sampler.take(99))
    assert switches == [(1, False), (5, True), (6, False), (9, True), (10, False)]
    assert taken == 4  # eight short periods make one, and stand for four times as much


def test_with_too_many_busy_threads_the_rate_falls_evenly_and_is_told(kernel, monkeypatch):
    now, jvm = 0, MadeUpJvm()
    jvm.pid = PID
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr(random, "randrange", lambda most: 0)
    busy = {1: 200, 2: 100, 3: 60, 4: 40}
    code = {thread: code_of(jvm.nmethod(thread, f"App::m{thread}")) for thread in busy}
    kernel(*(sample(code[x], thread=x) for x, count in busy.items() for _ in range(count)))
    with closing(SampledJvm(HotSpotVm(jvm), ProfileRequest(sampler="perf"))) as sampled:
        now = 0.0161  # half of it pays for 41 walks
        monkeypatch.setattr(sampled.attribution, "_copy_code", lambda _: None)
        sampled.collect()
        profile = sampled.profile("done")
    assert {each.compilation.id: each.weight for each in profile.methods} == busy
    assert "lowered the rate evenly: 40 stacks stand for the 400" in " ".join(
        content.notes(profile)
    )


def test_a_kernel_that_has_no_event_for_any_cpu_is_a_refusal(monkeypatch):
    def as_in_gvisor(*_):
        raise OSError(errno.ENODEV, "No such device")

    monkeypatch.setattr(perf, "open_event", as_in_gvisor)
    with pytest.raises(OSError, match="No such device"):
        perf.PerfSampler(PID)


def test_rings_shrink_to_the_locked_memory_and_its_end_is_named(kernel, monkeypatch):
    def map_within_limit(file, size):
        if size > limit:
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return real(file, size)

    kernel(sample(0xA, thread=1))
    real, limit = mmap.mmap, PAGE + SIZE
    monkeypatch.setattr(perf, "_LARGEST_RING", 8 * SIZE)
    monkeypatch.setattr(mmap, "mmap", map_within_limit)
    with closing(perf.PerfSampler(PID)) as sampler:
        assert len(sampler.take(9)) == 1
    limit = PAGE
    with pytest.raises(OSError, match="ulimit -l") as raised:
        perf.PerfSampler(PID)
    assert raised.value.errno != errno.EPERM
