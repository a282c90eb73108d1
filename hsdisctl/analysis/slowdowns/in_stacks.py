"""The rules that read a sample's stack. The first that fits accounts for the sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile

from hsdisctl.analysis.decisions.problems import HUGE_METHOD
from hsdisctl.analysis.slowdowns.model import Sign, SlowdownId
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java.names import is_in_jdk
from hsdisctl.model.jit_state import JitState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame, Stack

PROFILING_TIERS = (0, 2, 3)
"""Code of these tiers counts what it does, and waits to be replaced."""

_REMAINDER = re.compile(r"SharedRuntime(?:4|::)[df]rem|^(?:StubRoutines::)?(?:libmFmod|fmod)\b")
_DISPATCH = re.compile(r"\b[iv]table\b")
_ENTERS_TRAP = re.compile(r"uncommon_trap|fetch_unroll_info")
_INVOKER = re.compile(r"invoke(?:Exact)?_\w*MT|guard_\w+")
_HANDLES = "java.lang.invoke."
_THROWABLE, _MATH = "java.lang.Throwable", "java.lang.Math"
_VECTOR_INTRINSICS = "jdk.internal.vm.vector.VectorSupport"
_SLOW_HOLDERS = {_THROWABLE, _MATH, _VECTOR_INTRINSICS}

_Found = tuple[SlowdownId, Stack] | None


def signs(samples: Samples, jvm: Jvm) -> Iterator[Sign]:
    rules = _Rules(samples, jvm)
    for stack in samples.stacks:
        if found := rules.first_to_fit(stack):
            yield Sign(found[0], stack.weight, found[1])


class _Rules:
    """Most take what ran above the innermost Java frame, and the activations from there on."""

    def __init__(self, samples: Samples, jvm: Jvm) -> None:
        self._jit = samples.jit or JitState()
        self._flags = jvm.flags
        self._trapped = {(each.method, each.bci) for each in self._jit.recent_traps}
        suspects = (x for x, held in samples.holders.items() if not _SLOW_HOLDERS.isdisjoint(held))
        self._slow_methods = {x: found for x in suspects if (found := self._find_slow_method(x))}
        self._handle_calls = dict(filter(None, map(_opaque_handle_call, samples.stacks)))
        has_compiled = any(each.compilation for each, _ in samples.innermost())
        # A JVM that may not flush its full code cache turns its compilers off for good.
        has_stopped = has_compiled and jvm.flags.get("UseCompiler") == "false"
        self._was_cache_full = bool(self._jit.cache_full_count) or has_stopped

    def first_to_fit(self, stack: SampledStack) -> _Found:
        above = tuple(takewhile(lambda each: not each.frames, stack.activations))
        java = stack.activations[len(above) :]
        if any(each.is_deoptimizing for each in above):
            return "deoptimization", _frames(java) if self._is_trap_site(above, java) else ()
        if java and (found := self._in_java(above, java)):
            return found
        innermost = stack.activations[0]
        if self._was_cache_full and innermost.tier in PROFILING_TIERS:
            return "code-cache-full", _frames(java)
        if innermost.activity == "compiler" or innermost.tier in PROFILING_TIERS:
            return "warm-up", ()
        return None

    def _in_java(self, above: Sequence[Activation], java: Sequence[Activation]) -> _Found:
        return (
            _called_out(above, java)
            or self._under_slow_method(java)
            or self._in_handle(java)
            or self._never_compiled(above, java)
        )

    def _is_trap_site(self, above: Sequence[Activation], java: Sequence[Activation]) -> bool:
        """Half way through, the frame that trapped is gone, and its caller's is the innermost."""
        if not java:
            return False
        frame = java[0].frames[0]
        is_logged = (str(frame.method), frame.bci) in self._trapped
        return is_logged or _has_function(above, _ENTERS_TRAP)

    def _under_slow_method(self, java: Sequence[Activation]) -> _Found:
        found = next(filter(None, map(self._slow_methods.get, java)), None)
        if not found:
            return None
        id_, frame = found
        callers = tuple(dropwhile(lambda each: each != frame, _frames(java)))[1:]
        if id_ == "exceptions":
            making = ("fillInStackTrace", "<init>")
            return id_, tuple(dropwhile(lambda each: each.method.name in making, callers))
        if id_ == "boxed-vectors":  # below the top tier, the Vector API always runs as plain Java
            user = (x for x in java if x.frames and not is_in_jdk(x.frames[-1].method.holder))
            if next((each.tier for each in user), None) != TOP_TIER:
                return None
        return id_, tuple(dropwhile(lambda each: is_in_jdk(each.method.holder), callers))

    def _find_slow_method(self, activation: Activation) -> tuple[SlowdownId, Frame] | None:
        """A method of the JDK's in which, and under which, all time is lost."""
        for frame in activation.frames:
            holder, name = frame.method.holder, frame.method.name
            if (holder, name) == (_THROWABLE, "fillInStackTrace"):
                return "exceptions", frame
            if (holder, name) == (_MATH, "fma") and self._flags.get("UseFMA") == "false":
                return "missing-intrinsic", frame
            if holder == _VECTOR_INTRINSICS and name != "<clinit>":  # an intrinsic has no frame
                return "boxed-vectors", frame
        return None

    def _in_handle(self, java: Sequence[Activation]) -> _Found:
        if not self._handle_calls or not (_is_handle(java[0]) or _is_plumbing(java[0].frames[0])):
            return None
        callers = tuple(dropwhile(_is_plumbing, _frames(dropwhile(_is_handle, java))))
        id_ = self._handle_calls.get(callers[0]) if callers else None
        return (id_, callers) if id_ else None

    def _never_compiled(self, above: Sequence[Activation], java: Sequence[Activation]) -> _Found:
        tier = java[0].tier
        state = None if above or tier == TOP_TIER else self._jit.of(java[0].frames[-1].method)
        if not state or tier is None:
            return None
        is_limited = self._flags.get("DontCompileHugeMethods") != "false"
        if tier == 0 and is_limited and state.code_size > HUGE_METHOD:
            return "huge-method", _frames(java)
        if state.is_barred_from_top_tier or (
            state.is_barred_from_top_osr and tier in PROFILING_TIERS
        ):
            return "not-compilable", _frames(java)[len(java[0].frames) - 1 :]
        return None


def _called_out(above: Sequence[Activation], java: Sequence[Activation]) -> _Found:
    """Compiled code has left for the JVM's own, where it need not."""
    if not above or not java[0].compilation:
        return None
    if _has_function(above, _REMAINDER):
        return "runtime-call", _frames(java)
    if java[0].tier == TOP_TIER and _has_function(above[:1], _DISPATCH):
        return "megamorphic-call", _frames(java)
    if (above[-1].function or "").startswith("resolve_static_call"):
        frames = _frames(java)
        if any(each.method.name == "<clinit>" for each in frames):
            return "class-initialising", frames
    return None


def _opaque_handle_call(stack: SampledStack) -> tuple[Frame, SlowdownId] | None:
    """The top tier inlines all of a constant handle, so a real call from its invoker shows none."""
    inside = tuple(takewhile(_is_handle, stack.activations))
    caller = stack.activations[len(inside)] if 0 < len(inside) < len(stack.activations) else None
    if not caller or caller.tier != TOP_TIER:
        return None
    invoker = caller.frames[0]
    site = next(dropwhile(_is_plumbing, caller.frames), None)
    if not (site and _is_plumbing(invoker) and _INVOKER.fullmatch(invoker.method.name)):
        return None
    if is_in_jdk(site.method.holder):  # reflection, whose handles are not the user's to mend
        return None
    callee = inside[-1].frames[-1].method
    is_adapter = callee.name == "invokeBasic" or "LambdaForm$MH" in callee.holder
    is_mismatch = is_adapter and invoker.method.name.startswith("guard_")
    return site, "handle-type-mismatch" if is_mismatch else "handle-not-constant"


def _is_handle(activation: Activation) -> bool:
    return bool(activation.frames) and _is_plumbing(activation.frames[-1])


def _is_plumbing(frame: Frame) -> bool:
    return frame.method.holder.startswith(_HANDLES)


def _has_function(activations: Iterable[Activation], pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(each.function or "") for each in activations)


def _frames(activations: Iterable[Activation]) -> Stack:
    return tuple(frame for each in activations for frame in each.frames)
