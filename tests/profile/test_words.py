"""What the report says of profiles that are made up for it."""

from collections import Counter
from types import SimpleNamespace

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.profile.model import HotCode, HotMethod, Inlined, Profile
from hsdisctl.render.profile import words
from hsdisctl.render.text import text_of

MAIN, STEP = Method("App", "main", "()V"), Method("App", "step", "()V")
LAMBDA = Method("App$$Lambda/0x0800", "run", "()V")


def profile_of(methods, inlined=()):
    total = sum(each.samples for each in methods)
    return Profile(1, Jvm(), "perf", 1, "done", total, 0, 0, tuple(methods), tuple(inlined), ())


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
    method = HotMethod(hottest, "c2", 4, osr, 1000, None)
    profile = profile_of([method], [Inlined(STEP, in_step, in_step, (hottest,))])
    assert words.next_command(profile, ["--pid", "1"]) == f"hsdisctl asm {wanted} --pid 1"


def test_a_flat_profile_still_names_its_hottest_methods():
    methods = [HotMethod(Method("App", f"m{n}"), "c2", 4, False, 10, None) for n in range(500)]
    _, rows = words.shares(profile_of(methods))
    assert [text_of(row[2]) for row in rows[14:]] == ["App::m14", "485 more compiled methods"]
    assert sum(float(row[0].rstrip("%")) for row in rows) == pytest.approx(100)


@pytest.mark.parametrize(("in_each_loop", "is_outside"), [(1, True), (4, False)])
def test_time_that_is_spread_over_small_loops_is_not_outside_them(in_each_loop, is_outside):
    verdict = SimpleNamespace(loops=[SimpleNamespace(address=each) for each in (1, 2, 3)])
    code = HotCode(verdict, Counter({1: 12}), Counter(dict.fromkeys((1, 2, 3), in_each_loop)), ())
    profile = profile_of([HotMethod(MAIN, "c2", 4, False, 1000, None)])
    assert bool(words.remarks(profile, code)) == is_outside
