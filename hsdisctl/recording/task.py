"""What a compiler decided in one compilation, and which of its guesses later failed."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from hsdisctl.java.method import Method


class Site(Struct, frozen=True, gc=False):
    method: Method
    bci: int


Place = tuple[Site, ...]
"""Innermost first. All but the last were inlined."""


class Receiver(Struct, frozen=True, gc=False):
    type: str
    count: int


class Call(Struct):
    place: Place
    callee: Method
    outcome: Literal["inlined", "intrinsic", "direct", "virtual"]
    reason: str = ""
    """HotSpot's own words."""
    count: int | None = None
    """How often the profile saw it."""
    receivers: tuple[Receiver, ...] = ()
    bytecodes: int | None = None
    """The callee's size."""
    code_bytes: int | None = None
    """The size of the callee's own compiled code, if it had some."""
    calls: list["Call"] = []
    """Those of the callee, if it was inlined."""


class Removal(Struct, frozen=True):
    """An allocation, box or lock that escape analysis took out."""

    kind: Literal["allocation", "box", "lock"]
    type: str | None
    place: Place


class Task(Struct):
    id: int
    method: Method
    tier: int
    osr: bool
    calls: list[Call] = []
    removals: list[Removal] = []
    failure: str | None = None

    def all_calls(self) -> Iterator[Call]:
        """Depth first."""
        pending = self.calls[::-1]
        while pending:
            yield (call := pending.pop())
            pending += call.calls[::-1]


class Deoptimization(Struct, frozen=True):
    """One firing of a trap."""

    compile_id: int
    reason: str
    action: str
    place: Place
