"""Starting programs."""

import signal
import time
from contextlib import suppress

import psutil

from hsdisctl import process


def test_output_is_interleaved_and_any_bytes_are_text():
    script = r"echo one; echo two >&2; printf '\377\r\n'; exit 3"
    finished = process.run(["sh", "-c", script], timeout=60)
    assert (finished.status, finished.output) == (3, "one\ntwo\n\ufffd")


def test_a_timeout_ends_the_children_too():
    finished = process.run(["sh", "-c", "sleep 600 & echo $!; wait"], timeout=1)
    assert finished.timed_out
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(finished.output)).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_kill_all_ends_a_program_that_is_running():
    command = ["sh", "-c", "echo started; exec sleep 20"]
    finished = process.run(command, timeout=60, on_line=lambda line: process.kill_all())
    assert (finished.status, finished.timed_out) == (-signal.SIGKILL, False)


def test_a_daemon_that_keeps_the_pipe_does_not_hold_up_the_result(monkeypatch):
    monkeypatch.setattr(process, "LAST_OUTPUT", 0.5)
    finished = process.run(["sh", "-c", "(sleep 8; echo late) & echo started"], timeout=60)
    assert (finished.output, finished.timed_out) == ("started", False)
