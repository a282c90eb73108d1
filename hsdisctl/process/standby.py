"""A second process, for what must be done even if hsdisctl is killed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def standing_by(module: str, *arguments: object) -> Iterator[None]:
    """Runs a module that reads its input to the end. That is empty only if hsdisctl has died."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),  # out of Ctrl-C's reach
    ) as child:
        try:
            yield
        finally:
            with suppress(OSError):
                child.communicate(b"\n")
