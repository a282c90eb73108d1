import os
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.profile import busy
from hsdisctl.profile.busy import BusyThreads
from tests.profile.support import wait_until


def test_a_thread_that_waited_for_a_cpu_inside_a_system_call_gives_no_sample():
    with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:

        def give_it_a_turn():
            cat.stdin.write(b"x")
            cat.stdout.read(1)
            wait_until(lambda: Path(f"/proc/{cat.pid}/syscall").read_text()[0].isdigit())

        give_it_a_turn()
        with closing(BusyThreads(cat.pid, set())) as threads:
            assert threads.accept(cat.pid)
            give_it_a_turn()
            assert not threads.accept(cat.pid)


@pytest.mark.parametrize(("busy_share", "wanted"), [(0, 0), (0.25, 25), (1, 100)])
def test_a_thread_gets_samples_in_proportion_to_its_cpu_time(busy_share, wanted, monkeypatch):
    now = 0
    monkeypatch.setattr(busy, "time", SimpleNamespace(monotonic_ns=lambda: now))
    monkeypatch.setattr(os, "pread", lambda *_: b"%d 0 1" % (now * busy_share))
    monkeypatch.setattr(BusyThreads, "_is_running", lambda *_: True)
    monkeypatch.setattr(busy, "threads_of", lambda pid: {pid})
    taken = 0
    with closing(BusyThreads(os.getpid(), set())) as threads:
        for _ in range(100):
            now += 5_000_000
            taken += sum(map(threads.accept, threads.due()))
    assert taken == pytest.approx(wanted, abs=1)
