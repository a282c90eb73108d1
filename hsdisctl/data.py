"""Reads TOML into typed records, refusing unknown keys and wrong types."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hsdisctl.errors import InputError

T = TypeVar("T")

PLACEHOLDER = re.compile(r"\$\{([a-z][\w.-]*)\}")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A table in a data file. Keys are written with hyphens."""


def load(
    path: Path, shape: type[T], prepare: Callable[[Any], Any] = lambda raw: raw, part: str = ""
) -> T:
    """`prepare` may reshape the raw tables. `part` is some of the file's text, to read alone."""
    try:
        return msgspec.convert(prepare(tomllib.loads(part or path.read_text("utf-8-sig"))), shape)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is not valid: {error}", "Correct the file, or reinstall hsdisctl."
        ) from error


def fill(template: str, values: Mapping[str, object]) -> str:
    """Replace each ${name}. What is put in is never looked at again, so any path is safe."""
    return PLACEHOLDER.sub(lambda match: str(values[match[1]]), template)
