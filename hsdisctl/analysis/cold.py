"""The code that seldom or never runs, and what each part of it is for."""

from collections.abc import Callable

from msgspec import Struct

from hsdisctl.analysis import traps
from hsdisctl.analysis.calls import INTO_JVM, UNNAMED
from hsdisctl.analysis.flow import ControlFlowGraph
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
    """All cold blocks: the exits, the slow paths, and those that the entry does not lead to."""


def find_cold(cfg: ControlFlowGraph, jdk: int | None) -> Cold:
    goals = [block for block in cfg.reachable if _is_goal(cfg, block)]
    goals += [*(loop.header for loop in cfg.loops), *cfg.guessed]
    # A method that can only throw or trap has nothing else to show.
    hot = reach(goals, cfg.predecessors) or set(cfg.reachable)
    exits = {block: _exit_reason(cfg, block, jdk) for block in cfg.reachable - hot}
    slow_paths: dict[int, str] = {}
    for block in sorted(hot):
        found = _barrier_slow_path(cfg, block, hot) or _out_of_line_slow_path(cfg, block, hot)
        slow_paths |= found
        hot.difference_update(found)
    return Cold(exits, slow_paths, frozenset(cfg.blocks.keys() - hot))


def _is_goal(cfg: ControlFlowGraph, block: int) -> bool:
    """A return, or bytes that might be one."""
    return cfg.last(block).control == "return" or not cfg.is_decoded([block])


def _exit_reason(cfg: ControlFlowGraph, block: int, jdk: int | None) -> str:
    code, path = cfg.code, cfg.indexes_in(cfg.straight_from(block))
    if (call := cfg.trap_after(block)) is not None:
        trap = traps.stored_request(code, path, jdk) if code.jit.has_snippets else None
        return trap.reason.replace("_", " ") if trap and trap.reason else cfg.calls[call].name
    stubs = " ".join(code.annotations[index].referent for index in path)
    if "SafepointBlob" in stubs or "polling_page" in stubs:
        return "safepoint"
    return "exception" if "rethrow" in stubs else "rare path"


def _barrier_slow_path(cfg: ControlFlowGraph, first: int, hot: set[int]) -> dict[int, str]:
    """The blocks from `first` that run only while the GC is active. They may lie in line."""
    sources = cfg.predecessors[first]
    if first not in hot or not sources or not all(_enters_barrier(cfg, x, first) for x in sources):
        return {}
    region = _dominated(cfg, first, hot.__contains__)
    calls = cfg.calls_in(region)
    is_collectors = all(x.kind == "collector" or x.name in (INTO_JVM, UNNAMED) for x in calls)
    return dict.fromkeys(region, COLLECTOR) if calls and is_collectors else {}


def _enters_barrier(cfg: ControlFlowGraph, block: int, successor: int) -> bool:
    """Whether this edge leads to a barrier's slow path, which is taken on a nonzero test."""
    branch = cfg.last(block)
    falls_through = successor == cfg.blocks[block].stop
    if branch.condition != ("eq" if falls_through else "ne"):
        return False
    is_zgcs = "zgc-load-barrier" in cfg.code.idioms.get(cfg.last_index(block), ())
    return is_zgcs or tests_thread_flag(cfg, block) or _tests_heap_region(cfg, block)


def _out_of_line_slow_path(cfg: ControlFlowGraph, first: int, hot: set[int]) -> dict[int, str]:
    """The blocks that lie out of line, call the JVM and only jump back."""
    sources = cfg.predecessors[first]
    if not sources or any(cfg.blocks[source].stop == first for source in sources):
        return {}
    region = _dominated(cfg, first, lambda block: block > first)
    leaving = {each for block in region for each in cfg.successors[block]} - region
    comes_back = leaving and max(leaving) < first and region <= hot
    purpose = comes_back and _purpose(cfg, region)
    return dict.fromkeys(region, purpose) if purpose else {}


def _dominated(cfg: ControlFlowGraph, first: int, allowed: Callable[[int], bool]) -> set[int]:
    """`first` and the blocks that only it leads to. Empty if they are too many for a slow path."""
    region = {first}
    while len(region) <= _LARGEST_SLOW_PATH:
        leaving = {each for block in region for each in cfg.successors[block]} - region
        more = {x for x in leaving if allowed(x) and region.issuperset(cfg.predecessors[x])}
        if not more:
            return region
        region |= more
    return set()


def _purpose(cfg: ControlFlowGraph, region: set[int]) -> str | None:
    """None for the program's own code, even if that has slow paths within it."""
    calls = cfg.calls_in(region)
    if not calls or any(tests_thread_flag(cfg, block) for block in region):
        return None
    if all(call.kind == "collector" for call in calls):
        return COLLECTOR
    if all(call.name == INTO_JVM for call in calls):
        return INTO_JVM
    is_straight = all(len(cfg.successors[block]) == 1 for block in region)
    return calls[0].name if is_straight and [call.kind for call in calls] == ["runtime"] else None


def _tests_heap_region(cfg: ControlFlowGraph, block: int) -> bool:
    """Shenandoah shifts an address to a region's number, and looks up whether that is moving."""
    last = _last_operations(cfg, block)
    shifts = (each.constant or 0 for each in last if each.action == "shift")
    reads_byte = any(each.memory and each.memory.size == 1 for each in last)
    return reads_byte and max(shifts, default=0) >= _SMALLEST_REGION


def tests_thread_flag(cfg: ControlFlowGraph, block: int) -> bool:
    """Whether it branches on a flag of the current thread, as a GC barrier does."""
    return cfg.last(block).control == "branch" and any(
        (memory := each.memory)
        and memory.area == "thread"
        and (memory.size == 1 or each.action == "test")
        for each in _last_operations(cfg, block)
    )


def _last_operations(cfg: ControlFlowGraph, block: int) -> list[Operation]:
    return [cfg.code.operations[index] for index in cfg.blocks[block][-_LONGEST_TEST:]]


def cold_reasons(cfg: ControlFlowGraph, cold: Cold) -> dict[int, str]:
    """By instruction index, why each cold instruction is cold."""
    found = dict.fromkeys(range(cfg.stubs, len(cfg.code)), "stubs")
    for block in sorted(cold.blocks):
        if block < cfg.entry:
            reason = "unused entry" if cfg.code.blob.origin.osr else "receiver check"
        elif block not in cfg.reachable:
            reason = next((x.name for x in cfg.calls_in([block]) if x.kind == "trap"), "exception")
        else:
            reason = cold.exits.get(block) or cold.slow_paths[block]
        found |= dict.fromkeys(cfg.blocks[block], reason)
    return found
