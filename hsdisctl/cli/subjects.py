"""Opens what `asm` and `check` read: runs of a program, a log, a running JVM or a core."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import typer

from hsdisctl.asm.question import Subject
from hsdisctl.cli import output
from hsdisctl.cli.inputs import Inputs
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.run import Launch, capture
from hsdisctl.sources.live.recording import attach
from hsdisctl.sources.logs.logs import open_recordings


def open_subjects(inputs: Inputs, printing: Printing, stack: ExitStack) -> Iterator[Subject]:
    """One, or two to compare. They stay readable until `stack` closes."""
    # The log to compare with is opened first, so that a fault in it wastes no run.
    other = [_logged(inputs.vs_log, inputs.arch, stack)] if inputs.vs_log else []
    if inputs.log:
        yield _logged(inputs.log, inputs.arch, stack)
    elif inputs.core:
        yield _dumped(inputs.core, inputs.jdk, stack)
    elif inputs.pid:
        yield Subject("process", f"process {inputs.pid}", [stack.enter_context(attach(inputs.pid))])
    else:
        yield from _runs(inputs, printing, stack)
    yield from other


def _runs(inputs: Inputs, printing: Printing, stack: ExitStack) -> Iterator[Subject]:
    for each in inputs.runs("the code so far"):
        launch = Launch(each.jdk, inputs.arguments, each.flags, inputs.timeout, each.stdin)
        run = stack.enter_context(capture(launch, printing, output.relay, StepPrinter()))
        if run.ended.signal and inputs.ends_comparison(run.ended.signal):
            raise typer.Exit(128 + run.ended.signal)
        yield Subject("run", str(each.jdk), run.recordings, run)


def _dumped(path: Path, jdk: str | None, stack: ExitStack) -> Subject:
    from hsdisctl.sources.core.recording import open_recording  # it loads the stack walker

    home = choose_jdk(jdk, StepPrinter()).home if jdk else None
    recording = stack.enter_context(open_recording(path, home, StepPrinter()))
    return Subject("process", str(path), [recording])


def _logged(path: Path, arch: str | None, stack: ExitStack) -> Subject:
    recordings = stack.enter_context(open_recordings(path, arch))
    return Subject("log", "standard input" if str(path) == "-" else str(path), recordings)
