"""A closed or full output, a hang-up and a lack of memory each end in one message."""

import gzip
import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit -v")


def in_shell(script, folder):
    script = f'hsdisctl() {{ "$0" -m hsdisctl "$@"; }}; {script}'
    command = ["sh", "-c", script, sys.executable]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("redirection", "message"), [(">&-", "Standard output is closed"), (">/dev/full", "No space")]
)
def test_an_output_that_takes_nothing(redirection, message, tmp_path):
    result = in_shell(f"hsdisctl explain --json OopMap {redirection}", tmp_path)
    assert result.stderr.startswith(f"error: {message}")
    assert result.stderr.count("\n") == 2


@pytest.mark.lab
def test_a_recording_too_large_for_the_memory(tmp_path):
    blanks = gzip.compress((b" " * 1023 + b"\n") * 2**14)
    (tmp_path / "saved.gz").write_bytes(gzip.compress(b'{"format":1,"jvms":[\n') + blanks * 20)
    result = in_shell("ulimit -v 300000; hsdisctl asm Add::add --log saved.gz", tmp_path)
    assert result.stderr.startswith("error: ")


def test_a_hang_up_leaves_no_copy_of_the_log(tmp_path):
    command = [sys.executable, "-m", "hsdisctl", "asm", "Add::add", "--log", "-"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    def hear_hang_ups():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, preexec_fn=hear_hang_ups, **pipes) as child:
        while child.poll() is None and not list(tmp_path.glob("*/*")):
            time.sleep(0.05)
        child.send_signal(signal.SIGHUP)
        assert child.wait() == 130
    assert list(tmp_path.iterdir()) == []
