"""A profiler's samples to the stored records and back."""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from hsdisctl.analysis.hot_methods import HotCode, JudgedCode, hot_code
from hsdisctl.model.code import Syntax
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, Interval, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.sources.saved import code
from hsdisctl.sources.saved import stored_samples as stored
from hsdisctl.sources.saved.stored import StoredCompilation, StoredSite, ValuePool, convert


def store(samples: Samples, jvm: Jvm) -> stored.StoredSamples:
    activations: ValuePool[Activation] = ValuePool()
    compilations: ValuePool[Compilation] = ValuePool()
    frames: ValuePool[Frame] = ValuePool()
    stacks = tuple(
        stored.StoredStack(activations.indexes(each.activations), each.weight, each.is_whole)
        for each in samples.stacks
    )
    rows = tuple(
        stored.StoredActivation(
            each.activity,
            compilations.index(each.compilation) if each.compilation else None,
            frames.indexes(each.stack),
            each.library,
            each.function,
        )
        for each in activations
    )
    by_id: dict[int | None, Compilation] = {each.id: each for each in compilations}
    return stored.StoredSamples(
        frames=frames.rows(StoredSite),
        compilations=compilations.rows(StoredCompilation),
        activations=rows,
        stacks=stacks,
        code=tuple(
            _stored_code(each, compilation)
            for each in hot_code(samples, jvm)
            if (compilation := by_id.get(each.sampled.blob.origin.compile_id))
        ),
        are_counts=samples.are_counts,
        has_all_positions=samples.has_all_positions,
        timeline=convert(samples.timeline, tuple[stored.StoredInterval, ...]),
        jit=_stored_jit(samples.jit, frames) if samples.jit else None,
    )


def restore(samples: stored.StoredSamples, cpu: str | None, syntax: Syntax) -> Samples:
    """It raises KeyError for an index that a table lacks."""
    frames = dict(enumerate(convert(samples.frames, list[Frame])))
    compilations: dict[int | None, Compilation]
    compilations = dict(enumerate(convert(samples.compilations, list[Compilation])))
    activations = {
        index: Activation(
            each.activity,
            compilations[each.compilation] if _is_compiled(each) else None,
            tuple(frames[x] for x in each.stack),
            each.library,
            each.function,
        )
        for index, each in enumerate(samples.activations)
    }
    return Samples(
        stacks=tuple(
            SampledStack(
                tuple(activations[x] for x in each.activations), each.weight, each.is_whole
            )
            for each in samples.stacks
        ),
        code=tuple(_code(each, cpu, syntax) for each in samples.code),
        are_counts=samples.are_counts,
        has_all_positions=samples.has_all_positions,
        timeline=convert(samples.timeline, tuple[Interval, ...]),
        jit=_jit(samples.jit) if samples.jit else None,
    )


def _is_compiled(activation: stored.StoredActivation) -> bool:
    return activation.activity == "compiled" or activation.compilation is not None


def _stored_code(hot: HotCode, compilation: Compilation) -> stored.StoredSampledCode:
    """The proof that code folds no value takes the JVM's class files, and the JVM may be gone."""
    sampled = hot.sampled
    stubs = code.called_stubs([sampled.blob], sampled.stub_names.get)
    return stored.StoredSampledCode(
        code.without_numbers(compilation, hot.verdict), dict(sampled.weights), stubs
    )


def _code(sampled: stored.StoredSampledCode, cpu: str | None, syntax: Syntax) -> SampledCode:
    blob = code.blob_of(sampled.code, cpu, syntax)
    if not blob.withheld:
        return SampledCode(blob, sampled.weights, sampled.stubs)
    verdict = replace(code.runs_verdict(sampled.code), blob=blob)
    return JudgedCode(blob, sampled.weights, sampled.stubs, verdict=verdict)


def _stored_jit(jit: JitState, frames: Iterable[Frame]) -> stored.StoredJitState:
    """A trap is text that was read while the JVM wrote it, so it must name a sampled place."""
    places = {(str(each.method), each.bci) for each in frames}
    traps = tuple(each for each in jit.recent_traps if (each.method, each.bci) in places)
    return convert(replace(jit, recent_traps=traps), stored.StoredJitState)


def _jit(jit: stored.StoredJitState) -> JitState:
    return convert(asdict(jit) | {"methods": list(map(_method_state, jit.methods))}, JitState)


def _method_state(state: stored.StoredMethodState) -> MethodState:
    branches = [BranchProfile(each.bci, taken=0, not_taken=0) for each in state.branches]
    return convert(asdict(state) | {"branches": branches}, MethodState)
