"""Which source line a loop gets, where its instructions disagree."""

import pytest

from tests.analysis.loops.support import PREDICATE_TRAP, verdict_of


def on(bytecode, bci, line, *outer):
    frames = (f"Foo::{'inner' if outer else 'bar'}@{bci} (line {line})", *outer)
    return f";*{bytecode}" + "".join(f" ; - {each}" for each in frames)


def poll(*place):
    return f"testl %eax, (%r10) ;OopMap{{}} {on('goto', *place)} ;{{poll}}"


CALLER = "Foo::bar@30 (line 9)"


@pytest.mark.parametrize(
    ("body", "test", "predicate", "line"),
    [
        ("nop", "", None, None),
        (f"incl %eax {on('iadd', 9, 7)} | incl %eax {on('iadd', 5, 6)}", "", None, 6),
        (f"incl %eax {on('iadd', 1, 3, CALLER)} | incl %eax {on('iadd', 5, 6)}", "", None, 6),
        (f"incl %eax {on('iadd', 1, 3)}", on("if_icmpge", 5, 6), None, 6),
        (poll(20, 8), on("if_icmpge", 5, 6), None, 6),
        (poll(20, 8), on("if_icmpge", 25, 9), None, 8),
        (poll(20, 8), on("goto", 5, 6), None, 8),
        (poll(20, 8), on("if_icmpge", 5, 6, CALLER), None, 8),
        (f"{poll(20, 8)} | {poll(30, 9)} | {poll(40, 2, CALLER)}", "", None, 9),
        (f"incl %eax {on('iadd', 1, 3)}", "", on("iload", 8, 7), 7),
        ("nop", on("goto", 20, 6), on("iload", 8, 7), 6),
        ("nop", on("goto", 2, 3), on("iload", 8, 7), 7),
    ],
)
def test_a_poll_or_predicate_is_exact_and_an_earlier_test_moves_it_up(body, test, predicate, line):
    guard = "cmpl %edx, %ecx | jg @trap |" if predicate else ""
    (loop,) = verdict_of(
        f"{guard} top: {body} | incl %ebx | cmpl %ecx, %ebx | jl @top {test} | retq"
        f" | trap: {PREDICATE_TRAP} {predicate or ''}"
    ).loops
    assert (loop.place[0].line if loop.place else None) == line


def line_of(body, test, **settings):
    listing = f"top: {body} | incl %ebx | cmpl %ecx, %ebx | jl @top {test} | out: retq"
    return verdict_of(listing, **settings).loops[0].place[0].line


def test_the_exit_test_nearest_to_the_poll_gives_the_line():
    body = f"je @out {on('ifeq', 2, 3)} | {poll(20, 8)}"
    assert line_of(body, on("if_icmpge", 15, 6)) == 6


def test_a_branch_that_stays_in_the_loop_does_not_place_it():
    assert line_of(f"je @on {on('ifeq', 2, 3)} | nop | on: nop", on("if_icmpge", 15, 6)) == 6


def test_a_condition_places_a_loop_before_a_goto_and_a_goto_before_other_code():
    assert line_of(f"je @out {on('goto', 2, 3)}", on("if_icmpge", 15, 6)) == 6
    assert line_of(f"incl %eax {on('iadd', 2, 3)}", on("goto", 15, 6)) == 6


def test_a_test_in_another_inlined_copy_does_not_move_a_loop():
    elsewhere = on("if_icmpge", 5, 6, "Foo::bar@40 (line 11)")
    assert line_of(poll(20, 8, CALLER), elsewhere) == 8


def test_graals_loop_is_at_the_earliest_of_its_exits():
    body = f"je @out {on('ifeq', 12, 8)} | jo @out {on('ifeq', 2, 3)}"
    assert line_of(body, on("if_icmpge", 15, 6), compiler="jvmci") == 3


@pytest.mark.parametrize(
    ("other", "line"),
    [
        (f"jo @out {on('ifeq', 6, 4, CALLER)}", 3),
        (f"jo @out {on('ifeq', 6, 4, 'Foo::bar@40 (line 11)')}", 9),
        (f"incl %eax {on('iinc', 50, 12)}", 9),
        (f"jo @out {on('return', 50, 12)}", 3),
    ],
)
def test_graals_loop_is_outside_a_callee_that_holds_only_a_part_of_it(other, line):
    assert line_of(f"je @out {on('ifeq', 2, 3, CALLER)} | {other}", "", compiler="jvmci") == line
