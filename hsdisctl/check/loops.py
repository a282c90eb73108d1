"""The two properties of loops: being vectorised, and having no range checks."""

from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl.analysis.calls import RANGE_CHECK
from hsdisctl.analysis.checks import PERHAPS_RANGE_CHECK
from hsdisctl.analysis.loops.vectors import is_in_vector_api
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.following import may_be_hot
from hsdisctl.asm.result import Shown
from hsdisctl.check.executed import ExecutedCode, loops_of
from hsdisctl.check.model import Fact, Observation, PropertyVerdict
from hsdisctl.model.stack import lines_of


def vectorised(code: ExecutedCode) -> list[Observation]:
    """Every innermost loop uses vectors, but for those that take a vector loop's leftovers."""
    found = [x for piece in code.pieces for x in _on_vectors(piece, code)]
    if any(each.fact in ("vector-loop", "boxed", "serial-reduction") for each in found):
        found = [each for each in found if not (each.loop and each.loop.is_tail)]
    found += (*code.unseen(), *_unplaced(code))
    return found or [_without_loops(code)]


def no_range_checks(code: ExecutedCode) -> list[Observation]:
    """None in a loop, or in what a loop calls. Where there is no loop, none at all."""
    found, repeated = [], []
    for piece in code.pieces:
        for loop in (each for each in loops_of(piece) if each.role in ("main", "outer")):
            repeated += code.calls_in(piece, loop)
            if loop.range_checks is None:
                found.append(_on_loop("unknown", "unclear-check", piece, loop))
            elif loop.range_checks:
                found.append(_on_loop("fails", "range-check", piece, loop))
    has_loops = any(map(loops_of, code.pieces))
    for piece in code.under(repeated) if has_loops else code.pieces:
        found += _checks_outside_loops(piece)
    return [*found, *code.unseen(), *_unplaced(code)]


def _on_vectors(piece: Shown, code: ExecutedCode) -> Iterator[Observation]:
    loops = loops_of(piece)
    packed = {lines_of(x.place) for x in loops if x.role == "main" and x.vectors.use == "packed"}
    for loop in loops:
        if loop.vectors.use == "boxed":
            yield _on_loop("fails", "boxed", piece, loop)
        elif loop.role != "main":
            continue
        elif loop.vectors.use is None:
            yield Observation("unknown", "not-analysed", piece, loop.place)
        elif loop.vectors.use == "packed":
            yield _on_loop("holds", "vector-loop", piece, loop)
        elif loop.vectors.use == "serial-reduction":
            yield _on_loop("fails", "serial-reduction", piece, loop)
        elif loop.place and lines_of(loop.place) in packed:
            yield _on_loop("unknown", "two-versions", piece, loop)
        elif not _may_be_outer(loop, piece, code):
            yield _on_loop("fails", "scalar-loop", piece, loop)


def _may_be_outer(loop: Loop, piece: Shown, code: ExecutedCode) -> bool:
    """Whether it would hold another loop, had C2 inlined what it calls on most passes."""
    calls = code.calls_in(piece, loop)
    calls = [x for x in calls if not loop.may_skip_calls or may_be_hot(x.site)]
    called = code.under(calls)
    calls += (each for inner in called for each in code.calls_in(inner))
    return any(map(loops_of, called)) or any(each.obstacle for each in calls)


def _without_loops(code: ExecutedCode) -> Observation:
    for piece in code.pieces:
        is_builtin = any(x.role == "builtin" and piece.covers(x.place) for x in piece.verdict.loops)
        stacks = filter(piece.covers, set(piece.verdict.stacks.values()))
        if is_builtin or piece.why.routines or any(map(is_in_vector_api, stacks)):
            return Observation("unknown", "builtin-work", piece)
    return Observation("fails", "no-loop")


def _unplaced(code: ExecutedCode) -> Iterator[Observation]:
    """A loop without a position, in a caller's code, may be the copy's or the caller's."""
    copies = (each for each in code.starts if each.has_unplaced_loops)
    return (Observation("unknown", "unplaced-loop", each) for each in copies)


def _checks_outside_loops(piece: Shown) -> Iterator[Observation]:
    verdict = piece.verdict
    if not piece.compilation.jit.shows_range_checks:
        yield Observation("unknown", "unclear-check", piece)
    for address, check in verdict.checks.items():
        trap, loop = verdict.callees.get(verdict.traps.get(address, 0)), verdict.loop_at(address)
        place = (trap and trap.stack) or verdict.stacks[address]
        if (place and not piece.covers(place)) or (loop and piece.covers(loop.place)):
            continue
        found = Observation("fails", "range-check", piece, place)
        if check == RANGE_CHECK and (place or not piece.copy_of):
            yield found
        elif check in (RANGE_CHECK, PERHAPS_RANGE_CHECK):
            yield replace(found, outcome="unknown", fact="unclear-check")


def _on_loop(outcome: PropertyVerdict, fact: Fact, piece: Shown, loop: Loop) -> Observation:
    return Observation(outcome, fact, piece, loop.place, loop=loop)
