"""Run by a Windows Python: JAVA CLASSES FOLDER. It starts that JVM, reads it, and prints JSON."""

import json
import subprocess
import sys
from pathlib import Path

from hsdisctl.sources.live.recording import attach
from tests.sources.live import comparing

java, classes, folder, *work = sys.argv[1:]
log = Path(folder, "jit.log")
command = [java, "-Xmx256m", "-cp", classes, *comparing.printing(log), "Linger", *work]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as jvm:
    next(line for line in jvm.stdout if line.strip() == b"ready")

    def hsdisctl(*arguments):
        command = [sys.executable, "-m", "hsdisctl", *arguments, "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)

    printed = comparing.printed_in(log)
    with attach(jvm.pid) as recording:
        live = recording.blocks(each for each in recording.compilations if each.id in printed)
        found = comparing.all_differences(printed, live, recording)
    answer = {
        "read": len(live),
        "differences": found,
        "listed": [x for x in hsdisctl("list", "--running")["jvms"] if x["pid"] == jvm.pid],
        "asm": hsdisctl("asm", "Kernels::addInts", "--pid", str(jvm.pid)),
        "profile": hsdisctl("profile", "--pid", str(jvm.pid), "--duration", "0.1"),
    }
    jvm.kill()
print(json.dumps(answer))
