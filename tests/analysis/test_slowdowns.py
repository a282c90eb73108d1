"""Each rule for a slowdown at its edge, what is read about it, and what is worth naming."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.slowdowns import evidence, in_code, in_stacks, ranking
from hsdisctl.analysis.slowdowns.hints import EvenBranch, even_branch
from hsdisctl.analysis.slowdowns.model import Sign, Slowdown, Slowdowns
from hsdisctl.model.code import Instruction
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState, RecentTrap, TypeProfile
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, Interval, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from tests.profile.test_causes import (
    ADAPTER,
    COMPILER,
    EXACT,
    GUARD,
    INVOKE,
    LANES,
    WORK,
    java,
    method,
    stub,
)

MAIN = java("App::main", tier=0)
INTERPRETED = java("App::work", tier=0)
TRAP = stub("UncommonTrapBlob")
ENTERING = Activation("jvm", function="Deoptimization::uncommon_trap")
FILL = "java.lang.Throwable::fillInStackTrace"
RESOLVE = stub("resolve_static_call")


def samples_of(*stacks, are_counts=True, **jit):
    """Each stack is a weight and its activations."""
    listed = tuple(SampledStack(tuple(rest), weight) for weight, *rest in stacks)
    return Samples(listed, are_counts=are_counts, jit=JitState(**jit))


def sign_of(activations, *others, flags=None, **jit):
    """The id and the methods of the first stack's sign."""
    samples = samples_of((7, *activations), *((1, *each) for each in others), **jit)
    for sign in in_stacks.signs(samples, Jvm(flags=flags or {})):
        if sign.weight == 7:
            return " ".join([sign.id, *(each.method.name for each in sign.frames)])
    return None


def known(size=50, *barred, **facts):
    return {"methods": (MethodState(method("App::work"), size, barred, **facts),)}


def trapped(bci=3):
    return {"recent_traps": (RecentTrap("App::work", bci, "null_check", "none"),)}


STOPPED = {"flags": {"UseCompiler": "false"}}


@pytest.mark.parametrize(
    ("activations", "facts", "expected"),
    [
        ([TRAP, WORK, MAIN], {}, "deoptimization"),
        ([TRAP, WORK, MAIN], trapped(), "deoptimization work main"),
        ([TRAP, WORK, MAIN], trapped(4), "deoptimization"),
        ([TRAP, java("App::work", "App::outer")], trapped(), "deoptimization work outer"),
        ([ENTERING, TRAP, WORK], {}, "deoptimization work"),
        ([ENTERING, TRAP], {}, "deoptimization"),
        ([ENTERING, WORK], {}, None),
        ([WORK, TRAP, MAIN], {}, None),
        *(([java("App::work", tier=x)], {}, "warm-up") for x in (0, 2, 3)),
        ([java("App::work", tier=1)], {}, None),
        ([COMPILER], {"cache_full_count": 1}, "warm-up"),
        ([WORK], {"cache_full_count": 1}, None),
        ([java("App::work", tier=3), MAIN], STOPPED, "code-cache-full work main"),
        ([INTERPRETED], STOPPED, "warm-up"),
        ([stub("fmod"), INTERPRETED], {}, None),
        ([stub("fmod"), stub("other"), java("App::work", tier=1)], {}, "runtime-call work"),
        ([stub("other"), stub("vtable stub"), WORK], {}, None),
        ([stub("vtable stub"), stub("other"), WORK], {}, "megamorphic-call work"),
        ([Activation("jvm"), RESOLVE, java("App::<clinit>")], {}, "class-initialising <clinit>"),
        ([RESOLVE, Activation("jvm"), java("App::<clinit>")], {}, None),
        ([java(FILL), java(FILL, "A::<init>", "App::work"), MAIN], {}, "exceptions work main"),
        ([java(FILL, "java.lang.Integer::parseInt"), WORK], {}, "exceptions parseInt work"),
        ([java("App::fillInStackTrace")], {}, None),
        ([java("App::fma")], {"flags": {"UseFMA": "false"}}, None),
        (
            [java("java.lang.Math::fma", "java.util.A::b"), WORK],
            {"flags": {"UseFMA": "false"}},
            "missing-intrinsic work",
        ),
        ([java(LANES.replace("binaryOp", "<clinit>")), WORK], {}, None),
        ([java(LANES, tier=1), stub("call"), WORK, MAIN], {}, "boxed-vectors work main"),
        ([java(LANES, "App::work"), MAIN], {}, "boxed-vectors work main"),
        ([java(LANES)], {}, None),
        ([INTERPRETED], known(8000), "warm-up"),
        ([INTERPRETED, MAIN], known(8001), "huge-method work main"),
        ([stub("other"), INTERPRETED], known(8001), None),
        ([java("App::work", tier=1)], known(8001), None),
        ([java("App::work", tier=1)], known(50, "C2 OSR"), None),
        (
            [java("App::inner", "App::work", tier=1), MAIN],
            known(50, "C2"),
            "not-compilable work main",
        ),
        ([WORK], known(50, "C2"), None),
        ([Activation("native", stack=WORK.stack)], known(50, "C2"), None),
        ([ADAPTER, java(EXACT, "App::work"), MAIN], {}, "handle-not-constant work main"),
        ([ADAPTER, java(f"{INVOKE}Other::call", "App::work")], {}, None),
        ([ADAPTER, java("App::invoke_MT")], {}, None),
        ([ADAPTER, java(EXACT)], {}, None),
        ([ADAPTER, stub("other")], {}, None),
        (
            [java(f"{INVOKE}A::get"), java(f"{INVOKE}A::invokeBasic"), java(GUARD, "App::work")],
            {},
            "handle-type-mismatch work",
        ),
        (
            [java(f"{INVOKE}A::get", f"{INVOKE}A::invokeBasic"), java(GUARD, "App::work")],
            {},
            "handle-type-mismatch work",
        ),
    ],
)
def test_the_sign_in_a_stack(activations, facts, expected):
    assert sign_of(activations, **facts) == expected


@pytest.mark.parametrize(
    ("activations", "expected"),
    [
        ([java(EXACT, "App::work")], "handle-not-constant work"),
        ([java("App::target", f"{INVOKE}A::b"), WORK], "handle-not-constant work"),
        ([java(EXACT, "App::other")], None),
        ([WORK], None),
        ([ADAPTER], None),
    ],
)
def test_a_call_that_is_known_to_be_opaque_accounts_for_its_invoker(activations, expected):
    assert sign_of(activations, [ADAPTER, java(EXACT, "App::work")]) == expected


SUPERTYPES = {"cached_supertypes": {"One": ("I",), "Two": ("I", "J"), "Call": ("I", "J")}}
TYPE_TESTS = (
    TypeProfile(1, True, (("Call", 1),), 0),
    TypeProfile(2, False, (("Unseen", 1), ("One", 1), ("Two", 1)), 0),
)


@pytest.mark.parametrize(
    ("id_", "jit", "expected"),
    [
        ("huge-method", known(9001), {"size": "9,001", "limit": "8,000"}),
        ("huge-method", {}, {}),
        ("not-compilable", known(5, "C1", "C2"), {"form": "general", "barred": "C1 and C2"}),
        ("not-compilable", known(5, "C2 OSR"), {"form": "loop", "barred": "C2 OSR"}),
        ("not-compilable", {}, {}),
        ("deoptimization", trapped(), {"reason": "null_check", "action": "none"}),
        ("deoptimization", trapped(4), {}),
        ("class-initialising", {}, {"classes": "B, A"}),
        (
            "type-pollution",
            known(types=TYPE_TESTS) | SUPERTYPES,
            {"form": "in-turn", "class": "Two", "interfaces": "I and J"},
        ),
        ("type-pollution", SUPERTYPES, {}),
        ("megamorphic-call", {}, {}),
        ("megamorphic-call", known(types=(*TYPE_TESTS, TypeProfile(3, True, (), 5))), {}),
        (
            "megamorphic-call",
            known(types=(TypeProfile(3, True, (("A", 1), ("B", 0)), 0),)),
            {"receivers": "A 100%"},
        ),
        (
            "megamorphic-call",
            known(types=(TypeProfile(3, True, (("A", 0),), 0),)),
            {"receivers": ""},
        ),
        ("exceptions", {}, {}),
    ],
)
def test_what_is_read_about_a_place(id_, jit, expected):
    frames = java("App::work", "B::<clinit>", "A::<clinit>").stack
    samples = samples_of((1, WORK), **jit)
    place = {"place": "App::work (line 12, bytecode 3)"}
    assert evidence.read(id_, frames, samples, Jvm()) == expected | place
    assert evidence.read(id_, (), samples, Jvm()) == {}


def test_a_place_is_in_a_java_developers_words():
    (frame,) = java("App::work", bci=61).stack
    found = evidence.read("exceptions", (replace(frame, line=67),), Samples(), Jvm())
    assert found == {"place": "App::work (line 67, bytecode 61)"}


@pytest.mark.parametrize(("bci", "has_place"), [(0, True), (-1, False)])
def test_a_place_needs_a_bytecode(bci, has_place):
    found = evidence.read("exceptions", java("App::work", bci=bci).stack, Samples(), Jvm())
    assert ("place" in found) is has_place


@pytest.mark.parametrize(
    ("callee", "caller", "is_overflow"),
    [
        ("java.lang.Math::addExact", "App::work", True),
        ("java.lang.Math::addExact", "App::other", False),
        ("java.lang.Math::abs", "App::work", False),
        ("App::addExact", "App::work", False),
    ],
)
def test_an_overflow_is_a_call_of_exact_arithmetic_from_the_trap(callee, caller, is_overflow):
    samples = samples_of((1, java(callee, caller)))
    found = evidence.read("deoptimization", WORK.stack, samples, Jvm())
    assert found.get("callee") == ("Math.addExact" if is_overflow else None)


def test_what_is_read_about_a_full_cache():
    stacks = (1, INTERPRETED), (3, WORK)
    assert evidence.read("code-cache-full", (), samples_of(*stacks), Jvm()) == {"waiting": "25%"}
    jvm = Jvm(flags={"ReservedCodeCacheSize": str(2 << 20), "UseCompiler": "false"})
    assert evidence.read(
        "code-cache-full", (), samples_of(*stacks, cache_full_count=1200), jvm
    ) == {
        "waiting": "25%",
        "count": "1,200",
        "size": "2,048 KB",
        "flag": "UseCompiler",
    }


def test_warm_up_has_up_to_three_stretches_of_twenty_samples():
    def second(start, weight, tier):
        return Interval(start, start + 1, {"compiled": weight}, {tier: weight})

    weights = [(5, 1), (5, 2), (10, 3), (6, 4), (6, 4), (7, 4), (20, 4)]
    timeline = tuple(second(start, *each) for start, each in enumerate(weights))
    samples = replace(samples_of((1, COMPILER), (4, WORK)), timeline=timeline)
    assert evidence.read("warm-up", (), samples, Jvm()) == {
        "compilers": "20%",
        "stretch1": "From 0.0 to 3.0 s: compilers 0%, interpreter 0%, C1 100%, top tier 0%",
        "stretch2": "From 6.0 to 7.0 s: compilers 0%, interpreter 0%, C1 0%, top tier 100%",
    }


def sign(weight, *names, id_="exceptions", bci=3):
    return Sign(id_, weight, java(*names, bci=bci).stack if names else ())


@pytest.fixture
def ranked(monkeypatch):
    def rank(*signs, total=1000, compiling=0, are_counts=False):
        monkeypatch.setattr(in_stacks, "signs", lambda *_: signs)
        monkeypatch.setattr(in_code, "signs", lambda *_: ())
        stacks = (compiling, COMPILER), (total - compiling, WORK)
        return ranking.find_slowdowns(samples_of(*stacks, are_counts=are_counts), Jvm(), {"App"})

    return rank


@pytest.mark.parametrize(
    ("id_", "total", "are_counts", "least"),
    [
        ("exceptions", 1000, False, 11),
        ("warm-up", 1000, False, 201),
        ("code-cache-full", 1000, False, 51),
        ("megamorphic-call", 1000, False, 51),
        ("exceptions", 100, True, 10),
        ("exceptions", 8000, True, 101),  # 100 is just two deviations over 80
    ],
)
def test_the_least_that_is_named(id_, total, are_counts, least, ranked):
    for weight in (least - 1, least):
        found = ranked(
            sign(weight, "App::a", id_=id_), total=total, compiling=30, are_counts=are_counts
        )
        is_named = weight == least
        assert [each.weight for each in found.found] == [weight] * is_named
        assert found.largest_left_out == (0 if is_named or id_ == "warm-up" else weight)


def test_slow_code_is_not_warming_up_while_the_compilers_are_idle(ranked):
    assert ranked(sign(500, id_="warm-up"), compiling=29) == Slowdowns((), 0, 500)


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ([sign(90, "App::a"), sign(10, "App::b"), sign(5)], [(95, "a")]),
        ([sign(89, "App::a"), sign(11, "App::b"), sign(20)], [(89, "a"), (20, None), (11, "b")]),
        ([sign(20, "App::a"), sign(6, "App::b"), sign(6, "App::c")], [(20, "a"), (12, None)]),
        ([sign(6, "Lib::x", "App::a"), sign(6, "Lib::y", "App::a")], [(12, "a")]),
        ([sign(20, "Lib::x", "Lib::z"), sign(30, "Lib::y", "Lib::z")], [(30, None), (20, None)]),
        ([sign(30, "App::a", id_="megamorphic-call", bci=x) for x in (1, 2)], []),
        ([sign(60, id_="megamorphic-call")], []),
    ],
)
def test_signs_add_up_by_the_users_method(signs, expected, ranked):
    found = ranked(*signs).found
    assert [(each.weight, each.site and each.site.method.name) for each in found] == expected


def test_a_slowdown_has_the_place_with_most_samples_and_its_usual_caller(ranked):
    def at(weight, callee, bci):
        return Sign("exceptions", weight, (Frame(method(callee), 1), Frame(method("App::a"), bci)))

    (found,) = ranked(at(9, "Lib::x", 1), at(4, "Lib::y", 2), at(6, "Lib::y", 3)).found
    site = Frame(method("App::a"), 3)
    assert found == Slowdown("exceptions", 19, site, "general", {"place": "Lib::y (bytecode 1)"})


@pytest.mark.parametrize(
    ("weight", "branches", "expected"),
    [
        (20, [(400, 600)], (0, 0.4)),
        (19, [(400, 600)], None),
        (20, [(400, 599)], None),
        (20, [(0, 4000), (1200, 800)], (1, 0.6)),
        (20, [(0, 4001), (1200, 800)], None),
        (20, [], None),
    ],
)
def test_an_even_branch_must_be_hot(weight, branches, expected):
    counts = tuple(BranchProfile(bci, *each) for bci, each in enumerate(branches))
    stacks = (weight, java("App::work", "App::outer")), (100 - weight, COMPILER)
    found = even_branch(samples_of(*stacks, **known(branches=counts)))
    assert found == (expected and EvenBranch(Frame(method("App::work"), expected[0]), expected[1]))


def test_an_even_branch_takes_its_line_from_the_code():
    samples = samples_of((1, WORK), **known(branches=(BranchProfile(3, 500, 500),)))
    stacks = [(), java("App::work", bci=4).stack, java("App::work", "App::outer").stack]
    code = SampledCode(SimpleNamespace(stacks=lambda: stacks), {})
    assert even_branch(replace(samples, code=(code,))).site == WORK.stack[0]


@pytest.fixture
def signs_in(monkeypatch):
    def find(weights, loops=(), tier=4, positions=True, **jit):
        texts = ["nop", "repnz scas %es:(%rdi),%rax", "nop", "nop"]
        stacks = [MAIN.stack, (), java("App::inner").stack, MAIN.stack]
        instructions = [Instruction(at, b"", text) for at, text in enumerate(texts)]
        blob = SimpleNamespace(instructions=instructions, stacks=lambda: stacks)
        code = SimpleNamespace(
            sampled=SampledCode(blob, weights),
            weight=sum(weights.values()),
            verdict=SimpleNamespace(loops=loops),
            in_loops={10: 42},
        )
        work = java("App::work", tier=tier)
        hot = [SimpleNamespace(code=each, compilation=work.compilation) for each in (None, code)]
        monkeypatch.setattr(in_code, "hot_methods", lambda *_, most_with_code: hot)
        samples = samples_of((1, work, java("App::rare")), (2, work, MAIN), (9, MAIN, work), **jit)
        found = in_code.signs(replace(samples, has_all_positions=positions), Jvm())
        return [(x.id, x.weight, [f"{y.method.name}@{y.bci}" for y in x.frames]) for x in found]

    return find


def test_a_search_of_interfaces_has_its_samples_and_the_next_instructions(signs_in):
    weights = {0: 1, 1: 2, 2: 4, 3: 8}
    assert signs_in(weights) == [("type-pollution", 6, ["inner@3", "main@3"])]
    assert signs_in(weights, positions=False) == [("type-pollution", 6, ["work@-1", "main@3"])]
    assert signs_in(weights, tier=3) == signs_in({0: 1, 3: 8}) == []


EIGHT_HOT = dict.fromkeys(range(10, 18), 45)
A_TEST = (BranchProfile(1, 1, 0),)


@pytest.mark.parametrize(
    ("weights", "changes", "jit", "waits"),
    [
        (EIGHT_HOT | {20: 40}, {}, {}, True),
        (EIGHT_HOT | {20: 41}, {}, {}, False),
        (EIGHT_HOT, {"addresses": range(9)}, {}, False),
        (EIGHT_HOT, {"is_endless": False}, {}, False),
        (EIGHT_HOT, {}, known(has_profile=True), False),
        (EIGHT_HOT, {}, known(has_profile=False), True),
        (EIGHT_HOT, {}, known(has_profile=True, branches=A_TEST), True),
        (EIGHT_HOT, {"place": ()}, known(has_profile=True), True),
    ],
)
def test_a_short_loop_that_has_lost_its_exit_only_waits(weights, changes, jit, waits, signs_in):
    usual = {"address": 10, "addresses": range(8), "is_endless": True, "place": WORK.stack}
    found = signs_in(weights, [SimpleNamespace(**usual | changes)], **jit)
    assert [each[:2] for each in found] == [("endless-loop", 42)] * waits
