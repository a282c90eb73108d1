"""When a running process started."""

from contextlib import suppress

import psutil


def start_time(pid: int) -> float:
    """Of a running process, in seconds since 1970. It is 0 if the system does not tell."""
    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).create_time()
    return 0
