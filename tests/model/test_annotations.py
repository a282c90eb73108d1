"""HotSpot's comments on an instruction."""

import pytest

from hsdisctl.model import annotations
from hsdisctl.model.annotations import Annotations
from tests.support.made_up import frame

HERE, THERE = (frame("Foo::add", 3, 7),), (frame("Foo::add", 9, 8),)


def test_each_kind_of_comment():
    comments = (
        "ImmutableOopMap {rbp=Oop }",
        "*invokevirtual size {reexecute=0 rethrow=0 return_oop=0}",
        "- (reexecute) a.Foo::add@12 (line 7)",
        "*goto",
        "- a.Foo::main@-1 (approximate)",
        "{optimized virtual_call}",
        "{post_call_nop}",
        "implicit exception: dispatches to 0x7f10",
    )
    assert annotations.parse(comments) == Annotations(
        stack=(frame("a.Foo::add", 12, 7), frame("a.Foo::main", -1)),
        bytecode="invokevirtual",
        member="size",
        relocation="virtual_call",
        has_oop_map=True,
        handler=0x7F10,
    )
    assert annotations.parse(("a remark",)) == Annotations()


@pytest.mark.parametrize(
    ("comment", "referent"),
    [
        ("{runtime_call C2 Runtime new_instance}", "new_instance"),
        ("{runtime_call counter_overflow Runtime1 stub}", "counter_overflow"),
        ("{runtime_call StubRoutines (2)}", ""),
        ("{metadata('java/lang/String')}", "java.lang.String"),
        ("{metadata({type array int})}", "int[]"),
        ("{oop(a 'a/Point'{0x000000069ec13390})}", "a.Point"),
        ("calls Stub::jint_fill", "jint_fill"),
    ],
)
def test_a_referent_is_spelled_alike_on_every_jdk(comment, referent):
    assert annotations.parse((comment,)).referent == referent


def test_a_position_covers_the_instructions_above_it():
    code = [Annotations(), Annotations(HERE), Annotations(), Annotations(THERE), Annotations()]
    assert annotations.stacks(code) == [HERE, HERE, THERE, THERE, ()]


@pytest.mark.parametrize("relocation", ["poll", "poll_return", "static_call"])
@pytest.mark.parametrize(
    ("at", "speaks"), [(0, True), (1, False), (2, False), (3, False), (4, True)]
)
def test_a_position_on_or_beside_a_safepoint_speaks_for_no_other(relocation, at, speaks):
    code = [Annotations(HERE * (n == 2), relocation=relocation * (n == at)) for n in range(5)]
    assert annotations.stacks(code)[0] == (HERE if speaks else ())


def test_frames_are_reworded_in_place():
    comments = ["*iadd", "- (reexecute) Foo::add@1 (line 99) (approximate)", "- Foo::main@2"]
    assert list(annotations.with_frames(comments, HERE)) == [
        "*iadd",
        "- (reexecute) Foo::add@3 (line 7) (approximate)",
        "- Foo::main@2",
    ]


@pytest.mark.parametrize("comments", [[0, 1], [1, 0]], ids=["above", "below"])
def test_the_plugins_name_for_a_stub_wins_over_the_relocations(comments):
    lines = ("calls Stub::jint_fill", "{runtime_call other_stub}")
    assert annotations.parse(tuple(lines[each] for each in comments)).referent == "jint_fill"


def test_graals_stubs_and_snippets():
    assert annotations.stub_name(" Stub<IntrinsicStubsGen.indexOf1S1>") == "indexOf1S1"
    snippet = (frame("org.graalvm.compiler.MonitorSnippets::enter"),)
    stacks = [snippet + HERE, snippet, HERE + THERE]
    assert [Annotations(each).is_in_snippet for each in stacks] == [True, False, False]


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("Shared Runtime wrong_method_blob", "wrong_method"),
        ("C1 Runtime new_instance_blob (C1 runtime)", "new_instance"),
        (" Stub::Stub Generator jint_fill_stub ", "jint_fill"),
        ("Stub&lt;monitorenter(Object,Word)void&gt;", "monitorenter"),
    ],
)
def test_a_stubs_name_loses_its_affixes(printed, name):
    assert annotations.stub_name(printed) == name


@pytest.mark.parametrize(
    ("comment", "relocation", "referent"),
    [
        ("{poll} (approximate)", "poll", ""),
        ("{oop(a 'java/lang/Class'{0x10} = 'a/B')}", "oop", "java.lang.Class = a.B"),
        ("{metadata(method data for {method} {0x10} 'f')}", "metadata", "method data"),
        ("{other}", "", ""),
        ("{no_reloc}", "", ""),
        ("{trampoline_stub}", "", ""),
    ],
)
def test_a_relocation_counts_only_if_it_tells_something(comment, relocation, referent):
    assert annotations.parse((comment,)) == Annotations(relocation=relocation, referent=referent)


def test_an_oop_map_makes_a_safepoint_whatever_follows_it():
    assert annotations.parse(("OopMap{}", "a remark")).is_safepoint
    assert not annotations.parse(("{oop(NULL)}",)).is_safepoint


def test_the_first_instruction_may_have_a_safepoint_beside_it():
    assert not annotations.has_every_position([Annotations(HERE), Annotations(has_oop_map=True)])
    assert not annotations.has_every_position([Annotations()])
