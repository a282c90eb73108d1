"""One compilation, with all that was worked out about its code."""

from dataclasses import dataclass

from hsdisctl.asm import flow as flows
from hsdisctl.asm.calls import Annotations
from hsdisctl.asm.checks import find_checks
from hsdisctl.asm.cold import Cold, find_cold
from hsdisctl.asm.flow import Flow
from hsdisctl.asm.loops import Judge, Loop
from hsdisctl.explain.annotate import annotate
from hsdisctl.listing import Block, Method


@dataclass(frozen=True)
class Structure:
    flow: Flow
    cold: Cold
    checks: dict[int, str]
    loops: tuple[Loop, ...]

    @property
    def calls(self) -> tuple[str, ...]:
        """A name for each call on the method's usual path."""
        calls = self.flow.calls_in(sorted(self.flow.reachable - self.cold.blocks))
        return tuple(call.name for call in calls if call.is_usual)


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


def analyse(
    block: Block, compiler: str, jdk: int | None, sve_bits: int | None
) -> tuple[Annotations, Structure | None]:
    """`jdk` is the feature release that compiled the block."""
    annotations = annotate(block, jdk)
    if block.cpu not in flows.CPUS:
        return annotations, None
    flow = Flow(block, annotations)
    cold = find_cold(flow)
    checks = find_checks(flow, cold)
    loops = Judge(flow, cold, checks, annotations, compiler, sve_bits).loops()
    return annotations, Structure(flow, cold, checks, loops)
