"""The rules that the model's records hold."""

import pytest
from msgspec.structs import replace

from hsdisctl.model import compilers, guests
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Section, sections_in
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import parse
from hsdisctl.model.jit_state import JitState, MethodState
from hsdisctl.model.recording import Coverage, Jvm, Recording
from hsdisctl.model.samples import Activation, SampledStack, Samples, totals
from hsdisctl.model.stack import Frame, lines_of
from hsdisctl.model.task import (
    Bailout,
    CallSite,
    Deoptimization,
    Receiver,
    Task,
    history_of,
)
from tests.support.made_up import MadeUpRecording, compiled, frame, method, use

ADD = compiled(1, "Foo::add")
ROOT = Method("com.oracle.truffle.runtime.OptimizedCallTarget", "profiledPERoot")


@pytest.mark.parametrize(
    ("invocations", "iterations", "least"), [(4000, 0, 1000), (4, 50_000, 500), (0, 0, 1)]
)
def test_a_hot_call_is_in_a_quarter_of_the_calls_or_a_hundredth_of_the_iterations(
    invocations, iterations, least
):
    task = Task(ADD, invocations=invocations, iterations=iterations)
    calls = [CallSite(0, ADD.method, "direct", count=x) for x in (None, least - 1, least)]
    assert list(map(task.is_hot, calls)) == [False, False, True]


@pytest.mark.parametrize(
    ("outcome", "shares", "is_made", "is_megamorphic"),
    [
        ("virtual", (), True, True),
        ("virtual", (0.6, 0.39), True, True),
        ("virtual", (0.6, 0.4), True, False),
        ("direct", (), True, False),
        ("inlined", (), False, False),
        ("intrinsic", (), False, False),
    ],
)
def test_what_became_of_a_call(outcome, shares, is_made, is_megamorphic):
    call = CallSite(0, ADD.method, outcome, receivers=tuple(Receiver("A", x) for x in shares))
    assert (call.is_made, call.is_megamorphic) == (is_made, is_megamorphic)


def test_a_walk_gives_each_call_its_place_innermost_first():
    inner = CallSite(2, method("C::c"), "direct")
    calls = [CallSite(7, method("B::b"), "inlined", calls=[inner]), CallSite(9, ROOT, "direct")]
    places = [list(map(str, place)) for place, _ in Task(ADD, calls=calls).walk()]
    assert places == [["Foo::add@7"], ["B::b@2", "Foo::add@7"], ["Foo::add@9"]]


def test_a_compilation_that_was_put_off_has_not_failed():
    put_off = ["stale task", "retry without subsuming loads", "concurrent class loading", None]
    assert not any(Task(ADD, failure=each).has_failed for each in put_off)
    assert Task(ADD, failure="out of nodes").has_failed
    assert Bailout(ADD.method, 4, "excluded by CompileCommand").was_asked_for
    assert not Bailout(ADD.method, 4, "out of nodes").was_asked_for


def trap(count, bci=0, reason="null_check", action="none"):
    return Deoptimization(1, reason, action, (frame("Foo::add", bci),), count)


def test_traps_add_up_by_reason_and_place_and_keep_their_last_action():
    traps = [trap(1, bci=5), trap(2), trap(3, reason="unstable_if"), trap(4, action="reinterpret")]
    history = history_of(traps, 0)
    assert history.traps == (trap(6, action="reinterpret"), traps[2], traps[0])
    assert history.fired == 10


@pytest.mark.parametrize(
    ("counts", "discarded", "is_storm"),
    [([199, 199], 7, False), ([1, 200], 0, True), ([], 8, True)],
)
def test_a_storm(counts, discarded, is_storm):
    traps = [trap(count, bci) for bci, count in enumerate(counts)]
    assert history_of(traps, discarded).is_storm == is_storm


def test_only_normal_c2_code_counts_as_lost():
    recording = MadeUpRecording(
        [
            compiled(1, "Foo::add", 3, discarded="it was replaced"),
            compiled(2, "Foo::add", osr=True, discarded="of a trap"),
            compiled(3, "Foo::add", discarded="of a trap"),
            compiled(4, "Foo::add"),
        ]
    )
    assert recording.lost_compilations(ADD.method) == 1


@pytest.mark.parametrize(
    ("compilations", "decisions", "is_whole", "proves"),
    [
        (True, True, True, (True, True)),
        (True, False, True, (True, False)),
        (True, True, False, (False, False)),
        (False, True, True, (False, False)),
    ],
)
def test_what_a_source_proves(compilations, decisions, is_whole, proves):
    coverage = Coverage(
        has_every_compilation=compilations, has_every_decision=decisions, is_whole=is_whole
    )
    assert (coverage.proves_never_compiled, coverage.proves_never_inlined) == proves
    recording = MadeUpRecording(coverage=coverage)
    assert recording.deoptimizations(ADD.method) == (() if proves[0] else None)
    assert recording.has_every_use(ADD.method) == proves[1]


def test_a_source_that_says_nothing_claims_nothing():
    recording = Recording()
    recording.coverage = Coverage()
    assert recording.coverage.is_whole
    assert not recording.coverage.has_every_compilation
    assert not recording.coverage.has_every_decision
    assert not any([recording.has_code(ADD), recording.cache_was_full, recording.unread_tasks])
    assert recording.blocks([ADD]) == {}


def test_calls_by_name_are_c2s_in_any_class():
    wanted = use("called", "Shape::area", ADD)
    in_c1 = use("called", "Shape::area", compiled(2, "Foo::add", 3))
    recording = MadeUpRecording(uses=[wanted, in_c1, use("inlined", "Circle::area", ADD)])
    assert recording.calls_by_name(parse("Circle::area")) == [wanted]
    assert recording.calls_by_name(parse("Circle::lambda")) == []
    assert recording.calls_by_name(parse("Circle::a*")) is None


def test_line_coverage_follows_the_flag():
    flags = [{}, {"DebugNonSafepoints": "true"}, {"DebugNonSafepoints": "false"}]
    assert [Jvm(flags=x).line_coverage for x in flags] == ["unknown", "all", "safepoints"]


def test_the_compiler_of_a_tier():
    assert [compilers.at_tier(x).name for x in (1, 3, 4)] == ["c1", "c1", "c2"]
    assert compilers.at_top_tier({"UseJVMCICompiler": "true"}) is compilers.JVMCI
    assert compilers.at_top_tier({"UseJVMCICompiler": "false"}) is compilers.C2
    assert compilers.of_code("jvmci", ROOT) is compilers.TRUFFLE
    assert compilers.of_code("jvmci", Method("", "checksum")) is compilers.TRUFFLE
    assert compilers.of_code("jvmci", ADD.method) is compilers.JVMCI
    assert compilers.of_code("c2", ROOT) is compilers.C2


def test_a_guests_function_goes_by_the_name_of_its_code():
    assert guests.function_in(ROOT, "checksum#2") == Method("", "checksum")
    assert guests.function_in(ROOT, None) == ROOT
    for other in (Method("Foo", ROOT.name), Method(ROOT.holder, "call")):
        assert guests.function_in(other, "checksum#2") == other


def test_code_is_cut_at_its_labels():
    labels = [[], [], ["  [Entry Point]", "[Verified Entry Point]", "# parm0"], ["[Stub Code]"]]
    code = tuple(Instruction(n, b"", "nop", sections=sections_in(x)) for n, x in enumerate(labels))
    parts = [("", code[:2]), (Section.VERIFIED_ENTRY, code[2:3]), (Section.STUBS, code[3:])]
    assert list(CodeBlob(Origin(), None, code).sections()) == parts
    assert list(CodeBlob(Origin(), None, code[2:]).sections()) == parts[1:]


def test_a_call_has_no_jump_target():
    assert [Instruction(0, b"", f"{x} 0x8", 8).jump_target for x in ("jmp", "callq")] == [8, None]


def test_an_activation_without_a_position_is_in_its_compiled_method():
    in_c2, interpreted = (
        Activation("compiled", ADD),
        Activation("interpreter", stack=(frame("A::a"),)),
    )
    native = Activation("native")
    assert [each.tier for each in (in_c2, interpreted, native)] == [4, 0, None]
    assert list(SampledStack((native, in_c2, interpreted), 1).frames()) == [
        (Frame(ADD.method, -1), in_c2),
        (frame("A::a"), interpreted),
    ]


def test_the_stacks_of_the_jvms_own_threads_are_never_cut():
    stacks = [SampledStack((Activation(x),), 1) for x in ("collector", "compiler", "native")]
    assert [each.is_cut for each in stacks] == [False, False, True]
    assert not SampledStack((Activation("native"),), 1, is_whole=True).is_cut


def test_recompilations_at_one_tier_add_up_under_the_hottest():
    again, osr = compiled(2, "Foo::add"), compiled(3, "Foo::add", osr=True)
    weights = {ADD: 2, again: 4, osr: 5, None: 9}
    samples = Samples(
        tuple(SampledStack((Activation("compiled", x),), n) for x, n in weights.items())
    )
    assert list(samples.by_compilation.items()) == [(again, 6), (osr, 5)]
    assert samples.total == 20


@pytest.mark.parametrize(
    ("compilations", "top"),
    [
        ([("c2", 3), ("jvmci", 4), ("c2", 4)], compilers.JVMCI),
        ([("", 4), ("c1", None), ("openj9", None)], compilers.OPENJ9),
        ([("c1", 3)], compilers.C2),
    ],
)
def test_the_top_compiler_is_that_of_the_first_final_code(compilations, top):
    made = [replace(ADD, compiler=name, tier=tier) for name, tier in compilations]
    assert MadeUpRecording(made).top_compiler is top


def test_a_guests_code_is_not_javas_final_code_and_is_never_lost():
    guest = replace(ADD, method=Method("", "sum"), compiler="jvmci", discarded="of a trap")
    assert (compilers.at_top_of([guest]), guest.is_lost_c2_code) == (None, False)
    assert list(map(guests.is_truffles, (guest.method, ROOT, ADD.method))) == [True, True, False]


def test_an_unknown_compiler_keeps_its_name_and_gets_no_rules_of_c2s():
    falcon = compilers.named("falcon")
    assert (falcon.title, falcon.tier, falcon.has_superword) == ("falcon", None, False)
    assert compilers.named(None).title == ""


@pytest.mark.parametrize(
    ("line", "printed", "in_words"),
    [
        (7, "a.B::f@12 (line 7)", "a.B::f (line 7, bytecode 12)"),
        (None, "a.B::f@12", "a.B::f (bytecode 12)"),
    ],
)
def test_a_frame_has_its_line_if_that_is_known(line, printed, in_words):
    place = frame("a.B::f", 12, line)
    assert (str(place), place.in_words) == (printed, in_words)
    assert lines_of((place,)) == (("a.B", "f", line),)


def test_an_origin_has_all_that_its_compilation_says():
    osr = replace(ADD, osr=True)
    assert Origin.of(osr, 9) == Origin("Foo::add", ADD.method, "c2", 1, 4, osr=True, osr_bci=9)
    levels = [Origin(hotness="hot", is_profiling=x).level for x in (False, True)]
    assert levels == ["hot", "profiled hot"]


@pytest.mark.parametrize(("barred", "which"), [("C2", (True, False)), ("C2 OSR", (False, True))])
def test_a_method_is_barred_from_normal_and_osr_code_separately(barred, which):
    jit = JitState((MethodState(ADD.method, 9, ("C1", barred)),))
    state = jit.of(ADD.method)
    assert (state.is_barred_from_top_tier, state.is_barred_from_top_osr) == which
    assert jit.of(ROOT) is None


def test_only_a_stub_deoptimizes():
    kinds = [("stubs", "UncommonTrapBlob"), ("stubs", None), ("jvm", "UncommonTrapBlob::create")]
    found = [Activation(activity, function=name).is_deoptimizing for activity, name in kinds]
    assert found == [True, False, False]


@pytest.mark.parametrize(
    ("trait", "titles"),
    [
        ("is_hotspot", "C1 C2 Graal Truffle other"),
        ("is_optimizing", "C2 Graal Truffle OpenJ9 other"),
        ("has_superword", "C2"),
        ("has_inline_card_marks", "C2"),
        ("shows_range_checks", "C1 C2 Graal OpenJ9 other"),
        ("logs_decisions", "C1 C2 other"),
        ("keeps_positions", "C1 C2 Graal OpenJ9 other"),
        ("has_snippets", "Graal Truffle"),
        ("folds_only_what_it_reads", "C1 C2"),
    ],
)
def test_what_may_be_assumed_of_each_compiler(trait, titles):
    truffle, other = replace(compilers.TRUFFLE, title="Truffle"), compilers.named("other")
    every = (compilers.C1, compilers.C2, compilers.JVMCI, truffle, compilers.OPENJ9, other)
    assert [each.title for each in every if getattr(each, trait)] == titles.split()


def test_without_final_code_the_flags_tell_the_top_compiler():
    flags = {"UseJVMCICompiler": "true"}
    assert MadeUpRecording(flags=flags).top_compiler is compilers.JVMCI
    assert MadeUpRecording([ADD], flags=flags).top_compiler is compilers.C2
    assert compilers.at_tier(4, compilers.JVMCI) is compilers.JVMCI


@pytest.mark.parametrize(
    "other",
    [compiled(2, "Foo::sum"), replace(ADD, id=2, tier=3), replace(ADD, id=2, compiler="jvmci")],
)
def test_another_method_tier_or_compiler_is_no_recompilation(other):
    inner, outer = Activation("compiled", ADD), Activation("compiled", other)
    samples = Samples((SampledStack((inner, outer), 1), SampledStack((outer,), 2)))
    assert list(samples.by_compilation.items()) == [(other, 2), (ADD, 1)]


def test_the_activations_are_those_at_any_depth():
    inner, outer = Activation("native"), Activation("collector")
    stack = SampledStack((inner, outer), 1)
    assert (Samples((stack,)).activations, stack.is_cut) == ({inner, outer}, True)


def test_totals_are_largest_first_and_ties_keep_their_order():
    found = totals([("b", 1), ("a", 1), ("c", 1), ("c", 1)])
    assert list(found.items()) == [("c", 2), ("b", 1), ("a", 1)]


def test_a_sources_own_facts_count_for_more_than_the_comments():
    commented = Instruction(0, b"", "lock  incl (%rax)", comments=("*iadd",))
    known = replace(commented, known=Annotations(bytecode="isub"))
    assert [x.annotations.bytecode for x in (commented, known)] == ["iadd", "isub"]
    assert (commented.mnemonic, commented.jump_target) == ("lock", None)


def test_a_recording_is_closed_at_the_end_of_its_block():
    recording, closed = Recording(), []
    recording.close = lambda: closed.append(True)
    with recording as entered:
        assert (entered, closed) == (recording, [])
    assert closed == [True]


def test_a_change_in_the_jvm_only_puts_a_compilation_off():
    reasons = ["Jvmti state change invalidated dependencies", "invalid non-klass dependency"]
    assert [Task(ADD, failure=x).has_failed for x in (*reasons, "")] == [False, False, True]
