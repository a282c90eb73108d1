"""The rules that read the hot machine code."""

import re
from collections.abc import Iterator

from hsdisctl.analysis.hot_methods import HotCode, HotMethod, hot_methods
from hsdisctl.analysis.slowdowns.model import Sign
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.jit_state import JitState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Samples
from hsdisctl.model.stack import Frame, Stack

_SUPERTYPE_SEARCH = re.compile(r"rep\w* scas")
_MOST_SEARCHED = 100
"""No more methods than this can each have 1% of the time."""
_LONGEST_WAIT = 8
"""Instructions. A loop that only waits is a safepoint poll and a jump, and may count its turns."""
_NEARLY_ALL = 0.9


def signs(samples: Samples, jvm: Jvm) -> Iterator[Sign]:
    for method in hot_methods(samples, jvm, most_with_code=_MOST_SEARCHED):
        if method.code and method.compilation.tier == TOP_TIER:
            jit = samples.jit or JitState()
            for sign in (*_searches(method.code, samples), *_waits(method.code, jit)):
                frames = sign.frames or (Frame(method.compilation.method, -1),)
                yield Sign(sign.id, sign.weight, frames + _usual_callers(method, samples))


def _searches(code: HotCode, samples: Samples) -> Iterator[Sign]:
    """A type test searches a class's interfaces only when that class's cache has missed."""
    blob, weights = code.sampled.blob, code.sampled.weights
    for index, each in enumerate(blob.instructions):
        if _SUPERTYPE_SEARCH.match(each.text):
            # Samples skid onto the next instruction.
            weight = sum(weights.get(x.address, 0) for x in blob.instructions[index : index + 2])
            if weight:
                later = blob.stacks()[index:] if samples.has_all_positions else ()
                yield Sign("type-pollution", weight, next(filter(None, later), ()))


def _waits(code: HotCode, jit: JitState) -> Iterator[Sign]:
    """Loops with no exit, unless the method's profile shows that they never had one."""
    hottest = sorted(code.sampled.weights.values(), reverse=True)[:_LONGEST_WAIT]
    if sum(hottest) < _NEARLY_ALL * code.weight:  # finding the loops would take long
        return
    for loop in code.verdict.loops:
        state = jit.of(loop.place[0].method) if loop.place else None
        has_no_test = state and state.has_profile and not state.branches
        if loop.is_endless and not has_no_test and len(loop.addresses) <= _LONGEST_WAIT:
            yield Sign("endless-loop", code.in_loops[loop.address], loop.place)


def _usual_callers(method: HotMethod, samples: Samples) -> Stack:
    own = (x for x in samples.stacks if x.activations[0].compilation == method.compilation)
    usual = max(own, key=lambda each: each.weight)
    return tuple(frame for each in usual.activations[1:] for frame in each.frames)
