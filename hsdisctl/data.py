"""Reads TOML into typed records, refusing unknown keys and wrong types."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from hsdisctl.errors import InputError

T = TypeVar("T")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A table in a data file. Keys are written with hyphens."""


def load(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), shape)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is not valid: {error}", "Correct the file, or reinstall hsdisctl."
        ) from error
