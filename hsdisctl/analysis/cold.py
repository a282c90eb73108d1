"""The code that seldom or never runs, and what each part of it is for."""

from dataclasses import dataclass

from hsdisctl.analysis.calls import INTO_JVM, UNNAMED
from hsdisctl.analysis.flow import Flow
from hsdisctl.analysis.graphs import reach
from hsdisctl.isa.model import Operation

COLLECTOR = "GC barrier"

_LARGEST_SLOW_PATH = 24
"""Blocks."""
_LONGEST_TEST = 6
"""Instructions."""
_SMALLEST_REGION = 18
"""Bits of an address."""


@dataclass(frozen=True)
class Cold:
    exits: dict[int, str]
    """Blocks that never get back to a loop or a return, each with the reason."""
    slow_paths: dict[int, str]
    """The first blocks of detours through the VM, each with its purpose."""
    blocks: frozenset[int]
    """Both of these in full, and whatever the entry does not lead to."""


def find_cold(flow: Flow) -> Cold:
    goals = [block for block in flow.reachable if _is_goal(flow, block)]
    goals += [*(cycle.header for cycle in flow.cycles), *flow.guessed]
    # A method that can only throw or trap has nothing else to show.
    hot = reach(goals, flow.predecessors) or set(flow.reachable)
    exits = {block: _exit_reason(flow, block) for block in flow.reachable - hot}
    slow_paths = {}
    for block in sorted(hot):
        region = _detour(flow, block, hot)
        if region and (purpose := _purpose(flow, block, region)):
            slow_paths[block] = purpose
            hot -= region
    return Cold(exits, slow_paths, frozenset(flow.rows.keys() - hot))


def _is_goal(flow: Flow, block: int) -> bool:
    """A return, or bytes that might be one."""
    return flow.last(block).control == "return" or not flow.is_decoded([block])


def _exit_reason(flow: Flow, block: int) -> str:
    if (trap := flow.trap_after(block)) is not None:
        return flow.calls[trap].name
    stubs = " ".join(
        flow.code.marks[row].referent for row in flow.rows_in(flow.straight_from(block))
    )
    if "SafepointBlob" in stubs or "polling_page" in stubs:
        return "safepoint"
    return "exception" if "rethrow" in stubs else "rare path"


def _detour(flow: Flow, first: int, hot: set[int]) -> set[int] | None:
    """The blocks that only `first` leads to, if they lie out of line and only jump back."""
    sources = flow.predecessors[first]
    if not sources or any(flow.rows[source].stop == first for source in sources):
        return None
    region = {first}
    while len(region) <= _LARGEST_SLOW_PATH:
        leaving = {each for block in region for each in flow.successors[block]} - region
        enclosed = {b for b in leaving if b > first and region.issuperset(flow.predecessors[b])}
        if not enclosed:
            comes_back = leaving and all(block < first for block in leaving)
            return region if comes_back and region <= hot else None
        region |= enclosed
    return None


def _purpose(flow: Flow, first: int, region: set[int]) -> str | None:
    """None for the program's own code, even if that has slow paths within it."""
    calls = flow.calls_in(region)
    if not calls or any(tests_thread_flag(flow, block) for block in region):
        return None
    is_guarded = all(
        tests_thread_flag(flow, block) or _tests_heap_region(flow, block)
        for block in flow.predecessors[first]
    )
    is_unnamed = all(call.name in (INTO_JVM, UNNAMED) for call in calls)
    if all(call.kind == "collector" for call in calls) or (is_unnamed and is_guarded):
        return COLLECTOR
    if all(call.name == INTO_JVM for call in calls):
        return INTO_JVM
    is_straight = all(len(flow.successors[block]) == 1 for block in region)
    return calls[0].name if is_straight and [call.kind for call in calls] == ["runtime"] else None


def _tests_heap_region(flow: Flow, block: int) -> bool:
    """Shenandoah shifts an address to a region's number, and looks up whether that is moving."""
    last = _ending(flow, block)
    shifts = (each.constant or 0 for each in last if each.action == "shift")
    reads_byte = any(each.memory and each.memory.size == 1 for each in last)
    return reads_byte and max(shifts, default=0) >= _SMALLEST_REGION


def tests_thread_flag(flow: Flow, block: int) -> bool:
    """How a collector's barrier asks whether it has work to do."""
    return flow.last(block).control == "branch" and any(
        (memory := each.memory)
        and memory.area == "thread"
        and (memory.size == 1 or each.action == "test")
        for each in _ending(flow, block)
    )


def _ending(flow: Flow, block: int) -> list[Operation]:
    return [flow.code.operations[row] for row in flow.rows[block][-_LONGEST_TEST:]]


def reasons(flow: Flow, cold: Cold) -> dict[int, str]:
    """By row, why each cold instruction is cold."""
    found = dict.fromkeys(range(flow.stubs, len(flow.code)), "stubs")
    reason = ""
    for block in sorted(cold.blocks):
        if block < flow.entry:
            reason = "unused entry" if flow.code.block.origin.osr else "receiver check"
        elif block not in flow.reachable:
            traps = [call.name for call in flow.calls_in([block]) if call.kind == "trap"]
            reason = traps[0] if traps else "exception"
        else:  # the later blocks of a slow path follow its first
            reason = cold.exits.get(block) or cold.slow_paths.get(block) or reason
        found |= dict.fromkeys(flow.rows[block], reason)
    return found
