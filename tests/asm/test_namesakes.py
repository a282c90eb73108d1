"""How the compilations of classes with one name are numbered."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm.namesakes import told_apart
from hsdisctl.asm.question import Question
from tests.asm.made_up import answered, log_of
from tests.support.made_up import MadeUpRecording, compiled, method

ADD = compiled(1, "Foo::add")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown(number, loader=None, **facts):
    (found,) = answered(log_of(MadeUpRecording([ADD]))).shown
    compilation = replace(ADD, id=number, method=replace(ADD.method, loader=loader))
    return replace(found, compilation=compilation, **facts)


def numbers(*code, every=False):
    return [each.namesake for each in told_apart(code, Question((), every=every))]


def test_they_are_numbered_in_the_order_of_their_compiling():
    assert numbers(shown(-9), shown(2), shown(5)) == [2, 0, 1]


def test_where_all_are_shown_one_classes_compilations_share_a_number():
    assert numbers(shown(1, "a"), shown(2, "b"), shown(3, "a"), every=True) == [0, 1, 0]


@pytest.mark.parametrize(
    "other", [{"label": "fork 2"}, {"method": method("Foo::mix")}, {"copy_of": (method("A::f"),)}]
)
def test_code_that_differs_in_more_than_its_class_is_no_namesake(other):
    assert numbers(shown(1), shown(2, **other)) == [0, 0]


def test_a_caller_gets_its_loader_only_if_it_has_a_twin():
    def exact(*loaders, copy_of=(ADD.method,)):
        code = [shown(number, each, copy_of=copy_of) for number, each in enumerate(loaders)]
        return [each.exact and each.exact.holder for each in told_apart(code, Question(()))]

    assert exact("a", "b") == ["Foo@a", "Foo@b"]
    assert (exact("a"), exact("a", "b", copy_of=())) == ([None], [None, None])
