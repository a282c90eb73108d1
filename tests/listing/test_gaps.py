"""Where the code that a log lacks is marked."""

import pytest

from hsdisctl.listing import Instruction
from hsdisctl.listing.hotspot import gaps
from hsdisctl.model.code import NO_ADDRESS


def row(address, size=0, **more):
    return Instruction(address, bytes(size), "nop", **more)


def note(size):
    return f"  ;; The log lacks up to {size} bytes of code here."


def test_each_gap_is_noted_above_the_lines_that_follow_it_and_all_add_up():
    code = [row(101, 2), row(105, 2, heading=("label",))]
    assert gaps.marked(code, ["end"], 100, 111) == (
        [row(101, 2, heading=(note(1),)), row(105, 2, heading=(note(2), "label"))],
        [note(4), "end"],
        7,
    )
    assert code[0].heading == ()


def test_a_last_row_that_has_its_bytes_stays_certain():
    assert gaps.marked([row(100, 2)], [], 100, 104)[0] == [row(100, 2)]


@pytest.mark.parametrize(
    ("code", "start", "end", "lost"),
    [
        ([row(103), row(104)], 100, 105, 3),
        ([row(100), row(101)], None, 105, 0),
        ([row(99, 2), row(101, 2)], 100, 103, 0),
        ([row(100, 2), row(103, 2)], None, None, 1),
        ([row(100, 2), row(103, 2)], 100, None, 1),
        ([row(100, comments=(NO_ADDRESS,)), row(164)], 100, 165, 0),
        ([row(100), row(99 + 2**24)], 100, None, 2**24 - 1),
    ],
)
def test_only_what_the_header_and_the_rows_show_counts_as_lost(code, start, end, lost):
    assert gaps.marked(code, [], start, end)[2] == lost
