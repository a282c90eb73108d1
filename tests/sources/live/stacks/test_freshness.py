"""When what was learnt of a JVM is trusted, checked again or dropped, and what it costs."""

import pytest

from hsdisctl.model import guests
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.freshness import Freshness
from hsdisctl.sources.live.stacks.names import CodeNames
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import CODE_SIZE, LIBC, MadeUpJvm, code_of
from tests.sources.live.stacks.scene import ENTRY, entry_frame, interpreted_frame

HEADER = 256


@pytest.fixture
def names(scene, clock):
    """In its third batch. All was checked again in the second, and is trusted for a second."""
    for _ in range(2):
        scene.walker.refresh()
    names = scene.walker.names
    assert (names.freshness.batch, names.freshness.trusted_since) == (3, 2)
    return names


def is_wary(names):
    return names.freshness.trusted_since == names.freshness.batch


def replace_method(scene, address, name):
    scene.jvm.write(address, scene.jvm.read(scene.method(name)[0], 16))


@pytest.mark.parametrize(("age", "checks"), [(199, True), (200, False)])
def test_only_the_loss_of_what_was_lately_in_use_brings_five_wary_seconds(age, checks, clock):
    state = Freshness()
    assert (state.batch, state.trusted_since, state.learnt) == (1, 1, 0)
    clock.now = 100
    state.next_batch()
    state.note_loss(state.batch - age)
    clock.now = 104.9
    state.next_batch()
    clock.now = 105
    assert state.next_batch() == checks
    clock.now = 105.1
    assert not state.next_batch()


def test_a_method_is_trusted_until_a_later_check_is_asked_for(scene, names):
    address, _ = scene.method("old")
    known = names.methods.at(address)
    scene.walker.refresh()
    assert (names.methods.at(address, since=4) is known, known.checked) == (True, 4)
    replace_method(scene, address, "new")
    scene.walker.refresh()
    assert (names.methods.at(address, since=4) is known, is_wary(names)) == (True, False)
    assert (names.methods.at(address, since=5).method.name, is_wary(names)) == ("new", True)
    replace_method(scene, address, "third")
    assert names.methods.at(address).method.name == "new"


def test_a_method_whose_memory_has_gone_is_dropped(scene, names):
    address, _ = scene.method("old")
    known = names.methods.at(address)
    other = names.methods.at(scene.jvm.method("Other::old"))
    assert list(names.methods.addresses_of([other.method])) == [other.method]
    known.witnesses = ((0x1234, b"x"),)
    assert names.methods.at(address, since=9) is not known


def test_freed_code_stays_freed_whatever_comes_to_its_place(scene, names):
    start = scene.compiled("old")
    code = names.compiled.at(start)
    scene.walker.refresh()
    assert (names.compiled.at(start) is code, code.checked, is_wary(names)) == (True, 4, False)
    scene.jvm.free(start - HEADER)
    assert names.compiled.is_current(code, since=4)
    assert (names.compiled.is_current(code, since=5), is_wary(names)) == (False, True)
    scene.jvm.set(start - HEADER - 16, "HeapBlock::Header", "_used", 1)
    assert not names.compiled.is_current(code, since=1)


@pytest.mark.parametrize(("batches", "name"), [(1, None), (2, "new")])
def test_a_sample_may_be_from_code_that_was_there_in_the_last_batch(batches, name, scene, names):
    before, start, after = (scene.compiled(each) for each in ("before", "old", "after"))
    names.compiled.at(start)
    scene.compiled("new", at=start - HEADER)
    for _ in range(batches):
        scene.walker.refresh()
    found = [names.at(each)[0].frames for each in (start, before, after)]
    assert [each[0].method.name if each else None for each in found] == [name, "before", "after"]


def test_neighbours_that_touch_do_not_replace_each_other(scene, names):
    starts = [scene.compiled(each) for each in "abc"]
    for start in starts:
        scene.jvm.set(start - HEADER, "nmethod", "_size", starts[1] - starts[0])
    middle = names.compiled.at(starts[1])
    assert names.compiled.at(starts[2])
    scene.jvm.free(starts[1] - HEADER)
    assert (middle.is_freed, names.compiled.is_current(middle, since=9)) == (False, False)
    names.compiled.forget()
    assert [names.compiled.at(x) is names.compiled.at(x) is not None for x in starts[::2]] == [
        True
    ] * 2


def test_new_code_that_starts_inside_the_old_has_replaced_it(scene, names):
    first, second, third = (scene.compiled(each) for each in "abc")
    scene.jvm.set(second - HEADER, "nmethod", "_size", third - second + 1)
    kept, old = names.compiled.at(first), names.compiled.at(second)
    assert names.compiled.at(third) is None
    assert (kept.is_freed, old.is_freed) == (False, True)


def test_a_loss_in_the_innermost_frame_has_the_callers_checked_at_once(scene, names):
    leaf, caller = scene.compiled("leaf"), scene.caller("main")
    other = scene.compiled("other")
    assert [scene.walked(x, {0: caller}) for x in (leaf, other)][1] == "other < main < cut"
    scene.jvm.free(caller - CODE_SIZE - HEADER)
    scene.walker.refresh()
    assert scene.walked(other, {0: caller}) == "other < main < cut"
    scene.jvm.free(leaf - HEADER)
    assert [scene.walked(x, {0: caller}) for x in (leaf, other)][1] == "other < cut"


def test_an_interpreted_caller_is_checked_each_second_and_the_innermost_always(scene, names, clock):
    inner, outer = scene.method("inner", size=0), scene.method("outer", size=0)
    pc = scene.codelet("iadd")
    stack = interpreted_frame(10, inner, 0, pc + 1, 12, callers_fp=30) | entry_frame(40)
    stack |= interpreted_frame(30, outer, 0, ENTRY, 32, callers_fp=40)
    assert scene.walked(pc, stack, fp=10) == "inner@-1 < outer@-1"
    first = scene.walk(pc, stack, fp=10).activations[1]
    replace_method(scene, outer[0], "new")
    scene.walker.refresh()
    assert scene.walk(pc, stack, fp=10).activations[1] is first
    clock.now += 1.5
    scene.walker.refresh()
    assert scene.walked(pc, stack, fp=10) == "inner@-1 < cut"  # the new one has bytecodes


def test_what_is_read_while_the_jvm_frees_the_code_is_not_kept(scene, names, monkeypatch):
    address = scene.jvm.nmethod(90, "App::outer", inlined=["App::inner"])
    code, unread = names.compiled.at(address), scene.compiled("unread")
    position = code.position_ending_at(code_of(address) + CODE_SIZE)
    with monkeypatch.context() as patch:
        patch.setattr(scene.reader.code_cache, "still_holds", lambda _: False)
        for read in (lambda: names.compiled.at(unread), lambda: code.activation(position)):
            with pytest.raises(TornError):
                read()
    learnt = names.freshness.learnt
    assert [each.method.name for each in code.activation(position).stack] == ["inner", "outer"]
    assert names.freshness.learnt == learnt + 2 * 300
    assert code.activation(position) is code.activation(position)
    assert code.position_ending_at(code_of(address) + CODE_SIZE + 1) is None


def test_all_that_is_kept_counts_against_the_budget(scene, names):
    def cost(learn):
        before = names.freshness.learnt
        learn()
        return names.freshness.learnt - before

    start, stub = scene.compiled("run", "55 5d c3"), scene.stub("upcall", "c3", frame=2)
    address, _ = scene.method("step")
    sites = scene.walker._sites
    assert cost(lambda: names.methods.at(address)) == 1100 + len(
        names.methods.at(address).body.bytecodes
    )
    assert cost(lambda: names.compiled.at(start)) == 4000 + 12 + cost(
        lambda: names.methods.at(scene.method("f", 0)[0])
    )
    assert [cost(lambda: sites.returning_to(stub + 1)) for _ in range(2)] == [200 + 400, 0]
    sites.check_again()
    assert cost(lambda: sites.returning_to(stub + 1)) == 0
    assert [cost(lambda: scene.walk(start + 1, {0: 0, 1: 0})) for _ in range(2)] == [300 + 600, 0]


@pytest.mark.parametrize(
    ("has_flag", "tier", "is_recorded", "frames"),
    [(True, 1, True, 2), (False, 4, True, 1), (True, 4, False, 1)],
)
def test_a_position_counts_only_if_all_are_recorded(
    has_flag, tier, is_recorded, frames, monkeypatch
):
    monkeypatch.setattr(DebugInfo, "has_all_positions", lambda _: is_recorded)
    jvm = MadeUpJvm(positions=has_flag)
    address = jvm.nmethod(1, "App::outer", tier, inlined=["App::inner"])
    activation, _ = CodeNames(Reader(HotSpotVm(jvm))).at(code_of(address))
    assert len(activation.frames) == frames


def test_a_guests_function_does_not_have_its_interpreters_frames(scene, names, monkeypatch):
    monkeypatch.setattr(guests, "is_function", lambda method: True)
    assert names.at(scene.compiled("root"))[0].stack == ()


def test_the_libraries_are_listed_again_soon_for_an_unknown_address(scene, names, clock):
    library = scene.jvm.ranges.pop(0)

    def is_known_after(seconds):
        clock.now += seconds
        names.libraries.refresh()
        return bool(names.libraries.at(LIBC))

    assert [is_known_after(0.49), is_known_after(0.02)] == [True, False]
    scene.jvm.ranges.insert(0, library)
    assert [is_known_after(0.049), is_known_after(0.002)] == [False, True]


def test_a_list_of_libraries_that_is_slow_to_read_lasts_longer(scene, clock, monkeypatch):
    def mappings():
        clock.now += 1
        listed.append(clock.now)
        return []

    clock.now, listed, libraries = 0, [], scene.walker.names.libraries
    monkeypatch.setattr(scene.jvm, "mappings", mappings)
    for clock.now in (0, 30.9, 31):
        libraries.refresh()
    for clock.now in (34.9, 35):
        libraries.at(LIBC)
    assert listed == [1, 32, 36]
