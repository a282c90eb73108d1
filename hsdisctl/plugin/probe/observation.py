"""Asks a real JVM to print a few methods, and reports what happened."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from hsdisctl import jvm_paths, process
from hsdisctl.jdk.choose import tool
from hsdisctl.jdk.launcher import OPTION_VARIABLES
from hsdisctl.jdk.model import Jdk
from hsdisctl.patterns import regex
from hsdisctl.plugin.probe.printed import PrintedCode, measure
from hsdisctl.target import host

TIME_LIMIT = 20

# `java -version` calls these, and their intrinsics use the widest vectors that the CPU has.
_METHODS = tuple(f"java.lang.String::{name}" for name in ("equals", "indexOf", "hashCode"))
_IGNORE_UNKNOWN = "-XX:+IgnoreUnrecognizedVMOptions"
_FLAGS = (
    _IGNORE_UNKNOWN,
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

_ATTEMPT = regex(r"shared library load of (.*hsdis-\w+\.\w+?) (?:was successful|failed, (.*))")


class ProbeEnding(StrEnum):
    FINISHED = "finished"
    CRASHED = "crashed"
    HUNG = "hung"
    CANNOT_RUN = "cannot-run"
    """Not even `java -version` works here, so the plugin was not put to the test."""


class TracedAttempt(Struct, frozen=True):
    request: str
    error: str | None


class ProbeResult(Struct, frozen=True):
    ending: ProbeEnding
    reason: str = ""
    """Why the JVM did not finish."""
    attempts: tuple[TracedAttempt, ...] = ()
    """Empty where the JVM cannot log them."""
    loaded: str | None = None
    """The request that succeeded, if the JVM says."""
    printed: PrintedCode | None = None

    @property
    def prints_assembly(self) -> bool:
        has_instructions = bool(self.printed and self.printed.instructions)
        return self.ending is ProbeEnding.FINISHED and has_instructions


def observe(jdk: Jdk, settings: Mapping[str, str] | None = None) -> ProbeResult:
    """`settings` are added to this process's environment."""
    if jdk.target.os != host().os:
        return ProbeResult(ProbeEnding.CANNOT_RUN, f"it is for {jdk.target}, and this is {host()}")
    if not jdk.java.exists():
        return ProbeResult(ProbeEnding.CANNOT_RUN, "it has no java launcher")
    # The user's agents and flags would change the answer, and a debugger's would wait for ever.
    environment = {k: v for k, v in os.environ.items() if k not in OPTION_VARIABLES}
    environment |= settings or {}
    try:
        with jvm_paths.scratch_folder() as scratch, _no_core_files():
            return _run_probe(jdk, environment, scratch / "hs_err.log")
    except process.NotStartedError as error:
        return ProbeResult(ProbeEnding.CANNOT_RUN, f"{jdk.java} cannot be started ({error.reason})")


def _run_probe(jdk: Jdk, environment: Mapping[str, str], error_file: Path) -> ProbeResult:
    def java(*flags: str) -> process.Finished:
        command = [str(tool(jdk, "java")), *flags, *_LEAVE_NOTHING, f"-XX:ErrorFile={error_file}"]
        return process.run([*command, "-version"], timeout=TIME_LIMIT, env=environment)

    tracing = ["-Xlog:os=info"] if jdk.row.logs_attempts else []
    finished = java(*_FLAGS, *tracing)
    # The plugin is to blame for a failure only if the JVM starts without it.
    if finished.status != 0 and (baseline := java(_IGNORE_UNKNOWN)).status != 0:
        return ProbeResult(ProbeEnding.CANNOT_RUN, f"java -version {_failure(baseline)}")
    return read_observation(finished)


def read_observation(finished: process.Finished) -> ProbeResult:
    text = finished.output
    attempts = tuple(TracedAttempt(match[1], match[2]) for match in _ATTEMPT.finditer(text))
    successes = [attempt.request for attempt in attempts if attempt.error is None]
    successes += re.findall(r"Loaded disassembler from (.+)", text)
    successes += re.findall(r"Could not load (.+); entry point is missing", text)
    ending, reason = ProbeEnding.FINISHED, ""
    if finished.status != 0:
        ending = ProbeEnding.HUNG if finished.timed_out else ProbeEnding.CRASHED
        reason = f"the JVM {_failure(finished)}"
    return ProbeResult(ending, reason, attempts, next(iter(successes), None), measure(text))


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
