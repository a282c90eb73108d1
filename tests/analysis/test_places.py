"""Which method a place in a compilation means."""

import pytest

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java import classfile
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Task
from tests.support.class_files import ClassWriter
from tests.support.listed import site
from tests.support.made_up import compiled, frame, method


def test_each_of_two_methods_inlined_at_one_call_gets_its_signature():
    names = ("Circle::area", "Square::area")
    calls = [site(3, each, "inlined", signature="()D") for each in names]
    resolver = FrameResolver(None, Task(compiled(1, "App::sum"), calls=calls), lambda _: None)
    found = [resolver.method_of((frame(each), frame("App::sum", 3))) for each in names]
    assert found == [method(each, "()D") for each in names]


ADD = compiled(1, "Foo::add")


def resolver_of(foo=None, task=None, *positions):
    code = tuple(Instruction(0, b"", "nop", comments=each) for each in positions)
    classes = {"Foo": classfile.read(foo.content())} if foo else {}
    return FrameResolver(CodeBlob(Origin.of(ADD), None, code), task, classes.get)


def line_of(resolver, method, bci=0):
    return resolver.with_lines((Frame(method, bci),))[0].line


@pytest.mark.parametrize(("second", "expected"), [("()D", "()D"), ("()I", None)])
def test_a_signature_is_settled_only_if_all_logged_calls_there_agree(second, expected):
    calls = [site(3, "Bar::area", signature=each) for each in ("()D", second)]
    resolver = resolver_of(task=Task(ADD, calls=calls))
    stack = (frame("Bar::area"), frame("Foo::add", 3))
    assert resolver.method_of(stack).signature == expected
    assert resolver.callee_at(stack[1:], "area") == (expected and method("Bar::area", expected))
    assert resolver.callee_at(stack[1:], "other") is None


def test_a_class_file_names_a_callee_only_at_a_call_of_that_name():
    foo = ClassWriter("Foo")
    field = b"\xb2" + foo.member("Bar", "size", "I", 9).to_bytes(2)
    calls = (b"\xb8" + foo.member(x, "size", "()I").to_bytes(2) for x in ("Bar", "Baz"))
    resolver = resolver_of(foo.method("add", code=field + b"".join(calls) + b"\xb1"))
    assert [resolver.callee_at((frame("Foo::add", bci),), "size") for bci in (0, 3, 6)] == [
        None,
        method("Bar::size", "()I"),
        method("Baz::size", "()I"),
    ]
    assert resolver.callee_at((frame("Foo::add", 3),), "other") is None


def test_an_overloaded_method_needs_its_signature_to_have_lines():
    foo = ClassWriter("Foo").method("add", lines=[(0, 7)]).method("add", "(I)V", lines=[(0, 8)])
    resolver = resolver_of(foo.method("run", lines=[(0, 9)]))
    asked = [("Foo::add", "(I)V"), ("Foo::add", None), ("Foo::run", None), ("Foo::run", "()I")]
    assert [line_of(resolver, method(*each)) for each in asked] == [8, None, 9, None]


@pytest.mark.parametrize(("size", "line"), [(1, 9), (2, None)])
def test_a_callee_too_must_have_the_size_that_the_jvm_saw(size, line):
    task = Task(ADD, calls=[site(3, "Foo::run", bytecodes=size)])
    resolver = resolver_of(ClassWriter("Foo").method("run", lines=[(0, 9)]), task)
    assert line_of(resolver, method("Foo::run")) == line


def test_a_printed_line_of_any_frame_wins_over_the_class_file():
    foo = ClassWriter("Foo").method("add", lines=[(0, 7)])
    resolver = resolver_of(foo, None, ("- Bar::f@1 (line 2)", "- Foo::add@3 (line 20)"))
    assert [line_of(resolver, ADD.method, bci) for bci in (3, 4)] == [20, 7]
    assert line_of(resolver, method("Bar::f", None), 1) == 2
    assert line_of(resolver_of(foo, None, ("- Foo::add@3",)), ADD.method, 3) == 7


def test_the_nearest_printed_positions_give_the_line_between_them():
    positions = [(f"- Foo::add@{x} (line {n})",) for x, n in ((0, 5), (2, 7), (6, 7), (9, 8))]
    assert line_of(resolver_of(None, None, *positions), ADD.method, 4) == 7


def awaited(*pieces, bci=0):
    """A name reads that field, and bytes stand for themselves."""
    foo = ClassWriter("Foo")
    code = b"".join(
        b"\xb2" + foo.member("Foo", x, "Z", 9).to_bytes(2) if isinstance(x, str) else x
        for x in pieces
    )
    return resolver_of(foo.method("add", code=code)).field_tested_at((frame("Foo::add", bci),))


def ifeq(distance):
    return b"\x99" + distance.to_bytes(2, signed=True)


@pytest.mark.parametrize(("nops", "field"), [(2, "done"), (3, "")])
def test_a_field_is_tested_if_a_branch_follows_within_three_bytecodes(nops, field):
    assert awaited("done", bytes(nops), ifeq(-3 - nops)) == field


def test_the_awaited_field_is_the_only_one_of_the_innermost_loop():
    nested = ("outer", ifeq(3), "inner", ifeq(-3), ifeq(-12))
    assert [awaited(*nested, bci=each) for each in (0, 6)] == ["", "inner"]
