"""What the branches on a method's usual path check for."""

from hsdisctl.analysis.calls import RANGE_CHECK, TRAP, UNNAMED
from hsdisctl.analysis.cold import Cold, tests_thread_flag
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.isa.model import Register

PERHAPS_RANGE_CHECK = "perhaps a range check"


def find_checks(cfg: ControlFlowGraph, cold: Cold) -> dict[int, str]:
    """By block, what the branch at its end checks, if failing it traps or throws.

    An unsigned comparison alone proves no range check: a loop's predicates have one too.
    """
    loads = (index for index, each in enumerate(cfg.code.annotations) if _is_index_exception(each))
    places = (each.destination for index in loads for each in cfg.code.operations[index].effects)
    exceptions = {each.whole for each in places if isinstance(each, Register)}
    checks = {}
    for block in cfg.blocks.keys() - cold.blocks:
        branch, successors = cfg.last(block), cfg.successors[block]
        if branch.control != "branch":
            continue
        if cfg.code.jit.has_snippets and any(_makes_index_exception(cfg, x) for x in successors):
            checks[block] = RANGE_CHECK
            continue
        if not cold.slow_paths.keys().isdisjoint(successors):
            continue
        exits = [cold.exits[each] for each in successors if each in cold.exits]
        traps = any(cfg.trap_after(each) is not None for each in successors if each in cold.exits)
        if branch.is_unsigned and exceptions and not traps and exits != ["safepoint"]:
            if any(_throws(cfg, each, exceptions) for each in successors):
                checks[block] = RANGE_CHECK
            elif not _is_folded_range_test(cfg, block):
                checks[block] = PERHAPS_RANGE_CHECK
        elif branch.is_unsigned and _may_hide_range_check(cfg, block, exits, traps):
            checks[block] = PERHAPS_RANGE_CHECK
        elif exits:
            checks[block] = exits[0]
    return checks


def _makes_index_exception(cfg: ControlFlowGraph, block: int) -> bool:
    """Once a check has failed, Graal calls a stub for the exception in place of a trap."""
    calls = cfg.calls_in(cfg.straight_from(block))
    return any((each.kind, each.name) == ("runtime", RANGE_CHECK) for each in calls)


def _may_hide_range_check(cfg: ControlFlowGraph, block: int, exits: list[str], traps: bool) -> bool:
    has_unread_reason = cfg.code.jit.has_snippets and TRAP in exits
    return UNNAMED in exits or has_unread_reason or (not traps and _is_obscure(cfg, block))


def _is_obscure(cfg: ControlFlowGraph, block: int) -> bool:
    """Whether it leads to undecoded bytes, or to an object that a live JVM has since moved."""
    annotations = (cfg.code.annotations[index] for index in cfg.indexes_in(cfg.successors[block]))
    has_moved = any(each.relocation == "oop" and not each.referent for each in annotations)
    return has_moved or not cfg.is_decoded(cfg.successors[block][-1:])


def _is_folded_range_test(cfg: ControlFlowGraph, block: int) -> bool:
    """C2 folds the program's `low <= x && x <= high` into one unsigned comparison."""
    comparisons = [each for each in cfg.operations_in([block]) if each.action == "compare"]
    is_constant = bool(comparisons) and comparisons[-1].constant is not None
    return is_constant and cfg.code.annotations[cfg.last_index(block)].bytecode.startswith("if")


def _is_index_exception(annotations: Annotations) -> bool:
    """Once a check has often failed, C2 compiles it to throw a ready-made exception."""
    return annotations.relocation == "oop" and "IndexOutOf" in annotations.referent


def _throws(cfg: ControlFlowGraph, block: int, exceptions: set[str]) -> bool:
    """Whether it throws a preallocated index exception. `exceptions` are registers with one."""
    path = list(cfg.straight_from(block))
    if tests_thread_flag(cfg, path[-1]):  # a GC barrier may come first
        path.append(cfg.successors[path[-1]][0])
    fields = (each.memory for each in cfg.operations_in(path))
    bases = {each.base.whole for each in fields if each and each.base and not each.index}
    clears_message = not bases.isdisjoint(exceptions)
    annotations = (cfg.code.annotations[index] for index in cfg.indexes_in(path))
    return clears_message or any(map(_is_index_exception, annotations))
