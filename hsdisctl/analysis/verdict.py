"""All that can be worked out from a code blob."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from hsdisctl.analysis.barriers import find_barriers
from hsdisctl.analysis.calls import ALLOCATION, LOCKING, Call, CalleeFinder, StubNames, find_calls
from hsdisctl.analysis.checks import find_checks
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.cold import cold_reasons, find_cold
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.loops.blockers import JitSettings
from hsdisctl.analysis.loops.verdicts import Loop, find_loops
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.listing import CodeBlob
from hsdisctl.model.recording import Jvm
from hsdisctl.model.stack import Stack


class SlowPathSite(Struct, frozen=True):
    """An allocation or a lock that is still in the code. Unrolling makes several of one."""

    address: int
    """Of the call on its slow path."""
    type: str | None
    stack: Stack


class Verdict(Struct, frozen=True, dict=True):
    """Its mappings are by an instruction's address. What it lists is on the usual path."""

    blob: CodeBlob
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
    allocations: tuple[SlowPathSite, ...] = ()
    locks: tuple[SlowPathSite, ...] = ()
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

    @property
    def usual_callees(self) -> tuple[str, ...] | None:
        """The `calls`, each with its class where that is known."""
        if self.calls is None:
            return None
        usual = (call for at, call in self.callees.items() if call.is_usual and at not in self.cold)
        return tuple(call.full_name for call in usual if call.name in self.calls)

    @cached_property
    def padding(self) -> frozenset[int]:
        code = Code(self.blob)
        return frozenset(
            x.address for index, x in enumerate(code.instructions) if code.is_padding(index)
        )

    @cached_property
    def stacks(self) -> dict[int, Stack]:
        code = self.blob.instructions
        return {each.address: x for each, x in zip(code, self.blob.stacks(), strict=True)}

    @cached_property
    def _loops(self) -> dict[int, Loop]:
        return {at: loop for loop in self.loops for at in loop.addresses | loop.slow_addresses}


def analyse(
    blob: CodeBlob,
    jvm: Jvm,
    stub_at: StubNames = lambda address: None,
    callee_at: CalleeFinder = lambda stack, name: None,
) -> Verdict:
    """`stub_at` names the JVM's own code, as `Recording.stub_at` does."""
    jdk = (parse_version(jvm.release or "") or (None,))[0]
    code = Code(blob)
    if not (code.isa and code.isa.has_verdicts) or not code.jit.is_hotspot:
        return Verdict(blob, jdk)
    cfg = ControlFlowGraph(code, find_calls(code, jdk, stub_at, callee_at))
    cold = find_cold(cfg, jdk)
    checks = find_checks(cfg, cold)
    returning = sorted(cfg.reachable - cold.exits.keys())
    at = [each.address for each in blob.instructions]

    def sites(purpose: str) -> tuple[SlowPathSite, ...]:
        indexes = (index for index in cfg.indexes_in(returning) if index in cfg.calls)
        calls = ((at[index], cfg.calls[index]) for index in indexes)
        return tuple(SlowPathSite(pc, x.type, x.stack) for pc, x in calls if x.name == purpose)

    failures = ((x, each) for x in checks for each in cfg.successors[x] if each in cold.exits)
    traps = {start: cfg.trap_after(failure) for start, failure in failures}
    usual = cfg.calls_in(each for each in returning if each not in cold.blocks)
    return Verdict(
        blob,
        jdk,
        is_followed=True,
        is_decoded=cfg.is_decoded(cfg.reachable) and not blob.lost_bytes,
        loops=find_loops(cfg, cold, checks, JitSettings(code.jit, jdk, jvm.flags)),
        calls=tuple(call.name for call in usual if call.is_usual),
        barriers=find_barriers(cfg, cold, returning),
        allocations=sites(ALLOCATION),
        locks=sites(LOCKING),
        cold={at[index]: reason for index, reason in cold_reasons(cfg, cold).items()},
        checks={at[cfg.last_index(start)]: name for start, name in checks.items()},
        callees={at[index]: call for index, call in cfg.calls.items()},
        traps={at[cfg.last_index(start)]: at[index] for start, index in traps.items() if index},
    )
