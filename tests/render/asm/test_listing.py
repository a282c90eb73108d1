"""The finer points of a listing on a terminal."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.model.java.sources import Sources
from hsdisctl.render import layout
from hsdisctl.render.asm import listing
from tests.analysis.loops.support import verdict_of
from tests.render.lines import plain
from tests.support.listed import at
from tests.support.screen import styled


def rows_of(*lines):
    code = " | ".join(f"incl %eax{at(f'Foo::add@{each}')}" for each in lines)
    return layout.lay_out(verdict_of(f"{code} | retq"))[:-1]


def listed(rows, **detail):
    lines = plain(listing.lines(rows, Sources([], [], None), listing.Detail(**detail)))
    return [" ".join(each.split()) for each in lines]


def entry(id_="idiom", summary="Said."):
    return SimpleNamespace(id=id_, title="Title", summary=summary)


def test_cold_code_above_the_first_row_is_folded_there():
    first, second = rows_of(1, 2)
    assert listed([replace(first, cold="entry"), second]) == [
        *("... 1 cold instruction: entry", "Foo.java:2 line2;", "4 incl %eax")
    ]


def test_a_line_is_quoted_again_only_where_a_note_takes_the_place_of_its_number():
    *rows, last = rows_of(1, 2, 1)
    assert listed([*rows, last])[4:] == ["8 incl %eax ; Foo.java:1"]
    assert listed([*rows, replace(last, note="note")])[4:] == [
        *("Foo.java:1 line1;", "8 incl %eax ; note")
    ]


def test_a_long_source_line_is_cut(tmp_path):
    (tmp_path / "Foo.java").write_text("  " + "x" * 200)
    assert listed(rows_of(1))[0] == "Foo.java:1 " + "x" * 160


def test_a_heading_is_shown_only_in_full():
    (row,) = rows_of(1)
    row = replace(row, instruction=replace(row.instruction, heading=("[Entry Point]",)))
    assert ["[Entry Point]" in listed([row], full=each) for each in (True, False)] == [True, False]


@pytest.mark.parametrize(
    ("id_", "full", "times"),
    [
        ("idiom", False, 1),
        ("scope", True, 1),
        ("scope", False, 0),
        ("bytecode", False, 0),
        ("synchronization-entry", False, 0),
    ],
)
def test_an_entry_is_spelled_out_once_if_it_is_worth_it(id_, full, times):
    rows = [replace(each, entries=(entry(id_),)) for each in rows_of(1, 2)]
    assert str(listed(rows, explain=True, full=full)).count("; Title: Said.") == times


def test_an_explanation_keeps_thirty_columns_on_a_narrow_terminal():
    (row,) = rows_of(1)
    row = replace(row, entries=(entry(summary=f"{'a' * 23} {'b' * 29} c"),))
    assert [each.partition("; ")[2] for each in listed([row], explain=True, columns=20)[1:]] == [
        *(f"Title: {'a' * 23}", "b" * 29, "c")
    ]


def test_code_that_is_all_cold_is_one_fold():
    rows = [replace(each, cold="trap") for each in rows_of(1, 2)]
    assert listed(rows) == ["... 2 cold instructions: trap"]


def test_bytecodes_are_left_out_where_nothing_can_find_them():
    assert listed(rows_of(1), bytecode=True) == listed(rows_of(1))


def test_an_uncertain_instruction_is_a_warning():
    (row,) = rows_of(1)
    row = replace(row, instruction=replace(row.instruction, certain=False))
    lines = listing.lines([row], Sources([], [], None), listing.Detail())
    assert styled(lines, "warning") == ["incl %eax"]


def test_a_note_gives_way_to_the_entry_of_that_title_in_any_case():
    (row,) = rows_of(1)
    row = replace(row, note="TITLE", entries=(entry(),))
    assert listed([row], explain=True)[1:] == ["0 incl %eax ; Title: Said."]
