"""The code and the list of benchmarks that JMH generates."""

import re
from base64 import b64decode
from collections.abc import Iterable

from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from hsdisctl.patterns import regex

BENCHMARK_LIST = "META-INF/BenchmarkList"

_STUB = regex(r"(.+)_(thrpt|avgt|sample|ss)_jmhStub")
_GENERATED_CLASS = regex(r"(.*?)(?:jmh_)?generated\.([^.]+)_jmhTest")
_ENCODED = regex(rb"(?<= )[A-Za-z\d+/]+(?==* )")


def is_stub(method: Method) -> bool:
    """Whether it is the loop that calls a benchmark between two readings of the clock."""
    return method.name.endswith("_jmhStub")


def stub_in(frames: Iterable[Frame]) -> Method | None:
    return next((each.method for each in frames if is_stub(each.method)), None)


def mode_of(stub: Method) -> str:
    found = _STUB.fullmatch(stub.name)
    return found[2] if found else ""


def method_name_of(stub: Method) -> str:
    """That of the `@Benchmark` method that it calls."""
    found = _STUB.fullmatch(stub.name)
    return found[1] if found else stub.name


def benchmark_of(stub: Method) -> str:
    """Such as `com.acme.Sums.add`. A nested class's name has `_` where JMH's report has a dot."""
    found = _GENERATED_CLASS.fullmatch(stub.holder)
    if not found:
        return stub.holder
    package, joined, method = found[1], found[2], method_name_of(stub)
    if joined.endswith(f"_{method}"):
        return f"{package}{joined.removesuffix(f'_{method}')}.{method}"
    return package + ".".join(joined.rsplit("_", 1))  # a group has a name of its own


def is_stub_of(stub: Method, benchmark: str, mode: str) -> bool:
    names = {re.sub(r"[.$]", "_", each) for each in (benchmark_of(stub), benchmark)}
    return len(names) == 1 and mode_of(stub) == mode


def declared_values(classes: ClassPath) -> set[str]:
    """Those of every `@Param` in the source, and nonsense from the list's other words."""
    lists = (each.read(BENCHMARK_LIST) or b"" for each in classes.entries)
    return {_decoded(word) for each in lists for word in set(_ENCODED.findall(each))}


def _decoded(word: bytes) -> str:
    """JMH's Base64 holds UTF-16, and begins with the lowest bits."""
    backwards = b"A" * (-len(word) % 4) + word[::-1]
    return b64decode(backwards)[::-1].decode("utf-16-le", "ignore").rstrip("\0")
