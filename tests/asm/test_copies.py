"""Which of a caller's loops an inlined copy's verdict keeps."""

from msgspec.structs import replace

from hsdisctl.asm.copies import narrowed
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from tests.analysis.loops.support import verdict_of

CALLER, COPY = Method("a.Foo", "caller"), Method("a.Foo", "copy")
IN_CALLER = (Frame(CALLER, 1, 10),)
NESTED = """
    outer: nop | middle: nop
    inner: incl %eax | cmpl %ecx, %eax | jl @inner
    incl %ebx | cmpl %ecx, %ebx | jl @middle
    incl %edx | cmpl %ecx, %edx | jl @outer | retq
"""


def nest_at(*places):
    verdict = verdict_of(NESTED)
    loops = (replace(loop, place=place) for loop, place in zip(verdict.loops, places, strict=True))
    return replace(verdict, loops=tuple(loops))


def test_a_copys_loops_are_nested_as_in_its_own_source():
    whole = nest_at(IN_CALLER, (Frame(COPY, 2, 20), *IN_CALLER), (Frame(COPY, 9, 21), *IN_CALLER))
    _, middle, inner = whole.loops
    verdict, extent = narrowed(whole, [COPY], None)
    assert [(x.address, x.depth) for x in verdict.loops] == [
        (middle.address, 0),
        (inner.address, 1),
    ]
    assert extent == range(middle.address, max(middle.addresses) + 1)


def test_the_verdict_stays_whole_if_no_code_is_credited_to_the_copy():
    whole = nest_at(IN_CALLER, IN_CALLER, IN_CALLER)
    assert narrowed(whole, [COPY], None) == (whole, None)
