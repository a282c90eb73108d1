"""Which allocations remain, and what keeps each."""

import pytest

from hsdisctl.analysis.decisions import escapes
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.verdict import SlowPathSite, Verdict
from hsdisctl.model.code import CodeBlob, Origin
from hsdisctl.model.java import classfile
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Removal, Task
from tests.support.class_files import ClassWriter
from tests.support.listed import site
from tests.support.made_up import compiled, frame, method

ADD = compiled(1, "Foo::add")
MAKES_POINT = compiled(1, "Foo::add", signature="()LPoint;")
TAKES = "(LPoint;)V"
NEW, NEW_ARRAY, INVOKE, ALOAD_0, ARETURN = b"\xbb", b"\xbd", b"\xb8", b"\x2a", b"\xb0"


def made(type_="Point", bci=0, *inner):
    return SlowPathSite(0, type_, (*inner, frame("Foo::add", bci)))


def remaining(task, *sites, foo=None, locks=(), flags=()):
    verdict = Verdict(CodeBlob(Origin(), None, ()), 21, allocations=sites, locks=locks)
    classes = {"Foo": classfile.read(foo.content())} if foo else {}
    places = FrameResolver(None, task, classes.get)
    return list(escapes.remaining(verdict, task, places, dict(flags)))


def test_unrolled_copies_count_once_and_locks_come_last_with_whole_methods():
    found = remaining(Task(ADD), made(), made(), locks=(made(None, 4), made(None, 4)))
    assert [(x.kind, x.type, x.place, x.eliminated) for x in found] == [
        ("allocation", "Point", (Frame(ADD.method, 0),), False),
        ("lock", None, (Frame(ADD.method, 4),), False),
    ]


def test_the_first_flag_that_is_off_is_named_but_not_for_c1():
    flags = {"EliminateAllocations": "false", "DoEscapeAnalysis": "false"}
    assert remaining(None, made(), flags=flags)[0].flag == "DoEscapeAnalysis"
    assert remaining(Task(compiled(1, "Foo::add", 3)), made(), flags=flags)[0].kept_by == "c1"


@pytest.mark.parametrize("unknown", [made(None), SlowPathSite(0, "Point", ())])
def test_nothing_is_guessed_without_a_type_and_a_place(unknown):
    (found,) = remaining(Task(MAKES_POINT), unknown)
    assert (found.kept_by, found.is_guess) == (None, False)


def test_a_result_is_guessed_only_for_the_one_object_of_its_type():
    def kept_by(*sites):
        return [each.kept_by for each in remaining(Task(MAKES_POINT), *sites)]

    assert kept_by(made(), made("Line", 4)) == ["returned", None]
    assert kept_by(made(), made("Point", 4)) == [None, None]
    takes_point = Task(compiled(1, "Foo::add", signature=TAKES))
    assert remaining(takes_point, made())[0].kept_by is None


def test_the_guess_is_the_first_later_call_that_is_made():
    outcomes = {4: "direct", 5: "inlined", 6: "direct", 7: "direct"}
    calls = [site(bci, "Bar::take", x, signature=TAKES) for bci, x in outcomes.items()]
    (found,) = remaining(Task(MAKES_POINT, calls=calls), made("Point", 4))
    assert (found.kept_by, found.call.bci, found.is_guess) == ("call", 6, True)


@pytest.mark.parametrize(("outer", "inner", "kept_by"), [(5, 1, "call"), (3, 9, None)])
def test_later_goes_by_the_outermost_frame_first(outer, inner, kept_by):
    calls = [site(outer, "Foo::step", "inlined", site(inner, "Bar::take", signature=TAKES))]
    assert remaining(Task(ADD, calls=calls), made("Point", 4))[0].kept_by == kept_by


@pytest.mark.parametrize(
    "call",
    [
        site(5, "Line::<init>"),
        site(5, "Point::move"),
        site(5, "Foo::step", "inlined", site(1, "Point::<init>")),
    ],
)
def test_of_two_objects_only_a_constructor_in_the_same_frame_is_blamed(call):
    found = remaining(Task(ADD, calls=[call]), made(), made("Point", 1))
    assert [each.kept_by for each in found] == [None, None]


@pytest.mark.parametrize(
    ("opcode", "written", "stated", "expected"),
    [
        (NEW, "Point", None, ("Point", "returned")),
        (NEW, "Point", "Line", ("Point", "returned")),
        (NEW_ARRAY, "Point", None, ("Point[]", "returned")),
        (NEW, "java.lang.StringBuilder", "[B", ("byte[]", None)),
        (NEW, "java.lang.StringBuffer", "[B", ("byte[]", None)),
    ],
)
def test_the_bytecode_gives_the_type_but_for_a_builder(opcode, written, stated, expected):
    foo = ClassWriter("Foo")
    before = NEW + foo.type("Other").to_bytes(2)
    foo.method("add", code=before + opcode + foo.type(written).to_bytes(2) + ARETURN)
    (found,) = remaining(Task(ADD), made(stated, 3), foo=foo)
    assert (found.type, found.kept_by) == expected


def test_a_primitive_array_and_an_intrinsics_result_have_their_types():
    foo = ClassWriter("Foo")
    copy = INVOKE + foo.member("Foo", "copy", "([I)[J").to_bytes(2)
    foo.method("add", code=b"\x04\xbc\x0a" + copy + ARETURN)
    found = remaining(Task(ADD), made(None, 1), made("[J", 3), foo=foo)
    assert [(x.type, x.kept_by) for x in found] == [("int[]", None), ("long[]", "returned")]


@pytest.mark.parametrize(("outcome", "kept_by"), [("inlined", "call"), ("intrinsic", None)])
def test_an_object_is_followed_into_an_inlined_callee_by_its_slot(outcome, kept_by):
    foo = ClassWriter("Foo")
    step, take = (
        INVOKE + foo.member("Foo", *each).to_bytes(2)
        for each in (("step", "(ILPoint;)V"), ("take", TAKES))
    )
    foo.method("add", code=b"\x04" + NEW + foo.type("Point").to_bytes(2) + step + b"\xb1")
    foo.method("step", "(ILPoint;)V", ALOAD_0 + take + b"\x2b" + take + b"\xb1")
    inner = [site(bci, "Foo::take", signature=TAKES) for bci in (1, 5)]
    task = Task(ADD, calls=[site(4, "Foo::step", outcome, *inner, signature="(ILPoint;)V")])
    (found,) = remaining(task, made("Point", 1), foo=foo)
    assert (found.kept_by, found.call) == (kept_by, kept_by and inner[1])


@pytest.mark.parametrize(
    ("name", "is_box"),
    [
        ("java.lang.Integer::valueOf", True),
        ("java.lang.Character::valueOf", True),
        ("java.lang.Integer::toString", False),
        ("java.lang.String::valueOf", False),
    ],
)
def test_only_a_wrappers_value_of_makes_a_box(name, is_box):
    (found,) = remaining(None, made("Point", 3, frame(name)))
    assert (found.kind, len(found.place)) == (("box", 1) if is_box else ("allocation", 2))
    dropped = Task(ADD, calls=[site(3, name, "inlined", is_dropped=True)])
    assert len(list(escapes.eliminated(dropped))) == is_box


def test_value_of_compiled_alone_has_a_plain_allocation_and_a_lock_has_no_type():
    place = (Frame(method("java.lang.Long::valueOf"), 3),)
    task = Task(ADD, removals=[Removal("allocation", "Long", place), Removal("lock", None, ())])
    assert list(escapes.eliminated(task)) == [
        Allocation("allocation", "Long", place, eliminated=True),
        Allocation("lock", None, (), eliminated=True),
    ]
