import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

APART = ("-Xbatch", "-XX:CompileCommand=dontinline,Split::*")
TOGETHER = ("-Xbatch", "-XX:CompileCommand=dontinline,Split::both")


def using(sampler, *marks):
    return pytest.param(sampler, marks=[pytest.mark.needs(sampler), *marks])


def profile(hsdisctl, *arguments, **options):
    answer = json.loads(hsdisctl("profile", "--json", *arguments, **options).stdout)
    counted = sum(each["samples"] for each in (*answer["methods"], *answer["other"]))
    assert counted == answer["samples"]
    return answer


def share(rows, method):
    return sum(each["share"] for each in rows if each["method"] == method)


@contextmanager
def sampling(pid, *arguments):
    """The command, once it has begun to sample."""
    command = [sys.executable, "-m", "hsdisctl", "profile", "--json", "--pid", str(pid), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            wait_until(lambda: child.poll() is not None or _has_a_sampler(child.pid))
            yield child
        finally:
            child.kill()


def wait_until(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def _has_a_sampler(pid):
    """perf has events open, and ptrace a timer."""
    try:
        files = [str(each.readlink()) for each in Path(f"/proc/{pid}/fd").iterdir()]
        return (
            any("perf_event" in each for each in files) or Path(f"/proc/{pid}/timers").read_text()
        )
    except FileNotFoundError:
        return False
