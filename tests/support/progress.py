"""Keeps what long work reports, and may interrupt it."""

from contextlib import contextmanager

from hsdisctl.progress import Progress


class Recorder(Progress):
    def __init__(self, interrupt_at=None):
        self.steps, self.notes, self.reports, self.interrupt_at = [], [], [], interrupt_at

    @contextmanager
    def step(self, name):
        self.steps.append(name.rpartition("] ")[2])
        if self.steps[-1] == self.interrupt_at:
            raise KeyboardInterrupt
        yield lambda done, total: self.reports.append((done, total))

    def note(self, text):
        self.notes.append(text)
