"""Code that runs, but is easy to miss: in handlers, behind traps, and in the JVM's slow paths."""

import pytest

from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Deoptimization
from tests.check.test_properties import (
    CALL_KERNEL,
    KERNEL,
    LOST,
    MEMORY,
    NEW_ERROR,
    VECTOR_LOOP,
    calling,
    jvm,
    report_on,
    tail,
    throwing,
    verdict,
    with_copy,
)
from tests.support.listed import (
    PACKED,
    SCALAR,
    THROW,
    ListedRecording,
    at,
    call,
    loop,
    new,
    site,
)
from tests.support.made_up import method

UNNAMED = "callq 0x7f0000000100 ;OopMap{{}} ;*{}" + at("Foo::add@2") + " ;{{runtime_call}}"
IN_HELPER = new("[I", "Lib::helper@1", "Foo::add@7")


def slow_path(bytecode):
    """As JDK 8 prints it, which names none of its stubs."""
    slow = UNNAMED.format(bytecode)
    return jvm(f"testl %edx, %edx | je @slow | back: retq | slow: {slow} | jmp @back")


ALLOCATION = {
    "an array has no constructor": (throwing(new("[I", "Foo::add@7")), "unknown may-allocate"),
    "an uncounted constructor": (
        throwing(NEW_ERROR, site(11, "Oops::<init>", "inlined", count=None)),
        "unknown may-allocate",
    ),
    "another class's constructor": (
        throwing(NEW_ERROR, site(11, "Other::<init>", count=0)),
        "unknown may-allocate",
    ),
    "the nearest constructor": (
        throwing(NEW_ERROR, site(8, "Oops::<init>"), site(20, "Oops::<init>", count=0)),
        "fails allocation-to-throw",
    ),
    "within an idle call": (
        throwing(IN_HELPER, site(7, "Lib::helper", "inlined", count=0)),
        "holds",
    ),
    "within a call that ran": (
        throwing(IN_HELPER, site(7, "Lib::helper", "inlined")),
        "unknown may-allocate",
    ),
    "beside an idle call": (
        throwing(IN_HELPER, site(1, "Lib::helper", "inlined", count=0)),
        "unknown may-allocate",
    ),
    "in its caller's handler": (
        with_copy(jvm(), f"je @throw | retq | throw: {new('[I', 'Main::main@7')} | {THROW}"),
        "holds",
    ),
    "a call that is logged as inlined": (
        throwing(CALL_KERNEL, site(5, "Lib::kernel", "inlined")),
        "unknown may-throw",
    ),
    "an unnamed routine before a throw": (
        throwing(UNNAMED.format("aastore")),
        "unknown may-allocate",
    ),
    "an unnamed slow path": (slow_path("invokestatic other"), "unknown unnamed-routine"),
    "that of arraycopy": (slow_path("invokestatic arraycopy"), "holds"),
    "that of a synchronized method": (slow_path("synchronization entry"), "holds"),
    "that of new": (slow_path("newarray"), "fails allocation"),
    **{
        f"that of {name}": (slow_path(f"invokestatic {name}"), "fails allocation")
        for name in ("clone", "copyOf", "copyOfRange", "newArray", "allocateInstance")
    },
}


@pytest.mark.parametrize("case", ALLOCATION)
def test_allocation(case):
    recording, expected = ALLOCATION[case]
    assert verdict("no-allocation", recording) == expected


@pytest.mark.parametrize(
    ("count", "expected"), [(9, "fails scalar-loop"), (0, "holds vector-loop")]
)
def test_a_loop_that_a_handler_calls_counts_if_that_ran(count, expected):
    listing = f"{VECTOR_LOOP} | je @throw | retq | throw: {CALL_KERNEL} | {THROW}"
    recording = jvm(listing, site(5, "Lib::kernel", count=count))
    assert (
        verdict("vectorised", recording.add("Lib::kernel", loop(SCALAR, "Lib::kernel@9")))
        == expected
    )


def test_only_the_usual_path_must_be_compiled():
    assert verdict("compiled", throwing(CALL_KERNEL, KERNEL)) == "holds"
    in_memory = throwing(CALL_KERNEL, coverage=MEMORY)
    assert verdict("compiled", in_memory, kind="process") == "holds"
    assert verdict("no-range-checks", in_memory, kind="process") == "unknown may-throw"


def trap(*frames):
    comments = f";OopMap{{}} ;*ifge{at(*frames)} ;{{runtime_call UncommonTrapBlob}}"
    return f"je @trap | retq | trap: movl $0xffffff45, %esi | callq 0x7f0000000100 {comments}"


def fired(recording, compile_id, *frames):
    named = (each.split("@") for each in frames)
    place = tuple(Frame(method(name), int(bci)) for name, bci in named)
    found = Deoptimization(compile_id, "unstable_if", "reinterpret", place, 1)
    recording.deoptimized = {place[-1].method: [found]}
    return recording


OWN, COPY = ["Foo::add@1"], ["Foo::add@1", "Main::main@1"]
HELPER = ["Lib::kernel@3", "Foo::add@5"]
OTHER_TRAP = "other: " + trap("Foo::add@2", "Main::main@1").partition("trap: ")[2]


def copy_first(listing):
    return with_copy(ListedRecording(), listing)


TRAPS = {
    "in code that is kept": (fired(jvm(trap(*OWN)), 1, *OWN), "unknown trapped", "holds"),
    "in code that was replaced": (fired(jvm(**LOST).add("Foo::add"), 1, *OWN), "holds", "holds"),
    "in the only copy": (
        fired(with_copy(ListedRecording(), trap(*COPY), **LOST), 1, *COPY),
        "unknown trapped",
        "fails discarded",
    ),
    "in the caller around it": (
        fired(with_copy(ListedRecording(), "nop", **LOST), 1, "Main::main@7"),
        "holds",
        "fails discarded",
    ),
    "a later copy has the path": (
        fired(with_copy(jvm(trap(*OWN), **LOST), trap("Foo::add@2", "Main::main@1")), 1, *OWN),
        "holds",
        "holds",
    ),
    "a later copy lacks it too": (
        fired(with_copy(jvm(trap(*OWN)), trap(*COPY)), 1, *OWN),
        "unknown trapped",
        "holds",
    ),
    "an earlier copy may have folded it away": (
        fired(copy_first("nop").add("Foo::add", trap(*OWN)), 2, *OWN),
        "unknown trapped",
        "holds",
    ),
    "its own code has the path": (fired(with_copy(jvm(), trap(*COPY)), 2, *COPY), "holds", "holds"),
    "what a later copy calls lacks it": (
        fired(
            with_copy(jvm(trap(*HELPER)), call("kernel", "Foo::add@5", "Main::main@1"), KERNEL).add(
                "Lib::kernel", trap("Lib::kernel@3")
            ),
            1,
            *HELPER,
        ),
        "unknown trapped",
        "holds",
    ),
    "one of two later copies has the path": (
        fired(
            with_copy(jvm(trap(*OWN)), trap(*COPY)).add(
                "Other::run", "nop", site(1, "Foo::add", "inlined")
            ),
            1,
            *OWN,
        ),
        "holds",
        "holds",
    ),
    "a later copy lacks it and another path": (
        fired(with_copy(jvm(trap(*OWN)), f"je @other | {trap(*COPY)} | {OTHER_TRAP}"), 1, *OWN),
        "unknown trapped",
        "holds",
    ),
    "in a callee that a later copy does not call": (
        fired(with_copy(calling(trap("Lib::kernel@3")), "nop"), 2, "Lib::kernel@3"),
        "unknown trapped",
        "holds",
    ),
    "in a callee": (
        fired(calling(trap("Lib::kernel@3")), 2, "Lib::kernel@3"),
        "unknown trapped",
        "holds",
    ),
}


@pytest.mark.parametrize("case", TRAPS)
def test_what_ran_after_a_trap_was_not_seen(case):
    recording, *expected = TRAPS[case]
    assert [verdict(each, recording) for each in ("no-allocation", "compiled")] == expected


def test_a_loop_at_its_callers_entry_has_no_position():
    recording = with_copy(jvm(VECTOR_LOOP), loop(SCALAR, "Main::main@-1"))
    assert verdict("vectorised", recording) == "unknown unplaced-loop"


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("sarl $1, %ecx", "fails scalar-loop"), ("andl $-8, %ecx", "holds vector-loop")],
)
def test_a_loop_that_takes_single_elements_leaves_only_what_its_limit_does(limit, expected):
    post = loop(SCALAR, "Foo::add@9", label="post", start="nop")
    between = call("x", "Foo::add@15").replace("static_", "runtime_")
    recording = jvm(f"{limit} | {VECTOR_LOOP} | {post} | {between} | {tail('movl %r8d, %ecx')}")
    assert verdict("vectorised", recording) == expected


@pytest.mark.parametrize(
    ("bcis", "expected", "read"),
    [
        ([1], "holds vector-loop", 1),
        ([7], "fails scalar-loop", 2),
        ([7, 7], "fails scalar-loop", 2),
    ],
)
def test_each_loop_of_a_caller_may_have_its_own_osr_version(bcis, expected, read):
    recording = ListedRecording()
    for bci in bcis:
        copy = loop(SCALAR, "Foo::add@9", f"Main::main@{bci}")
        others = site(20, "Foo::other", "inlined"), site(21, "Foo::add")
        recording.add("Main::main", copy, site(bci, "Foo::add", "inlined"), *others, osr=True)
    with_copy(recording, loop(PACKED, "Foo::add@9", "Main::main@1"), osr=True)
    assert verdict("vectorised", recording) == expected
    assert report_on("vectorised", recording).judgements[0].compilations == read


def test_a_routine_at_the_traps_place_is_no_trap():
    fill = f"callq 0x7f0000000100 ;*ifge{at(*COPY)} ;{{runtime_call jint_fill}}"
    assert verdict("no-allocation", fired(with_copy(jvm(trap(*OWN)), fill), 1, *OWN)) == "holds"


def test_osr_versions_are_told_apart_by_the_callers_own_call():
    recording = ListedRecording()
    for bci, body in ((7, SCALAR), (1, PACKED)):
        copy = loop(body, "Foo::add@9", "Lib::helper@3", f"Main::main@{bci}")
        helper = site(bci, "Lib::helper", "inlined", site(3, "Foo::add", "inlined"))
        recording.add("Main::main", copy, helper, osr=True)
    assert verdict("vectorised", recording) == "fails scalar-loop"
