"""Spreads the pages of a big log over the machine's cores."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from hsdisctl.errors import HsdisctlError

P = TypeVar("P")
T = TypeVar("T")

MOST_WORKERS = 3
"""Each takes some 45 MB."""


def map_pages(convert: Callable[[P], T], pages: Iterable[P]) -> Iterator[T]:
    """Like `map`, reading only a few pages ahead. `convert` must be picklable."""
    count = min(cores(), MOST_WORKERS)
    if count == 1:
        yield from map(convert, pages)
        return

    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    waiting: deque[Future[T]] = deque()
    with ProcessPoolExecutor(count, initializer=_follow_parent) as pool:
        try:
            for page in pages:
                waiting.append(pool.submit(convert, page))
                if len(waiting) > 2 * count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenExecutor as error:
            raise HsdisctlError(
                "A process that was decoding part of the log was killed.",
                "Check that the machine has memory to spare, and run this again.",
            ) from error


def cores() -> int:
    """Those that this process may use. macOS and Windows do not say."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends with it even if it is killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
