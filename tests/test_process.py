"""Starting programs."""

import time
from pathlib import Path

from hsdisctl import process


def test_output_is_interleaved_and_any_bytes_are_text():
    script = r"echo one; echo two >&2; printf '\377\r\n'; exit 3"
    finished = process.run(["sh", "-c", script], timeout=60)
    assert (finished.status, finished.output) == (3, "one\ntwo\n\ufffd")


def test_a_timeout_ends_the_children_too():
    finished = process.run(["sh", "-c", "sleep 600 & echo $!; wait"], timeout=1)
    assert finished.timed_out
    status = Path(f"/proc/{finished.output}/status")
    time.sleep(0.2)
    assert not status.exists() or "zombie" in status.read_text()


def test_a_daemon_that_keeps_the_pipe_does_not_hold_up_the_result():
    finished = process.run(["sh", "-c", "(sleep 8; echo late) & echo started"], timeout=60)
    assert (finished.output, finished.timed_out) == ("started", False)
