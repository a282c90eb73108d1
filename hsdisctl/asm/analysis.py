"""One compilation, with all that was worked out about its code."""

from dataclasses import dataclass

from hsdisctl.analysis.loops import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.java.method import Method
from hsdisctl.listing import Block


@dataclass(frozen=True)
class Compilation:
    method: Method
    compiler: str
    tier: int | None
    release: str
    """The version of the JDK that made it."""
    verdict: Verdict
    notes: tuple[str, ...] = ()
    opto: str | None = None

    @property
    def block(self) -> Block:
        return self.verdict.block

    @property
    def loops(self) -> tuple[Loop, ...]:
        return self.verdict.loops
