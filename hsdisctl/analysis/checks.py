"""What the branches on a method's usual path check for."""

from hsdisctl.analysis.calls import RANGE_CHECK, UNNAMED
from hsdisctl.analysis.cold import Cold, tests_thread_flag
from hsdisctl.analysis.flow import Flow
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.isa.model import Register

PERHAPS_RANGE_CHECK = "perhaps a range check"


def find_checks(flow: Flow, cold: Cold) -> dict[int, str]:
    """By block, what the branch at its end checks, if failing it traps or throws.

    An unsigned comparison alone proves nothing: checks that were moved out of a loop have one too.
    """
    loads = (row for row, each in enumerate(flow.code.marks) if _is_index_exception(each))
    places = (each.destination for row in loads for each in flow.code.operations[row].effects)
    exceptions = {each.whole for each in places if isinstance(each, Register)}
    checks = {}
    for block in flow.rows.keys() - cold.blocks:
        branch, successors = flow.last(block), flow.successors[block]
        if branch.control != "branch" or not cold.slow_paths.keys().isdisjoint(successors):
            continue
        exits = [cold.exits[each] for each in successors if each in cold.exits]
        traps = any(flow.trap_after(each) is not None for each in successors if each in cold.exits)
        if branch.is_unsigned and exceptions and not traps and exits != ["safepoint"]:
            if any(_throws(flow, each, exceptions) for each in successors):
                checks[block] = RANGE_CHECK
            elif not _is_javas_own(flow, block):
                checks[block] = PERHAPS_RANGE_CHECK
        elif branch.is_unsigned and (UNNAMED in exits or (not traps and _is_obscure(flow, block))):
            checks[block] = PERHAPS_RANGE_CHECK
        elif exits:
            checks[block] = exits[0]
    return checks


def _is_obscure(flow: Flow, block: int) -> bool:
    """Whether it leads to undecoded bytes, or to an object that a live JVM has since moved."""
    marks = (flow.code.marks[row] for row in flow.rows_in(flow.successors[block]))
    has_moved = any(each.relocation == "oop" and not each.referent for each in marks)
    return has_moved or not flow.is_decoded(flow.successors[block][-1:])


def _is_javas_own(flow: Flow, block: int) -> bool:
    """C2 folds `low <= x && x <= high` into one unsigned comparison with a constant."""
    comparisons = [each for each in flow.operations_in([block]) if each.action == "compare"]
    is_constant = bool(comparisons) and comparisons[-1].constant is not None
    return is_constant and flow.code.marks[flow.rows[block][-1]].bytecode.startswith("if")


def _is_index_exception(marks: Annotations) -> bool:
    """Once a check has often failed, C2 compiles it to throw a ready-made exception."""
    return marks.relocation == "oop" and "IndexOutOf" in marks.referent


def _throws(flow: Flow, block: int, exceptions: set[str]) -> bool:
    """The exception is loaded here, or is in a register already. A GC barrier may come first."""
    path = list(flow.straight_from(block))
    if tests_thread_flag(flow, path[-1]):
        path.append(flow.successors[path[-1]][0])
    fields = (each.memory for each in flow.operations_in(path))
    clears_message = any(
        x and x.base and not x.index and x.base.whole in exceptions for x in fields
    )
    return clears_message or any(
        _is_index_exception(flow.code.marks[x]) for x in flow.rows_in(path)
    )
