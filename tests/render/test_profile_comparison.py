"""The layout, the units and the JSON of a comparison of two profiles."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.loops.vectors import SCALAR, UNKNOWN
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.recording import Jvm
from hsdisctl.profile.compare import CauseChange, ProfileComparison, compare
from hsdisctl.render.profile import comparison
from tests.profile.made_up import profile_of
from tests.profile.test_compare import THROW, WIDE, benchmark, pair_of, text, with_loops
from tests.render.lines import plain


def lines_of(before, after):
    return list(comparison.lines(compare(before, after), ("old", "new"), Sources((), (), None)))


def json_of(pair):
    return comparison.as_json(compare([pair.before], [pair.after]))["comparisons"][0]


def test_the_layout():
    pair = pair_of({"a": 1500, "b": 100}, {"a": 100, "b": 1500}, notes=("Both.",))
    lines = lines_of([pair.before], [replace(pair.after, notes=("Both.", "One."))])
    assert plain(lines[:11]) == [
        "- old",
        "+ new",
        "",
        "The CPU time changed by more than chance in 2 places."
        " The total went from 1.60 s to 1.60 s (+0%), which is within chance.",
        "",
        "Change   - first  + second  Where",
        "-1.40 s  1.50 s   0.10 s    App::a",
        "+1.40 s  0.10 s   1.50 s    App::b",
        "",
        "- JDK 21: 1,600 samples, for 1.60 s of CPU time in 1.6 s.",
        "+ JDK 21: 1,600 samples, for 1.60 s of CPU time in 1.6 s.",
    ]
    assert [line[0][1] for line in lines[6:8]] == ["good", "bad"]
    assert plain(lines[-4:]) == [
        "note: Both.",
        "note (+): One.",
        "",
        "The times are CPU time, and take it that both runs did the same work.",
    ]
    same = plain(lines_of([pair.before], [pair.before]))
    assert (same[4], same[5][:5]) == ("", "- JDK")


@pytest.mark.parametrize(
    ("operations", "amount"),
    [(2, "1.00 s"), (4, "500 ms"), (40, "50.00 ms"), (0.02, "100 s"), (4e9, "0.50 ns")],
)
def test_the_unit_suits_the_longer_run(operations, amount):
    pair = ProfileComparison(benchmark("B.a", operations), benchmark("B.a", operations))
    assert f"The total went from {amount} to {amount} " in comparison.conclusion(pair)


def test_changed_benchmarks_come_first_and_a_plain_program_has_no_partner():
    before = [benchmark("B.same", 1e6), benchmark("B.slower", 1e6), profile_of({"a": 1})]
    lines = plain(lines_of(before, [benchmark("B.same", 1e6), benchmark("B.slower", 1e5)]))
    assert [each for each in lines if each.startswith("B.")] == ["B.slower", "B.same"]
    assert sum(each.endswith(" JMH's score is 2.5 us/op.") for each in lines) == 4
    assert lines[-2:] == ["", "Only the first run has a program without JMH."]
    assert compare(before[:1], before[:1]).same is True
    assert compare(before, before[:1]).same is None


@pytest.mark.parametrize(("count", "end"), [(8, "Use7=1->2."), (10, "Use7=1->2 and 2 more.")])
def test_eight_flags_are_named(count, end):
    jvms = (Jvm(flags={f"Use{number}": value for number in range(count)}) for value in "12")
    assert text(ProfileComparison(*(profile_of({"a": 500}, jvm=x) for x in jvms))).endswith(end)


def test_a_change_in_json():
    found = json_of(pair_of({"a": 500, "collector": 1000}, {"a": 500, f"a;{THROW}": 2000}))
    keys = ("kind", "method", "signature", "before", "after", "callee", "causes")
    assert [[each[key] for key in keys] for each in found["changes"]] == [
        [
            "method",
            "App::a",
            "()V",
            0.5,
            2.5,
            THROW,
            [{"id": "exceptions", "before": None, "after": 2}],
        ],
        ["collector", None, None, 1, 0, None, []],
    ]
    assert 0.025 < found["smallest_new"] < 0.06
    assert 1.25 * 1.5 < found["smallest_total"] < 2.2
    assert json_of(pair_of({"a": 1}, {"a": 1}, is_whole_run=False))["smallest_total"] is None
    assert json_of(pair_of({"a": 1}, {}))["smallest_new"] is None


@pytest.mark.parametrize(("before", "after", "gain"), [(None, 3, 3), (3, None, -3), (1, 3, 2)])
def test_a_cause_that_is_absent_takes_no_time(before, after, gain):
    assert CauseChange(None, before, after).gain == gain


@pytest.mark.parametrize(
    ("loops", "count"),
    [
        ([(SCALAR, 7, 50)], 1),
        ([(SCALAR, 7, 49)], 0),
        ([(UNKNOWN, 7, 900)], 0),
        ([(SCALAR, 7, 601), (WIDE, 7, 300)], 1),
        ([(SCALAR, 7, 600), (WIDE, 7, 300)], 0),
        ([(SCALAR, 8, 500), (SCALAR, 9, 500)], 0),
    ],
)
def test_a_loop_is_compared_if_it_is_hot_and_typical_on_either_side(loops, count):
    one, other = with_loops({"add": 1000}, (WIDE, 7, 1000)), with_loops({"add": 1000}, *loops)
    for pair in (ProfileComparison(one, other), ProfileComparison(other, one)):
        assert len(json_of(pair)["loops"]) == text(pair).count("Vectors in the loop") == count
    assert ProfileComparison(profile_of({"add": 1000}), other).other_loops == ()


def test_shares_are_not_called_times():
    pair = pair_of({"a": 1500, "b": 100}, {"a": 100, "b": 1500}, is_whole_run=False)
    assert comparison.conclusion(pair) == (
        "The share of the CPU time changed by more than chance in 2 places."
        " Where one share falls, others rise even if they are no slower."
    )


def test_only_a_note_of_one_side_has_a_sign_and_other_samplers_are_noted_first():
    before = profile_of({"a": 500}, notes=("Old.", "Both."))
    after = profile_of({"a": 500}, notes=("Both.", "New."), sampler="ptrace")
    samplers, *notes = (x for x in plain(lines_of([before], [after])) if x.startswith("note"))
    assert samplers.startswith("note: The samplers were perf and ptrace, which")
    assert notes == ["note (-): Old.", "note: Both.", "note (+): New."]


def test_what_holds_for_all_benchmarks_is_said_once():
    both = [benchmark("B.a", 1e6), benchmark("B.b", 1e6)]
    lines = plain(lines_of(both, [*both, benchmark("B.c", 1e6), benchmark("B.d", 1e6)]))
    assert lines[-4:] == [
        "",
        "The times are CPU time for one operation.",
        "",
        "Only the second run has B.c, B.d.",
    ]


def test_runs_with_nothing_in_common():
    run = compare([benchmark("B.a", 1)], [benchmark("B.b", 1)])
    assert comparison.as_json(run) == {
        "same": None,
        "comparisons": [],
        "only_before": ["B.a"],
        "only_after": ["B.b"],
    }
    assert plain(lines_of(run.only_before, run.only_after))[2:] == [
        "",
        "Only the first run has B.a.",
        "",
        "Only the second run has B.b.",
    ]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (500, 2000, "rose from 0.50 s to 2.00 s (+300%)"),
        (2000, 500, "fell from 2.00 s to 0.50 s (-75%)"),
    ],
)
def test_a_change_of_the_total_in_words_and_in_json(before, after, words):
    found = json_of(pair_of({"a": before}, {"a": after}))
    assert found["message"] == f"The CPU time {words}."
    keys = ("same", "measure", "before", "after", "total_changed")
    assert [found[key] for key in keys] == [False, "run", before / 1000, after / 1000, True]


def test_a_time_below_a_nanosecond_is_still_in_nanoseconds():
    pair = ProfileComparison(benchmark("B.a", 2e10), benchmark("B.a", 2e10))
    assert " from 0.10 ns to 0.10 ns " in comparison.conclusion(pair)


def test_the_smallest_changes_that_would_show_are_from_the_first_runs_total():
    pair = pair_of({"a": 2000}, {"a": 4000})
    new, part, whole = (f"{pair.chance.least_above(each):.2f} s" for each in (0, 0.4, 2))
    assert (
        f"from 0.00 s to {new}, or from 0.40 s to {part}, and the total from 2.00 s to {whole}."
    ) in text(pair)
    assert "and the total" not in text(pair_of({"a": 2000}, {"a": 4000}, is_whole_run=False))


def test_a_loops_change_in_json_goes_from_before_to_after():
    sides = (with_loops({"add": 1000}, (each, 7, 1000)) for each in (WIDE, SCALAR))
    (loop,) = json_of(ProfileComparison(*sides))["loops"]
    assert [loop[side]["vector_bits"] for side in ("before", "after")] == [256, 0]
