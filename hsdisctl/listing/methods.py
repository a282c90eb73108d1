"""Picks blocks by the names that people type."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hsdisctl.listing.model import Origin


@dataclass(frozen=True)
class NameFilter:
    """Takes `add`, `Foo::add`, `Foo.add`, `com/acme/Foo`, `Foo::add(II)I`, stubs' names, and `*`."""

    patterns: tuple[str, ...]

    def __call__(self, origin: Origin) -> bool:
        return any(_matches(pattern, origin) for pattern in self.patterns)


def _matches(pattern: str, origin: Origin) -> bool:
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
