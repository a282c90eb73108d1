"""Code that a plugin has disassembled, line by line."""

import pytest

from hsdisctl.listing.hotspot import printed
from hsdisctl.model.code import NO_TEXT
from tests.listing.logs import START, rows

NOP = rows({0: "nop"})


def test_bytes_before_the_text_are_kept_and_lock_takes_its_instructions():
    (row,), _ = printed.parse(rows({0: "f0  lock", 1: "ff 00  incl (%rax)"}))
    assert (row.address, row.bytes.hex(), row.text) == (START, "f0ff00", "lock incl (%rax)")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["lock", ""], ["lock", NO_TEXT]), (["nop", "lock"], ["nop", "lock"])],
)
def test_only_lock_is_joined_and_only_to_an_instruction(texts, expected):
    assert [each.text for each in printed.parse(rows(dict(enumerate(texts))))[0]] == expected


def test_rows_that_lost_their_line_break_are_parted():
    code, _ = printed.parse(NOP.rstrip() + rows({1: "pushq\t%rbp"}))
    assert [each.text for each in code] == ["nop", "pushq %rbp"]


@pytest.mark.parametrize("line", ["  L0001: nop", "  ; a comment", f"  {START - 1:#018x}:"])
def test_what_needs_a_row_above_it_is_only_a_heading_without_one(line):
    (row,), below = printed.parse(f"{line}\n\n{NOP}")
    assert (row.heading, row.comments, below) == ((line,), (), [])


def test_a_row_that_cannot_be_read_keeps_its_line_above_it():
    broken = rows({1: "Hello there"})
    (_, row, blank), below = printed.parse(f"{NOP}[A]\n{broken}[B]\n{rows({2: ''})}")
    assert (row.address, row.text, row.heading) == (START + 1, NO_TEXT, ("[A]", broken.rstrip()))
    assert (blank.heading, below) == (("[B]",), [])


def test_a_row_is_doubted_once_however_many_lines_continue_it():
    (row,), below = printed.parse(f"{NOP}%rax\n%rbx\n")
    assert (row.certain, row.comments) == (False, ("other output broke into this line",))
    assert below == ["%rax", "%rbx"]


@pytest.mark.parametrize(
    ("text", "is_instruction"),
    [
        ("callq 0x10 <Runtime1::Monitor>", True),
        ("movq %rax, Hello", False),
        ("movq %rax, 12:00:01", False),
        ("movq a/bc", False),
        ("movq x=1", False),
        ("b " + "x" * 298, True),
        ("b " + "x" * 299, False),
    ],
    ids=range(7),
)
def test_a_row_with_another_programs_words_is_no_instruction(text, is_instruction):
    assert len(printed.parse(rows({0: text}))[0]) == is_instruction


def test_only_a_branch_has_a_target():
    code, _ = printed.parse(rows({0: f"jmp {START:#018x}", 5: f"pushq {START:#018x}"}))
    assert [each.target for each in code] == [START, None]
