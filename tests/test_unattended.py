"""Runs of the user's program that are out of sight, as each trial of a bisection is."""

import os
import signal
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace

from hsdisctl.process.user import Ended, unattended


@pytest.fixture
def run():
    def ending_and_output(script, timeout=None, stdin=None):
        out, err = bytearray(), bytearray()
        ended = unattended(["sh", "-c", script], os.environ, stdin, out.extend, err.extend, timeout)
        return replace(ended, commands={}), (out + err).decode()  # which are seen depends on timing

    return ending_and_output


def test_both_streams_are_kept_and_a_failure_is_no_hang(run):
    assert run("cat; echo one; echo two >&2; exit 3", 600) == (Ended(3, None), "one\ntwo\n")


def test_it_reads_the_input_that_it_is_given(run, tmp_path):
    (tmp_path / "input").write_text("typed")
    with (tmp_path / "input").open() as file:
        assert run("cat", stdin=file.fileno()) == (Ended(0, None), "typed")


def test_a_hang_is_told_from_a_kill(run):
    assert run("exec sleep 600", 0.1)[0].stopped_by == "time limit"
    assert run("kill -KILL $$", 600)[0] == Ended(-signal.SIGKILL, None)


def test_what_it_leaves_running_is_ended(run):
    _, child = run("sleep 600 & echo $!")
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int(child)).status() == psutil.STATUS_ZOMBIE
