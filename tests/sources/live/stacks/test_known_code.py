"""What is kept of a made-up JVM's code and methods from one walk to the next."""

import pytest

from hsdisctl.model.samples import UNKNOWN_CODE, Activation
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.rules import UnwindRule
from hsdisctl.sources.live.stacks.walker import Walker
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import LIBC, LIBRARY, PAGE, MadeUpJvm, code_of, words

START = 256
"""Of the code, in bytes from a method's header."""


@pytest.fixture
def jvm():
    return MadeUpJvm()


@pytest.fixture
def walker(jvm):
    return Walker(Reader(HotSpotVm(jvm)))


def at(walker, pc):
    (activation,) = walker.walk({"pc": pc}, b"").activations
    return activation


def with_frame(jvm, name="Foo::add", **header):
    """Its entry is at 8, its prologue ends at 16, its stubs begin at 40 and its handlers at 48."""
    facts = {"frame_size": 4, "frame_complete_offset": 16, "stub_offset": START + 40}
    address = jvm.nmethod(1, name, **facts | {"exception_offset": START + 48} | header)
    start = code_of(address)
    for field, offset in (("_verified_entry_point", 8), ("_osr_entry_point", 20)):
        jvm.set(address, "nmethod", field, start + offset)
    jvm.set(address, "nmethod", "_deopt_handler_begin", start + 56)
    return start


def offsets(test, start):
    return [offset for offset in range(64) if test(start + offset)]


def test_the_parts_of_a_compiled_method(jvm, walker):
    start = with_frame(jvm)
    code = walker.names.compiled.at(start)
    assert code.whole_frame == UnwindRule.of_frame(32)
    assert offsets(code.has_no_frame_at, start) == [*range(9), *range(40, 48)]
    assert offsets(code.may_be_in_prologue, start) == list(range(16))
    assert offsets(code.is_in_handler, start) == list(range(40, 64))
    assert offsets(code.is_deopt_handler, start) == list(range(56, 64))
    assert [bool(code.position_ending_at(start + x)) for x in (63, 64)] == [False, True]
    assert at(walker, start + 40).function == "call stub"


def test_osr_code_has_its_prologue_at_its_own_entry(jvm, walker):
    start = with_frame(jvm, entry_bci=5)
    code = walker.names.compiled.at(start)
    assert offsets(code.has_no_frame_at, start) == list(range(40, 48))
    assert offsets(code.may_be_in_prologue, start) == list(range(20, 64))
    assert not code.may_be_in_prologue(start + 20 + 64)


def test_what_is_no_java_code_has_a_name(jvm, walker):
    wrapper, stub = with_frame(jvm, "a.Foo::peek", tier=0), jvm.stub("I2C/C2I adapters")
    assert at(walker, wrapper + 40).function == "wrapper of Foo::peek"
    assert at(walker, stub + 8) == Activation("stubs", function="I2C/C2I adapters")
    assert at(walker, LIBC) == Activation("native", library="libc.so.6")
    assert (at(walker, LIBRARY), at(walker, LIBC + PAGE)) == (Activation("jvm"), UNKNOWN_CODE)


def test_code_that_has_just_been_replaced_gets_neither_name(jvm, walker):
    before, address, after = (jvm.nmethod(n, f"Foo::m{n}") for n in (1, 2, 3))

    def names():
        found = (at(walker, code_of(each)).compilation for each in (before, address, after))
        return [each and each.method.name for each in found]

    assert names() == ["m1", "m2", "m3"]
    jvm.nmethod(4, "Foo::m4", at=address)
    walker.refresh()
    assert names() == ["m1", None, "m3"]
    walker.refresh()
    assert names() == ["m1", "m4", "m3"]


def test_a_method_in_anothers_place_is_read_anew(jvm, walker):
    address, other = jvm.method("Foo::old"), jvm.method("Bar::new")
    methods = walker.names.methods
    old = methods.at(address).method
    assert methods.addresses_of([old]) == {old: address}
    jvm.write(address, jvm.read(other, 16))
    assert methods.at(address).method == old
    walker.refresh()
    assert str(methods.at(address).method) == "Bar::new"
    assert methods.addresses_of([old]) == {}


@pytest.mark.parametrize("name", ["Script2", "Script12"])
def test_the_next_class_may_have_all_the_addresses_of_the_last(name, jvm, walker):
    address, methods = jvm.method("Script1::run"), walker.names.methods
    known = methods.at(address)
    walker.refresh()
    assert methods.at(address, walker.names.freshness.batch) is known
    symbol = address
    for offset in (8, 0, 0, 0):  # by way of its ConstMethod, its pool and its class
        symbol = jvm.word(symbol + offset)
    jvm.write(symbol, bytes([len(name), 0]) + name.encode())
    walker.refresh()
    assert methods.at(address, walker.names.freshness.batch).method.holder == name


def test_a_walk_is_cut_at_an_address_that_follows_no_call(jvm, walker):
    callee = with_frame(jvm)
    caller = code_of(jvm.nmethod(2, "Foo::main", inlined=["Foo::run"], frame_size=4))

    def walked(*stack):
        found = walker.walk({"pc": callee + 8, "sp": 0x1000, "fp": 0}, words(*stack))
        names = [x.method.name for each in found.activations for x in each.frames]
        return names, found.is_whole

    main_frame = (0, 0, 0, caller + 64)
    assert walked(caller + 64, *main_frame) == (["add", *["run", "main"] * 2], False)
    assert walked(caller + 64, 0, 0, 0, 0) == (["add", "run", "main"], False)
    assert walked(caller + 30, *main_frame) == (["add"], False)


@pytest.mark.parametrize(("offset", "prologue_ends"), [(-1, 72), (0, 72), (8, 72), (9, 9)])
def test_a_prologue_whose_end_is_not_told_may_be_long(offset, prologue_ends, jvm, walker):
    start = with_frame(jvm, frame_complete_offset=offset)
    code = walker.names.compiled.at(start)
    assert [code.may_be_in_prologue(start + prologue_ends - x) for x in (1, 0)] == [True, False]
    assert code.frame_complete == (start + offset if offset > 0 else 0)


@pytest.mark.parametrize(("handler", "stubs"), [(0, range(40, 56)), (START + 40, [])])
def test_the_call_stubs_end_at_the_first_handler_that_there_is(handler, stubs, jvm, walker):
    start = with_frame(jvm, exception_offset=handler)
    assert offsets(walker.names.compiled.at(start).call_stubs.__contains__, start) == list(stubs)
