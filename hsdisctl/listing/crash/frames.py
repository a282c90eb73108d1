"""The frames of a crashed thread, and the method that a compiler was working on."""

import re
from typing import Literal

from msgspec import Struct

from hsdisctl.model.java.method import Method
from hsdisctl.native.mangling import demangled

FrameKind = Literal["compiled", "interpreted", "native", "vm", "stub"]

_METHOD = r"(?P<holder>[^\s(]+)\.(?P<name>[^.(]+)(?P<signature>\(\S*?\)\[*(?:L[^;\s]+;|[A-Z]))"
_COMPILED = (
    r"[JA] +(?:\d+%? +(?:(?P<compiler>[cC][12]|jvmci|JVMCI\S*) +)?)?"
    rf"{_METHOD}(?:.*?\((?P<size>\d+) bytes\))?(?:.* \[(?P<entry>0x[0-9a-f]+)\+)?"
)
_INTERPRETED = rf"j +{_METHOD}"
_LIBRARY = (
    r"[CV](?: +\[(?P<library>.+?)[+ ]0x\w+\]"  # a web form makes a space of each plus
    r"(?: +(?P<symbol>\S.*?)[+ ](?P<offset>0x[0-9a-f]+))?| +0x|$)"
)
_TASK = r"(C[12]|JVMCI)[\w-]*:[\d %s!bn]+ ([^\s:]+)::(\S.*?)(?: @ \d+)? \("
_TASK_OF_JDK_6 = rf"(?P<compiler>C[12]):[\d %s!b]+ {_METHOD}"
_LONGEST = 2000

MOST_FRAMES = 200


class CrashFrame(Struct, frozen=True):
    kind: FrameKind
    text: str
    """As the report has it."""
    method: Method | None = None
    compiler: str | None = None
    """`c1`, `c2`, `jvmci` or `openj9`. JDK 7 does not say, and a native method has none."""
    is_wrapper: bool = False
    """Whether this is the code that the JVM makes to call a native method."""
    entry: int | None = None
    """Where a compiled method's code begins."""
    library: str | None = None
    symbol: str | None = None
    """A function of the library, or a stub's name."""
    offset: int | None = None
    """From the start of `symbol`."""

    # Only a core tells the rest.
    line: int | None = None
    is_near: bool = False
    """Whether `line` is only that of the next place whose source the JVM recorded."""
    tier: int | None = None
    is_inlined: bool = False

    @property
    def is_generated(self) -> bool:
        """Whether the JVM made this code at run time."""
        return self.kind not in ("native", "vm")


class CompileTask(Struct, frozen=True):
    compiler: str
    method: Method
    """Only JDK 6 and OpenJ9 give its signature."""


def read_frame(line: str) -> CrashFrame | None:
    """One line of HotSpot's, such as `j  Foo.run()V+33` or `C  [libc.so.6+0x125910]`."""
    text = line.strip()[:_LONGEST]
    if found := re.match(_COMPILED, text):
        return CrashFrame(
            "compiled",
            text,
            _method(found),
            found["compiler"] and found["compiler"].lower().partition("-")[0],
            is_wrapper=found["size"] == "0",
            entry=_number(found["entry"]),
        )
    if found := re.match(_INTERPRETED, text):
        return CrashFrame("interpreted", text, _method(found))
    if found := re.match(_LIBRARY, text):
        kind: FrameKind = "vm" if text[0] == "V" else "native"
        library, symbol, offset = found.group("library", "symbol", "offset")
        symbol = symbol and demangled(symbol)
        return CrashFrame(kind, text, library=library, symbol=symbol, offset=_number(offset))
    if found := re.match(r"v +(?:~(.+?)(?: 0x\w+)?$)?", text):
        return CrashFrame("stub", text, symbol=found[1])
    return None


def read_task(line: str) -> CompileTask | None:
    """The line below `Current CompileTask:`, whose runs of spaces a web page may have merged."""
    if found := re.match(_TASK, line[:_LONGEST]):
        return CompileTask(found[1].lower(), Method(found[2], found[3]))
    found = re.match(_TASK_OF_JDK_6, line[:_LONGEST])
    return CompileTask(found["compiler"].lower(), _method(found)) if found else None


def method_named(text: str) -> Method | None:
    """From `demo/Box.size()I`."""
    found = re.match(_METHOD, text[:_LONGEST])
    return Method(found["holder"].replace("/", "."), *found.group(2, 3)) if found else None


def _method(found: re.Match[str]) -> Method:
    return Method(found["holder"], found["name"], found["signature"])


def _number(digits: str | None) -> int | None:
    return int(digits, 16) if digits else None
