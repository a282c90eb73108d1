"""A verdict on each loop in the machine code. None always means that the code does not tell."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.calls import ALLOCATION, RANGE_CHECK
from hsdisctl.analysis.checks import PERHAPS_RANGE_CHECK
from hsdisctl.analysis.cold import Cold
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.loops import roles, tails, vectors
from hsdisctl.analysis.loops.blockers import Blocker, JitSettings, find_blockers
from hsdisctl.analysis.loops.body import LoopBody, UsualPath
from hsdisctl.analysis.loops.positions import place_of
from hsdisctl.analysis.loops.roles import LoopFamily, LoopRole
from hsdisctl.analysis.loops.vectors import Vectors
from hsdisctl.model.java import jmh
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
    """Only a scalar main loop that goes through an array has any."""
    callees: tuple[str, ...] = ()
    """The calls again, each with its class where that is known."""
    may_skip_calls: bool = False
    """Whether a pass can go round without a call."""
    is_endless: bool = False
    awaited: str = ""
    """The field that an endless loop tests in its bytecode, and so has been hoisted out of it."""
    is_tail: bool = False
    """Whether a scalar main loop only takes the elements that another Java loop left over."""

    @property
    def is_from_java(self) -> bool:
        return self.role not in ("strip", "builtin", "harness")


def find_loops(
    cfg: ControlFlowGraph, cold: Cold, checks: dict[int, str], settings: JitSettings
) -> tuple[Loop, ...]:
    """In the order of their code, each before its inner loops."""
    if not cfg.loops:
        return ()
    outermost = UsualPath(cfg, cold, checks).bodies(cfg.loops)
    placed: dict[LoopBody, tuple[LoopFamily, Stack]] = {}
    for family in roles.families(outermost):
        first = next(iter(family))
        # An intrinsic's source position is only on its last instruction, often past the loop.
        is_builtin = family[first] == "builtin"
        place = cfg.code.stacks[first.header] if is_builtin else place_of([*family])
        placed |= dict.fromkeys(family, (family, place))

    def nest(body: LoopBody, depth: int, boxing: LoopBody | None) -> Iterator[Loop]:
        """`boxing` is the nearest enclosing loop in which the Vector API allocates."""
        family, place = placed[body]
        is_harness = family[body] != "builtin" and place and jmh.is_stub(place[0].method)
        loop = _verdict_on(body, "harness" if is_harness else family[body], place, depth, settings)
        if any(map(vectors.boxes, cfg.calls_in(body.cfg_loop.own_blocks))):
            boxing = body
        if boxing and (boxing is body or vectors.fills_box(body, boxing)):
            loop = replace(loop, vectors=vectors.BOXED)
        if loop.role == "main" and loop.vectors == vectors.SCALAR:
            blockers = find_blockers(body, family, settings)
            loop = replace(loop, why_scalar=blockers, is_tail=tails.is_tail(family))
        yield loop
        for inner in body.inner:
            yield from nest(inner, depth + 1, boxing)

    return tuple(loop for body in outermost for loop in nest(body, 0, None))


def _verdict_on(
    body: LoopBody, role: LoopRole, place: Stack, depth: int, settings: JitSettings
) -> Loop:
    cfg, own = body.cfg, body.cfg_loop.own_blocks
    instructions = cfg.code.instructions
    addresses = frozenset(instructions[index].address for index in body.indexes)
    loop = Loop(
        instructions[body.header].address,
        place,
        role,
        depth,
        addresses,
        frozenset(instructions[index].address for index in cfg.indexes_in(own)) - addresses,
        allocations=sum(call.name == ALLOCATION for call in cfg.calls_in(own)),
    )
    if not body.is_followed or cfg.code.blob.lost_bytes:
        return loop
    are_checks_known = PERHAPS_RANGE_CHECK not in body.checks and cfg.code.jit.shows_range_checks
    calls = [each for each in body.calls if each.is_usual]
    is_harness = role == "harness"
    found = vectors.UNKNOWN if is_harness else vectors.find_vectors(body, settings.vector_bytes)
    return replace(
        loop,
        step=body.iv.step if body.iv and role not in ("outer", "strip") else None,
        vectors=found,
        range_checks=body.checks.count(RANGE_CHECK) if are_checks_known else None,
        calls=tuple(call.name for call in calls),
        callees=tuple(call.full_name for call in calls),
        may_skip_calls=body.may_skip_calls,
        is_endless=body.is_endless,
        barriers=body.barriers,
    )
