"""Which of a caller's loops an inlined copy's verdict keeps."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm.copies import narrowed
from hsdisctl.model.java import classfile
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from tests.analysis.loops.support import verdict_of
from tests.support.class_files import ClassWriter

CALLER, COPY = Method("a.Foo", "caller"), Method("a.Foo", "copy")
IN_CALLER = (Frame(CALLER, 1, 10),)
NESTED = """
    outer: nop | middle: nop
    inner: incl %eax | cmpl %ecx, %eax | jl @inner
    incl %ebx | cmpl %ecx, %ebx | jl @middle
    incl %edx | cmpl %ecx, %edx | jl @outer | retq
"""


def narrowed_to(verdict, methods, file=None):
    return narrowed(verdict, methods, None, lambda holder: file)


def nest_at(*places):
    verdict = verdict_of(NESTED)
    loops = (replace(loop, place=place) for loop, place in zip(verdict.loops, places, strict=True))
    return replace(verdict, loops=tuple(loops))


def test_a_copys_loops_are_nested_as_in_its_own_source():
    whole = nest_at(IN_CALLER, (Frame(COPY, 2, 20), *IN_CALLER), (Frame(COPY, 9, 21), *IN_CALLER))
    _, middle, inner = whole.loops
    verdict, extent = narrowed_to(whole, [COPY])
    assert [(x.address, x.depth) for x in verdict.loops] == [
        (middle.address, 0),
        (inner.address, 1),
    ]
    assert extent == range(middle.address, max(middle.addresses) + 1)


def test_the_verdict_stays_whole_if_no_code_is_credited_to_the_copy():
    whole = nest_at(IN_CALLER, IN_CALLER, IN_CALLER)
    assert narrowed_to(whole, [COPY]) == (whole, None)


@pytest.mark.parametrize(("barriers", "kept"), [((), ()), (("G1",), None), (None, None)])
def test_a_copy_is_known_to_have_no_barriers_only_if_its_caller_has_none(barriers, kept):
    whole = nest_at(IN_CALLER, IN_CALLER, (Frame(COPY, 2, 20), *IN_CALLER))
    verdict, _ = narrowed_to(replace(whole, barriers=barriers, calls=None), [COPY])
    assert (verdict.barriers, verdict.calls) == (kept, None)


def test_a_recursive_methods_own_frame_is_no_copy():
    whole = nest_at(IN_CALLER, IN_CALLER, IN_CALLER)
    assert narrowed_to(whole, [CALLER]) == (whole, None)


def test_a_method_of_that_name_in_another_class_is_no_copy():
    whole = nest_at(IN_CALLER, IN_CALLER, (Frame(Method("a.Bar", "copy"), 2, 20), *IN_CALLER))
    assert narrowed_to(whole, [COPY]) == (whole, None)


def test_a_loop_of_what_the_copy_inlined_is_the_copys():
    deeper = Frame(Method("a.Bar", "leaf"), 3, 30), Frame(COPY, 2, 20), *IN_CALLER
    verdict, _ = narrowed_to(nest_at(IN_CALLER, IN_CALLER, deeper), [CALLER, COPY])
    assert [(each.place, each.depth) for each in verdict.loops] == [(deeper, 0)]


def test_one_of_several_methods_of_that_name_makes_a_copy():
    whole = nest_at(IN_CALLER, IN_CALLER, (Frame(COPY, 2, 20), *IN_CALLER))
    verdict, _ = narrowed_to(whole, [Method("a.Bar", "copy"), COPY])
    assert [each.address for each in verdict.loops] == [whole.loops[2].address]


@pytest.mark.parametrize(("middle", "kept"), [("main", [1, 2]), ("builtin", [0, 1, 2])])
def test_a_callers_loop_is_kept_only_if_the_copy_has_no_java_loop(middle, kept):
    in_copy = (Frame(COPY, 2, 20), *IN_CALLER)
    whole = nest_at(IN_CALLER, in_copy, in_copy)
    roles = zip(whole.loops, ("outer", middle, "builtin"), strict=True)
    whole = replace(whole, loops=tuple(replace(loop, role=role) for loop, role in roles))
    whole.stacks[min(whole.loops[0].addresses)] = in_copy
    verdict, _ = narrowed_to(whole, [COPY])
    assert [x.address for x in verdict.loops] == [whole.loops[x].address for x in kept]


def jump_back(distance):
    return b"\xa7" + (-distance).to_bytes(2, signed=True)


# Loops at 2 to 5 and at 10 to 13. The second has a part at 16 to 17, which jumps back into it.
TWO_LOOPS = bytes(5) + jump_back(3) + bytes(5) + jump_back(3) + bytes(1) + jump_back(5) + b"\xb1"


@pytest.mark.parametrize(
    ("code", "loop_bci", "call_bci", "is_kept"),
    [
        (TWO_LOOPS, 3, 4, True),
        (TWO_LOOPS, 3, 8, False),
        (TWO_LOOPS, 3, 11, False),
        (TWO_LOOPS, 10, 16, True),
        (TWO_LOOPS, 16, 10, True),
        (TWO_LOOPS, -1, 11, True),
        (TWO_LOOPS, -1, 8, False),
        (bytes(9) + b"\xb1", 3, 8, True),  # the loop's place is wrong, so it tells nothing
    ],
    ids=lambda value: "code" if isinstance(value, bytes) else None,
)
def test_a_loop_is_left_out_if_the_bytecode_has_the_call_elsewhere(
    code, loop_bci, call_bci, is_kept
):
    place = (Frame(CALLER, loop_bci, 10),)
    whole = nest_at(place, place, place)
    whole.stacks[whole.loops[2].address] = (Frame(COPY, 2, 20), Frame(CALLER, call_bci, 11))
    file = classfile.read(ClassWriter("a.Foo").method("caller", code=code).content())
    verdict, _ = narrowed_to(whole, [COPY], file)
    assert len(verdict.loops) == 3 * is_kept
