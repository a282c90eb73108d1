"""Gives each run of a program the same standard input."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

_CHUNK = 65536


class Replay:
    """Input is read only as fast as a run takes it, since a pipe may never close."""

    def __init__(self) -> None:
        self._spool = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._spool_lock, self._source_lock = threading.Lock(), threading.Lock()
        self._has_ended = False

    @contextmanager
    def stdin(self) -> Iterator[int | None]:
        """What one run is to read. None if that is a terminal, where the user can type it again."""
        if os.isatty(0):
            yield None
            return
        reading, writing = os.pipe()
        threading.Thread(target=self._feed, args=(writing,), daemon=True).start()
        try:
            yield reading
        finally:
            os.close(reading)

    def _feed(self, pipe: int) -> None:
        if sys.platform != "win32":  # they are for the thread that passes them on to the program
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        offset = 0
        with suppress(OSError, ValueError), os.fdopen(pipe, "wb") as file:  # the run has ended
            while chunk := self._spooled(offset) or self._fresh(offset):
                file.write(chunk)
                file.flush()
                offset += len(chunk)

    def _spooled(self, offset: int) -> bytes:
        with self._spool_lock:
            self._spool.seek(offset)
            return self._spool.read(_CHUNK)

    def _fresh(self, offset: int) -> bytes:
        with self._source_lock:
            if (chunk := self._spooled(offset)) or self._has_ended:  # another run was first
                return chunk
            chunk = os.read(0, _CHUNK)
            self._has_ended = not chunk
            with self._spool_lock:
                self._spool.seek(0, os.SEEK_END)
                self._spool.write(chunk)
            return chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._spool_lock:
            self._spool.close()
