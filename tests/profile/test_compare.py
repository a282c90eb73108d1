"""What a comparison of two made-up profiles reports, and what it takes for chance."""

import random
from collections import Counter
from math import sqrt

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.hot_methods import JudgedCode
from hsdisctl.analysis.loops.vectors import SCALAR, UNKNOWN, Vectors
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.time_changes import Chance
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.benchmark import Benchmark, Score
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.recording import Jvm
from hsdisctl.model.stack import Frame
from hsdisctl.profile.compare import CauseChange, ProfileComparison, compare
from hsdisctl.render.profile import comparison
from hsdisctl.render.text import text_of
from tests.profile.made_up import activation, method, profile_of

WIDE = Vectors("packed", 256, ("vpaddd",))
REGEX = "java.util.regex.Pattern::compile;java.util.regex.Pattern::expr"
THROW = "java.lang.Throwable::fillInStackTrace"


def pair_of(before, after, **fields):
    return ProfileComparison(profile_of(before, **fields), profile_of(after, **fields))


def found(pair):
    """Each change's name, and its thousandths before and after."""
    times = (each.time for each in pair.changes)
    return [
        (getattr(x.consumer, "name", x.consumer), round(1000 * x.before), round(1000 * x.after))
        for x in times
    ]


def text(*pairs):
    run = compare([each.before for each in pairs], [each.after for each in pairs])
    lines = comparison.lines(run, ("old", "new"), Sources((), (), None))
    return " ".join(" ".join("".join(map(text_of, line)) for line in lines).split())


def with_loops(weights, *loops, tier="", **fields):
    """Each loop is its vectors, its line and its samples, in the code of `add`."""
    compilation = activation(f"add{tier}").compilation
    blob = CodeBlob(Origin.of(compilation), "x86_64", (Instruction(0, b"\xc3", "retq"),))
    verdicts = tuple(
        Loop(at, (Frame(method("add"), 0, line),), "main", 0, frozenset({at}), frozenset(), 1, used)
        for at, (used, line, _) in enumerate(loops)
    )
    samples = {at: weight for at, (_, _, weight) in enumerate(loops)}
    code = JudgedCode(blob, samples, verdict=Verdict(blob, 21, loops=verdicts))
    return profile_of(weights, (code,), **fields)


def test_the_least_change_is_the_allowance_and_the_sampling_error_together():
    least = Chance(floor=30, grain=2, deviations=3, are_shares=False).least_above(100)
    assert least - 1.25 * 100 - 30 == pytest.approx(3 * sqrt(1.25 * 2 * (100 + least)))


@pytest.mark.parametrize(("after", "changes"), [(1475, []), (1480, [("a", 1000, 1480)])])
def test_a_method_must_pass_all_of_chance(after, changes):
    assert found(pair_of({"a": 1000, "b": 8000}, {"a": after, "b": 8000})) == changes


def test_more_methods_make_each_test_stricter():
    few, many = ({f"m{n}": 6000 // count for n in range(count)} for count in (1, 30))
    deviations = [pair_of(each, each).chance.deviations for each in (few, many)]
    assert deviations == pytest.approx([2.241, 3.154], abs=0.001)


def test_samples_that_stand_for_several_prove_less():
    sides = {"a": 1000, "b": 8000}, {"a": 1700, "b": 8000}
    assert pair_of(*sides).same is False
    coarse = profile_of(sides[0], effective_count=500)
    assert ProfileComparison(coarse, profile_of(sides[1])).same is True


def test_draws_from_one_program_on_a_machine_of_varying_speed_show_no_change():
    draw, stacks = random.Random(1), [f"main;m{n % 20};leaf{n}" for n in range(60)]

    def run():
        return Counter(draw.choices(stacks, k=round(600 * draw.uniform(1, 1.25))))

    assert [pair_of(run(), run()).same for _ in range(40)] == [True] * 40


def test_a_change_is_the_innermost_methods_and_not_its_callers():
    rest = {"main;other": 500}
    pair = pair_of({"main;run;a": 300} | rest, {"main;run;a": 3000} | rest)
    assert found(pair) == [("a", 300, 3000)]
    assert "The CPU time rose from 0.80 s to 3.50 s (+338%)." in text(pair)
    back = ProfileComparison(pair.after, pair.before)
    assert "fell from 3.50 s to 0.80 s (-77%)" in text(back)
    assert "-2.70 s 3.00 s 0.30 s App::a" in text(back)


def test_a_caller_with_a_change_of_its_own_is_named_too():
    pair = pair_of({"main;a": 100, "main;a;b": 100}, {"main;a": 1000, "main;a;b": 2000})
    assert found(pair) == [("b", 100, 2000), ("a", 100, 1000)]


def test_changes_too_small_by_themselves_add_up_in_their_caller():
    before, after = ({f"main;a;m{n}": each for n in range(20)} for each in (20, 100))
    assert found(pair_of(before | {"main": 500}, after | {"main": 500})) == [("a", 400, 2000)]


def test_what_a_callee_leaves_adds_up_in_its_caller():
    pair = pair_of({"main;a;b": 100}, {"main;a;b": 9000, "main;a": 100, "main": 90})
    assert found(pair) == [("b", 100, 9000), ("main", 0, 190)]


def test_a_caller_is_not_named_for_what_has_only_slipped_into_it():
    before = {"main": 1000, "main+a": 100, "main;a;b": 100}
    pair = pair_of(before, {"main": 100, "main+a": 1000, "main;a;b": 3000})
    assert found(pair) == [("b", 100, 3000)]


def test_a_callee_is_named_only_for_most_of_a_change():
    spread = {"main;a": 600, f"main;a;{REGEX}": 400}
    assert [x.time.callee for x in pair_of({"main": 500}, spread | {"main": 500}).changes] == [None]


def test_a_librarys_time_counts_for_the_users_method_that_calls_it():
    pair = pair_of({"main": 2000}, {"main": 2000, f"main;valid;{REGEX}": 500})
    assert found(pair) == [("valid", 0, 500)]
    assert "App::valid Mostly under java.util.regex.Pattern::compile" in text(pair)
    assert "in 1 place. The total went from 2.00 s to 2.50 s (+25%), which is within" in text(pair)


def test_the_collector_and_the_compilers_are_compared():
    pair = pair_of({"main": 2000, "collector": 900}, {"main": 2000, "compiler": 1000})
    assert found(pair) == [("compiler", 0, 1000), ("collector", 900, 0)]
    assert [(x.cause.id, x.before, x.after) for x in pair.changes[0].causes] == [
        ("warm-up", None, 1)
    ]
    assert pair.changes[1].causes == ()
    assert "garbage collector" in text(pair)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"main+a": 1800, "main+b": 200}, {"main+a": 200, "main+b": 1800}),
        ({"main+a": 1800, "main+b": 200}, {"main+a": 250, "main+b": 2250}),
        ({"main": 1000, "c": 1000}, {"main": 1000, "main+a": 240, "c": 1240}),
        ({"main": 1900, "main+a": 100}, {"main": 500, "main;a": 1500}),
        ({"main": 2000}, {"main": 500, "main+a": 1500}),
        ({"main;a": 2000}, {"main;a": 500, "...;a": 1500}),
        ({"A$$Lambda/0x00007f01::run;a": 2000}, {"A$$Lambda/0x00007f02::run;a": 2000}),
        ({"A$$Lambda/0x00007f01::run": 2000}, {"A$$Lambda/0x00007f02::run+a": 2000}),
        ({"main;jdk.proxy2.$Proxy7::get": 2000}, {"main;jdk.proxy2.$Proxy9::get": 2000}),
    ],
    ids=[
        "skid",
        "skid-and-speed",
        "skid-that-speed-hides",
        "inlining",
        "mislabelled",
        "cut",
        "lambda",
        "in-lambda",
        "proxy",
    ],
)
def test_time_that_only_has_another_name_is_no_change(before, after):
    assert (pair_of(before, after).same, pair_of(after, before).same) == (True, True)


def test_without_positions_a_method_that_never_shows_may_have_been_inlined():
    sides = {"main": 2000}, {"main": 500, "main;a": 1500}
    assert pair_of(*sides, positions=False).same is True
    assert found(pair_of(*sides)) == [("a", 0, 1500)]


def test_a_share_that_grows_is_not_put_down_to_the_others_shrinking():
    before = {"main": 980, "main+valid": 20, "b": 1000}
    pair = pair_of(before, before | {"main+valid": 1980}, is_whole_run=False)
    assert ("valid", 10, 500) in found(pair)


@pytest.mark.parametrize(
    ("after", "seconds", "changes", "same"),
    [
        ({"a": 2000}, 10.9, [("a", 1000, 2000)], None),
        ({"a": 2000}, 9.1, [("a", 1000, 2000)], None),
        ({"a": 2000}, 11, [("a", 1000, 2000)], False),
        ({"a": 1000, "collector": 1000}, 10, [("collector", 0, 1000)], False),
        ({"a": 1200}, 10, [], True),
    ],
)
def test_runs_that_last_as_long_hide_no_change_but_may_prove_none(after, seconds, changes, same):
    pair = ProfileComparison(
        profile_of({"a": 1000}, seconds=10), profile_of(after, seconds=seconds)
    )
    assert (pair.measure, found(pair), pair.same) == ("run", changes, same)
    assert ("(+100%). But the runs lasted about as long" in text(pair)) == (same is None)


def test_the_clock_explains_neither_lost_vectors_nor_a_slower_operation():
    before = with_loops({"add": 1000}, (WIDE, 7, 1000), seconds=3)
    after = with_loops({"add": 2000}, (SCALAR, 7, 2000), seconds=3)
    assert ProfileComparison(before, after).same is False
    assert ProfileComparison(benchmark("B.a", 2e6), benchmark("B.a", 1e6)).same is False


def test_a_method_may_have_been_hidden_in_cut_stacks():
    assert pair_of({"...;a": 2000}, {"main;a": 2000}).same is True


def test_another_methods_growth_is_not_taken_for_a_slower_machine():
    before = {"main": 1000, "main+a": 100, "c": 100}
    pair = pair_of(before, {"main": 1000, "main+a": 700, "c": 3000})
    assert found(pair) == [("c", 100, 3000), ("a", 100, 700)]


@pytest.mark.parametrize(("between", "same"), [(14, True), (15, False)])
def test_a_method_hides_only_as_far_up_as_the_jit_inlines(between, same):
    callers = ";".join(f"m{n}" for n in range(between))
    pair = pair_of({"main": 1000}, {f"main;{callers};a": 1000}, positions=False)
    assert pair.same is same


def test_time_that_moves_between_compiled_methods_is_a_change():
    pair = pair_of({"main;a": 1800, "main;b": 200}, {"main;a": 200, "main;b": 1900})
    assert found(pair) == [("b", 200, 1900), ("a", 1800, 200)]


def test_an_inlined_method_that_grows_beside_its_neighbours_is_a_change():
    pair = pair_of({"main+a": 500, "main+b": 1000}, {"main+a": 2500, "main+b": 1000})
    assert found(pair) == [("a", 500, 2500)]


def test_a_class_loaders_address_is_no_part_of_a_name():
    def loaded_by(loader):
        profile = profile_of({"a": 2000})
        (stack,) = profile.samples.stacks
        frames = (Frame(replace(method("a"), loader=loader), 0),)
        stack = replace(stack, activations=(replace(stack.activations[0], stack=frames),))
        return replace(profile, samples=replace(profile.samples, stacks=(stack,)))

    assert ProfileComparison(loaded_by("7f01"), loaded_by("7f02")).same is True


def test_samplers_of_different_rates_are_compared_in_seconds():
    slow = profile_of({"a": 400}, period=0.005, sampler="ptrace")
    pair = ProfileComparison(profile_of({"a": 2000}, notes=("Odd.",)), slow)
    assert pair.same is True
    assert "note: The samplers were perf and ptrace" in text(pair)
    assert "note (-): Odd." in text(pair)


def test_parts_of_runs_are_compared_in_shares():
    def window(before, after):
        return ProfileComparison(profile_of(before), profile_of(after, is_whole_run=False))

    assert window({"a": 600, "b": 400}, {"a": 6000, "b": 4000}).same is True
    pair = window({"a": 1600, "b": 400}, {"a": 1900, "b": 100})
    assert sorted(found(pair)) == [("a", 800, 950), ("b", 200, 50)]
    assert "+15.0% 80.0% 95.0% App::a" in text(pair)
    assert "total" not in text(pair)
    assert "The share of the CPU time changed by more than chance in 2 places. Wh" in text(pair)
    assert "No share changed by more than chance. A slow" in text(window({"a": 500}, {"a": 900}))


def test_no_change_says_what_could_have_been_seen():
    said = text(pair_of({"a": 2000}, {"a": 2200}))
    assert "Nothing changed by more than chance. The total went from 2.00 s to 2.20 s" in said
    assert "0.00 s to 0.04 s, or from 0.40 s to 0.60 s, and the total from 2.00 s to 2.69 s" in said


@pytest.mark.parametrize(
    ("after", "said"), [({"a": 399}, "under 400 samples"), ({}, "a side has no samples")]
)
def test_too_few_samples_settle_nothing(after, said):
    pair = pair_of({"a": 400}, after)
    assert pair.same is None
    assert said in text(pair)
    assert comparison.as_json(compare([pair.before], [pair.after]))["same"] is None


def test_a_change_is_joined_to_its_cause():
    both = {f"main;b;{THROW}": 300, "main;a": 500}
    pair = pair_of(both | {"main;c": 100}, both | {f"main;a;{THROW}": 1500, "main;c": 1000})
    assert [[x.cause.site.method.name for x in each.causes] for each in pair.changes] == [["a"], []]
    assert pair.other_causes == ()
    steady = {f"main;a;{THROW}": 300}
    assert pair_of(steady, steady | {"main;a": 2000}).changes[0].causes == ()
    assert ": too little to name -> 1.50 s (hsdisctl explain exceptions)" in text(pair)


def test_the_cause_and_the_loop_of_a_caller_are_not_put_under_its_callee():
    pair = pair_of({"main;a": 500}, {"main;a": 2500, f"main;{THROW}": 1500})
    assert found(pair) == [("a", 500, 2500), ("main", 0, 1500)]
    assert [len(each.causes) for each in pair.changes] == [0, 1]
    before = with_loops({"add": 500, "add;b": 500}, (WIDE, 7, 500))
    pair = ProfileComparison(before, with_loops({"add": 2000, "add;b": 3000}, (SCALAR, 7, 2000)))
    assert [(x.time.consumer.name, len(x.loops)) for x in pair.changes] == [("b", 0), ("add", 1)]


def test_a_librarys_change_has_the_cause_in_the_method_that_calls_it():
    (change,) = pair_of({"main": 9000}, {"main": 9000, f"main;{THROW}": 900}).changes
    assert (change.time.consumer.name, change.causes[0].gain) == ("fillInStackTrace", 0.9)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ([], [], False),
        ([(SCALAR, 9, 49)], [], True),
        ([], [(WIDE, 7, 49)], True),
        ([(WIDE, 3, 50)], [], True),
        ([], [(SCALAR, 3, 50)], True),
    ],
)
def test_another_loop_that_has_become_the_hot_one_has_not_moved(old, new, same):
    before = with_loops({"add": 1000}, (WIDE, 7, 50), *old)
    assert ProfileComparison(before, with_loops({"add": 1000}, (SCALAR, 9, 50), *new)).same is same


def test_a_cause_of_no_one_method_goes_with_the_total():
    before = {f"m{n}": 5 for n in range(300)}
    after = {f"m{n}@3": 10 for n in range(300)}
    pair = pair_of(before | {"compiler": 110}, after | {"compiler": 110})
    assert (found(pair), pair.same) == ([], False)
    assert [each.cause.id for each in pair.other_causes] == ["warm-up"]
    assert (
        pair_of({"a@3": 1000, "compiler": 100}, {"a@3": 1100, "compiler": 100}).other_causes == ()
    )


def test_a_change_is_joined_to_its_loop_wherever_that_has_moved():
    before = with_loops({"add": 500, "b": 100}, (WIDE, 7, 500))
    after = with_loops({"add": 3000, "b": 1500}, (SCALAR, 9, 3000), (SCALAR, 20, 10))
    pair = ProfileComparison(before, after)
    assert "App::add Vectors in the loop at App:9: 256-bit (vpaddd) -> scalar +1.40 s" in text(pair)
    assert (pair.changes[1].loops, pair.other_loops) == ((), ())


def test_a_change_says_where_most_of_its_time_went_to_another_tier():
    pair = pair_of({"a": 500, "b": 100}, {"a@1": 3000, "b": 600, "b@3": 900})
    assert [each.tiers for each in pair.changes] == [(4, 1), None]
    assert "App::a Kind of code: top tier -> C1, tier 1" in text(pair)


def test_a_methods_loops_are_paired_by_line():
    before = with_loops({"add": 1000}, (SCALAR, 5, 500), (WIDE, 7, 500))
    after = with_loops({"add": 4000}, (SCALAR, 7, 3500), (SCALAR, 5, 500))
    (change,) = ProfileComparison(before, after).changes
    assert [(x.before.loop.address, x.after.loop.address) for x in change.loops] == [(1, 0)]


@pytest.mark.parametrize(
    ("loops", "tier", "same"),
    [
        ([(SCALAR, 7, 1000)], "", False),
        ([(replace(WIDE, bits=128), 7, 1000)], "", False),
        ([(replace(WIDE, operations=("vpsubd",)), 7, 1000)], "", True),
        ([(UNKNOWN, 7, 1000)], "", True),
        ([(SCALAR, 7, 1000)], "@3", True),
        ([(SCALAR, 7, 40), (SCALAR, 8, 40)], "", True),
        ([(SCALAR, 7, 600), (WIDE, 7, 400)], "", True),
    ],
)
def test_other_vectors_in_a_hot_loop_are_a_change_by_themselves(loops, tier, same):
    before = with_loops({"add": 1000}, (WIDE, 7, 1000))
    pair = ProfileComparison(before, with_loops({f"add{tier}": 1000}, *loops, tier=tier))
    assert pair.same is same
    assert ("A hot loop's vectors changed, but no CPU time did" in text(pair)) is not same


def test_flags_that_differ_are_named_and_are_no_change():
    flags = {"UseG1GC": "true", "UseAVX": "2", "MaxHeapSize": "1"}
    other = {"UseG1GC": "false", "UseAVX": "2", "MaxHeapSize": "2", "UseNew": "true"}
    pair = ProfileComparison(*(profile_of({"a": 500}, jvm=Jvm(flags=x)) for x in (flags, other)))
    assert (pair.other_flags, pair.same) == ({"UseG1GC": ("true", "false")}, True)
    assert "Flags that differ: UseG1GC=true->false." in text(pair)


@pytest.mark.parametrize(("limit", "is_named"), [("32", False), ("64", False), ("4", True)])
def test_an_unroll_limit_that_c2_raised_is_no_flag_of_the_users(limit, is_named):
    sides = (profile_of({"a": 500}, jvm=Jvm(flags={"LoopMaxUnroll": x})) for x in ("16", limit))
    assert ("LoopMaxUnroll" in ProfileComparison(*sides).other_flags) is is_named


def test_another_collector_is_named_however_little_its_time_differs():
    def run(name, time):
        return profile_of({"a": 900, "collector": time}, jvm=Jvm(flags={f"Use{name}": "true"}))

    pair = ProfileComparison(run("G1GC", 100), run("ZGC", 120))
    assert "collector is another: G1GC took 0.10 s, and ZGC took 0.12 s" in text(pair)
    assert ProfileComparison(run("G1GC", 100), run("G1GC", 120)).collectors is None


def benchmark(label, operations, forks=1):
    measured = Benchmark(
        label, label, "avgt", forks, score=Score(2.5, "us/op"), operations=operations
    )
    return profile_of({"a": 2000}, benchmark=measured)


def test_benchmarks_are_paired_by_label_and_compared_for_one_operation():
    before = [benchmark("B.same", 1e6), benchmark("B.slower", 1e6), benchmark("B.gone", 1)]
    run = compare(before, [benchmark("B.same", 9e5), benchmark("B.slower", 25e4)])
    assert "new B.slower The CPU time rose from 2.00 us to 8.00 us (+300%)." in text(*run.pairs)
    answer = comparison.as_json(run)
    assert (answer["same"], answer["only_before"], answer["only_after"]) == (False, ["B.gone"], [])
    same, slower = answer["comparisons"]
    assert (slower["measure"], slower["total_changed"], same["same"]) == ("operation", True, True)
    (change,) = slower["changes"]
    assert change["method"] == "App::a"
    assert (change["before"], change["after"]) == pytest.approx((2e-6, 8e-6))


@pytest.mark.parametrize(("forks", "same"), [(2, True), (3, False)])
def test_a_benchmark_with_few_forks_may_differ_by_more(forks, same):
    sides = (benchmark("B.a", operations, forks) for operations in (1.5e6, 1e6))
    assert ProfileComparison(*sides).same is same


def test_a_benchmark_that_one_run_lacks_settles_nothing():
    run = compare([benchmark("B.a", 1e6)], [benchmark("B.a", 1e6), benchmark("B.new", 1)])
    assert run.same is None
    assert list(comparison.lines(run, "ab", None))[-1] == ["Only the second run has B.new."]


def test_a_benchmark_without_a_count_of_operations_is_compared_in_shares():
    assert ProfileComparison(benchmark("B.a", 1e6), benchmark("B.a", None)).measure == "share"


def test_in_seconds_the_rest_is_no_measure():
    shares, seconds = (Chance(0.01, 0.0001, 2, are_shares) for are_shares in (True, False))
    assert (shares.is_beyond(0.8, 0.95), seconds.is_beyond(0.8, 0.95)) == (True, False)
    assert seconds.is_beyond(1, seconds.least_above(1))


def test_runs_of_one_length_that_agree_raise_no_doubt():
    assert not pair_of({"a": 1000}, {"a": 1000}).may_run_by_the_clock
    before, after = (replace(benchmark("B.a", x), seconds=1) for x in (2e6, 1e6))
    assert not ProfileComparison(before, after).may_run_by_the_clock


def test_a_collector_that_did_nothing_took_no_time_and_an_unknown_one_is_not_named():
    def run(**flags):
        return profile_of({"a": 900}, jvm=Jvm(flags=flags))

    known = run(UseZGC="true")
    assert [x.time for x in ProfileComparison(run(UseG1GC="true"), known).collectors] == [0, 0]
    assert [ProfileComparison(*x).collectors for x in ((run(), known), (known, run()))] == [
        None
    ] * 2


@pytest.mark.parametrize(("thrown", "causes"), [(1010, 1), (990, 0)])
def test_a_cause_goes_with_a_change_from_a_third_of_it(thrown, causes):
    pair = pair_of({"a": 3000}, {"a": 6000 - thrown, f"a;{THROW}": thrown})
    assert [len(each.causes) for each in pair.changes] == [causes]


def test_a_cause_goes_with_the_total_from_a_third_of_its_change():
    def causes(*gains):
        pair = pair_of({"a": 1000}, {"a": 4000})
        vars(pair)["_causes"] = [CauseChange(None, None, each) for each in gains]
        vars(pair)["changes"] = ()
        return [each.gain for each in pair.other_causes]

    assert causes(1, 0.99, -2) == [1]


@pytest.mark.parametrize(
    ("before", "after"),
    [({"a": 250, "a@3": 250}, {"a@1": 3000}), ({"a": 500}, {"a@1": 2000, "a": 1000})],
)
def test_a_tier_is_named_only_for_over_two_thirds_of_the_time(before, after):
    assert [each.tiers for each in pair_of(before, after).changes] == [None]


@pytest.mark.parametrize(("under", "callee"), [(1600, "compile"), (1500, None)])
def test_a_callee_is_named_for_over_half_of_the_gain(under, callee):
    pair = pair_of({"a": 500, f"a;{REGEX}": 500}, {"a": 3000 - under, f"a;{REGEX}": under})
    assert [x.time.callee and x.time.callee.name for x in pair.changes] == [callee]


def test_the_largest_change_comes_first_however_much_time_it_is_of():
    pair = pair_of({"a": 3000, "b": 10}, {"a": 5000, "b": 2500})
    assert found(pair) == [("b", 10, 2500), ("a", 3000, 5000)]


def test_a_method_beside_the_collector_is_named_and_one_sampler_gets_no_note():
    said = text(pair_of({"a": 500}, {"a": 2000, "collector": 900}))
    assert ("App::a" in said, "garbage collector" in said, "samplers" in said) == (
        True,
        True,
        False,
    )
