"""Which method a place in a compilation means."""

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.model.task import Task
from tests.support.listed import site
from tests.support.made_up import compiled, frame, method


def test_each_of_two_methods_inlined_at_one_call_gets_its_signature():
    names = ("Circle::area", "Square::area")
    calls = [site(3, each, "inlined", signature="()D") for each in names]
    resolver = FrameResolver(None, Task(compiled(1, "App::sum"), calls=calls), lambda _: None)
    found = [resolver.method_of((frame(each), frame("App::sum", 3))) for each in names]
    assert found == [method(each, "()D") for each in names]
