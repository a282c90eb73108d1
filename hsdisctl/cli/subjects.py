"""Opens what `asm` reads: runs of a program, a log, or a running JVM."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import typer
from msgspec.structs import replace

from hsdisctl.asm.question import Subject
from hsdisctl.cli import output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.launcher import is_java
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.replay import Replay
from hsdisctl.sources.launched.run import Launch, capture
from hsdisctl.sources.logs.logs import open_recordings


def launches(
    words: tuple[str, ...],
    jdk: str | None,
    vs: str | None,
    flags: list[str] | None,
    limit: float | None,
) -> list[Launch]:
    for flag in flags or ():
        if not flag.startswith("-"):
            raise InputError(
                f"--vs-flag {flag} is not a JVM flag.",
                "Write it as java takes it, such as -XX:UseAVX=2 or -XX:-UseSuperWord.",
            )
    first = choose_jdk(jdk or (words[0] if is_java(words[0]) else None), StepPrinter())
    planned = [Launch(first, words, time_limit=limit)]
    if vs or flags:
        second = choose_jdk(vs, StepPrinter()) if vs else first
        planned.append(Launch(second, words, tuple(flags or ()), limit))
    return planned


def runs(planned: Sequence[Launch], printing: Printing, stack: ExitStack) -> Iterator[Subject]:
    """Ctrl-C ends one run of a comparison. A kill or a hang-up ends the comparison."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # so that the logs are removed
    replay = stack.enter_context(Replay()) if len(planned) > 1 else None
    for launch in planned:
        if sys.stderr.isatty():
            on = " ".join([f"JDK {launch.jdk.version_text}", *launch.extra_flags])
            said = f"Running on {on}. Ctrl-C stops it and shows the code so far."
            output.say((said, "dim"), err=True)
        with replay.stdin() if replay else nullcontext() as stdin:
            captured = capture(replace(launch, stdin=stdin), printing, output.relay, StepPrinter())
            run = stack.enter_context(captured)
        if replay and run.ended.signal not in (None, signal.SIGINT):
            raise typer.Exit(128 + (run.ended.signal or 0))
        yield Subject("run", str(launch.jdk), run.recordings, run)


@contextmanager
def logged(path: Path, arch: str | None) -> Iterator[Subject]:
    with open_recordings(path, arch) as recordings:
        yield Subject("log", "standard input" if str(path) == "-" else str(path), recordings)


@contextmanager
def running(pid: int) -> Iterator[Subject]:
    from hsdisctl.sources.live.recording import attach

    with attach(pid) as recording:
        yield Subject("process", f"process {pid}", [recording])
