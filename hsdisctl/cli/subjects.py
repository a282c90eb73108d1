"""Opens what `asm` reads: runs of a program, a log, a running JVM or a core."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from itertools import chain
from pathlib import Path

import typer
from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.asm.question import Subject
from hsdisctl.cli import comparing, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.replay import Replay
from hsdisctl.sources.launched.run import Launch, capture
from hsdisctl.sources.live.recording import attach
from hsdisctl.sources.logs.logs import open_recordings


class Inputs(Struct, frozen=True):
    """Where the code comes from, as the options say. One of the first three, or `core`."""

    arguments: tuple[str, ...]
    log: Path | None
    pid: int | None
    arch: str | None
    jdk: str | None
    timeout: float | None
    vs: str | None
    vs_flags: tuple[str, ...]
    vs_log: Path | None
    core: Path | None = None

    @property
    def compares(self) -> bool:
        return bool(self.vs or self.vs_flags or self.vs_log)

    def open(self, printing: Printing, stack: ExitStack) -> Iterator[Subject]:
        """One subject, or two to compare. They stay readable until `stack` closes."""
        # The log to compare with is opened first, so that a fault in it wastes no run.
        other = [_logged(self.vs_log, self.arch, stack)] if self.vs_log else []
        if self.arguments:
            return chain(_runs(self._launches(), printing, stack), other)
        if self.log:
            return chain([_logged(self.log, self.arch, stack)], other)
        if self.core:
            return chain([_dumped(self.core, self.jdk, stack)], other)
        recording = stack.enter_context(attach(self.pid or 0))
        return chain([Subject("process", f"process {self.pid}", [recording])], other)

    def _launches(self) -> list[Launch]:
        planned = comparing.planned_runs(self.arguments, self.jdk, self.vs, self.vs_flags)
        return [Launch(jdk, self.arguments, flags, self.timeout) for jdk, flags in planned]


def _runs(planned: Sequence[Launch], printing: Printing, stack: ExitStack) -> Iterator[Subject]:
    """Ctrl-C ends one run of a comparison. A kill or a hang-up ends the comparison."""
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


def _dumped(path: Path, jdk: str | None, stack: ExitStack) -> Subject:
    from hsdisctl.sources.core.recording import open_recording  # it loads the stack walker

    home = choose_jdk(jdk, StepPrinter()).home if jdk else None
    recording = stack.enter_context(open_recording(path, home, StepPrinter()))
    return Subject("process", str(path), [recording])


def _logged(path: Path, arch: str | None, stack: ExitStack) -> Subject:
    recordings = stack.enter_context(open_recordings(path, arch))
    return Subject("log", "standard input" if str(path) == "-" else str(path), recordings)
