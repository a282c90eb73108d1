"""The code that seldom or never runs, and what each part of it is for."""

from collections.abc import Callable

from msgspec import Struct

from hsdisctl.analysis.calls import INTO_JVM, UNNAMED
from hsdisctl.analysis.flow import Flow
from hsdisctl.analysis.graphs import reach
from hsdisctl.model.isa.model import Operation

COLLECTOR = "GC barrier"

_LARGEST_SLOW_PATH = 24
"""Blocks."""
_LONGEST_TEST = 6
"""Instructions."""
_SMALLEST_REGION = 18
"""Bits of an address."""


class Cold(Struct, frozen=True):
    exits: dict[int, str]
    """Blocks that never get back to a loop or a return, each with the reason."""
    slow_paths: dict[int, str]
    """The blocks of detours through the VM, each with its purpose."""
    blocks: frozenset[int]
    """Both of these in full, and whatever the entry does not lead to."""


def find_cold(flow: Flow) -> Cold:
    goals = [block for block in flow.reachable if _is_goal(flow, block)]
    goals += [*(cycle.header for cycle in flow.cycles), *flow.guessed]
    # A method that can only throw or trap has nothing else to show.
    hot = reach(goals, flow.predecessors) or set(flow.reachable)
    exits = {block: _exit_reason(flow, block) for block in flow.reachable - hot}
    slow_paths: dict[int, str] = {}
    for block in sorted(hot):
        found = _collectors_work(flow, block, hot) or _detour(flow, block, hot)
        slow_paths |= found
        hot.difference_update(found)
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


def _collectors_work(flow: Flow, first: int, hot: set[int]) -> dict[int, str]:
    """What runs only when a barrier finds the collector at work, wherever C2 has laid it."""
    sources = flow.predecessors[first]
    if first not in hot or not sources or not all(_enters_barrier(flow, x, first) for x in sources):
        return {}
    region = _enclosed(flow, first, hot.__contains__)
    calls = flow.calls_in(region)
    is_collectors = all(x.kind == "collector" or x.name in (INTO_JVM, UNNAMED) for x in calls)
    return dict.fromkeys(region, COLLECTOR) if calls and is_collectors else {}


def _enters_barrier(flow: Flow, block: int, successor: int) -> bool:
    """A barrier has work to do when what it tests is not zero."""
    branch = flow.last(block)
    falls_through = successor == flow.rows[block].stop
    if branch.condition != ("eq" if falls_through else "ne"):
        return False
    is_zgcs = "zgc-load-barrier" in flow.code.idioms.get(flow.rows[block][-1], ())
    return is_zgcs or tests_thread_flag(flow, block) or _tests_heap_region(flow, block)


def _detour(flow: Flow, first: int, hot: set[int]) -> dict[int, str]:
    """The blocks that lie out of line, call the JVM and only jump back."""
    sources = flow.predecessors[first]
    if not sources or any(flow.rows[source].stop == first for source in sources):
        return {}
    region = _enclosed(flow, first, lambda block: block > first)
    leaving = {each for block in region for each in flow.successors[block]} - region
    comes_back = leaving and max(leaving) < first and region <= hot
    purpose = comes_back and _purpose(flow, region)
    return dict.fromkeys(region, purpose) if purpose else {}


def _enclosed(flow: Flow, first: int, allowed: Callable[[int], bool]) -> set[int]:
    """`first` and the blocks that only it leads to. None, if they are too many for a slow path."""
    region = {first}
    while len(region) <= _LARGEST_SLOW_PATH:
        leaving = {each for block in region for each in flow.successors[block]} - region
        more = {x for x in leaving if allowed(x) and region.issuperset(flow.predecessors[x])}
        if not more:
            return region
        region |= more
    return set()


def _purpose(flow: Flow, region: set[int]) -> str | None:
    """None for the program's own code, even if that has slow paths within it."""
    calls = flow.calls_in(region)
    if not calls or any(tests_thread_flag(flow, block) for block in region):
        return None
    if all(call.kind == "collector" for call in calls):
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
    for block in sorted(cold.blocks):
        if block < flow.entry:
            reason = "unused entry" if flow.code.block.origin.osr else "receiver check"
        elif block not in flow.reachable:
            traps = [call.name for call in flow.calls_in([block]) if call.kind == "trap"]
            reason = traps[0] if traps else "exception"
        else:
            reason = cold.exits.get(block) or cold.slow_paths[block]
        found |= dict.fromkeys(flow.rows[block], reason)
    return found
