import subprocess
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.profile import busy
from hsdisctl.profile.busy import PERIOD, BusyThreads, ThreadClocks
from hsdisctl.profile.linux_threads import LinuxClocks
from tests.profile.support import wait_until


class Clocks(ThreadClocks):
    """Each thread uses a fixed share of a CPU."""

    def __init__(self, shares):
        self.shares, self.now, self.readings = shares, 0, 0

    def ids(self):
        return set(self.shares)

    def of_process(self):
        return self.now * sum(self.shares.values())

    def of_thread(self, id_):
        self.readings += 1
        return self.now * self.shares[id_]


@pytest.fixture
def weights(monkeypatch):
    def over_a_second(clocks, tick, most=100):
        made_up = SimpleNamespace(monotonic=lambda: 10 + clocks.now, thread_time=lambda: 0)
        monkeypatch.setattr(busy, "time", made_up)
        threads, taken = BusyThreads(clocks), Counter()
        for _ in range(round(1 / tick)):
            clocks.now += tick
            for id_, weight in threads.due(most).items():
                threads.pay(id_, weight)
                taken[id_] += weight
        return taken

    return over_a_second


@pytest.mark.parametrize("tick", [PERIOD, 10 * PERIOD])
def test_a_thread_gets_samples_in_proportion_to_its_cpu_time(tick, weights):
    taken = weights(Clocks({1: 0, 2: 0.25, 3: 1}), tick)
    assert [taken[1], taken[2], taken[3]] == pytest.approx([0, 50, 200], abs=4)


def test_more_busy_threads_than_can_be_stopped_all_keep_their_weight(weights):
    taken = weights(Clocks(dict.fromkeys(range(8), 1)), PERIOD, most=4)
    assert list(taken.values()) == pytest.approx([200] * 8, abs=25)


def test_a_new_thread_that_runs_stands_for_those_that_came_and_went(weights):
    class ShortLived(Clocks):
        """One CPU is always busy, and each look finds another thread that has just started."""

        def ids(self):
            return {round(self.now / PERIOD)}

        def of_process(self):
            return self.now

        def of_thread(self, id_):
            return PERIOD / 10 if id_ in self.ids() else None

    # By their own time, the 20 threads that are seen would earn 2 samples.
    assert 100 <= weights(ShortLived({}), 10 * PERIOD).total() <= 200


def test_the_clocks_of_idle_threads_are_left_alone(weights):
    clocks = Clocks(dict.fromkeys(range(2000), 0) | {7: 1})
    assert weights(clocks, PERIOD)[7] == pytest.approx(200, abs=2)
    assert clocks.readings < 3 * 2000


def test_a_thread_that_waited_for_a_cpu_inside_a_system_call_gives_no_sample():
    with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:

        def give_it_a_turn():
            cat.stdin.write(b"x")
            cat.stdout.read(1)
            wait_until(lambda: Path(f"/proc/{cat.pid}/syscall").read_text()[0].isdigit())

        give_it_a_turn()
        clocks = LinuxClocks(cat.pid)
        assert 0 < clocks.of_thread(cat.pid) == pytest.approx(clocks.of_process())
        assert clocks.was_on_cpu(cat.pid)
        give_it_a_turn()
        assert not clocks.was_on_cpu(cat.pid)


class Ledger(ThreadClocks):
    """Clocks that move only when a test says so. Reading a thread's takes `cost` seconds."""

    def __init__(self, **used):
        self.used, self.process, self.now, self.cpu, self.cost = used, 5, 10, 3, 0
        self.waiting, self.read = set(), []

    def ids(self):
        return set(self.used)

    def of_process(self):
        return self.process * PERIOD

    def of_thread(self, id_):
        self.read.append(id_)
        self.now, self.cpu = self.now + self.cost, self.cpu + self.cost
        return None if self.used.get(id_) is None else self.used[id_] * PERIOD

    def is_running(self, id_):
        return id_ not in self.waiting


@pytest.fixture
def ledger(monkeypatch):
    """`look` lets seconds pass, in which threads use periods. Each starts with half a sample."""
    clocks = Ledger(a=2, b=3, ended=None)
    times = SimpleNamespace(monotonic=lambda: clocks.now, thread_time=lambda: clocks.cpu)
    monkeypatch.setattr(busy, "time", times)
    monkeypatch.setattr(busy, "_Thread", partial(busy._Thread, credit=0.5))
    monkeypatch.setattr(busy.random, "uniform", lambda least, most: least + 10 * most)
    clocks.threads = BusyThreads(clocks)

    def look(seconds=0.01, most=9, **gains):
        clocks.now, clocks.read = clocks.now + seconds, []
        clocks.process += sum(gains.values())
        clocks.used |= {id_: (clocks.used.get(id_) or 0) + gain for id_, gain in gains.items()}
        return clocks.threads.due(most)

    clocks.look = look
    return clocks


def test_a_thread_is_due_while_it_is_owed_a_sample_runs_and_has_lately_run(ledger):
    assert [ledger.look(a=0.4), ledger.look(a=0.2)] == [{}, {"a": 1}]
    ledger.waiting = {"a"}
    assert ledger.look() == {}
    ledger.waiting = set()
    assert [ledger.look(0.039), ledger.look(0.002)] == [{"a": 1}, {}]


def test_the_most_owed_go_first_and_a_sample_stands_for_all_but_the_spare_credit(ledger):
    assert ledger.look(a=5, b=10, most=1) == {"b": 7}
    ledger.threads.pay("b", 7)
    assert ledger.look() == {"a": 2, "b": 1}


def test_time_that_gave_no_sample_is_not_saved_up(ledger):
    assert [ledger.look(a=20), ledger.look(a=1.3)] == [{"a": 17}, {"a": 3}]


def test_a_clock_that_went_back_earns_nothing_and_an_ended_thread_is_dropped(ledger):
    assert [ledger.look(a=1), ledger.look(a=-2), ledger.look(a=0.1)] == [{"a": 1}] * 3
    del ledger.used["a"]
    assert (ledger.look(), ledger.read) == ({}, ["a"])
    assert (ledger.look(b=9), ledger.read) == ({"b": 6}, ["b", "ended"])


def test_a_threads_clock_is_read_for_a_second_after_it_last_moved(ledger):
    def read_after(seconds, **gains):
        ledger.look(seconds, **gains)
        return sorted(set(ledger.read))

    assert read_after(0, a=0.09) == []
    assert read_after(0, a=0.02) == ["a", "b", "ended"]
    assert [read_after(x) for x in (0.99, 0.02, 0)] == [["a"], ["a"], []]


def test_a_process_clock_that_lags_hides_no_more_than_the_spare_credit(ledger):
    ledger.look(a=1)
    ledger.process -= 100
    ledger.look()
    assert ["b" in ledger.look(b=gain) for gain in (4, 0.2)] == [False, True]


@pytest.mark.parametrize(
    ("used", "waits", "credit"), [(2, False, 8.5), (9, False, 9.5), (2, True, 2.5), (0, False, 0.5)]
)
def test_a_new_thread_that_runs_earns_the_time_since_all_was_explained(used, waits, credit, ledger):
    ledger.look(5)
    ledger.waiting = {"new"} if waits else set()
    ledger.look(8 * PERIOD, a=1, new=used)
    assert ledger.threads._threads["new"].credit == pytest.approx(credit)


def test_reading_clocks_may_take_a_tenth_of_the_time(ledger):
    ledger.cost = 0.001
    assert (ledger.look(a=1), ledger.threads.pause) == ({"a": 1}, pytest.approx(12.4 * PERIOD))
    assert ["b" in ledger.look(x, b=1) for x in (0.035, 0.004)] == [False, True]
    assert ledger.threads.pause == pytest.approx(12.4 * 0.01)
