"""Whole walks in a made-up JVM, and what is kept from one to the next."""

import pytest

from hsdisctl.sources.live.stacks import freshness, walker
from tests.sources.live.made_up import CODE_SIZE, words
from tests.sources.live.stacks.scene import ENTRY, at, entry_frame, interpreted_frame, spelt

MIXED = "leaf < a < b < c@1 < d@2 < e"


@pytest.fixture
def stack(scene):
    """Two compiled callers, two interpreted ones, and a compiled one that the JVM has called."""
    in_interpreter = scene.codelet("invoke return entry points") + 1
    return (
        {0: scene.caller("a"), 4: scene.caller("b", frame=2), 5: at(16), 6: in_interpreter}
        | interpreted_frame(16, scene.method("c"), 1, in_interpreter, 18, callers_fp=26)
        | interpreted_frame(26, scene.method("d"), 2, scene.caller("e"), 30, callers_fp=0)
        | {32: at(40), 33: ENTRY}
        | entry_frame(40)
    )


@pytest.fixture
def leaf(scene):
    return scene.compiled("leaf")


def test_a_second_walk_gives_the_same_and_reads_nothing(scene, leaf, stack):
    assert scene.walked(leaf, stack) == MIXED
    scene.jvm.has_exited = True
    assert scene.walked(leaf, stack) == MIXED


def test_a_walk_may_start_in_a_call(scene, stack):
    content = words(*(stack.get(index, 0) for index in range(1, 45)))
    found = scene.walker.walk_from_call(stack[0], at(1), 0, content)
    assert spelt(found) == MIXED.removeprefix("leaf < ")


@pytest.mark.parametrize(
    ("last_sp", "has_pc", "outer"),
    [
        (50, True, "JavaCalls::call < f"),
        (50, False, "JavaCalls::call < f"),
        (40, True, "cut"),
        (51, False, "cut"),
    ],
)
def test_a_call_by_the_jvm_leads_to_where_java_was_left(last_sp, has_pc, outer, scene, leaf, stack):
    pc = scene.caller("f")
    stack |= entry_frame(40, at(last_sp), pc * has_pc) | {49: pc * (not has_pc)}
    stack |= {52: at(60), 53: ENTRY} | entry_frame(60)
    assert scene.walked(leaf, stack) == f"{MIXED} < {outer}"


def test_a_callers_frame_never_lies_below_its_callees(scene, leaf, stack):
    assert scene.walked(leaf, stack | {25: at(1)}) == "leaf < a < b < c@1 < d@2 < cut"
    for _ in range(2):  # the second time, the interpreter's call is known
        assert scene.walked(leaf, stack | {16: at(16)}) == "leaf < a < b < c@1 < cut"


def test_a_word_that_is_no_java_call_does_not_have_the_libraries_listed(scene, leaf, monkeypatch):
    monkeypatch.setattr(scene.jvm, "mappings", pytest.fail)
    assert scene.walked(leaf, {0: 0x1234}) == "leaf < cut"


@pytest.mark.parametrize("is_stub", [False, True])
def test_a_caller_whose_code_was_replaced_gets_the_new_name(is_stub, scene, leaf, clock):
    old = scene.stub("upcall") if is_stub else scene.compiled("upcall")
    stack = {0: old + CODE_SIZE}
    if is_stub:
        scene.jvm.set(old - 256, "nmethod", "_size", 350)
    scene.walker.refresh()
    assert scene.walked(leaf, stack) == "leaf < upcall < cut"
    scene.compiled("new", at=old - 256)
    for _ in range(2):
        clock.now += 2
        scene.walker.refresh()
    assert scene.walked(leaf, stack) == "leaf < new < cut"


@pytest.mark.parametrize(("room", "is_kept"), [(0, True), (-1, False)])
def test_past_its_budget_all_is_forgotten(room, is_kept, scene, leaf, stack, monkeypatch):
    before, names = scene.walk(leaf, stack).activations, scene.walker.names
    assert names.freshness.learnt > 20_000
    monkeypatch.setattr(freshness, "_MOST_LEARNT", names.freshness.learnt + room)
    scene.walker.refresh()
    assert bool(names.freshness.learnt) == is_kept
    after = scene.walk(leaf, stack).activations
    assert after == before
    kept = [x.frames[0].method is y.frames[0].method for x, y in zip(before, after, strict=True)]
    assert kept == [is_kept] * 6


def test_a_compiled_caller_too_must_have_been_called_by_java(scene, leaf, stack):
    assert scene.walked(leaf, stack | {4: scene.stub("new_array") + 1}) == "leaf < a < cut"


def test_java_may_have_been_left_from_an_interpreted_frame(scene, leaf, stack):
    stack |= entry_frame(40, at(50), stack[6], at(60)) | entry_frame(70)
    stack |= interpreted_frame(60, scene.method("f"), 3, ENTRY, 62, callers_fp=70)
    assert scene.walked(leaf, stack) == f"{MIXED} < JavaCalls::call < f@3"


def test_new_code_that_covers_a_part_of_the_old_has_replaced_it(scene):
    jvm, compiled = scene.jvm, scene.walker.names.compiled
    first, second, third = (scene.compiled(name) for name in "abc")
    old, neighbour = compiled.at(second), compiled.at(third)
    scene.compiled("larger", at=first - 256)
    jvm.set(first - 256, "nmethod", "_size", second - first + 1)
    assert compiled.at(first) is None
    assert (old.is_freed, neighbour.is_freed) == (True, False)
    assert compiled.at(scene.compiled("d"))


def test_a_method_that_has_no_frame_has_its_return_address_on_top(scene):
    assert scene.slot_of_return_address(scene.compiled("getter", frame=0) + 9) == 0


def test_the_innermost_code_is_checked_in_every_batch(scene, leaf, clock):
    upcall = scene.stub("upcall")
    before = scene.walk(leaf, {0: upcall + 1}).activations
    clock.now += 2
    scene.walker.refresh()
    assert scene.walk(leaf, {0: upcall + 1}).activations == before
    scene.jvm.free(leaf - 256)
    scene.walker.refresh()
    assert scene.walked(leaf, {0: upcall + 1}) == "unknown < cut"


def test_on_another_cpu_there_is_only_the_innermost_frame(scene, leaf, stack, monkeypatch):
    monkeypatch.setattr(walker, "_CONVENTIONS", {})
    scene.walker = walker.Walker(scene.reader)
    monkeypatch.setattr(freshness, "_MOST_LEARNT", 0)
    for learnt in (0, 1):
        scene.walker.names.freshness = freshness.Freshness()
        scene.walker.names.freshness.learnt = learnt
        scene.walker.refresh()
    found = scene.walk(leaf, stack)
    assert (spelt(found), found.code.nmethod.id) == (
        "leaf < cut",
        found.activations[0].compilation.id,
    )
    assert scene.walk(scene.stub("new_array"), stack).code is None
    assert spelt(scene.walker.walk_from_call(stack[0], at(1), 0, bytes(8))) == "unknown < cut"


def test_a_check_keeps_what_has_not_changed(scene, leaf, stack, clock):
    first = scene.walk(leaf, stack)
    learnt = scene.walker.names.freshness.learnt
    clock.now += 2
    scene.walker.refresh()
    again = scene.walk(leaf, stack)
    assert (again, scene.walker.names.freshness.learnt) == (first, learnt)
    assert again.code.span.start == leaf - 256


@pytest.mark.parametrize(
    ("sp", "fp", "walked"),
    [(0, 0, "unknown"), (at(0), 0, "unknown < cut"), (0, 8, "unknown < cut")],
)
def test_a_zero_ends_a_stack_only_if_all_registers_are_zero(sp, fp, walked, scene):
    assert spelt(scene.walker.walk_from_call(0, sp, fp, bytes(8))) == walked


def test_a_java_method_is_never_a_threads_first_frame(scene, leaf, stack):
    assert scene.walked(leaf, stack | {25: 0, 26: 0, 27: 0}) == "leaf < a < b < c@1 < d@2 < cut"
    stub = scene.stub("new_array", frame=2)
    assert scene.walked(leaf, stack | {27: stub + 1}) == "leaf < a < b < c@1 < d@2 < cut"


@pytest.mark.parametrize(("sp", "walked"), [(8, "c@1 < d@2 < e"), (9, "unknown < cut")])
def test_an_interpreted_frame_must_lie_whole_in_the_copy(sp, walked, scene, stack):
    content = words(*(stack.get(index, 0) for index in range(sp, 45)), stack[8])
    assert spelt(scene.walker.walk_from_call(stack[6], at(sp), at(16), content)) == walked


def test_a_call_in_progress_is_not_taken_for_an_interruption(scene):
    stack = words(scene.caller("decoy"), 0, 0, scene.caller("main", frame=100))
    returns_to = scene.stub("new_array", "90 c3", frame=4) + 1
    assert (
        spelt(scene.walker.walk_from_call(returns_to, at(0), 0, stack)) == "new_array < main < cut"
    )
