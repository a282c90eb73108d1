"""The lists in recipes/loaders.toml."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from hsdisctl import data, paths


class Facts(data.Record, frozen=True):
    os_libraries: dict[str, tuple[str, ...]]
    known_dlls: frozenset[str]
    multiarch: dict[str, str]
    musl_cpus: dict[str, str]
    suppliers: dict[str, tuple[str, ...]]


@cache
def facts() -> Facts:
    return data.load(paths.shipped("recipes/loaders.toml"), Facts)


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def comes_with(system: str, library: str) -> bool:
    is_known_dll = system == "windows" and library.lower() in facts().known_dlls
    return is_known_dll or matches(library, facts().os_libraries[system])


def supplier_of(name: str) -> str | None:
    return next((who for who, names in facts().suppliers.items() if matches(name, names)), None)
