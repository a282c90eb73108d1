import random

import pytest

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile import counts
from hsdisctl.profile.counts import StackCounts, Timeline
from hsdisctl.render.profile import collapsed

FUNCTIONS = [Activation("native", function=f"f{number}") for number in range(40)]


@pytest.mark.parametrize(("limit", "value"), [("_MOST_STACKS", 2000), ("_MOST_FRAMES", 8000)])
def test_rare_stacks_are_merged_and_the_shares_stay(limit, value, monkeypatch):
    monkeypatch.setattr(counts, limit, value)
    random.seed(1)
    added, seen = StackCounts(), set()
    for number in range(10_000):
        # The first root has few stacks, which grow heavy, and the second many, which stay rare.
        root, callees = (
            (FUNCTIONS[0], FUNCTIONS[2:4]) if number % 4 else (FUNCTIONS[1], FUNCTIONS[2:])
        )
        seen.add(stack := (*random.choices(callees, k=3), root))
        added.add(stack, True, 1)
    stacks = added.stacks()
    assert len(stacks) <= 2000 < len(seen)
    assert {each.activations for each in stacks} < seen
    assert sum(each.weight for each in stacks) == added.total == 10_000
    rare = sum(each.weight for each in stacks if each.activations[-1] is FUNCTIONS[1])
    assert rare == pytest.approx(2500, abs=50)
    assert 5000 < added.effective_count < 10_000


def test_equal_activations_are_kept_once_and_only_so_many(monkeypatch):
    monkeypatch.setattr(counts, "_MOST_ACTIVATIONS", 10)
    added, sizes = StackCounts(), []
    for each in FUNCTIONS:
        added.add((each, Activation("native", function="main")), True, 1)
        sizes.append(len({id(x) for stack in added.stacks() for x in stack.activations}))
    assert (max(sizes), added.total) == (10, 40)


def test_a_sample_that_stands_for_others_is_worth_one():
    added = StackCounts()
    for each in FUNCTIONS:
        added.add((each,), True, 5)
    assert (added.total, added.effective_count) == (200, 40)


def test_the_timeline_stays_short_and_keeps_each_sample_in_its_time():
    c2 = Activation("compiled", Compilation(1, Method("App", "run"), "c2", 4))
    timeline = Timeline()
    for second in range(1800):
        timeline.advance(second)
        timeline.add(Activation("interpreter") if second < 64 else c2, 2)
        timeline.add(Activation("compiler"), 1)
    first, _, third, *_, last = intervals = timeline.intervals()
    assert (len(intervals), first.end, last.end) == (57, 32, 1799)
    assert (first.activities, first.tiers) == ({"interpreter": 64, "compiler": 32}, {0: 64})
    assert third.tiers == {4: 64}
    assert sum(sum(each.activities.values()) for each in intervals) == 5400


def test_collapsed_stacks_start_outermost_and_say_where_they_are_cut():
    main, step, odd = Method("a.App", "main"), Method("a.App", "step"), Method("B", "x;\ny")
    compiled = Activation(
        "compiled", Compilation(1, step, "c2", 4), (Frame(odd, 0), Frame(step, 3))
    )
    interpreted = Activation("interpreter", stack=(Frame(main, 7),))
    stacks = (
        SampledStack(
            (Activation("jvm", function="_ZN2os5sleepEl"), compiled, interpreted), 3, True
        ),
        SampledStack((Activation("compiled", compiled.compilation), interpreted), 2, True),
        SampledStack((Activation("native", library="libz.so"),), 4),
        SampledStack((Activation("collector"),), 5),
    )
    assert "".join(collapsed.lines(Samples(stacks))).splitlines() == [
        "[cut];[libz.so] 4",
        "[garbage collector] 5",
        "a.App.main;a.App.step 2",
        "a.App.main;a.App.step;B.x__y;os::sleep 3",
    ]
