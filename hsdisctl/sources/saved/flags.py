"""The JVM's flags that a saved file holds. Others may name the user's files, or be their data."""

from collections.abc import Mapping

from hsdisctl.patterns import regex

_SHAPES_CODE = regex(
    r"^Use(?!Perf|Container|Large|Huge|NUMA)|^Tiered|Inlin|Vector|Loop|SuperWord|Eliminat|Escape"
    r"|TypeProfile|DebugNonSafepoints|ObjectAlignment|DontCompileHugeMethods|ReservedCodeCacheSize"
)
_PLAIN_VALUE = regex(r"true|false|-?[\d.]+")


def shaping_code(flags: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in flags.items()
        if _SHAPES_CODE.search(name) and _PLAIN_VALUE.fullmatch(value)
    }
