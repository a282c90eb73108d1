"""Progress on stderr: a bar per step on a terminal, a line per step elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from hsdisctl.cli import output
from hsdisctl.progress import SILENT, OnProgress, Progress
from hsdisctl.render.text import printable


class StepPrinter(Progress):
    @contextmanager
    def step(self, name: str) -> Iterator[OnProgress]:
        started = time.monotonic()
        display: AbstractContextManager[OnProgress]
        display = _bar(name) if sys.stderr.isatty() else SILENT.step(name)
        with display as report:
            yield report
        output.say((f"{name} ({time.monotonic() - started:.1f} s)", "dim"), err=True)

    def note(self, text: str) -> None:
        output.say(("note: ", "warning"), text, err=True)


@contextmanager
def _bar(name: str) -> Iterator[OnProgress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(name), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
