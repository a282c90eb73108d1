"""Picks blocks by the names that people type."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache

from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.model.code import Origin
from hsdisctl.model.java import names


def matches(typed: str, origin: Origin) -> bool:
    """Takes a method in any form that `asm` does, a class alone, or the name of a stub."""
    if origin.method:
        return any(pattern.matches(origin.method) for pattern in _readings(typed))
    wanted, dotted = (re.sub(r"::|[/$]", ".", text) for text in (typed.strip(), origin.name))
    return fnmatchcase(f".{dotted}", f"*.{wanted}") or typed in origin.name.split()


@cache
def _readings(typed: str) -> list[names.Pattern]:
    """`acme.Foo` may be a method of `acme`, or all of a class. What is neither may be a stub."""
    readings = []
    for text in (typed, f"{typed.strip()}::*"):
        with suppress(InputError):
            readings.append(replace(names.parse(text), takes_glue=True))
    return readings
