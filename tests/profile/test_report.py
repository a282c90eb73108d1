"""What the report says of profiles that are made up for it."""

from types import SimpleNamespace

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Compilation, Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile
from hsdisctl.render.profile import content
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
    assert content.next_command(profile, ["--pid", "1"]) == f"hsdisctl asm {wanted} --pid 1"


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
