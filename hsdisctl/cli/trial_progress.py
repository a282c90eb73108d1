"""The runs of a bisection as they happen, on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hsdisctl.bisect.model import Setup
from hsdisctl.bisect.trials import Trial, TrialListener
from hsdisctl.cli import output
from hsdisctl.explain.wording import counted
from hsdisctl.render.bisect import phrases
from hsdisctl.render.text import printable


class _RunPrinter(TrialListener):
    def __init__(self, show_status: Callable[[str | None], None]) -> None:
        self._show_status, self._stage = show_status, ""

    def starting(self, number: int, stage: str, setup: Setup, suspects: int) -> None:
        if stage != self._stage:
            output.say((stage, "bold"), err=True)
            self._stage = stage
        left = f"{counted(suspects, 'suspect')} left; " if suspects > 1 else ""
        self._show_status(printable(f"{left}run {number}: {phrases.setup_text(setup)}"))

    def ended(self, trial: Trial) -> None:
        self._show_status(None)
        output.say(*phrases.trial_line(trial), err=True)


@contextmanager
def watching() -> Iterator[TrialListener]:
    """A line for each run that ended. On a terminal, a last line says what is running."""
    if not sys.stderr.isatty():
        yield _RunPrinter(lambda status: None)
        return

    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = display.add_task("")

    def show_status(status: str | None) -> None:
        if status is None:
            display.stop()
        else:
            display.reset(task, description=status)
            display.start()

    try:
        yield _RunPrinter(show_status)
    finally:
        display.stop()
