import subprocess
from contextlib import closing
from pathlib import Path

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
