"""Asks a real JVM to print a few methods, and reports what happened."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hsdisctl import process
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.probe.coverage import measure
from hsdisctl.plugin.probe.observation import Observation, ProbeResult, TracedAttempt
from hsdisctl.target import host

TIME_LIMIT = 20

# `java -version` calls these, and their intrinsics use the widest vectors that the CPU has.
_METHODS = tuple(f"java.lang.String::{name}" for name in ("equals", "indexOf", "hashCode"))
_FLAGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-TieredCompilation",
    "-XX:AVX3Threshold=0",
    "-Xcomp",
    "-XX:CompileCommand=quiet",
    *(
        f"-XX:CompileCommand={verb},{name}"
        for name in _METHODS
        for verb in ("compileonly", "print")
    ),
)
_LEAVE_NOTHING = (
    "-XX:-UsePerfData",
    "-XX:-CreateCoredumpOnCrash",
    "-XX:-CreateMinidumpOnCrash",
    "-XX:-DumpReplayDataOnError",
    "-XX:ErrorLogTimeout=4",
)
# The user's agents and flags are no part of the question, and a debugger's would wait for ever.
_OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS")

_ATTEMPT = re.compile(r"shared library load of (.*hsdis-\w+\.\w+?) (?:was successful|failed, (.*))")


def observe(jdk: Jdk, settings: Mapping[str, str] | None = None) -> Observation:
    """`settings` are added to this process's environment."""
    if jdk.target.os != host().os:
        return Observation(ProbeResult.CANNOT_RUN, f"it is for {jdk.target}, and this is {host()}")
    if not jdk.java.exists():
        return Observation(ProbeResult.CANNOT_RUN, "it has no java launcher")
    environment = {k: v for k, v in os.environ.items() if k not in _OPTION_VARIABLES}
    environment |= settings or {}
    tracing = ["-Xlog:os=info"] if jdk.row.logs_attempts else []
    try:
        with tempfile.TemporaryDirectory() as scratch, _no_core_files():
            quiet = [*_LEAVE_NOTHING, f"-XX:ErrorFile={Path(scratch, 'hs_err.log')}", "-version"]
            command = [str(jdk.java), *_FLAGS, *tracing, *quiet]
            finished = process.run(command, timeout=TIME_LIMIT, env=environment)
            if finished.status != 0:
                plain = [str(jdk.java), _FLAGS[0], *quiet]
                baseline = process.run(plain, timeout=TIME_LIMIT, env=environment)
                if baseline.status != 0:
                    return Observation(
                        ProbeResult.CANNOT_RUN, f"java -version {_failure(baseline)}"
                    )
    except process.NotStartedError as error:
        return Observation(ProbeResult.CANNOT_RUN, f"{jdk.java} cannot be started ({error.reason})")
    return read_observation(finished)


def read_observation(finished: process.Finished) -> Observation:
    text = finished.output
    attempts = tuple(TracedAttempt(match[1], match[2]) for match in _ATTEMPT.finditer(text))
    successes = [attempt.request for attempt in attempts if attempt.error is None]
    successes += re.findall(r"Loaded disassembler from (.+)", text)
    successes += re.findall(r"Could not load (.+); entry point is missing", text)
    ending, reason = ProbeResult.FINISHED, ""
    if finished.status != 0:
        ending = ProbeResult.HUNG if finished.timed_out else ProbeResult.CRASHED
        reason = f"the JVM {_failure(finished)}"
    return Observation(ending, reason, attempts, next(iter(successes), None), measure(text))


def _failure(finished: process.Finished) -> str:
    if finished.timed_out:
        return f"did not finish in {TIME_LIMIT} s"
    if frame := re.search(r"Problematic frame:\n# (.+)", finished.output):
        return f"crashed in {' '.join(frame[1].split())}"
    last_words = finished.output.strip().rpartition("\n")[2].strip()[-200:]
    return f"exited with status {finished.status}" + (f": {last_words}" if last_words else "")


@contextmanager
def _no_core_files() -> Iterator[None]:
    """JDK 8 has no flag against them, and a child inherits this limit."""
    if sys.platform == "win32":
        yield
    else:
        import resource

        limits = resource.getrlimit(resource.RLIMIT_CORE)
        resource.setrlimit(resource.RLIMIT_CORE, (0, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_CORE, limits)
