"""Opening the log that a command was given."""

import io
import os
from pathlib import Path

from hsdisctl.errors import InputError
from hsdisctl.listing.source import open_log

BIG_FILE = 4 * 1024 * 1024
"""Above this, other cores and a progress bar are worth their start-up."""


def open_argument(file: Path) -> io.BufferedReader:
    try:
        return open_log(file)
    except OSError as error:
        raise InputError(
            f"Could not read {file}: {error.strerror}",
            "Give a crash report or log, or - to read standard input.",
        ) from error


def size_of(stream: io.BufferedReader) -> int:
    """0 for a pipe."""
    return os.fstat(stream.fileno()).st_size if stream.seekable() else 0
