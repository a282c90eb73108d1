"""Bounded reads from a file whose offsets and sizes may be nonsense."""

import os
from pathlib import Path
from typing import BinaryIO

MAX_TABLE = 64 << 20
"""Bytes in one table. The largest in LLVM's library has under 10 MB."""
MAX_ENTRIES = 4096
"""Segments, load commands, dynamic tags or symbol versions in one file."""
MAX_NAME = 16 << 10

TRUNCATED = "is truncated"
DAMAGED = "is damaged"


class DamageError(Exception):
    """The file is unusable. The message completes a sentence about it."""


class BinaryFile:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self.file = file
        self.size = os.fstat(file.fileno()).st_size

    def require(self, offset: int, length: int) -> None:
        if length and offset + length > self.size:
            raise DamageError(TRUNCATED)

    def read(self, offset: int, length: int) -> bytes:
        if not 0 <= length <= MAX_TABLE:
            raise DamageError(DAMAGED)
        self.require(offset, length)
        self.file.seek(offset)
        return self.file.read(length)


def counted(entries: int) -> range:
    if entries > MAX_ENTRIES:
        raise DamageError(DAMAGED)
    return range(entries)


def string_at(table: bytes, offset: int) -> str:
    """The C string there, or "" if there is none."""
    end = table.find(b"\0", offset, offset + MAX_NAME)
    return table[offset:end].decode(errors="replace") if end >= 0 else ""
