"""All that can be worked out from a block of code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from hsdisctl.analysis import flow as flows
from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.checks import find_checks
from hsdisctl.analysis.cold import Cold, find_cold
from hsdisctl.analysis.flow import Flow
from hsdisctl.analysis.loops import Judge, Loop
from hsdisctl.explain.annotate import annotate
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.listing import Block
from hsdisctl.recording.model import Jvm


@dataclass(frozen=True)
class Verdict:
    """Its mappings are by an instruction's address."""

    block: Block
    jdk: int | None
    """The feature release that compiled it."""
    is_followed: bool = False
    """False where hsdisctl cannot follow the code: on other CPUs, and on OpenJ9."""
    is_decoded: bool = True
    """False if bytes that were not decoded may hide a branch or a loop."""
    loops: tuple[Loop, ...] = ()
    calls: tuple[str, ...] | None = None
    """A name for each call on the method's usual path."""
    cold: Mapping[int, str] = field(default_factory=dict)
    """Why an instruction seldom or never runs."""
    checks: Mapping[int, str] = field(default_factory=dict)
    """What a branch checks."""
    callees: Mapping[int, Call] = field(default_factory=dict)
    traps: Mapping[int, int] = field(default_factory=dict)
    """The address of the trap that a branch leads to."""

    def loop_at(self, address: int) -> Loop | None:
        """The innermost loop whose usual path holds the instruction that starts here."""
        return self._loops.get(address)

    @cached_property
    def _loops(self) -> dict[int, Loop]:
        return {address: loop for loop in self.loops for address in loop.addresses}


def analyse(
    block: Block, jvm: Jvm, stub_at: Callable[[int], str | None] = lambda address: None
) -> Verdict:
    """`stub_at` names the JVM's own code, as `Recording.stub_at` does."""
    jdk = (parse_version(jvm.release or "") or (None,))[0]
    if block.cpu not in flows.CPUS or block.origin.compiler == "openj9":
        return Verdict(block, jdk)
    vector_bytes = jvm.flags.get("MaxVectorSize")
    annotations = annotate(block, jdk)
    flow = Flow(block, annotations)
    cold = find_cold(flow)
    checks = find_checks(flow, cold)
    sve_bits = 8 * int(vector_bytes) if vector_bytes else None
    judge = Judge(flow, cold, checks, annotations, block.origin.compiler or "c2", sve_bits)
    usual = flow.calls_in(sorted(flow.reachable - cold.blocks))
    traps = {
        flow.last(start).address: flow.code[row].address
        for start in flow.rows
        for successor in flow.successors[start]
        if successor in cold.blocks
        for each in flow.straight_from(successor)
        for row in flow.rows[each]
        if row in flow.calls and flow.calls[row].kind == "trap"
    }
    return Verdict(
        block,
        jdk,
        is_followed=True,
        is_decoded=all(each.certain for each in flow.instructions(flow.reachable)),
        loops=judge.loops(),
        calls=tuple(call.name for call in usual if call.is_usual),
        cold=_reasons(flow, cold, block.origin.osr),
        checks={flow.last(start).address: name for start, name in checks.items()},
        callees={flow.code[row].address: call for row, call in flow.calls.items()},
        traps=traps,
    )


def _reasons(flow: Flow, cold: Cold, is_osr: bool) -> dict[int, str]:
    reasons = {each.address: "stubs" for each in flow.code[flow.stubs :]}
    reason = ""
    for block in sorted(cold.blocks):
        if block < flow.entry:
            reason = "unused entry" if is_osr else "receiver check"
        elif block not in flow.reachable:
            traps = [call.name for call in flow.calls_in([block]) if call.kind == "trap"]
            reason = traps[0] if traps else "exception"
        else:  # the later blocks of a slow path follow its first
            reason = cold.exits.get(block) or cold.slow_paths.get(block) or reason
        reasons |= {each.address: reason for each in flow.instructions([block])}
    return reasons
