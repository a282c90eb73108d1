"""What the ptrace sampler asks of a made-up kernel. The numbers are those of Linux's headers."""

import ctypes
import os
import signal
import struct
import time
from types import SimpleNamespace

import pytest

from hsdisctl.profile import ptrace
from hsdisctl.profile.sampler import Sample

PID, SP = 7, 0x7000
REQUESTS = {0x4206: "seize", 0x4207: "interrupt", 0x4204: "read", 17: "detach"}
OUR_STOP = os.CLD_TRAPPED, 128 << 8 | signal.SIGTRAP
ENDED = os.CLD_KILLED, signal.SIGKILL
WALL, WNOTHREAD = 0x40000000, 0x20000000


class Kernel:
    """It stands for the clocks and the timers too."""

    def __init__(self):
        self.calls, self.refused, self.timers, self.waiting = [], set(), {}, set()
        self.events, self.stack_size, self.has_timers = [(9, *OUR_STOP)], 6, True

    def ptrace(self, number, thread, address, data):
        request = REQUESTS[number]
        assert all(self.timers.values())
        self.calls.append(f"{request} {thread}" + (f" {data}" if request == "detach" else ""))
        if self.calls[-1] in self.refused:
            return -1
        if request == "read":
            assert (address, data[1]) == (1, 63 << 10)
            ctypes.memmove(data[0], struct.pack("<20Q", *[thread] * 19, SP), 160)
        return 0

    def process_vm_readv(self, thread, ours, our_count, theirs, their_count, flags):
        assert (our_count.value, their_count.value, flags.value) == (1, 1, 0)
        assert list(theirs) == [SP, 63 << 10]
        ctypes.memmove(ours[0], b"frames and more", 15)
        return self.stack_size

    def waitid(self, kind, id_, options):
        peek = os.WSTOPPED | os.WEXITED | os.WNOWAIT
        assert (kind, id_, options) == (os.P_ALL, 0, peek | WALL | WNOTHREAD)
        if isinstance(event := self.events.pop(0), Exception):
            raise event
        return SimpleNamespace(si_pid=event[0], si_code=event[1], si_status=event[2])

    def waitpid(self, thread, options):
        assert options == WALL
        self.calls.append(f"reap {thread}")

    def timer_create(self, clock, event, timer):
        assert (clock, event) == (time.CLOCK_MONOTONIC, struct.pack("8xi52x", signal.SIGCONT))
        if not self.has_timers:
            return -1
        timer._obj.value = len(self.timers) + 1
        self.timers[timer._obj.value] = 0
        return 0

    def timer_settime(self, timer, flags, times, _):
        *repeats, seconds, nanoseconds = struct.unpack("4q", times)
        assert (flags, repeats, nanoseconds < 10**9) == (0, [0, 0], True)
        self.timers[timer.value] = seconds + nanoseconds / 1e9

    def timer_delete(self, timer):
        del self.timers[timer.value]

    def ids(self):
        return {PID, 8, 9}

    def of_process(self):
        return 0

    def of_thread(self, id_):
        return 0

    def was_on_cpu(self, id_):
        return id_ not in self.waiting


@pytest.fixture
def kernel(monkeypatch):
    made = Kernel()
    calls = {"waitid": made.waitid, "waitpid": made.waitpid}
    monkeypatch.setattr(ptrace, "os", SimpleNamespace(**vars(os) | calls))
    monkeypatch.setattr(ptrace, "platform", SimpleNamespace(machine=lambda: "x86_64"))
    monkeypatch.setattr(ptrace, "_ptrace", made.ptrace)
    monkeypatch.setattr(ptrace, "_libc", made)
    monkeypatch.setattr(ptrace, "_librt", made)
    monkeypatch.setattr(ptrace, "LinuxClocks", lambda pid: made)
    return made


@pytest.fixture
def take(kernel):
    """Samples the threads that are due. Each sample must be paid for, and no timer left running."""
    sampler = ptrace.PtraceSampler(PID)

    def run(due, *events):
        kernel.calls, kernel.events, paid = [], list(events), {}
        sampler._threads = SimpleNamespace(due=lambda most: due, pause=0.25, pay=paid.__setitem__)
        samples = sampler.take(9)
        assert (sampler.pause, kernel.events, set(kernel.timers.values())) == (0.25, [], {0})
        assert paid == {each.thread: each.weight for each in samples}
        return samples

    return run


def test_the_newest_thread_that_can_be_seized_is_stopped_once_as_a_trial(kernel):
    kernel.refused, kernel.events = {"seize 9"}, [(8, *OUR_STOP)]
    sampler = ptrace.PtraceSampler(PID)
    assert kernel.calls == ["seize 9", "seize 8", "interrupt 8", "read 8", "detach 8 0"]
    assert (sampler.take(9), sampler.period, sampler.counts_kernel) == ([], 0.005, True)
    sampler.close()
    assert kernel.timers == {}


def test_a_refusal_leaves_no_timer(kernel):
    kernel.refused = {"seize 7", "seize 8", "seize 9"}
    with pytest.raises(PermissionError):
        ptrace.PtraceSampler(PID)
    assert (len(kernel.calls), kernel.timers) == (3, {})


@pytest.mark.parametrize(("has_timers", "delays"), [(True, [0.02, 0.5, 10]), (False, [])])
def test_the_watchdog_wakes_us_three_times(has_timers, delays, kernel):
    kernel.has_timers = has_timers
    with ptrace._Watchdog().watching():
        assert list(kernel.timers.values()) == delays


def test_all_are_stopped_first_and_each_goes_on_as_soon_as_it_is_read(kernel, take):
    kernel.refused = {"seize 7"}
    first, second = take({7: 1, 8: 2, 9: 3}, (9, *OUR_STOP), (8, *OUR_STOP))
    assert kernel.calls[:5] == ["seize 7", "seize 8", "seize 9", "interrupt 8", "interrupt 9"]
    assert kernel.calls[5:] == ["read 9", "detach 9 0", "read 8", "detach 8 0"]
    assert first == Sample(9, first.registers, b"frames", 3)
    assert (second.registers["pc"], second.registers["sp"], second.weight) == (8, SP, 2)


def test_a_signal_that_came_first_is_passed_on(kernel, take):
    assert len(take({8: 1}, (8, os.CLD_TRAPPED, 200))) == 1
    assert kernel.calls[-1] == "detach 8 200"
    take({8: 1}, (8, os.CLD_TRAPPED, 1 << 8 | 5))
    assert kernel.calls[-1] == "detach 8 0"


def test_a_thread_that_was_killed_in_its_stop_is_reaped_but_the_process_is_not(kernel, take):
    kernel.refused = {"read 8", "detach 8 0"}
    assert take({7: 1, 8: 1}, (8, *OUR_STOP), (8, *ENDED), (7, *ENDED)) == []
    assert kernel.calls[4:] == ["read 8", "detach 8 0", "reap 8"]
    assert take({8: 1}, ChildProcessError()) == []


def test_a_thread_that_waited_gives_no_sample_and_an_unreadable_stack_is_empty(kernel, take):
    kernel.waiting, kernel.stack_size = {8}, -1
    (sample,) = take({8: 1, 9: 1}, (8, *OUR_STOP), (9, *OUR_STOP))
    assert (sample.thread, sample.stack) == (9, b"")
