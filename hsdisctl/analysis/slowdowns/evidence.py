"""What was read from the JVM about a slowdown, for the blanks of its wording."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from hsdisctl.analysis.decisions.problems import HUGE_METHOD
from hsdisctl.analysis.slowdowns.in_stacks import PROFILING_TIERS
from hsdisctl.analysis.slowdowns.model import SlowdownId
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.jit_state import JitState, MethodState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Interval, Samples
from hsdisctl.model.stack import Stack

_Details = dict[str, str]
"""The one under `form` chooses the wording."""
_STRETCHES = 3
_LEAST_IN_STRETCH = 20


def read(id_: SlowdownId, frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    reader = _READERS.get(id_)
    details = reader(frames, samples, jvm) if reader else {}
    return details | {"place": frames[0].in_words} if frames and frames[0].bci >= 0 else details


def compilers_share(samples: Samples) -> float:
    return sum(n for each, n in samples.innermost() if each.activity == "compiler") / samples.total


def _warm_up(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    details = {"compilers": f"{compilers_share(samples):.0%}"}
    timeline, length = samples.timeline, -(-len(samples.timeline) // _STRETCHES)
    stretches = (timeline[at : at + length] for at in range(0, len(timeline), length or 1))
    for number, words in enumerate(filter(None, map(_tiers_during, stretches)), 1):
        details[f"stretch{number}"] = words
    return details


def _tiers_during(stretch: Sequence[Interval]) -> str | None:
    total = sum(sum(each.activities.values()) for each in stretch)
    if total < _LEAST_IN_STRETCH:
        return None
    weights = {"compilers": sum(each.activities.get("compiler", 0) for each in stretch)}
    for name, tiers in {"interpreter": (0,), "C1": (1, 2, 3), "top tier": (TOP_TIER,)}.items():
        weights[name] = sum(each.tiers.get(tier, 0) for each in stretch for tier in tiers)
    shares = ", ".join(f"{name} {weight / total:.0%}" for name, weight in weights.items())
    return f"From {stretch[0].start:.1f} to {stretch[-1].end:.1f} s: {shares}"


def _full_cache(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    waiting = sum(n for each, n in samples.innermost() if each.tier in PROFILING_TIERS)
    details = {"waiting": f"{waiting / samples.total:.0%}"}
    if count := _jit(samples).cache_full_count:
        details["count"] = f"{count:,}"
    if size := jvm.flags.get("ReservedCodeCacheSize"):
        details["size"] = f"{int(size) >> 10:,} KB"
    if jvm.flags.get("UseCompiler") == "false":
        details["flag"] = "UseCompiler"
    return details


def _huge_method(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    state = _state(frames, samples)
    return {"size": f"{state.code_size:,}", "limit": f"{HUGE_METHOD:,}"} if state else {}


def _barred(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    if not (state := _state(frames, samples)):
        return {}
    form = "general" if state.is_barred_from_top_tier else "loop"
    return {"form": form, "barred": " and ".join(state.barred)}


def _trap(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    if not frames:
        return {}
    details, site = {}, frames[0]
    for trap in _jit(samples).recent_traps:
        if (trap.method, trap.bci) == (str(site.method), site.bci):
            details = {"reason": trap.reason, "action": trap.action}
    # After an overflow, the interpreter makes the call that the compiled code had replaced.
    for stack in samples.stacks:
        for (callee, _), (caller, _) in pairwise(stack.frames()):
            holder, name = callee.method.holder, callee.method.name
            if holder == "java.lang.Math" and name.endswith("Exact") and caller == site:
                return details | {"form": "overflow", "callee": f"Math.{name}"}
    return details


def _initialiser(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    holders = [each.method.holder for each in frames if each.method.name == "<clinit>"]
    return {"classes": ", ".join(holders)} if holders else {}


def _supertypes(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    state = _state(frames, samples)
    tests = (each for each in (state.types if state else ()) if not each.is_call)
    for name, _ in (pair for each in tests for pair in each.classes):
        if len(seen := _jit(samples).cached_supertypes.get(name, ())) > 1:
            return {"form": "in-turn", "class": name, "interfaces": " and ".join(seen)}
    return {}


def _receivers(frames: Stack, samples: Samples, jvm: Jvm) -> _Details:
    state = _state(frames, samples)
    for each in state.types if state else ():
        if each.bci == frames[0].bci and each.classes:
            total = each.others + sum(count for _, count in each.classes) or 1
            rows = (*each.classes, ("others", each.others))
            return {"receivers": ", ".join(f"{name} {n / total:.0%}" for name, n in rows if n)}
    return {}


def _jit(samples: Samples) -> JitState:
    return samples.jit or JitState()


def _state(frames: Stack, samples: Samples) -> MethodState | None:
    return _jit(samples).of(frames[0].method) if frames else None


_READERS: dict[SlowdownId, Callable[[Stack, Samples, Jvm], _Details]] = {
    "warm-up": _warm_up,
    "code-cache-full": _full_cache,
    "huge-method": _huge_method,
    "not-compilable": _barred,
    "deoptimization": _trap,
    "class-initialising": _initialiser,
    "type-pollution": _supertypes,
    "megamorphic-call": _receivers,
}
