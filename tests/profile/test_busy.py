import subprocess
from collections import Counter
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
