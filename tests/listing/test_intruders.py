"""Other output, taken out of a method's lines."""

import re

import pytest

from hsdisctl.listing.hotspot import intruders
from tests.listing.test_edges import mended, row

KNOWN = intruders.Intruders(re.compile("Hi "), re.compile("(?!)"))
NOP, RET = row(0, "nop\n"), row(1, "retq\n")


def test_nothing_is_learned_from_clean_code_or_from_lines_outside_it():
    code = NOP + RET
    assert intruders.learn(f"{code}Hello there\n", [(0, len(code))]) is None


@pytest.mark.parametrize("line", ["[Loaded a.B from x]\n", "[0.1s][info] x\n", "Hello there\n"])
def test_a_line_that_broke_into_a_row_goes_below_the_method(line):
    assert mended(f"{row(0, 'no')}{line}p\n{RET}") == NOP + RET + line


def test_each_method_has_its_own_intruders_and_the_text_around_it_stays():
    one, two = f"{NOP}Hi 1\n{RET}", f"{NOP}Hi 2\n{RET}"
    text = f"Hi 0\n{one}words\n{two}end\n"
    spans = [(text.index(each), text.index(each) + len(each)) for each in (one, two)]
    expected = f"Hi 0\n{NOP}{RET}Hi 1\nwords\n{NOP}{RET}Hi 2\nend\n"
    assert intruders.set_apart(text, spans, KNOWN) == expected


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        ("p\nend\n", f"{NOP}Hi 1\nend\n"),
        (RET, f"{row(0, 'no')}\nHi 1\n{RET}"),
        ("", f"{row(0, 'no')}\nHi 1\n"),
    ],
)
def test_a_broken_last_row_goes_on_below_the_method_unless_another_begins(below, expected):
    method = row(0, "noHi 1\n")
    assert intruders.set_apart(method + below, [(0, len(method))], KNOWN) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (row(0, "nopHi 1\n") + RET, f"{NOP}{RET}Hi 1\n"),
        (f"{NOP}Hi 1{RET}", f"{NOP}{RET}Hi 1\n"),
        (f"{NOP}She said Hi 1\n{RET}", f"{NOP}She said Hi 1\n{RET}"),
        (f"{row(0, 'n')}Hi 1\noHi 2\np\n", f"{NOP}Hi 1\nHi 2\n"),
    ],
    ids=["row lacks its end", "intruder lacks its end", "no line of the JVM's", "twice in a row"],
)
def test_where_an_intruder_begins_and_ends(text, expected):
    assert intruders.set_apart(text, [(0, len(text))], KNOWN) == expected


@pytest.mark.parametrize(
    ("alike", "others", "has_form"),
    [
        (2, [], False),
        (3, [], True),
        (3, ["Worker 1 done too"] * 3, False),
        (9, ["Worker failed"], False),
        (10, ["Worker failed"], True),
    ],
)
def test_a_form_is_usual_if_most_lines_have_it_and_nearly_all_begin_so(alike, others, has_form):
    text = "".join(f"{NOP}{line}\n" for line in ["Worker 1 done"] * alike + others)
    learned = intruders.learn(text, [(0, len(text))])
    assert bool(learned.whole.fullmatch("Worker 23 done")) is has_form


def test_the_commonest_openings_are_learned(monkeypatch):
    monkeypatch.setattr(intruders, "_MOST_OPENINGS", 1)
    text = "".join(f"{NOP}{word} line\n" for word in ("Seldom", "Often", "Often"))
    opening = intruders.learn(text, [(0, len(text))]).opening
    assert opening.findall(text) == ["Often ", "Often "]


@pytest.mark.parametrize(("broken", "is_learned"), [(2, False), (3, True)])
def test_words_after_which_rows_often_follow_are_the_jvms_own(broken, is_learned):
    code = f"{NOP}Hello there\n"
    text = code + "; Hello x\nrest\n" * broken + f"; Hello x\n{RET}"
    assert bool(intruders.learn(text, [(0, len(code))]).opening.match("Hello x")) is is_learned
