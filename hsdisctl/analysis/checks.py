"""What the branches on a method's usual path check for."""

import re
from collections.abc import Iterator

from hsdisctl.analysis.calls import RANGE_CHECK, UNNAMED
from hsdisctl.analysis.cold import Cold, tests_thread_flag
from hsdisctl.analysis.flow import Flow, is_conditional
from hsdisctl.listing import Instruction
from hsdisctl.listing.marks import bytecode_of

PERHAPS_RANGE_CHECK = "perhaps a range check"

_UNSIGNED_BRANCH = re.compile(r"jn?[ab]e?|jn?c|b\.(?:hs|lo|hi|ls|cs|cc)")


def find_checks(flow: Flow, cold: Cold) -> dict[int, str]:
    """By block, what the branch at its end checks, if failing it traps or throws.

    An unsigned comparison alone proves nothing: checks that were moved out of a loop have one too.
    """
    exceptions = [each for each in flow.code if _loads_index_exception(each)]
    registers = {operation.operands[0] for operation in flow.operations(exceptions)}
    checks = {}
    for block in flow.rows.keys() - cold.blocks:
        branch, successors = flow.last(block), flow.successors[block]
        if not is_conditional(branch) or not cold.slow_paths.keys().isdisjoint(successors):
            continue
        paths = [list(flow.straight_from(successor)) for successor in successors]
        traps = [call for path in paths for call in flow.calls_in(path) if call.kind == "trap"]
        exits = [cold.exits[successor] for successor in successors if successor in cold.exits]
        is_unsigned = _UNSIGNED_BRANCH.fullmatch(branch.mnemonic)
        if is_unsigned and registers and not (traps and exits) and exits != ["safepoint"]:
            if any(_throws(flow, path, registers) for path in paths):
                checks[block] = RANGE_CHECK
            elif not _is_javas_own(flow, block):
                checks[block] = PERHAPS_RANGE_CHECK
        elif is_unsigned and (UNNAMED in exits or not all(_certainties(flow, paths[-1]))):
            checks[block] = PERHAPS_RANGE_CHECK
        elif exits:
            checks[block] = exits[0]
    return checks


def _is_javas_own(flow: Flow, block: int) -> bool:
    """C2 folds `low <= x && x <= high` into one unsigned comparison with a constant."""
    *before, branch = flow.instructions([block])
    comparisons = [each for each in flow.operations(before) if each.mnemonic == "cmp"]
    is_constant = bool(comparisons) and comparisons[-1].constant is not None
    return is_constant and bytecode_of(branch).startswith("if")


def _loads_index_exception(instruction: Instruction) -> bool:
    """Once a check has often failed, C2 compiles it to throw a ready-made exception."""
    return any(text.startswith("{oop") and "IndexOutOf" in text for text in instruction.comments)


def _throws(flow: Flow, path: list[int], registers: set[str]) -> bool:
    """The exception is loaded here, or was before the loop. A GC barrier may come first."""
    if tests_thread_flag(flow, path[-1]):
        path = [*path, flow.successors[path[-1]][0]]
    code = flow.instructions(path)
    fields = (re.fullmatch(r"\[(\w+)[+,]\d+\]", each.memory) for each in flow.operations(code))
    clears_message = any(field and field[1] in registers for field in fields)
    return clears_message or any(map(_loads_index_exception, code))


def _certainties(flow: Flow, path: list[int]) -> Iterator[bool]:
    return (each.certain for each in flow.instructions(path))
