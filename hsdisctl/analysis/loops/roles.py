"""What each loop is for, from control flow and the induction variables alone.

C2 cuts a counted loop into a chain: a pre loop, the unrolled main loop, and post loops. Each hands
its induction variable to the next, with no check or call between them. Source positions are no
help: hex logs and running JVMs have few, and the short loops have too few to be told apart.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from hsdisctl.analysis.calls import PREDICATES
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Symbol, origins

LoopRole = Literal["main", "pre", "post", "outer", "strip", "builtin", "harness"]
"""A strip loop only wraps a main loop, to poll for safepoints. An outer loop holds another Java
loop. A builtin loop is the JIT's own, such as the one that zeroes an array or compares strings.
A harness loop is the one in which JMH calls a benchmark."""

LoopFamily = dict[LoopBody, LoopRole]
"""The machine loops that one Java loop became, in the order in which they run."""

_LONGEST_LINK = 40
"""Blocks between two loops of a chain."""


def families(loops: Sequence[LoopBody]) -> Iterator[LoopFamily]:
    """Groups sibling loops, and all the loops within them, by the Java loop that they came from."""
    links: list[LoopBody] = []
    for loop in loops:
        if not loop.is_builtin and (_is_strip(loop) or _is_counted(loop)):
            links.append(loop)
        else:
            yield {loop: "builtin" if loop.is_builtin else "outer" if loop.java_loops else "main"}
            yield from families(loop.inner)
    for family in (family for chain in _chains(links) for family in _assign_roles(chain)):
        yield family
        yield from families([x for each in family for x in each.inner if x not in family])


def _is_counted(loop: LoopBody) -> bool:
    """Whether C2 may have cut it up, which it does only to innermost loops."""
    if not loop.cfg.code.jit.is_optimizing or loop.java_loops:
        return False
    return loop.iv is not None and loop.compares_ints(loop.iv.block)


def _is_strip(loop: LoopBody) -> bool:
    """Whether it is the outer loop of strip mining, which polls between runs of its inner loop.

    There are several inner loops if C2 made one with Shenandoah's barriers and one without.
    """
    inner = loop.java_loops
    if not inner or not loop.polls or loop.calls or len(set(map(_step, inner))) > 1:
        return False
    return all(_is_counted(each) and _is_paced_by(each, loop) for each in inner)


def _is_paced_by(inner: LoopBody, outer: LoopBody) -> bool:
    """Whether `outer` caps each run of `inner`, and resumes it where the last run stopped."""
    assert inner.iv
    limit = filter(outer.holds, origins([inner.iv.limit], outer.holds))
    actions = {outer.operation_of(each).action for each in limit if each.kind == "computed"}
    is_capped = "select" in actions or "extreme" in actions
    # Older JDKs keep the strip loop even where they have dropped the cap, for a short loop.
    is_capped |= any(inner.iv.limit in outer.values.compared_at(end) for end in outer.ends)
    start = origins([inner.iv.value], lambda each: each.block == inner.header)
    resumed = [x for each in start if each.block == outer.header for x in each.back_edge_values]
    handed_on = origins(resumed, lambda each: each.kind == "phi")
    return is_capped and not handed_on.isdisjoint(_iv_phis(inner))


def without_strip(loop: LoopBody) -> LoopBody:
    """The loop itself, unless it is a strip loop."""
    return next(iter(loop.java_loops), loop)


def _step(loop: LoopBody) -> int:
    iv = without_strip(loop).iv
    return iv.step if iv else 0


def _iv_phis(loop: LoopBody) -> set[Symbol]:
    """The loop's phis that advance by its step."""
    inner, step = without_strip(loop), _step(loop)
    return {x for x in inner.phis.values() if step in map(inner.step_of, x.back_edge_values)}


def _chains(loops: Sequence[LoopBody]) -> list[list[LoopBody]]:
    """Runs of counted loops, each of which goes on where the one before it stopped."""
    waiting = {each.header: each for each in sorted(loops, key=lambda each: each.position)}
    chains = []
    for loop in list(waiting.values()):
        if waiting.pop(loop.header, None):
            chains.append(chain := [loop])
            while following := _next_link(chain[-1], waiting):
                chain.append(waiting.pop(following.header))
    return chains


def _next_link(loop: LoopBody, waiting: dict[int, LoopBody]) -> LoopBody | None:
    """The nearest loop that continues this one. Guards may skip it, so others are reachable too."""
    cfg = loop.cfg
    ends = [loop.iv.block] if loop.iv and without_strip(loop) is loop else loop.ends
    between = [block for end in ends for block in loop.exits(end)]
    for block in between:
        if len(between) < _LONGEST_LINK and _may_link(loop, block):
            between += (each for each in cfg.successors[block] if each not in between)
    found = (waiting[x] for x in between if x in waiting and _continues(loop, waiting[x]))
    return min(found, key=lambda each: each.position, default=None)


def _may_link(loop: LoopBody, block: int) -> bool:
    """Whether this block may lie between two loops of a chain. Predicates come before them all."""
    cfg, cold = loop.cfg, loop.cold
    if block in cold.blocks or block in loop.values.loop_phis or cfg.calls_in([block]):
        return False
    failures = {cold.exits[each] for each in cfg.successors[block] if each in cold.exits}
    return not failures or (cfg.last(block).is_signed and failures.isdisjoint(PREDICATES))


def _continues(first: LoopBody, second: LoopBody) -> bool:
    iv = without_strip(second).iv
    assert iv
    slower, faster = sorted((_step(first), _step(second)), key=abs)
    if slower * faster < 0 or faster % slower:
        return False
    if slower == faster and _side_effects(first) != _side_effects(second):
        return False
    start = origins([iv.value], lambda each: second.holds(each) or each.kind == "phi")
    return not start.isdisjoint(_iv_phis(first))


def _side_effects(loop: LoopBody) -> tuple[bool, bool]:
    """Whether it stores and whether it calls, which is the same for all copies of one Java loop."""
    inner = without_strip(loop)
    return any(each.stored is not None for each in inner.accesses), bool(inner.calls)


def _assign_roles(chain: Sequence[LoopBody]) -> Iterator[LoopFamily]:
    """A chain may run through several Java loops, as when a hand-written tail follows."""
    family: LoopFamily = {}
    for number, loop in enumerate(chain):
        strip_mined = loop.java_loops
        if "main" in family.values():
            is_no_faster = abs(_step(loop)) <= abs(_step(chain[number - 1]))
            if is_no_faster and not strip_mined and not _is_complete(family):
                family[loop] = "post"
                continue
            yield family
            family = {}
        if strip_mined:
            family[loop] = "strip"
            family.update(dict.fromkeys(strip_mined, "main"))
        else:
            family[loop] = "pre" if not family and _is_pre(loop, chain[number + 1 :]) else "main"
    yield family


def _is_complete(family: LoopFamily) -> bool:
    """Its last post loop takes the Java loop's own steps, as the pre loop does."""
    first, last = next(iter(family)), next(reversed(family))
    own_step = abs(_step(first)) if family[first] == "pre" else 1
    return family[last] == "post" and abs(_step(last)) == own_step


def _is_pre(loop: LoopBody, rest: Sequence[LoopBody]) -> bool:
    """The loop after a pre loop is more unrolled, strip-mined, or followed by a post loop."""
    if not rest or abs(_step(loop)) > abs(_step(rest[0])):
        return False
    return _step(loop) != _step(rest[0]) or without_strip(rest[0]) is not rest[0] or len(rest) > 1
