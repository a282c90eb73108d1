"""Why a loop is scalar. A product JVM does not log that, so it is inferred from the loop's facts.

Each rule gives a fact about the code that is known to stop C2's vectoriser, on that JDK. Where
none applies there is no answer.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.calls import ALLOCATION, LOCKING, RANGE_CHECK
from hsdisctl.analysis.loops import accesses, recurrences
from hsdisctl.analysis.loops.accesses import Neighbours
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.roles import LoopFamily
from hsdisctl.analysis.loops.values import Value, origins
from hsdisctl.analysis.machine import JitSettings

Id = Literal[
    "flag", "call", "allocation", "barrier", "not-counted", "indirect-index", "range-check",
    "branch", "dependence", "stride", "overlap", "operation", "few-iterations", "large-body",
    "reduction",
]  # fmt: skip

_SWITCHES = {"UseSuperWord": "false", "MaxVectorSize": "0", "LoopUnrollLimit": "0"}
_JAVAS_OWN = ("unstable if", "unstable fused if", "unreached", "exception", "rare path")
_LARGE_BODY = 45
_SMALL_BODY = 14
"""Instructions for one iteration. C2 unrolls up to 60 nodes of its graph."""
_NARROWEST_VECTOR = 16
"""Bytes, on any CPU."""
_MIXES_SIZES = 19
_FOLDS_ANY_OFFSET = 21
_SHORTENS_VECTORS = 22
_CHECKS_OVERLAP = 26
_WEIGHS_REDUCTIONS = 26
"""The first JDKs whose vectoriser does these things."""


class Blocker(Struct, frozen=True):
    id: Id
    variant: str = ""
    """Which of several ways it is in the way."""
    subject: str = ""
    """The flag, method or barrier."""


def find_obstacles(main: LoopBody, family: LoopFamily, machine: JitSettings) -> tuple[Blocker, ...]:
    if machine.compiler != "c2":
        return ()
    if switches := [name for name, off in _SWITCHES.items() if machine.flags.get(name) == off]:
        name, off = switches[0], _SWITCHES[switches[0]]
        return (Blocker("flag", subject=f"-XX:-{name}" if off == "false" else f"-XX:{name}={off}"),)
    # These bring branches and accesses of their own, which are not the program's to mend.
    if (foreign := tuple(_foreign_work(main))) or main.inner:
        has_check = RANGE_CHECK in main.checks
        return (*foreign, Blocker("range-check")) if has_check else foreign
    # A post loop shows one iteration plainly.
    copies = (each for each in family if family[each] in ("main", "post"))
    single = min(copies, key=lambda each: abs(each.counter.step) if each.counter else 0)
    found = [*_in_control(main, machine), *_in_data(single, machine)]
    return tuple(dict.fromkeys(found or _unprofitable(main, single, machine)))


def _foreign_work(loop: LoopBody) -> Iterator[Blocker]:
    purposes = {call.name for call in loop.flow.calls_in(loop.cycle.own_blocks)}
    if names := [call.name for call in loop.calls if call.is_usual]:
        yield Blocker("call", subject=names[0])
    if ALLOCATION in purposes:
        yield Blocker("allocation")
    elif LOCKING in purposes:
        yield Blocker("barrier", subject="lock")
    elif loop.barriers:
        yield Blocker("barrier", subject=loop.barriers[0])


def _in_control(loop: LoopBody, machine: JitSettings) -> Iterator[Blocker]:
    flow, counter = loop.flow, loop.counter
    if loop.polls and (not counter or loop.stride(counter.limit) != Value()):
        yield Blocker("not-counted")
    elif loop.polls and counter and flow.code.operations[loop.test_of(counter.block)].bits == 64:
        yield Blocker("not-counted", "long")
    if any(map(loop.is_indirect, loop.accesses)):
        yield Blocker("indirect-index")
    if RANGE_CHECK in loop.checks:
        yield Blocker("range-check")

    branching = [x for x in loop.blocks if flow.last(x).control == "branch"]
    if counter and not _has_jits_branches(loop, branching):
        yield from _in_branches(loop, [x for x in branching if x != counter.block], machine)


def _has_jits_branches(loop: LoopBody, branching: list[int]) -> bool:
    """Its code for a division or a cast has some, and that for Math.max three on one test."""
    sharing = Counter(map(loop.test_of, branching)).values()
    has_operation = any(each.action in ("divide", "convert") for each in loop.operations)
    return has_operation or max(sharing, default=0) > 2


def _in_branches(loop: LoopBody, branching: list[int], machine: JitSettings) -> Iterator[Blocker]:
    checks = loop.path.checks
    if any(not loop.exits(x) and x not in checks for x in branching):
        yield Blocker("branch", "if")
    elif any(loop.exits(x) and _rereads_limit(loop, x) for x in branching if x not in checks):
        yield Blocker("not-counted")
    elif any(loop.exits(x) and checks.get(x, _JAVAS_OWN[0]) in _JAVAS_OWN for x in branching):
        yield Blocker("branch", "exit")
    elif machine.is_before(_WEIGHS_REDUCTIONS) and any(_chooses(loop, row) for row in loop.rows):
        yield Blocker("branch", "select")


def _rereads_limit(loop: LoopBody, block: int) -> bool:
    """C2 may count such a loop by a range check, and keep the program's test as a way out."""
    _, compared = loop.values.tested_by(loop.flow.rows[block][-1])
    loads = [x for each in compared for x in loop.within(each.symbols) if x.kind == "loaded"]
    return any(map(loop.moves, compared)) and any(
        loop.stride(x.inputs[0]) == Value() for x in loads
    )


def _chooses(loop: LoopBody, row: int) -> bool:
    """Whether it is a conditional move on the loop's data, other than a minimum or maximum."""
    operation = loop.flow.code.operations[row]
    if operation.action != "select" or operation.uses_vector_registers:
        return False
    _, compared = loop.values.tested_by(row)
    is_data = any(each.kind == "loaded" for each in loop.within(origins(compared, loop.computes)))
    is_extreme = len(compared) == 2 and not set(compared).isdisjoint(loop.values.sources[row][:-1])
    return is_data and not is_extreme


def _in_data(loop: LoopBody, machine: JitSettings) -> Iterator[Blocker]:
    pairs = list(accesses.neighbours(loop))
    if any(each.is_same_array and _leads_closely(each, machine) for each in pairs):
        yield Blocker("dependence", "memory")
    elif "dependence" in recurrences.kinds(loop):
        yield Blocker("dependence", "variable")
    if pattern := accesses.irregularity(loop):
        yield Blocker("stride", pattern)
    elif machine.is_before(_MIXES_SIZES) and accesses.mixes_sizes(loop):
        yield Blocker("operation", "sizes")
    elif machine.is_before(_CHECKS_OVERLAP) and any(_may_overlap(x, machine) for x in pairs):
        yield Blocker("overlap")
    if any(x.action == "divide" and not x.uses_vector_registers for x in loop.operations):
        yield Blocker("operation", "division")


def _leads_closely(pair: Neighbours, machine: JitSettings) -> bool:
    """Whether the load would read what the store has written within one vector."""
    vector = _NARROWEST_VECTOR if machine.is_before(_SHORTENS_VECTORS) else 2 * pair.size
    return 0 < (pair.distance or 0) < vector


def _may_overlap(pair: Neighbours, machine: JitSettings) -> bool:
    if pair.distance is None:
        return True
    if pair.distance < 0:
        return machine.is_before(_FOLDS_ANY_OFFSET) and -pair.distance < _NARROWEST_VECTOR
    return not pair.is_same_array and _leads_closely(pair, machine)


def _unprofitable(main: LoopBody, single: LoopBody, machine: JitSettings) -> Iterator[Blocker]:
    """Nothing forbids vectors, but C2 did not unroll the loop, or saw no gain."""
    moving = [each for each in single.accesses if single.moves(each.address)]
    if not main.counter or not single.counter or not moving or main.polls:
        return
    copies = main.counter.step // single.counter.step
    size = len(main.rows) // max(copies, 1)
    kinds = recurrences.kinds(single)
    only_folds = len({each.address.terms for each in moving}) == 1
    only_folds &= all(each.stored is None for each in moving)
    if (room := machine.number("MaxVectorSize")) and all(room < 2 * each.size for each in moving):
        yield Blocker("flag", subject=f"-XX:MaxVectorSize={room}")
    elif copies == 1 and size >= _LARGE_BODY:
        yield Blocker("large-body")
    elif copies <= 2 and copies * size <= _SMALL_BODY and len(moving) * 4 >= size:
        yield Blocker("few-iterations")
    elif only_folds and kinds == {"plain float"}:
        yield Blocker("reduction", "float")
    elif kinds and machine.is_before(9):
        yield Blocker("reduction", "any")
    elif only_folds and kinds == {"plain"} and machine.is_before(_WEIGHS_REDUCTIONS):
        yield Blocker("reduction", "plain")
