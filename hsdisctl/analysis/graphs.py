"""Walks over a directed graph of numbered blocks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

Edges = Mapping[int, Sequence[int]]


def reach(
    starts: Iterable[int], edges: Edges, allowed: Callable[[int], bool] = lambda block: True
) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = {each for each in edges[pending.pop()] if each not in found and allowed(each)}
        found |= fresh
        pending += fresh
    return found


def inverted(blocks: Iterable[int], edges: Edges) -> dict[int, list[int]]:
    """For any block, those of `blocks` that lead to it."""
    sources: dict[int, list[int]] = defaultdict(list)
    for block in sorted(blocks):
        for each in edges[block]:
            sources[each].append(block)
    return sources


def forward_order(starts: Iterable[int], blocks: Collection[int], edges: Edges) -> list[int]:
    """Reverse postorder: each block comes after all that lead to it, but for jumps back."""
    finished: list[int] = []
    unseen = set(blocks)
    stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(starts))]
    while stack:
        block, following = stack[-1]
        fresh = next((each for each in following if each in unseen), None)
        if fresh is not None:
            unseen.remove(fresh)
            stack.append((fresh, iter(edges[fresh])))
        else:
            stack.pop()
            if block is not None:
                finished.append(block)
    return finished[::-1]


def components(
    blocks: Collection[int], successors: Edges, predecessors: Edges
) -> Iterator[set[int]]:
    """The strongly connected groups within `blocks`, by Kosaraju's algorithm."""
    remaining = set(blocks)
    for block in forward_order(sorted(blocks), blocks, successors):
        if block in remaining:
            group = reach([block], predecessors, remaining.__contains__)
            remaining -= group
            yield group
