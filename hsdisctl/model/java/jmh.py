"""The names that JMH gives the code that it generates."""

import re
from collections.abc import Iterable

from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame

_STUB = re.compile(r"(.+)_(thrpt|avgt|sample|ss)_jmhStub")
_GENERATED_CLASS = re.compile(r"(.*?)(?:jmh_)?generated\.([^.]+)_jmhTest")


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
