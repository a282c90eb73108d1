"""Frames in libraries, with a mapping from addresses to rules in place of their tables."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.sources.live.stacks import native
from hsdisctl.sources.live.stacks.rules import FIRST_FRAME, SP, UnwindRule
from tests.sources.live.made_up import LIBC, LIBRARY, PAGE
from tests.sources.live.stacks.scene import at

IN_JVM = LIBRARY + 0x80000


@pytest.fixture
def rules(scene, monkeypatch):
    by_address = {}
    for table in ("EhFrame", "Pdata"):
        monkeypatch.setattr(native, table, lambda *_: SimpleNamespace(rule_at=by_address.get))
    monkeypatch.setattr(scene.jvm, "image_of", lambda library: None)
    scene.jvm.write(LIBC, b"\xf4" * 64)
    return by_address


@pytest.mark.parametrize(
    ("is_windows", "is_listed", "code", "slot"),
    [
        (False, True, "58 c3", 3),
        (False, False, "58 c3", 1),
        (False, False, "ff2500000000", 0),  # a linkage stub
        (False, False, "f4", None),
        (True, True, "90 58 c3", 3),
        (True, True, "58 415c c3", 2),  # Windows' tables say nothing of epilogues
        (True, True, "58 e900100000", 1),
        (True, True, "e900100000", 3),
    ],
)
def test_the_tables_hold_and_else_the_code(is_windows, is_listed, code, slot, scene, rules):
    scene.vm.is_windows = is_windows
    scene.jvm.write(LIBC, bytes.fromhex(code))
    rules[LIBC] = UnwindRule.of_frame(32) if is_listed else None
    assert scene.slot_of_return_address(LIBC) == slot


def test_a_file_that_is_no_library_has_no_tables(scene):
    scene.jvm.write(LIBC, b"\x58\xc3")
    assert scene.slot_of_return_address(LIBC) == 1
    assert scene.walked(LIBC + PAGE, {0: scene.caller("main")}) == "unknown < cut"


def test_a_caller_has_the_rule_of_its_call_and_the_last_may_be_the_threads_first(scene, rules):
    rules |= {LIBC: UnwindRule.of_frame(16), IN_JVM - 1: FIRST_FRAME}
    assert scene.walked(LIBC, {1: IN_JVM}) == "native < jvm"
    assert scene.walked(LIBC, {1: IN_JVM + 1}) == "native < jvm < cut"
    assert scene.walked(LIBC, {1: 0}) == "native < cut"


def test_a_signal_has_interrupted_any_instruction(scene, rules):
    context = UnwindRule((SP + 8).loaded(), SP.loaded(), is_signal=True)
    rules |= {IN_JVM: UnwindRule.of_frame(16), LIBC: context}
    stack = {1: LIBC + 1, 2: at(6), 3: scene.compiled("run"), 6: scene.caller("main")}
    assert scene.walked(IN_JVM, stack) == "jvm < native < run < main < cut"
    assert scene.walk(IN_JVM, stack).signal_frames == (at(2),)


def test_a_library_that_came_and_went_between_two_checks_leaves_no_name(scene, rules, clock):
    def caller():
        return scene.walk(IN_JVM, {1: LIBC + 1}).activations[1].library

    rules[IN_JVM], ranges = UnwindRule.of_frame(16), scene.jvm.ranges
    library = ranges.pop(0)
    scene.walker.refresh()
    for name in ("libfirst.so", "libsecond.so"):
        scene.jvm.ranges = [replace(library, path=f"/lib/{name}"), *ranges]
        clock.now += 0.6
        scene.walker.refresh()
        assert caller() == name


def test_the_rules_of_a_library_go_with_it(scene, rules, clock):
    rules |= {IN_JVM: UnwindRule.of_frame(16), LIBC: FIRST_FRAME}
    scene.walker.refresh()
    assert scene.walked(IN_JVM, {1: LIBC + 1}) == "jvm < native"
    del scene.jvm.ranges[0]
    clock.now += 2
    scene.walker.refresh()
    assert scene.walked(IN_JVM, {1: LIBC + 1}) == "jvm < cut"


def test_a_call_may_be_the_last_instruction_of_a_library_or_a_routine(scene, rules, monkeypatch):
    names, sites, stub = scene.walker.names, scene.walker._sites, scene.stub("StubRoutines")
    monkeypatch.setattr(scene.reader.stubs, "routine_at", lambda at, _: f"at {at - stub}")
    assert sites.returning_to(stub + 9).activation.function == "at 8"
    site = sites.returning_to(LIBC + PAGE)
    assert site.activation.library == "libc.so.6"
    assert [bool(sites.returning_to(LIBC + x)) for x in (0, 1)] == [False, True]
    first = sites.returning_to(LIBC + 1)
    sites.check_again()
    assert sites.returning_to(LIBC + PAGE) is site
    assert sites.returning_to(LIBC + 1) is first
    assert sites.returning_to(LIBC + 1, from_java=True) is None
    assert sites._native.rule_at(LIBC + PAGE) is None
    assert names.libraries.at(LIBC + PAGE) is None


@pytest.mark.parametrize(("is_windows", "table"), [(True, "Pdata"), (False, "EhFrame")])
def test_each_system_has_its_kind_of_table(is_windows, table, scene, rules, monkeypatch):
    scene.vm.is_windows = is_windows
    its = SimpleNamespace(rule_at=lambda _: UnwindRule.of_frame(32))
    monkeypatch.setattr(native, table, lambda *_: its)
    assert scene.slot_of_return_address(LIBC) == 3


def test_signals_that_lead_round_in_a_circle_are_cut(scene, rules):
    rules[LIBC] = UnwindRule(SP.loaded(), SP, is_signal=True)
    found = scene.walk(LIBC, {0: LIBC})
    assert (len(found.activations), found.is_whole) == (300, False)


def test_the_code_that_a_signal_has_interrupted_is_not_the_innermost(scene, rules):
    rules[LIBC] = UnwindRule(SP.loaded(), SP + 8, is_signal=True)
    found = scene.walk(LIBC, {0: scene.compiled("run"), 1: 0})
    assert (found.activations[1].activity, found.code) == ("compiled", None)
