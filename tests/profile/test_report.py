"""What the report says of profiles that are made up for it."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import CpuTime, Profile
from hsdisctl.render.profile import answer, content
from hsdisctl.render.profile.as_json import as_json
from hsdisctl.render.text import text_of

MAIN, STEP = Method("App", "main", "()V"), Method("App", "step", "()V")
LAMBDA = Method("App$$Lambda/0x0800", "run", "()V")


def sampled(method, weight, osr=False, inlined=()):
    stack = tuple(Frame(each, 0) for each in (*inlined, method))
    activation = Activation("compiled", Compilation(1, method, "c2", 4, osr), stack)
    return SampledStack((activation,), weight)


def profile_of(*stacks):
    return Profile(Samples(stacks), Jvm(), pid=1, sampler="perf", seconds=1, analysed=5)


@pytest.mark.parametrize(
    ("hottest", "osr", "in_step", "wanted"),
    [
        (MAIN, False, 900, "App::main"),
        (MAIN, True, 100, "App::main --osr"),
        (MAIN, True, 900, "App::step"),
        (LAMBDA, False, 100, "App::step"),
    ],
)
def test_the_next_command_names_the_code_that_matters(hottest, osr, in_step, wanted):
    own, inside = sampled(hottest, 1000 - in_step, osr), sampled(hottest, in_step, osr, [STEP])
    profile = profile_of(own, inside)
    assert answer.next_command(profile, ["--pid", "1"]) == f"hsdisctl asm {wanted} --pid 1"


def test_a_flat_profile_still_names_its_hottest_methods():
    stacks = [sampled(Method("App", f"m{n}"), 10) for n in range(500)]
    _, rows = content.shares(profile_of(*stacks))
    assert [text_of(row[2]) for row in rows[14:]] == ["App::m14", "485 more compiled methods"]
    assert sum(float(row[0].rstrip("%")) for row in rows) == pytest.approx(100)


@pytest.mark.parametrize(("in_each_loop", "is_outside"), [(1, True), (4, False)])
def test_time_that_is_spread_over_small_loops_is_not_outside_them(in_each_loop, is_outside):
    verdict = SimpleNamespace(loops=[SimpleNamespace(address=each) for each in (1, 2, 3)])
    in_loops = dict.fromkeys((1, 2, 3), in_each_loop)
    code = SimpleNamespace(verdict=verdict, weight=12, in_loops=in_loops)
    profile = profile_of(sampled(MAIN, 1000))
    assert bool(content.remarks(profile, code)) == is_outside


@pytest.mark.parametrize(
    ("weight", "change", "said"),
    [
        (400, {}, None),
        (100, {}, "off by 10 points"),
        (400, {"lost": 30}, "dropped 30 more"),
        (400, {"ending": "interrupted"}, "interrupted"),
        (400, {"cpu_time": CpuTime(10, out_of_sight=1, sampled=8.5)}, None),
        (400, {"cpu_time": CpuTime(10, out_of_sight=1, sampled=3)}, "miss 60% of the JVM's CPU"),
        (400, {"walked": 390}, None),
        (400, {"walked": 100}, "lowered the rate evenly"),
        (
            400,
            {"cpu_time": CpuTime(10, out_of_sight=3, sampled=7)},
            "30% of its CPU time in the kernel",
        ),
    ],
)
def test_a_note_says_what_weakens_the_shares(weight, change, said):
    samples = Samples((sampled(MAIN, weight),), has_all_positions=True)
    notes = content.notes(replace(profile_of(), samples=samples, **change))
    assert [said in each for each in notes] == [True] * bool(said)


def test_missing_positions_are_noted():
    (note,) = content.notes(profile_of(sampled(MAIN, 1000)))
    assert "DebugNonSafepoints" in note


def test_json_gives_shares_of_all_the_samples():
    runtime = SampledStack((Activation("jvm", function="_ZN2os5sleepEl"),), 2)
    stacks = (sampled(MAIN, 5), sampled(MAIN, 2, inlined=[STEP]), runtime)
    stacks += (sampled(MAIN, 1, inlined=[LAMBDA, STEP]),)
    found = as_json(replace(profile_of(), samples=Samples(stacks, has_all_positions=True)), None)
    assert (found["samples"], found["too_few_samples"]) == (10, True)
    assert [(x["method"], x["share"]) for x in found["methods"]] == [("App::main", 0.8)]
    assert [(x["share"], x["own_share"]) for x in found["inlined"]] == [(0.3, 0.2), (0.1, 0.1)]
    assert found["other"][0]["parts"] == [{"name": "os::sleep(long)", "samples": 2, "share": 0.2}]
    assert as_json(profile_of(*stacks), None)["inlined"] is None


def test_overloads_are_told_apart():
    overload = Method("App", "step", "(I)V")
    _, rows = content.shares(profile_of(sampled(overload, 2), sampled(MAIN, 1, inlined=[STEP])))
    assert [text_of(row[2]) for row in rows] == ["App::step(int)", "App::main"]
