"""Which of a judgement's observations `check` shows, and how it names their place."""

from types import SimpleNamespace

import pytest

from hsdisctl.check.model import CheckReport, Judgement, Observation
from hsdisctl.model.java.sources import Sources
from hsdisctl.render import check
from tests.render.lines import plain
from tests.support.made_up import frame, method
from tests.support.screen import styled

SUBJECT = SimpleNamespace(sources=Sources((), (), None), run=None)
LEFT = "A range check is left here."


def report(*observations):
    judgement = Judgement("add", method("a.Foo::add"), "", "no-range-checks", observations, 1)
    return CheckReport(SUBJECT, (judgement,))


def range_check(line, outcome="fails", way=()):
    return Observation(outcome, "range-check", place=(frame("a.Foo::add", 1, line),), way=way)


def code(name, copy_of=None):
    return SimpleNamespace(method=method(name), copy_of=copy_of)


@pytest.mark.parametrize(
    ("outcome", "style"), [("holds", "good"), ("fails", "bad"), ("unknown", "warning")]
)
def test_each_outcome_has_its_colour(outcome, style):
    assert styled(check.lines(report(range_check(7, outcome))), style) == [outcome]


def test_the_same_words_are_shown_once_for_each_place_and_the_first_way_to_it():
    again = range_check(7, way=(code("a.Main::main", copy_of=True),))
    found = report(range_check(6, "unknown"), range_check(7), again, range_check(8))
    assert plain(check.lines(found)) == [
        "fails   add  --no-range-checks",
        f"  Foo:7: {LEFT}",
        f"  Foo:8: {LEFT}",
    ]
    assert check.as_json(found)["results"][0]["message"] == f"Foo:7: {LEFT}"


def test_a_way_goes_outwards_in_text_and_inwards_in_json():
    way = (code("a.Main::main", copy_of=True), code("a.B::f"), code("a.C::g"))
    found = report(range_check(7, way=way))
    assert plain(check.lines(found))[-1] == (
        "    in C::g, called from B::f, called from its copy in Main::main"
    )
    (result,) = check.as_json(found)["results"]
    keys = ("method", "signature", "label", "verdict")
    assert [result[key] for key in keys] == ["a.Foo::add", "()V", None, "fails"]
    assert result["evidence"] == [
        {
            "id": "range-check",
            "verdict": "fails",
            "message": LEFT,
            "source": [{"method": "a.Foo::add", "line": 7}],
            "through": ["a.Main::main", "a.B::f", "a.C::g"],
            "loop": None,
        }
    ]


@pytest.mark.parametrize(
    ("cause", "step"),
    [("trivial", "Call it from a hot"), ("inlined", "Call it from a hot"), ("cold", "Warm it.")],
)
def test_a_method_too_small_for_code_of_its_own_needs_a_caller(cause, step):
    absence = SimpleNamespace(cause=cause, message="No code.", next_step="Warm it.")
    _, line = plain(check.lines(report(Observation("unknown", "absent", absence=absence))))
    assert line.startswith(f"  No code. {step}")


def test_lines_are_looked_up_if_any_frame_lacks_one():
    inner, placed = frame("java.util.List::get", 1, 5), frame("a.Foo::add", 2, 9)
    places = SimpleNamespace(with_lines=lambda stack: (inner, placed))
    shown = SimpleNamespace(why=SimpleNamespace(places=places))
    found = Observation("fails", "range-check", shown, (inner, frame("a.Foo::add", 2)))
    assert plain(check.lines(report(found)))[1] == f"  List.java:5 from Foo:9: {LEFT}"


def test_a_methods_own_code_is_no_copy_whatever_it_calls():
    way = (code("a.Foo::add"), code("a.B::f", copy_of=True))
    assert plain(check.lines(report(range_check(7, way=way))))[-1] == (
        "    in B::f, called from Foo::add"
    )
