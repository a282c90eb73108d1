"""The bytes that rows of hex stand for, on each kind of CPU."""

import pytest

from hsdisctl.listing.decoder import decoder_for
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


def parsed(*lines):
    return hexrows.parse("".join(f"{each}\n" for each in lines), CPUS["x86_64"])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0x10, "55 90"), (0x12, "55 90")], {0x10: "55905590"}),
        ([(0x10, "55 90"), (0x20, "55 90")], {0x10: "5590", 0x20: "5590"}),
        ([(0x10, "55 90"), (0x11, "c3")], {0x10: "5590", 0x11: "c3"}),
        ([(0x10, "?? ??"), (0x12, "c3")], {0x12: "c3"}),
        ([(0x10, "???????? 00000090")], {0x14: "90000000"}),
        ([(0x10, "55 9090 c3")], {0x10: "55"}),
        ([(0x10, "559090 5590c3")], {}),
    ],
)
def test_which_bytes_make_a_run(rows, expected):
    assert runs(*rows) == expected


def test_other_lines_go_with_the_row_below_them_or_else_to_the_end():
    rows = parsed("a", "0x00000010: ; note", "b", "  ", "0x00000010: 90", "c")
    assert (rows.headings, rows.comments) == ({0x10: ["a", "b"]}, [(0x10, "; note")])
    assert list(rows.other_lines()) == ["a", "b", "c"]


def test_the_bytes_from_an_address_reach_to_the_end_of_its_run():
    rows = parsed("0x00000010: 01 02", "0x00000020: 03")
    found = [rows.bytes_from(at).hex() for at in (0xF, 0x10, 0x11, 0x12, 0x20)]
    assert found == ["", "0102", "02", "", "03"]


def test_runs_are_decoded_in_the_order_of_their_addresses():
    rows = parsed("0x00000020: c3", "0x00000010: 90")
    code = hexrows.decode(rows, decoder_for(CPUS["x86_64"]), [0x10, 0x20])
    assert [each.address for each in code] == [0x10, 0x20]
    assert [each.address for each in hexrows.decode_as_data(rows)] == [0x10, 0x20]


def test_all_lines_above_the_rows_of_one_instruction_head_it_in_order():
    rows = parsed("a", "0x00000010: b8 01 01", "b", "0x00000013: 01 01 c3")
    code = hexrows.decode(rows, decoder_for(CPUS["x86_64"]), [0x10])
    assert [each.heading for each in code] == [("a", "b"), ()]


@pytest.mark.parametrize(
    ("above", "starts", "is_certain"),
    [("[Entry Point]", [], True), ("[Entry Point]", [0x8], False), ("words", [], False)],
)
def test_a_label_vouches_for_the_first_row_unless_the_code_begins_elsewhere(
    above, starts, is_certain
):
    rows = parsed(above, "0x00000010: 90 c3")
    assert hexrows.decode(rows, decoder_for(CPUS["x86_64"]), starts)[0].certain is is_certain
