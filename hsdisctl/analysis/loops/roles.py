"""What each loop is for, from control flow and the counters alone.

C2 cuts a counted loop into a chain: a pre loop, the unrolled main loop, and post loops. Each hands
its counter to the next, with no check or call between them. Comments are no help, since hex logs
and running JVMs have few, and the short copies keep too few to be told apart.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from hsdisctl.analysis.calls import PREDICATES
from hsdisctl.analysis.loops.body import LoopBody
from hsdisctl.analysis.loops.values import Symbol, origins

LoopRole = Literal["main", "pre", "post", "outer", "strip", "builtin"]
"""A strip loop only wraps a main loop, to poll for safepoints. An outer loop holds another Java
loop. A builtin loop is the JIT's own, such as the one that zeroes an array or compares strings."""

LoopFamily = dict[LoopBody, LoopRole]
"""The machine loops that one Java loop became, in the order in which they run."""

_LONGEST_LINK = 40
"""Blocks between two loops of a chain."""


def families(loops: Sequence[LoopBody]) -> Iterator[LoopFamily]:
    """Of loops that lie side by side, and of all those within them."""
    links: list[LoopBody] = []
    for loop in loops:
        if loop.is_builtin:
            for each in loop.walk():
                yield {each: "builtin"}
        elif _is_strip(loop) or _is_counted(loop):
            links.append(loop)
        else:
            yield {loop: "outer" if loop.java_loops else "main"}
            yield from families(loop.inner)
    for family in (family for chain in _chains(links) for family in _cast(chain)):
        yield family
        yield from families([x for each in family for x in each.inner if x not in family])


def _is_counted(loop: LoopBody) -> bool:
    """Whether C2 may have cut it up, which it does only to innermost loops."""
    if loop.flow.code.block.origin.compiler == "c1" or loop.java_loops:
        return False
    return loop.counter is not None and loop.compares_ints(loop.counter.block)


def _is_strip(loop: LoopBody) -> bool:
    """It polls, and lets its inner loop go on from where it stopped, for a limited stretch.

    There are several inner loops if C2 made one with Shenandoah's barriers and one without.
    """
    inner = loop.java_loops
    if not inner or not loop.polls or loop.calls or len(set(map(_step, inner))) > 1:
        return False
    return all(_is_counted(each) and _is_paced_by(each, loop) for each in inner)


def _is_paced_by(inner: LoopBody, outer: LoopBody) -> bool:
    assert inner.counter
    operations, within = outer.flow.code.operations, outer.cycle.blocks
    limit = origins([inner.counter.limit], lambda each: each.block in within)
    rows = (each.row for each in limit if each.block in within and each.kind == "computed")
    is_capped = any(operations[row].action in ("select", "extreme") for row in rows)
    # Older JDKs keep the strip loop even where they have dropped the cap, for a short loop.
    tested = (outer.values.tested_by(outer.flow.rows[end][-1])[1] for end in outer.ends)
    is_capped |= any(inner.counter.limit in each for each in tested)
    start = origins([inner.counter.value], lambda each: each.block == inner.cycle.header)
    resumed = [
        value for each in start if each.block == outer.cycle.header for value in each.returning
    ]
    handed_on = origins(resumed, lambda each: each.kind == "merged")
    return is_capped and not handed_on.isdisjoint(_counting(inner))


def _worker(loop: LoopBody) -> LoopBody:
    """The loop itself, unless it is a strip loop."""
    return next(iter(loop.java_loops), loop)


def _step(loop: LoopBody) -> int:
    counter = _worker(loop).counter
    return counter.step if counter else 0


def _counting(loop: LoopBody) -> set[Symbol]:
    """What holds the loop's counter as each pass begins."""
    worker, step = _worker(loop), _step(loop)
    carried = worker.values.carried.get(worker.cycle.header, {}).values()
    return {each for each in carried if step in map(worker.step_of, each.returning)}


def _chains(loops: Sequence[LoopBody]) -> list[list[LoopBody]]:
    """Runs of counted loops, each of which goes on where the one before it stopped."""
    waiting = {each.cycle.header: each for each in sorted(loops, key=lambda each: each.position)}
    chains = []
    for loop in list(waiting.values()):
        if waiting.pop(loop.cycle.header, None):
            chains.append(chain := [loop])
            while following := _next_link(chain[-1], waiting):
                chain.append(waiting.pop(following.cycle.header))
    return chains


def _next_link(loop: LoopBody, waiting: dict[int, LoopBody]) -> LoopBody | None:
    """The nearest: a guard lets each loop of a chain be skipped."""
    flow = loop.flow
    ends = [loop.counter.block] if loop.counter and _worker(loop) is loop else loop.ends
    between = [block for end in ends for block in loop.exits(end)]
    for block in between:
        if len(between) < _LONGEST_LINK and _may_link(loop, block):
            between += (each for each in flow.successors[block] if each not in between)
    found = (waiting[x] for x in between if x in waiting and _continues(loop, waiting[x]))
    return min(found, key=lambda each: each.position, default=None)


def _may_link(loop: LoopBody, block: int) -> bool:
    """Checks stand ahead of a whole chain. Only a guard on the counter may trap within one."""
    flow, cold = loop.flow, loop.cold
    if block in cold.blocks or block in loop.values.carried or flow.calls_in([block]):
        return False
    failures = {cold.exits[each] for each in flow.successors[block] if each in cold.exits}
    return not failures or (flow.last(block).is_signed and failures.isdisjoint(PREDICATES))


def _continues(first: LoopBody, second: LoopBody) -> bool:
    counter = _worker(second).counter
    assert counter
    slower, faster = sorted((_step(first), _step(second)), key=abs)
    if slower * faster < 0 or faster % slower:
        return False
    if slower == faster and _work(first) != _work(second):
        return False
    own = second.cycle.blocks
    start = origins([counter.value], lambda each: each.block in own or each.kind == "merged")
    return not start.isdisjoint(_counting(first))


def _work(loop: LoopBody) -> tuple[bool, bool]:
    """What a copy keeps, whichever checks it has lost."""
    worker = _worker(loop)
    return any(each.stored is not None for each in worker.accesses), bool(worker.calls)


def _cast(chain: Sequence[LoopBody]) -> Iterator[LoopFamily]:
    """A chain may run through several Java loops, as when a hand-written tail follows."""
    family: LoopFamily = {}
    for number, loop in enumerate(chain):
        workers = loop.java_loops
        if "main" in family.values():
            if not workers and abs(_step(loop)) <= abs(_step(chain[number - 1])):
                family[loop] = "post"
                continue
            yield family
            family = {}
        if workers:
            family[loop] = "strip"
            family.update(dict.fromkeys(workers, "main"))
        else:
            family[loop] = "pre" if not family and _is_pre(loop, chain[number + 1 :]) else "main"
    yield family


def _is_pre(loop: LoopBody, rest: Sequence[LoopBody]) -> bool:
    """If the next is no faster, it is the main loop only when it is strip-mined or has a post."""
    if not rest or abs(_step(loop)) > abs(_step(rest[0])):
        return False
    return _step(loop) != _step(rest[0]) or _worker(rest[0]) is not rest[0] or len(rest) > 1
