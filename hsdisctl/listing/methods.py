"""Picks blocks by the names that people type."""

import re
from fnmatch import fnmatchcase

from hsdisctl.listing.model import Origin


def matches(pattern: str, origin: Origin) -> bool:
    """Takes `add`, `Foo::add`, `Foo.add`, `com/acme/Foo`, `add(II)I`, a stub's name, and `*`."""
    method = origin.method
    if not method:
        return _ends_with(pattern, origin.name) or pattern in origin.name.split()
    name, bracket, rest = pattern.partition("(")
    if bracket and method.signature and not method.signature.startswith(bracket + rest):
        return False
    return _ends_with(name, str(method)) or ("::" not in name and _ends_with(name, method.holder))


def _ends_with(pattern: str, name: str) -> bool:
    """Whether the pattern is the last one or more parts of a qualified name."""
    wanted, dotted = (re.sub(r"::|[/$]", ".", text) for text in (pattern.strip(), name))
    return fnmatchcase(f".{dotted}", f"*.{wanted}")
