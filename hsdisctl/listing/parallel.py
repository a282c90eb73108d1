"""Spreads the pages of a big log over the machine's cores."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from multiprocessing import parent_process
from typing import TypeVar

from hsdisctl.errors import HsdisctlError
from hsdisctl.target import cores

P = TypeVar("P")
T = TypeVar("T")

MOST_WORKERS = 3
"""Each takes some 45 MB."""


def map_pages(convert: Callable[[P], T], pages: Iterable[P]) -> Iterator[T]:
    """Like `map`, reading only a few pages ahead. `convert` must be picklable."""
    count = min(cores(), MOST_WORKERS)
    pool = _pool(count) if count > 1 else None
    if not pool:
        yield from map(convert, pages)
        return

    waiting: deque[Future[T]] = deque()
    try:
        with pool:
            for future in _submitted(pool, convert, pages):
                waiting.append(future)
                if len(waiting) > 2 * count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    except BrokenExecutor as error:
        raise HsdisctlError(
            "A process that was decoding part of the log was killed.",
            "Check that the machine has memory to spare, and run this again.",
        ) from error


def _pool(count: int) -> Executor | None:
    try:
        return ProcessPoolExecutor(count, initializer=_follow_parent)
    except (NotImplementedError, OSError):  # some containers have no shared memory for its locks
        return None


def _submitted(
    pool: Executor, convert: Callable[[P], T], pages: Iterable[P]
) -> Iterator[Future[T]]:
    """An error in reading comes as the last future, so that the pages before it are not lost."""
    try:
        for page in pages:
            yield pool.submit(convert, page)
    except (HsdisctlError, OSError) as error:
        failed: Future[T] = Future()
        failed.set_exception(error)
        yield failed


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends with it even if it is killed."""

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
