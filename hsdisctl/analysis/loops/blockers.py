"""Vectorisation blockers: why a loop is scalar. A product JVM does not log that, so it is inferred.

Each rule finds a fact about the code that is known to stop C2's vectoriser on that JDK. Where
none applies there is no answer.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.calls import ALLOCATION, LOCKING, RANGE_CHECK, REMAINDERS
from hsdisctl.analysis.loops import accesses, recurrences
from hsdisctl.analysis.loops.accesses import Neighbours
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.roles import LoopFamily
from hsdisctl.analysis.loops.values import Value
from hsdisctl.model.compilers import Compiler

BlockerId = Literal[
    "flag", "call", "allocation", "barrier", "not-counted", "indirect-index", "range-check",
    "branch", "dependence", "stride", "overlap", "operation", "few-iterations", "large-body",
    "reduction",
]  # fmt: skip

_SWITCHES = {"UseSuperWord": "false", "MaxVectorSize": "0", "LoopUnrollLimit": "0"}
_PROGRAM_EXITS = ("unstable if", "unstable fused if", "unreached", "exception", "rare path")
"""Why an exit is cold, when it is the program's branch and not a check of the JVM's."""
_LARGE_BODY = 45
_SMALL_BODY = 14
"""Instructions for one iteration. C2 unrolls up to 60 nodes of its graph."""
_NARROWEST_VECTOR = 16
"""Bytes, on any CPU."""
_HAS_REDUCTIONS = 9
_MIXES_SIZES = 19
_FOLDS_ANY_OFFSET = 21
_SHORTENS_VECTORS = 22
_CHECKS_OVERLAP = 26
_WEIGHS_REDUCTIONS = 26
_CASTS_SUBWORDS = 27
"""The first JDKs whose vectoriser does these things."""


class JitSettings(Struct, frozen=True):
    compiler: Compiler
    jdk: int | None
    """The feature release."""
    flags: Mapping[str, str]

    @property
    def vector_bytes(self) -> int | None:
        size = self.flags.get("MaxVectorSize", "")
        return int(size) or None if size.isdecimal() else None

    def is_before(self, release: int) -> bool:
        """False if the release is not known."""
        return self.jdk is not None and self.jdk < release


class Blocker(Struct, frozen=True):
    id: BlockerId
    variant: str = ""
    """Picks the message, where an id has several."""
    subject: str = ""
    """The flag, method or barrier."""


def find_blockers(main: LoopBody, family: LoopFamily, settings: JitSettings) -> tuple[Blocker, ...]:
    if not settings.compiler.has_superword or not any(map(accesses.walks_numbers, family)):
        return ()
    if switches := [name for name, off in _SWITCHES.items() if settings.flags.get(name) == off]:
        name, off = switches[0], _SWITCHES[switches[0]]
        return (Blocker("flag", subject=f"-XX:-{name}" if off == "false" else f"-XX:{name}={off}"),)
    # Calls, allocations and barriers add branches and accesses, which would give false reasons.
    if (runtime := tuple(_runtime_blockers(main))) or main.inner:
        has_check = RANGE_CHECK in main.checks
        return (*runtime, Blocker("range-check")) if has_check else runtime
    # Data flow is clearest in the copy that is least unrolled.
    copies = (each for each in family if family[each] in ("main", "post"))
    single = min(copies, key=lambda each: abs(each.iv.step) if each.iv else 0)
    found = [*_control_blockers(main, settings), *_data_blockers(single, settings)]
    return tuple(dict.fromkeys(found or _unprofitable(main, single, settings)))


def _runtime_blockers(loop: LoopBody) -> Iterator[Blocker]:
    purposes = {call.name for call in loop.cfg.calls_in(loop.cfg_loop.own_blocks)}
    if name := next((call.full_name for call in loop.calls if call.is_usual), None):
        if loop.may_skip_calls:  # the code does not tell whether that side ever runs
            yield Blocker("branch", "call", name)
        else:
            yield Blocker("call", "remainder" if name in REMAINDERS.values() else "", name)
    if ALLOCATION in purposes:
        yield Blocker("allocation")
    elif LOCKING in purposes:
        yield Blocker("barrier", subject="lock")
    elif loop.barriers:
        yield Blocker("barrier", subject=loop.barriers[0])


def _control_blockers(loop: LoopBody, settings: JitSettings) -> Iterator[Blocker]:
    cfg, iv = loop.cfg, loop.iv
    if loop.polls and (not iv or loop.stride(iv.limit) != Value()):
        yield Blocker("not-counted")
    elif loop.polls and iv and cfg.code.operations[loop.test_of(iv.block)].bits == 64:
        yield Blocker("not-counted", "long")
    if any(map(loop.is_indirect, loop.accesses)):
        yield Blocker("indirect-index")
    if RANGE_CHECK in loop.checks:
        yield Blocker("range-check")

    branching = [x for x in loop.blocks if cfg.last(x).control == "branch"]
    if iv and not _has_generated_branches(loop, branching):
        yield from _branch_blockers(loop, [x for x in branching if x != iv.block], settings)


def _has_generated_branches(loop: LoopBody, branching: list[int]) -> bool:
    """The JIT adds branches to a division or a cast, and for Math.max three on one test."""
    sharing = Counter(map(loop.test_of, branching)).values()
    has_operation = any(each.action in ("divide", "convert") for each in loop.operations)
    return has_operation or max(sharing, default=0) > 2


def _branch_blockers(
    loop: LoopBody, branching: list[int], settings: JitSettings
) -> Iterator[Blocker]:
    checks, leaving = loop.path.checks, list(filter(loop.exits, branching))
    if any(x not in leaving and x not in checks for x in branching):
        yield Blocker("branch", "if")
    elif any(_rereads_limit(loop, x) for x in leaving if x not in checks):
        yield Blocker("not-counted")
    elif any(x not in checks or checks[x] in _PROGRAM_EXITS for x in leaving):
        yield Blocker("branch", "exit")
    elif settings.is_before(_WEIGHS_REDUCTIONS) and any(
        _is_data_select(loop, index) for index in loop.indexes
    ):
        yield Blocker("branch", "select")


def _rereads_limit(loop: LoopBody, block: int) -> bool:
    """Whether this exit compares the induction variable with a limit that is loaded each time."""
    compared = loop.values.compared_at(block)
    loads = [x for each in compared for x in each.symbols if x.kind == "loaded" and loop.holds(x)]
    is_reloaded = any(loop.stride(x.inputs[0]) == Value() for x in loads)
    return is_reloaded and any(map(loop.moves, compared))


def _is_data_select(loop: LoopBody, index: int) -> bool:
    """Whether it is a conditional move on the loop's data, other than a minimum or maximum."""
    operation = loop.cfg.code.operations[index]
    if operation.action != "select" or operation.uses_vector_registers:
        return False
    _, compared = loop.values.tested_by(index)
    is_data = any(each.kind == "loaded" for each in loop.feeding(compared))
    is_extreme = len(compared) == 2 and any(x in compared for x in loop.values.sources[index][:-1])
    return is_data and not is_extreme


def _data_blockers(loop: LoopBody, settings: JitSettings) -> Iterator[Blocker]:
    pairs = list(accesses.neighbours(loop))
    if any(each.is_same_array and _overlaps_in_one_vector(each, settings) for each in pairs):
        yield Blocker("dependence", "memory")
    elif "dependence" in recurrences.kinds(loop):
        yield Blocker("dependence", "variable")
    if pattern := accesses.irregularity(loop):
        yield Blocker("stride", pattern)
    elif settings.is_before(_MIXES_SIZES) and accesses.mixes_sizes(loop):
        yield Blocker("operation", "sizes")
    elif settings.is_before(_CHECKS_OVERLAP) and any(_may_overlap(x, settings) for x in pairs):
        yield Blocker("overlap")
    if any(x.action == "divide" and not x.uses_vector_registers for x in loop.operations):
        yield Blocker("operation", "division")


def _overlaps_in_one_vector(pair: Neighbours, settings: JitSettings) -> bool:
    """Whether the load would read what the store has written within one vector."""
    vector = _NARROWEST_VECTOR if settings.is_before(_SHORTENS_VECTORS) else 2 * pair.size
    return 0 < (pair.distance or 0) < vector


def _may_overlap(pair: Neighbours, settings: JitSettings) -> bool:
    if pair.distance is None:
        return True
    if pair.distance < 0:
        return settings.is_before(_FOLDS_ANY_OFFSET) and -pair.distance < _NARROWEST_VECTOR
    return not pair.is_same_array and _overlaps_in_one_vector(pair, settings)


def _unprofitable(main: LoopBody, single: LoopBody, settings: JitSettings) -> Iterator[Blocker]:
    """Nothing forbids vectors, but C2 did not unroll the loop, or saw no gain."""
    moving = [each for each in single.accesses if single.moves(each.address)]
    if not main.iv or not single.iv or not moving or main.polls:
        return
    copies = main.iv.step // single.iv.step
    size = len(main.indexes) // copies
    kinds = recurrences.kinds(single)
    only_folds = len({each.address.terms for each in moving}) == 1
    only_folds &= all(each.stored is None for each in moving)
    if (room := settings.vector_bytes) and all(room < 2 * each.size for each in moving):
        yield Blocker("flag", subject=f"-XX:MaxVectorSize={room}")
    elif copies == 1 and size >= _LARGE_BODY:
        yield Blocker("large-body")
    elif copies <= 2 and copies * size <= _SMALL_BODY and len(moving) * 4 >= size:
        yield Blocker("few-iterations")
    elif "fused" in kinds:
        yield Blocker("reduction", "fused")
    elif abs(single.iv.step) > 1 and recurrences.float_totals(single) > 1:
        yield Blocker("reduction", "by hand")
    elif only_folds and kinds == {"plain float"}:
        yield Blocker("reduction", "float")
    elif kinds and settings.is_before(_HAS_REDUCTIONS):
        yield Blocker("reduction", "any")
    elif only_folds and kinds == {"plain"} and settings.is_before(_WEIGHS_REDUCTIONS):
        yield Blocker("reduction", "plain")
    elif settings.is_before(_CASTS_SUBWORDS) and accesses.widens_subwords(single):
        yield Blocker("operation", "subwords")
