"""One compilation, with all that was worked out about its code."""

from dataclasses import dataclass

from hsdisctl.analysis.calls import Annotations
from hsdisctl.analysis.loops import Loop
from hsdisctl.analysis.verdict import Structure
from hsdisctl.java.method import Method
from hsdisctl.listing import Block


@dataclass(frozen=True)
class Compilation:
    method: Method
    compiler: str
    tier: int | None
    release: str
    """The version of the JDK that made it."""
    block: Block
    annotations: Annotations
    structure: Structure | None
    """None where hsdisctl cannot follow the code: on other CPUs, and on OpenJ9."""
    notes: tuple[str, ...] = ()
    opto: str | None = None

    @property
    def loops(self) -> tuple[Loop, ...]:
        return self.structure.loops if self.structure else ()
