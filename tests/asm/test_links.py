"""The finer points of following a call, and of finding a copy in its caller's loop."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm.following import CallFollower, is_usual
from hsdisctl.model.recording import Coverage
from hsdisctl.model.task import Receiver
from hsdisctl.render.asm import as_json, callees, text
from hsdisctl.render.asm.listing import Detail
from tests.analysis.loops.support import BASE
from tests.asm.made_up import answered, log_of
from tests.asm.test_following import CALLS_KERNEL, KERNEL, caller, chain, followed
from tests.render.lines import plain
from tests.support.listed import SCALAR, THROW, ListedRecording, at, call, loop, new, site


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown_in(jvm, **options):
    return answered(log_of(jvm), **{"depth": 3} | options).shown[0]


def test_unrolled_calls_are_one_callee():
    jvm = ListedRecording().add(
        "Foo::add", f"{CALLS_KERNEL} | {CALLS_KERNEL}", site(5, "Lib::kernel")
    )
    (callee,) = shown_in(jvm).callees
    assert (callee.addresses, callee.depth) == ((BASE + 4, BASE + 8), 1)


def test_asm_leaves_out_a_handlers_calls_and_those_of_c1():
    listing = f"je @throw | retq | throw: {CALLS_KERNEL} | {THROW}"
    assert followed(ListedRecording().add("Foo::add", listing, site(5, "Lib::kernel"))) == []
    by_c1 = ListedRecording().add("Foo::add", CALLS_KERNEL, site(5, "Lib::kernel"), tier=3)
    assert shown_in(by_c1, tier=3).callees == ()


def test_each_target_of_a_call_with_two_is_followed():
    sites = site(5, "A::kernel"), site(5, "B::kernel", "inlined"), site(5, "C::kernel")
    jvm = ListedRecording().add("Foo::add", CALLS_KERNEL, *sites).add("C::kernel")
    assert followed(jvm) == [("A::kernel", "interpreted"), ("C::kernel", 2)]


def test_a_call_without_a_position_may_be_a_copys():
    inlined = site(1, "Foo::add", "inlined")
    jvm = ListedRecording().add("Main::main", f"{call('a')} | {call('b', 'Main::main@7')}", inlined)
    assert followed(jvm) == [("a", "unknown-target")]


def test_a_copy_may_call_its_own_caller():
    inlined = site(1, "Foo::add", "inlined", site(5, "Main::main"))
    jvm = ListedRecording().add("Main::main", call("main", "Foo::add@5", "Main::main@1"), inlined)
    assert [(x.depth, x.is_repeat) for x in shown_in(jvm).callees] == [(1, False), (2, True)]


def test_code_that_was_seen_is_beyond_no_limit():
    jvm = chain(12).add("Foo::add12", call("add", "Foo::add12@5"), site(5, "Foo::add"))
    assert followed(jvm, depth=12)[-1] == ("Foo::add", 1)


@pytest.mark.parametrize(
    ("sites", "is_followed"),
    [
        ([("intrinsic", 0), ("direct", 0)], False),
        ([("intrinsic", 0), ("direct", 9)], True),
        ([("intrinsic", 0), ("virtual", 0)], True),
        ([("direct", 0)], True),
    ],
)
def test_only_a_bound_native_method_is_an_intrinsics_slow_path(sites, is_followed):
    logged = (site(5, "Lib::kernel", outcome, bytecodes=size) for outcome, size in sites)
    assert bool(followed(ListedRecording().add("Foo::add", CALLS_KERNEL, *logged))) is is_followed


@pytest.mark.parametrize(
    ("addresses", "expected"),
    [
        ([BASE + 4], [("Lib::kernel", 2)]),
        ([BASE + 5], [("kernel", "unknown-target")]),
        ([None], [("kernel", "unknown-target")]),
    ],
)
def test_a_call_points_into_code_that_begins_at_or_below_its_target(addresses, expected):
    linked = call("kernel", "Foo::add@5", to=hex(BASE + 4))
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", linked)
    for each in addresses:
        jvm.add("Lib::kernel", address=each)
    assert followed(jvm, kind="process") == expected


def test_one_unlinked_call_among_unrolled_ones_leaves_the_target_unknown():
    calls = (call("kernel", "Foo::add@5", to=hex(BASE + each)) for each in (4, 400))
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", " | ".join(calls))
    found = followed(jvm.add("Lib::kernel", address=BASE), kind="process")
    assert found == [("kernel", "unknown-target")]


def test_a_virtual_call_is_not_bound_by_the_name_that_the_log_has():
    virtual = call("kernel", "Foo::add@5", bytecode="invokevirtual")
    jvm = ListedRecording().add("Foo::add", virtual, site(5, "Lib::kernel", "inlined"))
    assert followed(jvm.add("Lib::kernel")) == [("Lib::kernel", "unknown-target")]


def test_a_callee_of_any_loader_will_do_where_none_is_named():
    jvm = caller().add("Lib::kernel")
    kernel = jvm.compilations[1]
    jvm.compilations[1] = replace(kernel, method=replace(kernel.method, loader="app"))
    assert followed(jvm) == [("Lib::kernel", 2)]


FEW = " C2 had seen too few calls to know better: warm up with short inputs first."
SEEN = (Receiver("A", 1),)


@pytest.mark.parametrize(
    ("jvm", "ending"),
    [
        (caller(count=None), f"runs in the interpreter.{FEW}"),
        (caller(outcome="virtual", count=None), f"its target is not known.{FEW}"),
        (caller(outcome="virtual"), "its target is not known."),
        (caller(receivers=SEEN), "runs in the interpreter."),
        (caller(count=None).add("Lib::kernel", tier=3), "runs in C1's."),
        (chain(5), "It is over 3 calls deep. --depth follows calls further."),
    ],
)
def test_the_words_for_an_obstacle(jvm, ending):
    assert callees.obstacle(shown_in(jvm).callees[-1]).endswith(ending)


def brief(jvm):
    return plain(text.lines([answered(log_of(jvm), depth=3)], Detail(brief=True)))


def test_each_level_of_calls_is_indented():
    lines = [each.partition(" calls ")[0] for each in brief(chain(3)) if " calls Foo::" in each]
    assert lines == ["Foo:5", "  Foo:5", "    Foo:5"]
    assert all(each == each.rstrip() for each in brief(chain(3)))


def test_a_call_without_a_position_is_still_told():
    told = "It calls a, which is not followed. Neither a compile log nor the code tells"
    assert any(
        each.startswith(told) for each in brief(ListedRecording().add("Foo::add", call("a")))
    )


def test_a_callee_as_json():
    jvm = caller().add("Lib::kernel", f"{new('Point', 'Lib::kernel@2')} | {KERNEL}")
    (compilation,) = as_json.fields([answered(log_of(jvm), depth=1)], False)["compilations"]
    (found,) = compilation["followed"]
    assert [each["type"] for each in found.pop("allocations")] == ["Point"]
    assert len(found.pop("loops")) == 1
    assert found == {
        "method": "Lib::kernel",
        "signature": "()V",
        "caller": "Foo::add",
        "source": [{"method": "Foo::add", "line": 5}],
        "depth": 1,
        "compile_id": 2,
        "not_followed": None,
    }


def looping(first, last, bci, outcome="inlined", name="Foo::add"):
    """The loop is in a method that Main inlined, and no instruction is credited to the copy."""
    body = f"{SCALAR}{at(f'Lib::run@{first}', 'Main::main@1')}"
    listing = loop(body, f"Lib::run@{last}", "Main::main@1")
    inside = site(1, "Lib::run", "inlined", site(bci, name, outcome))
    elsewhere = site(2, "Lib::run", "inlined", site(5, "Foo::add", "inlined"))
    outside = f"incl %edx{at('Foo::add@0', 'Lib::run@5', 'Main::main@2')}"
    return ListedRecording().add("Main::main", f"{outside} | {listing}", inside, elsewhere)


@pytest.mark.parametrize(
    ("jvm", "count"),
    [
        (looping(3, 7, 3), 1),
        (looping(3, 7, 7), 1),
        (looping(3, 7, 2), 0),
        (looping(3, 7, 8), 0),
        (looping(-1, 7, 3), 0),
        (looping(3, 7, 5, "direct"), 0),
        (looping(3, 7, 5, name="Foo::other"), 0),
    ],
)
def test_a_loop_is_around_a_copy_if_its_bytecode_spans_the_call(jvm, count):
    assert len(shown_in(jvm, depth=0).verdict.loops) == count


def test_a_copy_has_only_its_own_locks_and_calls_and_spans_its_usual_path():
    lock = "callq 0x7f0000000100 ;OopMap{{}} ;*monitorenter{} ;{{runtime_call monitorenter}}"
    own, callers = ("Foo::add@2", "Main::main@1"), "Main::main@7"
    listing = (
        f"{lock.format(at(callers))} | {call('other', callers)} | {lock.format(at(*own))}"
        f" | {call('mine', *own)} | je @cold{at(callers)} | retq{at(callers)}"
        f" | cold: {call('rare', *own)} | {THROW}"
    )
    copy = shown_in(ListedRecording().add("Main::main", listing, site(1, "Foo::add", "inlined")))
    assert ([x.address for x in copy.verdict.locks], copy.verdict.calls) == ([BASE + 12], ("mine",))
    assert copy.extent == range(BASE + 12, BASE + 17)


@pytest.mark.parametrize(("count", "is_followed"), [(None, True), (0, False)])
def test_a_call_that_was_not_counted_may_be_hot(count, is_followed):
    assert bool(followed(caller(count=count).add("Lib::kernel"))) is is_followed


def test_a_call_that_was_never_executed_is_not_hot():
    assert followed(caller(count=None, reason="never executed").add("Lib::kernel")) == []


def test_calls_are_followed_breadth_first():
    calls = f"{CALLS_KERNEL} | {call('other', 'Foo::add@6')}"
    jvm = ListedRecording().add("Foo::add", calls, site(5, "Lib::kernel"), site(6, "Lib::other"))
    jvm.add("Lib::kernel", call("other", "Lib::kernel@1"), site(1, "Lib::other")).add("Lib::other")
    assert [(x.name, x.depth, x.is_repeat) for x in shown_in(jvm).callees] == [
        ("Lib::kernel", 1, False),
        ("Lib::other", 1, False),
        ("Lib::other", 2, True),
    ]


def test_a_callee_has_its_callers_label_and_a_name_that_holds_in_each_run():
    hidden = "Lib$$Lambda/0x00007f0000001000::kernel"
    jvm = ListedRecording().add("Foo::add", CALLS_KERNEL, site(5, hidden)).add(hidden)
    jvm.jvm = replace(jvm.jvm, label="fork")
    (callee,) = shown_in(jvm).callees
    assert (callee.name, callee.code.label) == ("Lib$$Lambda::kernel", "fork")


@pytest.mark.parametrize(("count", "names"), [(1, []), (2, ["Lib::kernel"])])
def test_an_interpreted_method_that_was_called_once_has_hardly_run(count, names):
    start = shown_in(caller(count=count), depth=0)
    follower = CallFollower(None, 1, 1)
    assert [each.name for each in follower.follow([start], is_usual)] == names


def test_a_loop_around_a_call_of_any_of_the_named_methods_is_kept():
    body = f"{SCALAR}{at('Main::main@3')}"
    listing = f"incl %edx{at('Foo::mix@0', 'Main::main@1')} | {loop(body, 'Main::main@7')}"
    sites = site(1, "Foo::mix", "inlined"), site(5, "Foo::add", "inlined")
    jvm = ListedRecording().add("Main::main", listing, *sites)
    assert [len(shown_in(jvm, name=x).verdict.loops) for x in ("Foo::mix", "Foo::*")] == [0, 1]


def test_a_call_through_a_register_points_nowhere():
    indirect = call("kernel", "Foo::add@5", to="*%r10", bytecode="invokevirtual")
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", indirect)
    found = followed(jvm.add("Lib::kernel", address=BASE), kind="process")
    assert found == [("kernel", "unknown-target")]


def test_a_call_does_not_point_into_code_that_was_freed():
    linked = call("kernel", "Foo::add@5", to=hex(BASE + 4))
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", linked)
    found = followed(jvm.add("Lib::kernel", None, address=BASE), kind="process")
    assert found == [("kernel", "unknown-target")]


def test_one_entry_with_other_receivers_shows_that_a_slow_path_may_reach_java_code():
    profiled = site(5, "Lib::kernel", bytecodes=0, receivers=(Receiver("Object", 0.9),))
    sites = site(5, "Lib::kernel", "intrinsic", bytecodes=0), profiled
    jvm = ListedRecording().add("Foo::add", CALLS_KERNEL, *sites)
    assert followed(jvm) == [("Lib::kernel", "native")]


def test_a_linked_call_leads_to_the_class_of_its_own_loader():
    linked = call("kernel", "Foo::add@5", to=hex(BASE + 4))
    jvm = ListedRecording(Coverage(code="all")).add("Foo::add", linked)
    for loader, address in (("1f", BASE), ("2f", BASE + 4096)):
        kernel = jvm.add("Lib::kernel", address=address).compilations.pop()
        jvm.compilations.append(replace(kernel, method=replace(kernel.method, loader=loader)))
    assert followed(jvm, kind="process") == [("Lib::kernel", 2)]
