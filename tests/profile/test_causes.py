"""The causes, and the start of the report, for profiles that are made up for them."""

import typing
import zipfile

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.slowdowns.model import SlowdownId
from hsdisctl.explain import lookup
from hsdisctl.explain.slowdowns import wordings
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.ownership import own_classes
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState, RecentTrap, TypeProfile
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, Interval, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile
from hsdisctl.render.profile import answer, report
from hsdisctl.render.profile.as_json import as_json
from hsdisctl.render.text import text_of

INVOKE = "java.lang.invoke."
COMPILER = Activation("compiler")


def method(name):
    return Method(*name.split("::"))


def java(*names, tier=4, bci=3):
    """One activation, innermost method first."""
    stack = tuple(Frame(method(each), bci, 12) for each in names)
    if not tier:
        return Activation("interpreter", stack=stack)
    return Activation("compiled", Compilation(1, stack[-1].method, "c2", tier, False), stack)


def stub(name):
    return Activation("stubs", function=name)


def stack(weight, *activations):
    return SampledStack((*activations, java("App::main", tier=0)), weight, is_whole=True)


def profile_of(*stacks, flags=None, timeline=(), **jit):
    """Healthy code fills it up to 1,000 samples."""
    rest = stack(1000 - sum(each.weight for each in stacks), java("App::rest"))
    samples = Samples((*stacks, rest), timeline=timeline, jit=JitState(**jit))
    return Profile(samples, Jvm(flags=flags or {}, command="App"), 1, "perf", 1, 5)


def causes(profile):
    return [(each.id, each.share, each.method) for each in answer.findings(profile)]


WORK = java("App::work")
TRACE = java("java.lang.Throwable::fillInStackTrace", "App$Missing::<init>", "App::work")
FMA = (java("java.math.BigDecimal::add"), java("java.lang.Math::fma", "App::work"))
LANES = "jdk.internal.vm.vector.VectorSupport::binaryOp"
ADAPTER = java(f"{INVOKE}LambdaForm$MH/0x1::invoke")
EXACT = f"{INVOKE}Invokers$Holder::invokeExact_MT"
GUARD = f"{INVOKE}VarHandleGuards::guard_LI_J"
HUGE = {"methods": (MethodState(method("App::work"), 8001),)}
NO_OSR = {"methods": (MethodState(method("App::work"), 50, ("C2 OSR",)),)}


@pytest.mark.parametrize(
    ("wanted", "activations", "jvm"),
    [
        ("exceptions", [Activation("jvm"), TRACE], {}),
        ("missing-intrinsic", FMA, {"flags": {"UseFMA": "false"}}),
        (None, FMA, {"flags": {"UseFMA": "true"}}),
        ("runtime-call", [Activation("jvm", function="_ZN13SharedRuntime4dremEdd"), WORK], {}),
        ("runtime-call", [stub("libmFmod"), WORK], {}),
        (None, [stub("jlong_disjoint_arraycopy"), WORK], {}),
        ("megamorphic-call", [stub("itable stub"), WORK], {}),
        (None, [stub("itable stub"), java("App::work", tier=1)], {}),
        ("class-initialising", [stub("resolve_static_call"), WORK, java("App::<clinit>")], {}),
        (None, [stub("resolve_static_call"), WORK], {}),
        ("handle-not-constant", [ADAPTER, java(EXACT, "App::work")], {}),
        (None, [ADAPTER, java(EXACT, "App::work", tier=1)], {}),
        (None, [ADAPTER, java(EXACT, "java.lang.reflect.Method::invoke", "App::work")], {}),
        (None, [java(f"{INVOKE}LambdaForm$MH/0x1::getInt", EXACT, "App::work")], {}),
        ("handle-type-mismatch", [ADAPTER, java(GUARD, "App::work")], {}),
        (
            "handle-not-constant",
            [java(f"{INVOKE}VarHandleInts::get"), java(GUARD, "App::work")],
            {},
        ),
        ("boxed-vectors", [java(LANES), WORK], {}),
        (None, [java(LANES), java("App::work", tier=1)], {}),
        ("huge-method", [java("App::work", tier=0)], HUGE),
        (None, [java("App::work", tier=0)], HUGE | {"flags": {"DontCompileHugeMethods": "false"}}),
        ("not-compilable", [java("App::work", tier=0)], NO_OSR),
        (None, [WORK], NO_OSR),
    ],
)
def test_a_rule_names_the_users_method_and_leaves_a_near_miss(wanted, activations, jvm):
    profile = profile_of(stack(600, *activations), **jvm)
    assert causes(profile) == ([(wanted, 0.6, "App::work")] if wanted else [])


def test_deoptimisation_is_not_blamed_on_the_caller_of_a_frame_that_is_gone():
    trap = RecentTrap("App::work", 3, "intrinsic", "none")
    profile = profile_of(
        stack(500, stub("UncommonTrapBlob"), WORK),
        stack(200, stub("UncommonTrapBlob")),
        stack(2, java("java.lang.Math::addExact"), java("App::work", tier=0)),
        stack(100, TRACE),
        recent_traps=(trap,),
    )
    assert causes(profile) == [
        ("deoptimization", 0.7, "App::work"),
        ("exceptions", 0.1, "App::work"),
    ]
    first = as_json(profile, None)["causes"][0]
    assert first["source"] == "App:12"
    assert first["message"].startswith("Math.addExact overflows there")
    assert "the reason intrinsic and the action none" in first["evidence"][-1]


@pytest.mark.parametrize(("count", "wanted"), [(1, "code-cache-full"), (0, "warm-up")])
def test_slow_code_is_warming_up_unless_the_cache_was_full(count, wanted):
    slow = stack(500, java("App::work", tier=0))
    profile = profile_of(slow, SampledStack((COMPILER,), 100), cache_full_count=count)
    assert [each.id for each in profile.causes] == [wanted]


@pytest.mark.parametrize(("in_work", "blamed"), [(301, "App::work"), (300, None)])
def test_a_full_cache_is_named_once_with_the_method_that_bears_most_of_it(in_work, blamed):
    slow = [stack(in_work, java("App::work", tier=0)), stack(600 - in_work, java("App::b", tier=3))]
    assert causes(profile_of(*slow, cache_full_count=1)) == [("code-cache-full", 0.6, blamed)]


@pytest.mark.parametrize(
    ("weight", "branches", "is_hinted"),
    [
        (600, [(1, 9999), (3500, 6500)], True),
        (600, [(1, 9999), (3400, 6600)], False),
        (600, [(1, 9999), (2400, 2400)], False),
        (600, [(1, 99), (400, 400)], False),
        (190, [(1, 9999), (5000, 5000)], False),
    ],
)
def test_a_hot_even_branch_is_a_hint_and_no_cause(weight, branches, is_hinted):
    counts = tuple(BranchProfile(bci, *each) for bci, each in enumerate(branches))
    others = [stack((1000 - weight) // 10, java(f"App::m{n}")) for n in range(10)]
    state = MethodState(method("App::work"), 20, branches=counts)
    found = as_json(profile_of(stack(weight, WORK), *others, methods=(state,)), None)
    hints = [each.partition(" of the")[0] for each in found["notes"] if "hint" in each]
    said = "A hint, and no proven cause: the branch at App::work (bytecode 1) jumped 35%"
    assert hints == [said] * is_hinted
    assert found["causes"] == []


def test_warm_up_shows_how_the_tiers_moved():
    cold = Interval(0, 1, {"compiler": 300, "interpreter": 200}, {0: 200})
    warm = Interval(1, 2, {"compiled": 500}, {4: 500})
    stacks = (SampledStack((COMPILER,), 300), stack(200, java("App::work", tier=0)))
    (cause,) = answer.findings(profile_of(*stacks, timeline=(cold, warm)))
    assert cause.evidence[1:] == (
        "From 0.0 to 1.0 s: compilers 60%, interpreter 40%, C1 0%, top tier 0%.",
        "From 1.0 to 2.0 s: compilers 0%, interpreter 0%, C1 0%, top tier 100%.",
    )


def test_a_healthy_program_has_no_cause():
    dispatch = [stack(5, stub("vtable stub"), java("App::work", bci=n)) for n in range(10)]
    profile = profile_of(*dispatch, SampledStack((COMPILER,), 40), stack(3, TRACE))
    assert answer.no_cause(profile) == (
        "No known cause costs over 1% of the time, apart from 4% for ordinary warm-up."
    )


def test_what_is_too_small_to_name_raises_the_bound():
    profile = profile_of(stack(25, stub("vtable stub"), WORK))
    assert answer.no_cause(profile) == "No known cause costs over 3% of the time."


def test_a_cost_that_is_spread_over_many_methods_still_counts():
    fill = java("java.lang.Throwable::fillInStackTrace")
    profile = profile_of(*(stack(5, fill, java(f"App::m{n}")) for n in range(40)))
    assert causes(profile) == [("exceptions", 0.2, None)]


def test_a_call_has_its_receivers():
    types = (TypeProfile(3, True, (("Circle", 30), ("Square", 20)), 50),)
    state = MethodState(method("App::work"), 20, types=types)
    (cause,) = answer.findings(profile_of(stack(99, stub("itable stub"), WORK), methods=(state,)))
    assert cause.evidence[-1].endswith("were Circle 30%, Square 20%, others 50%.")


def test_causes_are_ruled_out_only_where_the_samples_can():
    whole = profile_of()
    few = replace(whole, effective_count=50)
    cut = profile_of(SampledStack((WORK,), 300))
    unread = replace(whole, samples=replace(whole.samples, jit=None))
    interpreted = profile_of(stack(600, java("App::work", tier=0)))
    profiling = profile_of(stack(600, java("App::work", tier=3)))
    for profile in (few, cut, unread, interpreted, profiling):
        assert answer.no_cause(profile).startswith("No known cause shows, but")


def test_the_report_starts_with_the_answer():
    regex = java("java.util.regex.Pattern::compile")
    profile = profile_of(stack(300, regex, java("App::valid"), WORK), stack(100, TRACE))
    lines = report.lines(profile, Sources((), (), None), None, is_brief=False)
    text = ["".join(map(text_of, line)).split() for line in lines]
    wanted = [
        "10% Exceptions in App::work (App:12)",
        "30.0% 30.0% App::valid",
        "100.0% top tier",
        "30.0% 30.0% java.util.regex",
        "30.0% C2 java.util.regex.Pattern::compile",
    ]
    places = [text.index(each.split()) for each in wanted]
    assert places == sorted(places)


def test_next_names_the_users_code_or_nothing():
    equals = java("java.lang.String::equals", "App::lambda$0", "App$$Lambda/0x1::test")
    command = answer.next_command(profile_of(stack(600, equals)), [])
    assert command == "hsdisctl asm 'App::lambda$0'"
    flat = profile_of(*(stack(2, java(f"App::m{n}")) for n in range(500)))
    assert answer.next_command(flat, []) is None


def test_next_names_the_method_that_a_cause_blames():
    profile = profile_of(stack(300, TRACE), stack(2, java("App::work", tier=3)))
    assert answer.next_command(profile, []) == "hsdisctl asm App::work"


def test_own_classes_are_those_of_the_main_class_or_of_a_folder(tmp_path):
    holders = {"com.acme.shop.Cart", "com.acme.Util", "org.lib.Json", "x.Y", "java.util.List"}
    with zipfile.ZipFile(jar := tmp_path / "my shop.jar", "w") as archive:
        archive.writestr(
            "META-INF/MANIFEST.MF", "Main-Class: a.B\nStart-Class: com.acme.web.Main\n"
        )
    (tmp_path / "x").mkdir()
    (tmp_path / "x/Y.class").touch()
    own = own_classes(holders, ClassPath([jar, tmp_path]), "my shop.jar --port 1")
    assert own == {"com.acme.shop.Cart", "com.acme.Util", "x.Y"}
    assert own_classes(holders, ClassPath([]), "") == holders - {"java.util.List"}


def test_every_cause_has_words_and_an_entry():
    assert set(wordings()) == set(typing.get_args(SlowdownId))
    for id_, forms in wordings().items():
        assert lookup.entry(id_).id == id_
        general = forms["general"]
        assert all((general.title, general.message, general.evidence, general.next_step))


@pytest.mark.parametrize(("flag", "wanted"), [("false", "code-cache-full"), ("true", "warm-up")])
def test_compilers_that_ran_and_are_now_off_show_a_full_cache(flag, wanted):
    stacks = stack(500, java("App::work", tier=0)), SampledStack((COMPILER,), 100)
    assert [x.id for x in profile_of(*stacks, flags={"UseCompiler": flag}).causes] == [wanted]


def test_the_bound_is_that_of_the_largest_cost_that_is_not_named():
    profile = profile_of(stack(25, stub("vtable stub"), WORK), stack(3, TRACE))
    assert profile.slowdowns.largest_left_out == 25
