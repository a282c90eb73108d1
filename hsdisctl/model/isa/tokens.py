"""Numbers and mnemonics, as every disassembler prints them."""

import re
from collections.abc import Mapping
from typing import TypeVar

from hsdisctl.patterns import regex

T = TypeVar("T")

WITHHELD = "?"
"""Stands for a number that a saved recording left out."""

_NUMBER = regex(r"([-+]?)(?:0x([0-9a-f]{1,32})|(\d[0-9a-f]{0,32})h|(\d{1,20}))")


def class_of(mnemonic: str, classes: Mapping[T, str], default: T) -> T:
    """The first class whose pattern fits."""
    return next((key for key, names in classes.items() if re.fullmatch(names, mnemonic)), default)


def number(text: str) -> int | None:
    """Some print a negative number as its 32 or 64 bits."""
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    value = int(found[4]) if found[4] else int(found[2] or found[3], 16)
    for bits in (32, 64):
        if value >> (bits - 8) == 0xFF:
            value -= 1 << bits
    return -value if found[1] == "-" else value
