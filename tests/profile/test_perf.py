"""The kernel's ring of samples, with a file in its place."""

import ctypes
import errno
import mmap
import os
import random
import struct
import time
from contextlib import closing
from itertools import cycle
from types import SimpleNamespace

import pytest

from hsdisctl.profile import perf, perf_events
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.sampled_jvm import SampledJvm
from hsdisctl.profile.sampler import Sample
from hsdisctl.render.profile import content
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import MadeUpJvm, code_of

PID = os.getpid()
SIZE, PAGE = 128 << 10, mmap.PAGESIZE
REGISTERS = list(perf_events._REGISTER_NUMBERS.values())
SHARE_WITH = perf_events.Ring.share_with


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


class LoggedRing:
    def __init__(self, machine, event, size):
        self.machine = machine
        self.machine.log.append(("ring", event, size))

    def share_with(self, event):
        self.machine.log.append(("share", event))

    def records(self):
        while self.machine.records:
            yield self.machine.records.pop(0)

    def unpack(self, fields, place):
        return place

    def sample(self, place, weight):
        return place[2], weight

    def release(self):
        self.machine.log.append(("release",))

    def close(self):
        self.machine.log.append(("unmap",))


@pytest.fixture
def machine(monkeypatch):
    """Its events are numbered from 100, and `log` has what was done with them."""
    made = SimpleNamespace(cpus=1, threads=[{1}], log=[], errors={}, records=[], now=0)

    def open_event(thread, cpu, period, stack_bytes):
        if error := made.errors.get((thread, cpu)):
            raise OSError(error, "refused")
        made.log.append(("open", thread, cpu, period, stack_bytes))
        return 99 + len(made.done("open"))

    def threads_of(pid):
        return made.threads.pop(0) if made.threads[1:] else made.threads[0]

    made.done = lambda kind: [each[1:] for each in made.log if each[0] == kind]
    system = {"sysconf": lambda _: made.cpus, "close": lambda x: made.log.append(("close", x))}
    monkeypatch.setattr(perf, "os", SimpleNamespace(**system))
    monkeypatch.setattr(perf, "time", SimpleNamespace(monotonic=lambda: made.now))
    monkeypatch.setattr(perf_events, "switch", lambda *facts: made.log.append(("switch", *facts)))
    monkeypatch.setattr(perf, "Ring", lambda *facts: LoggedRing(made, *facts))
    monkeypatch.setattr(perf, "open_event", open_event)
    monkeypatch.setattr(perf, "threads_of", threads_of)
    return made


@pytest.mark.parametrize(
    ("cpus", "ring", "copy", "pause"),
    [(4, 8192, 63, 0.025), (5, 4096, 63, 0.025), (32, 1024, 63, 0.00814), (99, 512, 32, 0.00801)],
)
def test_many_cpus_get_smaller_rings_which_are_emptied_sooner(cpus, ring, copy, pause, machine):
    machine.cpus = cpus
    assert perf.PerfSampler(PID).pause == pytest.approx(pause, abs=1e-5)
    assert machine.done("ring")[-1] == (99 + cpus, ring << 10)
    assert machine.done("open")[-1] == (1, cpus - 1, 2_003_000, copy << 10)


def test_each_thread_is_covered_once_on_each_cpu_that_is_online(machine):
    machine.cpus, machine.threads = 3, [{1, 2}, {1}, {1}, {1}, {1, 3}, {4}]
    machine.errors = {(x, cpu): errno.ENODEV for x in (1, 3) for cpu in (0, 2)}
    machine.errors[2, 0] = errno.ESRCH
    sampler = perf.PerfSampler(PID)
    assert [each[:2] for each in machine.done("open")] == [(1, 1), (3, 1)]
    assert (machine.done("ring"), machine.done("share")) == ([(100, 8 << 20)], [(101,)])
    machine.log.clear()
    sampler.take(1)
    sampler.close()
    assert machine.log == [("release",), ("unmap",), ("close", 101), ("close", 100)]


def test_a_refusal_closes_what_was_opened_and_is_not_tried_again(machine):
    machine.cpus, machine.errors = 2, {(1, 1): errno.EMFILE}
    with pytest.raises(OSError, match="refused"):
        perf.PerfSampler(PID)
    assert machine.done("close") == [(100,)]


def churn(machine, sampler, seconds, started=12, ended=12, pid=PID):
    """Whether that makes the sampler open its events again."""
    machine.now += seconds
    machine.log.clear()
    machine.records = [(7, (pid, 1))] * started + [(4, ())] * ended + [(3, ())]
    sampler.take(9)
    return bool(machine.done("open"))


def test_twelve_threads_must_come_and_go_in_one_window(machine):
    sampler = perf.PerfSampler(PID)
    for facts in ({"started": 11}, {"ended": 11}, {"started": 11}, {"pid": PID + 1}):
        assert not churn(machine, sampler, 0.26, **facts)
    assert (churn(machine, sampler, 0.24), sampler.notes) == (False, ())
    assert churn(machine, sampler, 0.02, 0, 0)
    assert (machine.done("close"), machine.done("open")) == ([(100,)], [(1, 0, 250_375, 16 << 10)])
    assert (sampler.pause, "many short threads" in sampler.notes[0]) == (0.005, True)
    assert not churn(machine, sampler, 0.26)
    assert machine.done("switch") == [(100, False)]
    sampler.close()
    churn(machine, sampler, 9)
    assert machine.done("switch") == []


def test_a_small_ring_fills_sooner_at_the_short_period(machine):
    machine.cpus = 99
    sampler = perf.PerfSampler(PID)
    assert churn(machine, sampler, 0.26)
    assert sampler.pause == pytest.approx(32 * 250_375e-9 / 4)


def test_a_threads_id_may_be_anothers_in_the_next_window(machine):
    def taken(event, seconds):
        machine.now += seconds
        machine.records = [(9, (0xA, PID, 5, event, perf._PERIOD))]
        return sampler.take(9)

    sampler = perf.PerfSampler(PID)
    assert [taken(1, 0), taken(2, 0.3), taken(2, 0)] == [[(5, 1)], [], [(5, 1)]]
    assert (sampler.period, sampler.counts_kernel) == (0.002003, False)


@pytest.mark.parametrize(("cpu", "call"), [("x86_64", 298), ("aarch64", 241)])
def test_an_event_is_asked_for_as_linuxs_header_says(cpu, call, monkeypatch):
    def syscall(number, attributes, *rest):
        asked.append(([x.value for x in (number, *rest)], attributes.raw))
        return results.pop(0)

    asked, results = [], [0, -1]
    monkeypatch.setattr(perf_events, "_libc", SimpleNamespace(syscall=syscall))
    monkeypatch.setattr(perf_events, "platform", SimpleNamespace(machine=lambda: cpu))
    monkeypatch.setattr(perf_events, "_REGISTER_NUMBERS", {0: "a", 2: "b"})
    assert perf_events.open_event(5, 3, 1000, 64) == 0
    fields = struct.unpack_from("IIQQQQQ32xQI", asked[0][1])
    assert (asked[0][0], fields) == (
        [call, 5, 3, -1, 8],
        (1, 96, 0, 1000, 0x3143, 0, 0x2062, 5, 64),
    )
    monkeypatch.setattr(perf_events, "_REGISTER_NUMBERS", {})
    monkeypatch.setattr(ctypes, "get_errno", lambda: errno.EACCES)
    with pytest.raises(PermissionError):
        perf_events.open_event(5, 3, 1000, 64)
    assert struct.unpack_from("24xQ", asked[1][1]) == (0x143,)
    cpu = "s390x"
    with pytest.raises(OSError, match="not implemented"):
        perf_events.open_event(5, 3, 1000, 64)


def test_a_ring_is_shared_released_and_unmapped_and_ends_at_an_empty_record(kernel, monkeypatch):
    calls = []
    monkeypatch.setattr(perf_events, "fcntl", SimpleNamespace(ioctl=lambda *x: calls.append(x)))
    no_registers = struct.pack("QIIQQQ", 0xA, PID, 1, 1, 1, 0) + b"\1" * 400
    kernel(record(9, no_registers), bytes(8), record(9, bytes(8)))
    ring = perf_events.Ring(event := perf.open_event(1, 0, 0, 0), SIZE)
    (_, place), _ = ring.records()
    assert ring.sample(place, 2) == Sample(1, {"pc": 0xA}, b"", 2)
    ring.release()
    ring.close()
    assert struct.unpack("QQ", os.pread(event, 16, 1024)) == (place + 472,) * 2
    assert ring._memory.closed
    os.close(event)
    SHARE_WITH(ring, 8)
    perf_events.switch(8, True)
    perf_events.switch(8, False)
    assert calls == [(8, 0x2405, event), (8, 0x2400), (8, 0x2401)]
