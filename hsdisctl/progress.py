"""How long work tells its caller where it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

OnProgress = Callable[[float, float], None]
"""Called with the amount done and the total."""


class Progress:
    """Shows nothing. The command line passes a subclass that draws bars."""

    @contextmanager
    def step(self, name: str) -> Iterator[OnProgress]:
        yield lambda done, total: None

    def note(self, text: str) -> None:
        """Something worth knowing before the work ends."""


SILENT = Progress()
