"""A run's problems in their order, what keeps an object, and the lines of a place."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions import escapes
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.decisions.problems import find_problems
from hsdisctl.analysis.verdict import SlowPathSite, Verdict
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java import classfile
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Bailout, CallSite, Deoptimization, MissedCall, Removal, Task
from tests.support.class_files import ClassWriter
from tests.support.made_up import MadeUpRecording, compiled, frame, method

ADD = compiled(1, "Foo::add")


def problems(*compilations, flags=(), **facts):
    recording = MadeUpRecording(compilations, flags=dict(flags))
    vars(recording).update(facts)
    return [(each.kind, each.method and each.method.name) for each in find_problems(recording)]


def missed(name, count=1, outcome="direct", within="Foo::add", **facts):
    call = CallSite(0, method(name), outcome, count=count, **facts)
    return MissedCall(call, frame(within), method(within))


def test_what_keeps_a_whole_method_slow_comes_first_and_the_jdks_code_last():
    calls = [
        missed("java.A::inJdk", 900, within="java.B::b"),
        missed("java.A::inOurs", 800),
        missed("A::warm", 10),
        missed("A::area", 20, "virtual"),
        missed("A::hot", 30),
        missed("A::huge", bytecodes=8001),
        missed("A::peek", 999, reason="native method"),
    ]
    assert problems(
        missed_calls=calls,
        cache_was_full=True,
        bailouts=[Bailout(method("A::failed"), 4, "out of nodes")],
        deoptimized={method("A::trapped"): [Deoptimization(1, "null_check", "none", (), 200)]},
    ) == [
        ("code-cache-full", None),
        ("huge-method", "huge"),
        ("failed-compilation", "failed"),
        ("deoptimization-storm", "trapped"),
        ("not-inlined", "hot"),
        ("megamorphic-call", "add"),
        ("not-inlined", "warm"),
        ("not-inlined", "inOurs"),
        ("not-inlined", "inJdk"),
    ]


def test_a_bailout_is_a_problem_only_if_the_method_lacks_that_code():
    bailouts, found = [Bailout(ADD.method, None, "odd")] * 2, [("failed-compilation", "add")]
    assert problems(ADD, bailouts=bailouts) == []
    assert problems(compiled(1, "Foo::add", 3), bailouts=bailouts) == found
    assert problems(replace(ADD, discarded="replaced"), bailouts=bailouts) == found
    assert problems(bailouts=[Bailout(ADD.method, 4, "excluded by CompileCommand")]) == []
    for_room = [Bailout(ADD.method, 4, "CodeCache is full")]
    assert problems(bailouts=for_room, cache_was_full=True) == [("code-cache-full", None)]


def test_the_limits_of_size():
    huge, not_inlined = [("huge-compilation", "add")], [("not-inlined", "f")]
    assert [problems(ADD, code_bytes={1: size}) for size in (32768, 32769)] == [[], huge]
    assert problems(missed_calls=[missed("A::f", reason="NodeCountInliningCutoff")]) == huge
    assert problems(missed_calls=[missed("A::f", bytecodes=8000)]) == not_inlined
    allowed = {"DontCompileHugeMethods": "false"}
    assert problems(missed_calls=[missed("A::f", bytecodes=8001)], flags=allowed) == not_inlined


def finder(*writers):
    return {each.name: classfile.read(each.content()) for each in writers}.get


def kept(task, find=lambda holder: None, flags=(), bcis=(0,)):
    sites = tuple(SlowPathSite(0, "Point", (frame("Foo::add", bci),)) for bci in bcis)
    verdict = Verdict(CodeBlob(Origin(), None, ()), 21, allocations=sites)
    found, *_ = escapes.remaining(verdict, task, FrameResolver(None, task, find), dict(flags))
    return found.kept_by, found.call and found.call.callee.name, found.is_guess


def test_a_flag_or_c1_keeps_every_object():
    assert kept(Task(ADD), flags={"EliminateAllocations": "false"}) == ("flag", None, False)
    assert kept(Task(compiled(1, "Foo::add", 3))) == ("c1", None, False)
    assert kept(None) == (None, None, False)


@pytest.mark.parametrize(
    ("callee", "facts", "bcis", "is_blamed"),
    [
        (method("Bar::take", "(LPoint;)V"), {}, [0], True),
        (method("Bar::take", "(LPoint;)V"), {}, [9], False),
        (method("Bar::take", "(LPoint;)V"), {}, [0, 1], False),
        (method("Bar::take", "(LPoint;)V"), {"reason": "native method"}, [0], False),
        (method("Bar::take"), {}, [0], False),
        (method("Point::move"), {}, [0], True),
        (method("Point::move"), {"is_static": True}, [0], False),
        (method("Point::<init>"), {}, [0, 1], True),
    ],
)
def test_without_bytecode_a_later_call_that_takes_its_type_is_a_guess(
    callee, facts, bcis, is_blamed
):
    task = Task(ADD, calls=[CallSite(5, callee, "direct", **facts)])
    assert kept(task, bcis=bcis)[:2] == (("call", callee.name) if is_blamed else (None, None))


def test_without_bytecode_the_results_type_is_a_guess():
    assert kept(Task(compiled(1, "Foo::add", signature="()LPoint;"))) == ("returned", None, True)


def test_an_object_is_followed_through_an_inlined_method_and_back():
    same, foo = method("Foo::same", "(LPoint;)LPoint;"), ClassWriter("Foo")
    new, call = foo.type("Point"), foo.member("Foo", "same", same.signature)
    foo.method("add", code=b"\xbb%b\xb8%b\xb0" % (new.to_bytes(2), call.to_bytes(2)))
    find = finder(foo.method("same", same.signature, b"\x2a\xb0"))
    assert kept(Task(ADD, calls=[CallSite(3, same, "direct")]), find) == ("call", "same", False)
    assert kept(Task(ADD, calls=[CallSite(3, same, "inlined")]), find) == ("returned", None, False)


def test_a_box_is_put_where_the_program_asked_for_it():
    value_of, here = method("java.lang.Long::valueOf"), (Frame(ADD.method, 3),)
    removals = [Removal("allocation", "Long", (Frame(value_of, 0), *here))]
    removals += [Removal("allocation", "[I", here)]
    calls = [CallSite(n, value_of, "inlined", is_dropped=n < 9) for n in (3, 5, 9)]
    found = escapes.eliminated(Task(ADD, calls=calls, removals=removals))
    assert [(each.kind, each.type, each.place[0].bci) for each in found] == [
        ("box", "java.lang.Long", 3),
        ("allocation", "int[]", 3),
        ("box", "java.lang.Long", 5),
    ]


def lines_at(places, *bcis):
    return [places.with_lines((Frame(ADD.method, bci),))[0].line for bci in bcis]


def test_without_a_class_file_a_line_is_known_only_between_two_positions_on_it():
    comments = [f"- Foo::add@{bci} (line {line})" for bci, line in ((2, 7), (6, 7), (9, 8))]
    code = tuple(Instruction(0, b"", "nop", comments=(each,)) for each in comments)
    places = FrameResolver(CodeBlob(Origin.of(ADD), None, code), None, finder())
    assert lines_at(places, 1, 2, 4, 7, 9, 10) == [None, 7, 7, None, 8, None]


def test_a_class_file_counts_only_if_the_method_has_the_size_that_the_jvm_saw():
    find = finder(ClassWriter("Foo").method("add", lines=[(0, 7)]).method("add", "(I)V"))
    assert [lines_at(FrameResolver(None, Task(ADD, x), find), 0) for x in (1, 2)] == [[7], [None]]


def test_the_field_that_a_loop_waits_for():
    foo = ClassWriter("Foo")
    before, done = (b"\xb2" + foo.member("Foo", x, "Z", 9).to_bytes(2) for x in ("before", "done"))
    foo.method("add", code=before + b"\x99\0\3" + done + b"\x99\xff\xfd\xb1")
    places = FrameResolver(None, Task(ADD), finder(foo))
    assert [places.field_tested_at((frame("Foo::add", x),)) for x in (3, 6, 9, 12)] == [
        *("", "done", "done", "")
    ]
