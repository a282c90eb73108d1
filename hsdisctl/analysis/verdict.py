"""All that can be worked out from a block of code."""

from dataclasses import dataclass

from hsdisctl.analysis import flow as flows
from hsdisctl.analysis.calls import Annotations
from hsdisctl.analysis.checks import find_checks
from hsdisctl.analysis.cold import Cold, find_cold
from hsdisctl.analysis.flow import Flow
from hsdisctl.analysis.loops import Judge, Loop
from hsdisctl.explain.annotate import annotate
from hsdisctl.listing import Block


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
