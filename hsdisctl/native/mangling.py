"""The names of C++ functions, as they are written in the source."""

from contextlib import suppress
from functools import lru_cache

_LONGEST_MANGLED = 400


@lru_cache(maxsize=4096)
def demangled(name: str) -> str:
    if name.startswith("_Z") and len(name) < _LONGEST_MANGLED:
        import itanium_demangler  # slow to load, and most crash reports have no such name

        with suppress(Exception):  # it raises several kinds on what it does not cover
            whole = name.partition(".")[0]  # GCC's clones end in .part.0, .isra.0 or .cold
            return str(itanium_demangler.parse(whole) or name)
    return name
