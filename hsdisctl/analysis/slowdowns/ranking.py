"""Adds the rules' signs up by cause and by the user's method, and keeps those that cost enough."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from math import sqrt

from hsdisctl.analysis.slowdowns import evidence, in_code, in_stacks
from hsdisctl.analysis.slowdowns.model import Sign, Slowdown, SlowdownId, Slowdowns
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Samples, Weight, totals
from hsdisctl.model.stack import Frame, Stack

LEAST_SHARE = 0.01
_LEAST_SHARES: dict[SlowdownId, float] = {
    "warm-up": 0.2,
    "code-cache-full": 0.05,
    "megamorphic-call": 0.05,
}
"""Healthy programs have this much slow code, or nearly: a web service had 3% in one dispatch."""
_LEAST_SAMPLES = 10
_LEAST_COMPILING = 0.03
"""With less, slow code is not about to be replaced, and so is not warming up."""
_USUAL_WHEN_SPREAD = ("megamorphic-call", "class-initialising")
"""Every large program has a little of these at many calls, so only one call's cost counts."""
_OF_WHOLE_JVM = ("warm-up", "code-cache-full")
"""Each is named once, with a method only if that one bears most of its cost."""
_NEARLY_ALL = 0.9


def find_slowdowns(samples: Samples, jvm: Jvm, own: Container[str]) -> Slowdowns:
    """`own` has the user's own classes."""
    by_id: dict[SlowdownId, list[Sign]] = defaultdict(list)
    for sign in (*in_stacks.signs(samples, jvm), *in_code.signs(samples, jvm)):
        by_id[sign.id].append(sign)
    found, left_out = [], []
    for id_, signs in by_id.items():
        for group, is_one_place in _groups(signs, samples, own):
            is_stalled = id_ == "warm-up" and evidence.compilers_share(samples) < _LEAST_COMPILING
            if _is_costly(group, samples) and not is_stalled:
                frames = _usual_frames(group) if is_one_place else ()
                details = evidence.read(id_, frames, samples, jvm)
                form = details.pop("form", "general")
                found.append(Slowdown(id_, _weight(group), _site(frames, own), form, details))
            elif id_ != "warm-up":
                left_out.append(_weight(group))
    found.sort(key=lambda each: -each.weight)
    return Slowdowns(tuple(found), max(left_out, default=0), _weight(by_id.get("warm-up", ())))


def _groups(
    signs: Sequence[Sign], samples: Samples, own: Container[str]
) -> Iterator[tuple[Sequence[Sign], bool]]:
    """Each with whether it has one place. The last has all that is too little anywhere."""
    is_by_call = signs[0].id in _USUAL_WHEN_SPREAD
    places: dict[object, list[Sign]] = defaultdict(list)
    placed = [each for each in signs if each.frames]
    for sign in placed:
        nearest = _site(sign.frames, own) or sign.frames[0]
        places[sign.frames[0] if is_by_call else nearest.method].append(sign)
    if is_by_call:
        yield from ((group, True) for group in places.values())
        return
    if signs[0].id in _OF_WHOLE_JVM:
        yield signs, 2 * max(map(_weight, places.values()), default=0) > _weight(signs)
        return
    rest = [each for each in signs if not each.frames]
    for group in sorted(places.values(), key=lambda each: -_weight(each)):
        if not _is_costly(group, samples):
            rest += group
        elif _weight(group) >= _NEARLY_ALL * _weight(placed):
            yield [*group, *rest], True
            rest = []
        else:
            yield group, True
    if rest:
        yield rest, False


def _is_costly(group: Sequence[Sign], samples: Samples) -> bool:
    """It must pass its limit by more than chance would give it."""
    weight, least = _weight(group), _LEAST_SHARES.get(group[0].id, LEAST_SHARE) * samples.total
    if not samples.are_counts:
        return weight > least
    return weight >= _LEAST_SAMPLES and weight - 2 * sqrt(weight) > least


def _usual_frames(group: Sequence[Sign]) -> Stack:
    placed = [each for each in group if each.frames]
    usual = next(iter(totals((each.frames[0], each.weight) for each in placed)))
    return max((x for x in placed if x.frames[0] == usual), key=lambda x: x.weight).frames


def _site(frames: Stack, own: Container[str]) -> Frame | None:
    return next((each for each in frames if each.method.holder in own), None)


def _weight(signs: Iterable[Sign]) -> Weight:
    return sum(each.weight for each in signs)
