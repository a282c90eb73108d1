"""Binary searches in which each question costs a run, and the likeliest answers come first."""

from collections.abc import Callable, Iterator, Sequence
from math import isqrt
from typing import TypeVar

T = TypeVar("T")

MOST_NEEDED = 6
"""A set that needs more members than this is not worth the runs that finding each one takes."""


def fewest(
    count: int, enough: Callable[[int], bool], alone: Callable[[int], bool] | None = None
) -> int | None:
    """The least number from 1 to `count` that is enough. None if even `count` is not.

    The range is cut at its geometric mean, so an early answer takes two or three questions, and a
    late one only that many more than plain halving would. `alone` asks about one item by itself,
    which saves a question when two are left, since the caller has to ask that in the end.
    """
    too_few, sufficient = 0, count
    while sufficient - too_few > 1:
        has_been_enough = sufficient < count or 2 * too_few >= count
        is_down_to_two = sufficient - too_few == 2 and has_been_enough
        last_two = (sufficient - 1, sufficient) if is_down_to_two else ()
        if alone and (one := next(filter(alone, last_two), 0)):
            return one
        middle = isqrt((too_few + 1) * sufficient)
        if enough(middle):
            sufficient = middle
        elif sufficient == count and 2 * too_few < count <= 2 * middle and not enough(count):
            return None  # asked only now, since most searches end without it
        else:
            too_few = middle
    return sufficient if count and (sufficient < count or enough(count)) else None


def smallest(items: Sequence[T], holds: Callable[[tuple[T, ...]], bool]) -> tuple[T, ...]:
    """A set of the items that holds, and of which none can be spared. Empty if there is none.

    The last item of the shortest prefix that holds is needed. It is kept, and the search goes on
    among those before it, so items that only hold together are found however far apart they are.
    """
    needed: tuple[T, ...] = ()
    rest = tuple(items)

    def holds_with(count: int) -> bool:
        return holds(rest[:count] + needed)

    def holds_alone(number: int) -> bool:
        return holds((rest[number - 1], *needed))

    while len(needed) < MOST_NEEDED:
        count = fewest(len(rest), holds_with, holds_alone)
        if count is None:
            return ()
        rest, needed = rest[: count - 1], (rest[count - 1], *needed)
        if holds(needed):
            return _pruned(needed, holds)
    return rest + needed


def checked(items: Sequence[T], holds: Callable[[tuple[T, ...], int], bool]) -> tuple[T, ...]:
    """`smallest`, with more runs for each question unless it gives exactly one item.

    `holds` also takes that factor. A flaky run most often shows as a set of none or of several.
    """
    found = smallest(items, lambda chosen: holds(chosen, 1))
    if len(found) != 1:
        found = smallest(items, lambda chosen: holds(chosen, 2))
    return _pruned(found, lambda chosen: holds(chosen, 4)) if len(found) <= MOST_NEEDED else found


def each(items: Sequence[T], holds: Callable[[tuple[T, ...]], bool]) -> Iterator[T]:
    """The items that seem to hold alone, in order. The caller has to check each of them.

    Those in a set that does not hold are never asked about again.
    """
    rest = tuple(items)
    while rest and holds(rest):
        size, part = len(rest), isqrt(len(rest))  # the first few are the likeliest
        while size > 1:
            if holds(rest[:part]):
                size = part
            else:
                rest, size = rest[part:], size - part
            part = size // 2
        yield rest[0]
        rest = rest[1:]


def _pruned(items: tuple[T, ...], holds: Callable[[tuple[T, ...]], bool]) -> tuple[T, ...]:
    """Drops the items that can be spared. A run that failed or passed by chance can add one."""
    for item in reversed(items):
        others = tuple(other for other in items if other != item)
        if others and holds(others):
            items = others
    return items
