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
