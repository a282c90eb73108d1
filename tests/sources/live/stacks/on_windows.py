"""Run by a Windows Python: JAVA CLASSES FILE. It profiles that JVM, and pickles what it finds."""

import ctypes
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

from hsdisctl.profile import session, suspend
from hsdisctl.profile.model import ProfileRequest

if sys.argv[1] == "die":  # at the worst moment
    suspend._registers_of = lambda thread: os._exit(9)
    session.of_process(int(sys.argv[2]), ProfileRequest(duration=30))


def suspended_threads(pid):
    kernel, clocks = ctypes.WinDLL("kernel32"), suspend._WindowsClocks(suspend._open(pid))
    handles = [clocks.handles[each] for each in clocks.ids()]
    counts = [(kernel.SuspendThread(x), kernel.ResumeThread(x))[0] for x in handles]
    return sum(count > 0 for count in counts)


java, classes, file = sys.argv[1:]
# On a busy machine, C2 has inlined the callers before the sampling begins.
command = [java, "-Xmx64m", *session.FLAGS, "-cp", classes, "Transfers"]
with subprocess.Popen(command, stdout=subprocess.PIPE) as jvm:
    try:
        jvm.stdout.readline()
        profile = session.of_process(jvm.pid, ProfileRequest(samples=200, duration=90))
        died = subprocess.call([sys.executable, "-m", __spec__.name, "die", str(jvm.pid)])
        give_up = time.monotonic() + 30
        while (held := suspended_threads(jvm.pid)) and time.monotonic() < give_up:
            time.sleep(0.5)
        assert jvm.poll() is None
    finally:
        jvm.kill()
Path(file).write_bytes(pickle.dumps((profile.sampler, profile.samples.stacks, died, held)))
