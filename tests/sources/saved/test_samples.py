"""Made-up samples to their stored records and back."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.hot_methods import JudgedCode
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState, RecentTrap
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, Interval, SampledCode, SampledStack, Samples
from hsdisctl.sources.saved.samples import restore, store
from tests.support.made_up import compiled, frame

ADD, STUB = compiled(7, "Foo::add"), 0x71000
IN_ADD = Activation("compiled", ADD, (frame("Bar::get", 1, 2), frame("Foo::add", 3, 4)))
STACKS = (SampledStack((IN_ADD,), 5),)


def reopened(samples):
    return restore(store(samples, Jvm("21")), "x86_64", "att")


def sampled(first, compilation=ADD):
    code = (
        Instruction(0x1000, b"", first),
        Instruction(0x1005, b"", f"callq {STUB:#x}", STUB),
        Instruction(0x100A, b"", "retq"),
    )
    stubs = {STUB: "jint_fill", STUB + 8: "not called"}
    return SampledCode(CodeBlob(Origin.of(compilation), "x86_64", code), {0x1005: 5}, stubs)


def test_stacks_come_back_whole_and_what_recurs_is_stored_once():
    native = Activation("native", library="libc.so", function="memcpy")
    in_stub = Activation("stubs", compiled(8, "Foo::wrapper"), IN_ADD.stack[1:])
    samples = Samples(
        (*STACKS, SampledStack((native, in_stub, IN_ADD), 0.5, is_whole=True)),
        are_counts=False,
        has_all_positions=True,
        timeline=(Interval(0.0, 1.5, {"compiled": 5}, {4: 5}),),
    )
    stored = store(samples, Jvm())
    assert reopened(samples) == samples
    assert [each.activations for each in stored.stacks] == [(0,), (1, 2, 0)]
    assert [each.stack for each in stored.activations] == [(0, 1), (), (1,)]


def test_compiled_code_without_its_compilation_is_damage():
    stored = store(Samples(STACKS), Jvm())
    damaged = replace(stored, activations=(replace(stored.activations[0], compilation=None),))
    with pytest.raises(KeyError):
        restore(damaged, "x86_64", "att")


def test_only_sampled_code_is_kept_with_the_stubs_that_it_calls():
    codes = (sampled("nop", compiled(9, "Foo::cold")), sampled("incl %eax"))
    (code,) = reopened(Samples(STACKS, codes)).code
    assert code == replace(codes[1], stub_names={STUB: "jint_fill"})


def test_code_loses_its_numbers_and_keeps_its_runs_verdict():
    (code,) = reopened(Samples(STACKS, (sampled("movl $7, %eax"),))).code
    assert isinstance(code, JudgedCode)
    assert (code.blob.instructions[0].text, code.weights) == ("movl $?, %eax", {0x1005: 5})
    assert (code.verdict.blob, code.verdict.jdk) == (code.blob, 21)
    assert (code.verdict.calls, code.stub_names) == (("jint_fill",), {STUB: "jint_fill"})


def test_the_jits_state_loses_its_branch_counts_and_the_traps_at_unsampled_places():
    def state(counts, *places):
        method = MethodState(ADD.method, 9, ("C2",), branches=(BranchProfile(3, *counts),))
        traps = tuple(RecentTrap(*each, "null_check", "none") for each in places)
        return JitState((method,), 2, traps, {"A": ("B",)})

    jit = state((10, 20), ("Foo::add", 1), ("Foo::add", 3), ("Foo::other", 3))
    assert reopened(Samples(STACKS, jit=jit)).jit == state((0, 0), ("Foo::add", 3))
