"""What each line of PrintCompilation, PrintInlining and -Xlog:deoptimization adds."""

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.task import Bailout, CallSite, MissedCall
from tests.sources.logs.test_made_up_logs import console
from tests.support.made_up import frame

COMPILED = "     31    7 %     3       Foo::add @ 4 (20 bytes)"
TRAP = "cid=  7 level=4 pc=0x1, Foo.add(I)V trap_bci={} osr_bci=4 unstable_if reinterpret\n"
HOT, TOO_BIG, TOO_DEEP = "inline (hot)", "hot method too big", "inlining too deep"


def decision(depth, name, said, bci=1):
    return f"{'  ' * depth}@ {bci}   A::{name} (9 bytes)   {said}\n"


@pytest.mark.parametrize(
    "line", [COMPILED, decision(1, "f", "inline"), TRAP.format(1), "CodeCache is full."]
)
def test_any_one_line_of_the_jits_shows_that_decisions_were_printed(line):
    assert console(line, "later output\n").coverage.decisions == "printed"


def test_a_compilation_keeps_its_first_facts_and_why_it_was_discarded():
    later = "     40    7               Foo::add (20 bytes)   made {}\n"
    log = console(COMPILED, later.format("not entrant: not used"), later.format("zombie"))
    assert [(x.tier, x.osr, x.discarded) for x in log.compilations] == [
        (3, True, "made not entrant: not used")
    ]


@pytest.mark.parametrize("stamp", ["", "  99"])
@pytest.mark.parametrize("advice", ["", " (not retryable)", " (retry at different tier)  "])
def test_a_skipped_compilation_leaves_its_reason_without_the_advice(stamp, advice):
    log = console(COMPILED, f"{stamp}    7   COMPILE SKIPPED: out of nodes{advice}")
    assert (log.compilations, log.bailouts) == (
        [],
        [Bailout(Method("Foo", "add"), 3, "out of nodes")],
    )


def test_skipping_an_unknown_compilation_changes_nothing():
    log = console(COMPILED, "    8   COMPILE SKIPPED: out of nodes")
    assert ([each.id for each in log.compilations], log.bailouts) == ([7], [])


@pytest.mark.parametrize(
    ("reason", "is_only_c2s"),
    [
        ("already compiled into a big method", True),
        ("recursive inlining is too deep", False),
        ("size > DesiredMethodLimit", False),
    ],
)
def test_a_reason_that_c1_gives_too_counts_only_under_a_hot_call(reason, is_only_c2s):
    line = decision(2, "f", f"{reason}   and more", bci=5)
    call = CallSite(5, Method("A", "f"), "direct", reason, bytecodes=9)
    nested = console(decision(1, "hot", HOT), line)
    assert nested.missed_calls == [MissedCall(call, frame("A::hot", 5), None)]
    assert console(line).missed_calls == [MissedCall(call, None, None)] * is_only_c2s


def test_a_calls_site_is_the_nearest_hot_line_just_one_level_up():
    log = console(
        decision(1, "first", HOT),
        decision(1, "outer", HOT),
        decision(2, "middle", HOT),
        decision(3, "inner", HOT),
        decision(4, "deepest", TOO_DEEP),
        decision(2, "back", TOO_DEEP),
        decision(1, "other", HOT),
        decision(3, "astray", TOO_BIG),
        decision(1, "inC1", "inline"),
        decision(2, "mixedIn", TOO_BIG),
    )
    assert [(x.call.callee.name, x.site) for x in log.missed_calls] == [
        ("deepest", frame("A::inner", 1)),
        ("back", frame("A::outer", 1)),
        ("astray", None),
        ("mixedIn", None),
    ]


def test_a_missed_call_counts_once_for_each_site_callee_and_reason():
    calls = [("f", TOO_BIG, 1), ("f", TOO_BIG, 2), ("g", TOO_BIG, 1), ("f", TOO_DEEP, 1)]
    log = console(decision(1, "hot", HOT), *(decision(2, *each) for each in calls * 2))
    assert [(x.call.callee.name, x.call.reason, x.call.bci) for x in log.missed_calls] == calls


def test_a_methods_traps_are_counted_for_each_place():
    log = console(*map(TRAP.format, (3, 8, 3)))
    found = log.deoptimized[Method("Foo", "add")]
    assert [(x.place[0].bci, x.reason, x.action, x.count) for x in found] == [
        (3, "unstable_if", "reinterpret", 2),
        (8, "unstable_if", "reinterpret", 1),
    ]
