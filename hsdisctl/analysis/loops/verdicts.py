"""A verdict on each loop in the machine code. None always means that the code does not tell."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.calls import ALLOCATION, RANGE_CHECK
from hsdisctl.analysis.checks import PERHAPS_RANGE_CHECK
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import Flow
from hsdisctl.analysis.loops import roles, vectors
from hsdisctl.analysis.loops.blockers import Blocker, find_obstacles
from hsdisctl.analysis.loops.body import LoopBody, UsualPath
from hsdisctl.analysis.loops.positions import place_of
from hsdisctl.analysis.loops.roles import LoopFamily, LoopRole
from hsdisctl.analysis.loops.vectors import Vectors
from hsdisctl.analysis.machine import JitSettings
from hsdisctl.model.stack import Stack


class Loop(Struct, frozen=True):
    """Its figures leave out inner loops, and cold paths."""

    address: int
    place: Stack
    """The Java loop that it came from, as far as the debug information tells."""
    role: LoopRole
    depth: int
    addresses: frozenset[int]
    slow_addresses: frozenset[int]
    """Those of its slow paths, which come back into it."""
    step: int | None = None
    vectors: Vectors = vectors.UNKNOWN
    range_checks: int | None = None
    calls: tuple[str, ...] | None = None
    """A name for each call."""
    barriers: tuple[str, ...] | None = None
    """Each kind once."""
    allocations: int = 0
    why_scalar: tuple[Blocker, ...] = ()
    """Only a scalar main loop has any."""

    @property
    def is_from_java(self) -> bool:
        return self.role not in ("strip", "builtin")


def find_loops(
    flow: Flow, cold: Cold, checks: dict[int, str], machine: JitSettings
) -> tuple[Loop, ...]:
    """In the order of their code, each before its inner loops."""
    if not flow.cycles:
        return ()
    outermost = UsualPath(flow, cold, checks).bodies(flow.cycles)
    casts: dict[LoopBody, tuple[LoopFamily, Stack]] = {}
    for family in roles.families(outermost):
        first = next(iter(family))
        is_builtin = family[first] == "builtin"  # it has a note only at the end of its whole piece
        place = flow.code.stacks[first.cycle.header] if is_builtin else place_of([*family])
        casts |= dict.fromkeys(family, (family, place))

    def nest(body: LoopBody, depth: int, boxing: LoopBody | None) -> Iterator[Loop]:
        family, place = casts[body]
        loop = _judged(body, family[body], place, depth, machine)
        if any(map(vectors.boxes, flow.calls_in(body.cycle.own_blocks))):
            boxing = body
        if boxing and (boxing is body or vectors.fills_box(body, boxing)):
            loop = replace(loop, vectors=vectors.BOXED)
        if loop.role == "main" and loop.vectors == vectors.SCALAR:
            loop = replace(loop, why_scalar=find_obstacles(body, family, machine))
        yield loop
        for inner in body.inner:
            yield from nest(inner, depth + 1, boxing)

    return tuple(loop for body in outermost for loop in nest(body, 0, None))


def _judged(body: LoopBody, role: LoopRole, place: Stack, depth: int, machine: JitSettings) -> Loop:
    flow, own = body.flow, body.cycle.own_blocks
    instructions = flow.code.instructions
    addresses = frozenset(instructions[row].address for row in body.rows)
    loop = Loop(
        instructions[body.cycle.header].address,
        place,
        role,
        depth,
        addresses,
        frozenset(instructions[row].address for row in flow.rows_in(own)) - addresses,
        allocations=sum(call.name == ALLOCATION for call in flow.calls_in(own)),
    )
    if not body.is_followed or flow.code.block.lost_bytes:
        return loop
    are_checks_known = PERHAPS_RANGE_CHECK not in body.checks and machine.compiler != "jvmci"
    return replace(
        loop,
        step=body.counter.step if body.counter and role not in ("outer", "strip") else None,
        vectors=vectors.find_vectors(body, machine.vector_bits),
        range_checks=body.checks.count(RANGE_CHECK) if are_checks_known else None,
        calls=tuple(call.name for call in body.calls if call.is_usual),
        barriers=body.barriers,
    )
