"""Graal's options, and what it inlined, which HotSpot's compile log does not tell."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hsdisctl.bisect.model import Methods
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.spellings import for_flag
from hsdisctl.patterns import regex

ENABLED = regex(r"-XX:\+(?:UseJVMCICompiler|UseGraalJIT|EnableJVMCIProduct)\b")
"""Finds, in a JVM's arguments, an option that puts Graal in place of C2."""
CURRENT_SINCE = 21
"""The first JDK whose Graal is known to have every option that is used here."""

_RENAMED_IN = 22
_FOLDER = "optimization-log"


class _Call(Struct, rename="camel"):
    method_name: str
    inlined: bool = True
    invokes: list["_Call"] | None = None


class _Compilation(Struct, rename="camel"):
    inlining_tree: _Call | None = None


def option(release: int, setting: str) -> str:
    """Graal for JDK 21 silently ignores the new prefix, and later ones warn of the old."""
    return f"-Djdk.graal.{setting}" if release >= _RENAMED_IN else f"-Dgraal.{setting}"


def logging_flags(release: int, folder: Path) -> list[str]:
    settings = [
        "OptimizationLog=Directory",
        f"OptimizationLogPath={folder / _FOLDER}",
        f"LogFile={folder / 'graal-%p.log'}",
    ]
    return [option(release, each) for each in settings] if release >= CURRENT_SINCE else []


def inlined_calls(folder: Path) -> Iterator[tuple[Methods, Method]]:
    """Each inlined callee, after the methods that it is inlined into, outermost first."""
    for path in sorted(folder.glob(f"{_FOLDER}/*")):
        with path.open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):  # the JVM ended as the line was written
                    if root := msgspec.json.decode(line, type=_Compilation).inlining_tree:
                        yield from _inlined((_method(root),), root.invokes or ())


def _inlined(callers: Methods, calls: Iterable[_Call]) -> Iterator[tuple[Methods, Method]]:
    """An indirect call is not inlined itself, but lists the receivers' methods that are."""
    for call in calls:
        if call.inlined:
            yield callers, _method(call)
        inner = (*callers, _method(call)) if call.inlined else callers
        yield from _inlined(inner, call.invokes or ())


def _method(call: _Call) -> Method:
    holder, _, name = call.method_name.partition("(")[0].rpartition(".")
    return for_flag(Method(holder, name))
