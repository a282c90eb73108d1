"""Which compilations of two answers are paired, and when a pair counts as the same."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.asm.compare import Comparison, LiteralChange, are_same, compare
from hsdisctl.sources import saved
from tests.asm.made_up import answered, log_of
from tests.support.listed import ListedRecording, call
from tests.support.made_up import MadeUpRecording, compiled, method, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(2, "Main::main")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def side(osr_bci=None, compilation=ADD, **changes):
    found = answered(log_of(MadeUpRecording([ADD])))
    (shown,) = found.shown
    blob = replace(shown.blob, origin=replace(shown.blob.origin, osr_bci=osr_bci))
    verdict = replace(shown.verdict, blob=blob)
    return replace(
        found, shown=(replace(shown, compilation=compilation, verdict=verdict, **changes),)
    )


@pytest.mark.parametrize(
    "change",
    [
        {"label": "fork 2"},
        {"namesake": 1},
        {"method": method("Foo::mix")},
        {"copy_of": (method("Foo::mix"),)},
        {"compilation": replace(ADD, tier=3)},
        {"compilation": replace(ADD, osr=True), "osr_bci": 7},
    ],
)
def test_code_of_another_kind_is_not_paired(change):
    pairs = compare(side(), side(**change))
    assert [(bool(x.first), bool(x.second)) for x in pairs] == [(True, False), (False, True)]


def test_code_without_a_tier_is_paired_with_the_top_tiers():
    assert len(compare(side(), side(compilation=replace(ADD, tier=None)))) == 1


def test_osr_code_is_paired_by_its_entry_unless_it_holds_a_copy():
    osr, copy_of = replace(ADD, osr=True), (MAIN.method,)
    assert [len(compare(side(7, osr), side(bci, osr))) for bci in (7, 8)] == [1, 2]
    assert len(compare(side(7, osr, copy_of=copy_of), side(8, osr, copy_of=copy_of))) == 1


@pytest.mark.parametrize(
    ("changes", "count"), [({}, 0), ({"label": "fork 2"}, 1), ({"copy_of": (MAIN.method,)}, 1)]
)
def test_only_own_code_of_the_same_fork_tells_that_a_copy_went_unrecorded(changes, count):
    copy = answered(log_of(MadeUpRecording([MAIN], [use("inlined", "Foo::add", MAIN)])))
    other = side(inlined_into=(MAIN.method,), **changes)
    assert sum(bool(each.first) for each in compare(copy, other)) == count
    assert sum(bool(each.second) for each in compare(other, copy)) == count


@pytest.mark.parametrize(
    ("outcomes", "expected"), [([True, None], None), ([None, False, True], False), ([], True)]
)
def test_a_difference_beats_a_doubt_and_that_beats_a_match(outcomes, expected):
    assert are_same([SimpleNamespace(same=each) for each in outcomes]) is expected


def test_the_first_side_names_a_pair():
    (first,), (second,) = side().shown, side(label="other").shown
    assert Comparison(first, second, None).either is first


def test_literals_count_only_where_the_code_does_not_settle_it(monkeypatch):
    def compared(listing):
        first = {"a": ["1", "2"], "same": ["5"], "gone": ["6"]}
        literals = iter([first, {"a": ["2", "3"], "same": ["5"], "new": ["7"]}])
        monkeypatch.setattr(saved, "literals_of", lambda *_: next(literals))
        (found,) = compare(*(answered(log_of(ListedRecording().add("Foo::add", listing))),) * 2)
        return found.literals, found.same

    assert compared("incl %eax") == ((), True)
    assert compared(call("work")) == ((LiteralChange("a", ("1",), ("3",)),), False)


def test_any_of_a_methods_compilations_may_tell_that_a_copy_went_unrecorded():
    copy = answered(log_of(MadeUpRecording([MAIN], [use("inlined", "Foo::add", MAIN)])))
    shown = (
        *side(compilation=replace(ADD, tier=3)).shown,
        *side(inlined_into=(MAIN.method,)).shown,
    )
    assert [each.first for each in compare(copy, replace(side(), shown=shown))] == [None, None]
