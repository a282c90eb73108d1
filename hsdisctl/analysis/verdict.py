"""All that can be worked out from a block of code."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from hsdisctl.analysis import cold as colds
from hsdisctl.analysis import flow as flows
from hsdisctl.analysis.barriers import find_barriers
from hsdisctl.analysis.calls import ALLOCATION, LOCKING, Call, StubNames, find_calls
from hsdisctl.analysis.checks import find_checks
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.loops.verdicts import Loop, find_loops
from hsdisctl.analysis.machine import JitSettings
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.listing import CodeBlob
from hsdisctl.model.annotations import Stack
from hsdisctl.model.recording import Jvm


class AllocationSite(Struct, frozen=True):
    """An allocation or a lock that is still in the code. Unrolling makes several of one."""

    address: int
    """Of the call on its slow path."""
    type: str | None
    stack: Stack


class Verdict(Struct, frozen=True, dict=True):
    """Its mappings are by an instruction's address. What it lists is on the usual path."""

    block: CodeBlob
    jdk: int | None
    """The feature release that compiled it."""
    is_followed: bool = False
    """False where hsdisctl cannot follow the code: on other CPUs, and on OpenJ9."""
    is_decoded: bool = True
    """False if bytes that were not decoded may hide a branch or a loop."""
    loops: tuple[Loop, ...] = ()
    calls: tuple[str, ...] | None = None
    """A name for each call."""
    barriers: tuple[str, ...] | None = None
    allocations: tuple[AllocationSite, ...] = ()
    locks: tuple[AllocationSite, ...] = ()
    cold: Mapping[int, str] = {}
    """Why an instruction seldom or never runs."""
    checks: Mapping[int, str] = {}
    """What a branch checks."""
    callees: Mapping[int, Call] = {}
    """Cold calls too."""
    traps: Mapping[int, int] = {}
    """The address of the trap that a branch leads to."""

    def loop_at(self, address: int) -> Loop | None:
        """The innermost loop that holds the instruction that starts here, or its slow path."""
        return self._loops.get(address)

    @cached_property
    def padding(self) -> frozenset[int]:
        code = Code(self.block)
        return frozenset(
            x.address for row, x in enumerate(code.instructions) if code.is_padding(row)
        )

    @cached_property
    def stacks(self) -> dict[int, Stack]:
        code = self.block.instructions
        return {each.address: x for each, x in zip(code, self.block.stacks(), strict=True)}

    @cached_property
    def _loops(self) -> dict[int, Loop]:
        return {at: loop for loop in self.loops for at in loop.addresses | loop.slow_addresses}


def analyse(block: CodeBlob, jvm: Jvm, stub_at: StubNames = lambda address: None) -> Verdict:
    """`stub_at` names the JVM's own code, as `Recording.stub_at` does."""
    jdk = (parse_version(jvm.release or "") or (None,))[0]
    code = Code(block)
    if not (code.isa and code.isa.has_verdicts) or block.origin.compiler == "openj9":
        return Verdict(block, jdk)
    flow = flows.Flow(code, find_calls(code, jdk, stub_at))
    cold = colds.find_cold(flow)
    checks = find_checks(flow, cold)
    returning = sorted(flow.reachable - cold.exits.keys())
    at = [each.address for each in block.instructions]

    def sites(purpose: str) -> tuple[AllocationSite, ...]:
        calls = ((row, flow.calls[row]) for row in flow.rows_in(returning) if row in flow.calls)
        return tuple(
            AllocationSite(at[row], x.type, x.stack) for row, x in calls if x.name == purpose
        )

    failures = ((x, each) for x in checks for each in flow.successors[x] if each in cold.exits)
    traps = {start: flow.trap_after(failure) for start, failure in failures}
    usual = flow.calls_in(each for each in returning if each not in cold.blocks)
    return Verdict(
        block,
        jdk,
        is_followed=True,
        is_decoded=flow.is_decoded(flow.reachable) and not block.lost_bytes,
        loops=find_loops(flow, cold, checks, JitSettings(block.origin.compiler, jdk, jvm.flags)),
        calls=tuple(call.name for call in usual if call.is_usual),
        barriers=find_barriers(flow, cold, returning),
        allocations=sites(ALLOCATION),
        locks=sites(LOCKING),
        cold={at[row]: reason for row, reason in colds.reasons(flow, cold).items()},
        checks={at[flow.rows[start][-1]]: name for start, name in checks.items()},
        callees={at[row]: call for row, call in flow.calls.items()},
        traps={at[flow.rows[start][-1]]: at[row] for start, row in traps.items() if row},
    )
