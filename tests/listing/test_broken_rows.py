"""Rows of `[MachCode]` that other output broke into."""

import pytest

from hsdisctl.listing.hotspot.broken_rows import repair


def test_a_rows_size_is_the_step_to_the_next():
    text = "lead\n  0x00001000: 0102 Hi\n0304 | 05\n  0x00001005: 0607\n"
    assert repair(text, None) == "lead\n  0x00001000: 0102 0304 05\nHi\n\n  0x00001005: 0607\n"


def test_a_line_that_came_between_an_address_and_its_colon_goes_above():
    assert repair("  0x00001000Hi\n: 0102\n", 0x1002) == "Hi\n  0x00001000: 0102\n"


@pytest.mark.parametrize("rest", [";   {poll}\n", "0102\n", "0102 | 03\n[Stub Code]\n"])
def test_a_comment_or_an_unbroken_row_stays_whatever_its_size(rest):
    assert repair(f"  0x00001000: {rest}", 0x1010) == f"  0x00001000: {rest}"


@pytest.mark.parametrize("end", [0x1001, 0x1003])
def test_a_row_with_too_many_or_too_few_bytes_is_kept_as_a_comment(end):
    row = "  0x00001000: 0102 Hi\n"
    assert repair(row, end) == f"  ;; Not decoded, because other output broke into this row:{row}"


def test_an_intruders_indentation_is_its_own():
    assert repair("  0x00001000: 01Hi\n  there\n02\n", 0x1002).splitlines()[:3] == [
        "  0x00001000: 0102",
        "Hi",
        "  there",
    ]
