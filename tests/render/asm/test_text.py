"""What a terminal gets around the verdicts and the code."""

from msgspec.structs import replace

from tests.asm.made_up import run_of
from tests.render.test_asm_views import answer_with, shown
from tests.support.made_up import method


def test_c2s_own_listing_follows_the_code_and_a_note_the_title():
    found = answer_with()
    lines = shown(replace(found, shown=(replace(found.shown[0], opto="B1", notes=("Mind.",)),)))
    assert (lines[1], lines[-4:]) == ("note: Mind.", ["", "B1", "", "From the log."])


def test_a_methods_own_code_does_not_count_among_the_two_copies():
    found = answer_with()
    (own,) = found.shown
    copies = [replace(own, method=method(f"Main::{x}"), copy_of=(own.method,)) for x in "ab"]
    lines = shown(replace(found, shown=(own, *copies)))
    assert sum(each.startswith("The code of") for each in lines) == 3
    assert lines[-3:] == ["           ... 2 cold instructions: range check", "", "From the log."]


def test_two_runs_on_one_jdk_give_the_first_ones_flags_once():
    first, second = answer_with(of=run_of), answer_with(of=run_of, altering=("-Xint",))
    assert shown(first, second, full=True)[-3:] == [
        "",
        "JDK 21, with these flags added:",
        "  -Dours",
    ]


def test_only_the_first_side_of_a_comparison_tells_its_setup():
    assert shown(answer_with(), answer_with(of=run_of))[-2:] == ["", "From the log."]
