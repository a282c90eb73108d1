"""Running the user's program, with a shell in its place."""

import os
import resource
import signal
import subprocess

import pytest

from hsdisctl import process
from hsdisctl.process.user import Ended, attend, unattended


def attended(script, **options):
    output = []
    command = ["sh", "-c", script]
    ended = attend(command, os.environ, output.append, stdin=subprocess.DEVNULL, **options)
    return ended, b"".join(output)


def test_both_streams_and_the_status_come_back_and_our_handlers_are_restored():
    handler, pids = signal.getsignal(signal.SIGTERM), []
    ended, output = attended("echo $$; echo bad >&2; exit 3", on_start=pids.append)
    assert (ended, output) == (Ended(3, None), b"%d\nbad\n" % pids[0])
    assert signal.getsignal(signal.SIGTERM) == handler


def test_at_the_time_limit_it_is_asked_to_end():
    assert attended("exec sleep 60", time_limit=0)[0] == Ended(-signal.SIGTERM, "time limit")


def test_a_program_that_is_missing_is_named():
    with pytest.raises(process.NotStartedError, match="start /no/such: No such file or directory"):
        attend(["/no/such"], {}, print)


def test_an_unattended_program_can_dump_no_core():
    limits = []
    reading, writing = os.pipe()

    def look(pid):
        limits.append(resource.prlimit(int(pid), resource.RLIMIT_CORE))
        os.write(writing, b"\n")

    try:
        ended = unattended(["sh", "-c", "echo $$; read _"], os.environ, reading, look, print, 600)
    finally:
        os.close(reading)
        os.close(writing)
    assert (ended.status, limits, process.running) == (0, [(0, 0)], set())
