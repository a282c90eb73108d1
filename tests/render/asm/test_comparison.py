"""The words and the rows of a comparison."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm.compare import LiteralChange, compare
from hsdisctl.render.asm import comparison
from tests.analysis.loops.support import CALL
from tests.asm.made_up import run_of
from tests.render.lines import plain
from tests.render.test_asm_views import BY_TWOS, LOOP, answer_with


def compared(first=LOOP, second=BY_TWOS, **difference):
    (found,) = compare(answer_with(first), answer_with(second))
    return replace(found, difference=replace(found.difference, **difference))


def changes(found):
    return comparison.loop_changes(found, [answer_with()])


def test_the_legend_has_each_sides_sign_colour_and_altering_flags():
    answers = answer_with(), answer_with(of=run_of, altering=("-XX:UseAVX=2",))
    assert list(comparison.legend(answers)) == [
        [("- the log", "bad")],
        [("+ JDK 21 -XX:UseAVX=2", "good")],
    ]


def test_the_title_tells_osr_code():
    found = compared()
    osr = replace(found.first, compilation=replace(found.first.compilation, osr=True))
    assert comparison.title(replace(found, first=osr)) == "Foo::add(), OSR"


def test_removed_and_added_instructions_are_counted_apart():
    found = compared("incl %eax | retq", "incl %eax | imull %ecx, %eax | retq")
    assert comparison.conclusion(found) == "The code differs, by -0 and +1 instructions."


def test_withheld_numbers_leave_only_matching_code_unsettled():
    assert comparison.conclusion(compared(same=None, ignores_numbers=True)) == comparison.UNSETTLED
    assert comparison.conclusion(compared(ignores_numbers=True)).startswith("The code differs")


def test_literals_that_differ_are_given_with_their_sides():
    literals = (LiteralChange("Foo::add(int)", ("1", "2"), ("3",)),)
    assert comparison.conclusion(replace(compared(same=None, hunks=()), literals=literals)) == (
        "The code differs. The literals of Foo::add differ: -(1) -(2) +(3)."
    )


def test_main_loops_come_first_and_each_loop_is_named_once():
    ((main, _),) = compared().loops
    pre, post = replace(main, role="pre"), replace(main, role="post", step=None, range_checks=0)
    loops = (None, post), (pre, pre), (main, replace(main, step=4, range_checks=0))
    assert changes(compared(loops=loops)) == [
        ["main", "Foo.java:6", "Step", "1", "4"],
        ["", "", "Range checks", ("1 left", "warning"), "none"],
        ["post", "Foo.java:6", "The loop", "none", "yes"],
    ]


@pytest.mark.parametrize(
    ("first", "second"), [(LOOP, f"{CALL} | {LOOP}"), ("incl %eax | retq", "decl %eax | retq")]
)
def test_calls_have_a_row_only_if_they_differ_and_a_side_has_no_loop(first, second):
    assert "no loop" not in [row[0] for row in changes(compared(first, second))]


def test_each_sign_has_its_colour():
    lines = list(comparison.hunks(compared(), answer_with().subject.sources))[2:]
    assert {(line[0][0][0], line[0][1]) for line in lines} == {
        *((" ", "dim"), ("-", "bad"), ("+", "good"))
    }


def test_what_an_instruction_refers_to_comes_before_its_place():
    found = compared()
    hunks = tuple(tuple(replace(x, referent="R") for x in hunk) for hunk in found.difference.hunks)
    lines = plain(comparison.hunks(compared(hunks=hunks), answer_with().subject.sources))
    assert [each.partition("; ")[2] for each in lines[2:5]] == [
        "R  Foo.java:6",
        "R  Foo.java:20",
        "R",
    ]


def test_a_step_that_was_not_compared_is_not_given_for_both_sides():
    ((main, _),) = compared().loops
    found = compared(loops=((main, replace(main, step=2)),), ignores_numbers=True)
    assert changes(found) == [["main", "Foo.java:6", "nothing", "1 range check", "1 range check"]]
