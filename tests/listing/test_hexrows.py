"""The bytes that rows of hex stand for, on each kind of CPU."""

import pytest

from hsdisctl.listing.hotspot import hexrows
from hsdisctl.model.isa.cpus import CPUS


def runs(*rows, cpu="x86_64"):
    text = "".join(f"  {address:#018x}:   {row}\n" for address, row in rows)
    return {start: code.hex() for start, code in hexrows.parse(text, CPUS[cpu]).runs.items()}


@pytest.mark.parametrize(
    ("cpu", "row", "in_memory"),
    [
        ("aarch64", "d65f03c0 d503201f", "c0035fd61f2003d5"),
        ("ppc64le", "4e800020", "2000804e"),
        ("ppc64", "4e800020", "4e800020"),
        ("s390x", "b9040023", "b9040023"),
        ("aarch64", "c003 5fd6 | 1f20 03d5", "c0035fd61f2003d5"),
        ("x86_64", "48 89 e5", "4889e5"),
    ],
)
def test_only_whole_words_are_in_the_cpus_byte_order(cpu, row, in_memory):
    assert runs((0x10, row), cpu=cpu) == {0x10: in_memory}


def test_rows_join_unless_there_is_a_gap_and_a_repeated_row_counts_once():
    rows = [(0x10, "55 90"), (0x12, "5d c3"), (0x12, "5d c3"), (0x20, "f4")]
    assert runs(*rows) == {0x10: "55905dc3", 0x20: "f4"}


@pytest.mark.parametrize(
    ("row", "expected"),
    [("?? ?? 55 90", {0x12: "5590"}), ("55 ?? 90", {0x10: "55"}), ("5590 5", {0x10: "5590"})],
)
def test_bytes_that_are_unreadable_or_cut_off_are_not_guessed(row, expected):
    assert runs((0x10, row)) == expected
