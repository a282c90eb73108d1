"""Crashes real JVMs, each in a chosen way, and returns what they wrote."""

import re
import resource
import signal
import subprocess
from dataclasses import dataclass

from tests.lab import libraries
from tests.lab.cache import run
from tests.listing.logs import PROGRAMS

FLAGS = {
    "out-of-memory": ["-Xms2g", "-Xmx2g"],
    "fill-heap": ["-XX:+CrashOnOutOfMemoryError"],
    "throw": ["-XX:AbortVMOnException=java.lang.IllegalStateException"],
    "verify": ["-XX:+UseSerialGC", "-XX:+VerifyBeforeGC"],
    "collector": ["-XX:+UseParallelGC"],
}
DATA_LIMIT = 2**30


@dataclass(frozen=True)
class Output:
    report: str
    console: str


def compile_classes(jdk, folder):
    run(jdk / "bin/javac", "-source", "8", "-target", "8", "-d", folder, PROGRAMS / "Crashes.java")
    return folder


def library(folder, target):
    source = (PROGRAMS / "crashes.c").read_text()
    if not target.endswith("windows"):
        return libraries.build(folder / "libcrashes.so", target, body=source, libc=False)
    exports = tuple(dict.fromkeys(re.findall(r"Java_\w+", source.rpartition("#else")[0])))
    imports = {"kernel32.dll": ("RaiseException",)}
    path = folder / "crashes.dll"
    return libraries.build(path, target, body=source, exports=exports, imports=imports)


def crash(java, way, class_folder, folder, jni=None, env=None):
    """`java` is a list of words. The way `wait` ends with a SIGSEGV from outside."""

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if way == "out-of-memory":
            resource.setrlimit(resource.RLIMIT_DATA, (DATA_LIMIT, DATA_LIMIT))

    flags = ["-Xmx64m", "-XX:+UnlockDiagnosticVMOptions", "-Dpassword=hunter2", *FLAGS.get(way, ())]
    program = ["Crashes", "collector" if way == "verify" else way, *([jni] if jni else [])]
    with subprocess.Popen(
        [*java, *flags, "-XX:ErrorFile=hs_err.log", "-cp", class_folder, *program],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        preexec_fn=set_limits,
    ) as process:
        try:
            if way == "wait":
                next(line for line in process.stdout if line == "ready\n")
                process.send_signal(signal.SIGSEGV)
            console = process.communicate(timeout=180)[0]
        finally:
            process.kill()
    assert (folder / "hs_err.log").exists(), console
    return Output((folder / "hs_err.log").read_text(errors="replace"), console)
