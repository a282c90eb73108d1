"""Where a call leads, and how asm shows what is there."""

import re

import pytest
from msgspec.structs import replace

from hsdisctl.model.recording import Coverage
from hsdisctl.model.task import Receiver
from hsdisctl.render.asm import as_json, page, text
from hsdisctl.render.asm.listing import Detail
from tests.analysis.loops.support import BASE
from tests.asm.made_up import answered, log_of
from tests.render.lines import plain
from tests.support.listed import PACKED, SCALAR, ListedRecording, call, loop, site
from tests.support.made_up import WHOLE_LOG

CALLS_KERNEL = call("kernel", "Foo::add@5")
KERNEL = loop(PACKED, "Lib::kernel@9")


def caller(coverage=WHOLE_LOG, outcome="direct", **facts):
    logged = site(5, "Lib::kernel", outcome, **facts)
    return ListedRecording(coverage).add("Foo::add", CALLS_KERNEL, logged)


def chain(length):
    jvm = ListedRecording()
    for number in range(length):
        name, callee = f"Foo::add{number or ''}", f"add{number + 1}"
        jvm.add(name, call(callee, f"{name}@5"), site(5, f"Foo::{callee}"))
    return jvm


def followed(jvm, depth=3, kind="log"):
    (shown,) = answered(log_of(jvm, kind=kind), depth=depth).shown
    return [(x.name, x.code.compilation.id if x.code else x.obstacle) for x in shown.callees]


def test_a_call_leads_to_the_code_in_use_of_that_overload():
    jvm = caller().add("Lib::kernel", discarded="it was replaced").add("Lib::kernel")
    jvm.add("Lib::kernel", signature="(I)V").add("Other::kernel").add("Lib::kernel", tier=3)
    assert followed(jvm) == [("Lib::kernel", 3)]


@pytest.mark.parametrize(
    ("jvm", "obstacle"),
    [
        (caller(), "interpreted"),
        (caller().add("Lib::kernel", tier=3), "lower-tier"),
        (caller(replace(WHOLE_LOG, is_whole=False)), "not-compiled"),
        (caller().add("Lib::kernel", None), "not-recorded"),
        (caller(outcome="virtual").add("Lib::kernel"), "virtual"),
        (caller(bytecodes=0), "native"),
    ],
)
def test_what_is_in_the_way(jvm, obstacle):
    assert followed(jvm) == [("Lib::kernel", obstacle)]


def test_asm_follows_only_hot_calls():
    assert followed(caller(count=1).add("Lib::kernel")) == []


@pytest.mark.parametrize(
    ("outcomes", "facts", "is_followed"),
    [
        (["intrinsic"], {"is_static": True}, False),
        (["intrinsic", "direct"], {"receivers": (Receiver("Object", 1),)}, False),
        (["intrinsic", "direct"], {"receivers": (Receiver("Object", 0.95),)}, True),
        (["intrinsic"], {}, True),
    ],
)
def test_an_intrinsics_slow_path_matters_if_it_may_reach_java_code(outcomes, facts, is_followed):
    sites = (site(5, "Lib::kernel", each, bytecodes=0, **facts) for each in outcomes)
    assert bool(followed(ListedRecording().add("Foo::add", CALLS_KERNEL, *sites))) is is_followed


def test_a_call_that_the_log_takes_for_an_intrinsic_is_still_a_call():
    assert followed(caller(outcome="intrinsic", is_static=True)) == [("Lib::kernel", "interpreted")]


def test_the_limits():
    assert [end for _, end in followed(chain(5), depth=2)] == [2, 3, "too-deep"]
    assert [end for _, end in followed(chain(15), depth=20)][-2:] == [13, "too-many"]
    assert followed(chain(5), depth=0) == []


def test_recursion_ends():
    jvm = caller().add("Lib::kernel", call("add", "Lib::kernel@2"), site(2, "Foo::add"))
    assert followed(jvm) == [("Lib::kernel", 2), ("Foo::add", 1)]


@pytest.mark.parametrize(
    ("target", "expected"),
    [(BASE + 4, ("Lib::kernel", 2)), (BASE + 400, ("kernel", "unknown-target"))],
)
def test_in_memory_a_call_points_to_its_callee(target, expected):
    virtual = call("kernel", "Foo::add@5", to=hex(target), bytecode="invokeinterface")
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", f"nop | {virtual}")
    jvm.add("Lib::kernel", address=BASE - 64).add("Other::kernel", address=BASE - 4096)
    assert followed(jvm, kind="process") == [expected]


def test_a_callees_verdicts_stand_under_its_call_once():
    twice = f"{CALLS_KERNEL} | {call('kernel', 'Foo::add@6')} | {call('get', 'Foo::add@7')}"
    virtual = site(7, "List::get", "virtual", receivers=(Receiver("A", 0.5),))
    jvm = ListedRecording().add(
        "Foo::add", twice, site(5, "Lib::kernel"), site(6, "Lib::kernel"), virtual
    )
    found = answered(log_of(jvm.add("Lib::kernel", KERNEL)), depth=3)
    lines = plain(text.lines([found], Detail(brief=True)))
    start = lines.index("Foo:5 calls Lib::kernel()  C2 (tier 4)")
    assert lines[start + 3].split()[:5] == ["L1", "main", "Lib:9", "8", "256-bit"]
    assert lines[start + 5 : start + 8 : 2] == [
        "Foo:6 calls Lib::kernel(), whose verdicts are shown apart",
        "Foo:7 calls List::get, which is not followed. The call is virtual, so its target is "
        "not known. The profile saw A 50%, others 50%.",
    ]
    (compilation,) = as_json.fields([found], False)["compilations"]
    first, _, last = compilation["followed"]
    assert (first["depth"], first["loops"][0]["vector_bits"]) == (1, 256)
    assert (last["loops"], last["not_followed"]["id"]) == (None, "virtual")


def test_the_page_has_the_verdicts_on_callees_too():
    def page_of(depth):
        found = answered(log_of(caller().add("Lib::kernel", KERNEL)), depth=depth)
        return re.sub("<[^>]*>", "", "".join(page.render([found])).partition("<section")[2])

    assert re.search(r"Foo:5 calls Lib::kernel\(\).*Lib:9 +8 +256-bit", page_of(3))
    assert "Lib:9" not in page_of(0)


def test_a_copy_has_only_the_loops_of_its_own_overload():
    ints = loop(PACKED, "Foo::add@9", "Main::main@1")
    floats = loop(SCALAR, "Foo::add@20", "Main::main@2", label="second")
    sites = (site(n, "Foo::add", "inlined", signature=x) for n, x in ((1, "([I)V"), (2, "([F)V")))
    jvm = ListedRecording().add("Main::main", f"{ints} | {floats}", *sites)
    (copy,) = answered(log_of(jvm), "Foo::add(float[])").shown
    assert [each.vectors.use for each in copy.verdict.loops] == ["none"]
