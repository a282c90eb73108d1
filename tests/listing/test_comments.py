"""Which x86 instruction gets a comment that HotSpot printed for a window of four bytes."""

import pytest

from hsdisctl.listing import APPROXIMATE
from hsdisctl.listing.hotspot.comments import attach
from hsdisctl.model.code import Instruction

BASE = 0x1000
SIZES = {"nop": 1, "pushq": 1, "testl": 3, "movl": 3, "callq": 5, "movabsq": 10}
OOP, POLL, FRAME = ";   {oop(a 'A')}", ";   {poll}", "; - a.Foo::work@3 (line 7)"


def placed(code, window, comment, in_windows=True, certain=True):
    """The index of each comment's instruction, and whether that is known to be the right one."""
    instructions, address = [], BASE
    for mnemonic in code.split():
        instructions.append(Instruction(address, bytes(SIZES[mnemonic]), mnemonic, certain=certain))
        address += SIZES[mnemonic]
    attach(instructions, [(BASE + window, comment)], in_windows)
    return [
        (index, not text.endswith(APPROXIMATE))
        for index, each in enumerate(instructions)
        for text in each.comments
    ]


@pytest.mark.parametrize(
    ("code", "window", "comment", "expected"),
    [
        ("movabsq nop", 0, OOP, (0, True)),
        ("movabsq movabsq", 8, OOP, (1, True)),
        ("callq callq", 4, ";   {static_call}", (1, True)),
        ("testl movl", 0, POLL, (0, True)),
        ("movl testl", 0, POLL, (1, True)),
        ("movl movabsq", 0, OOP, (1, True)),
        ("testl testl", 0, POLL, (1, False)),
        ("pushq movl", 0, POLL, (1, False)),
        ("movabsq nop", 4, OOP, (0, False)),
        ("callq nop", 0, ";   {other}", (0, False)),
    ],
)
def test_a_relocation_goes_to_what_starts_in_the_window(code, window, comment, expected):
    assert placed(code, window, comment) == [expected]


@pytest.mark.parametrize(
    ("code", "window", "expected"),
    [
        ("callq movabsq", 4, (0, True)),
        ("callq nop movabsq", 4, (0, True)),
        ("movl nop callq", 0, (0, False)),
        ("movabsq nop", 4, (0, False)),
    ],
)
def test_debug_information_goes_to_what_ends_in_the_window(code, window, expected):
    assert placed(code, window, FRAME) == [expected]


def test_one_windows_comments_are_parted_by_their_kind():
    assert placed("callq testl", 4, f"{FRAME}\n{POLL}") == [(0, True), (1, True)]


def test_without_windows_a_comment_stays_at_its_address():
    assert placed("movl testl", 0, POLL, in_windows=False) == [(0, True)]


def test_an_implicit_exception_is_exact_only_at_an_instructions_start():
    comment = "; implicit exception: dispatches to 0x2000"
    assert placed("pushq movl movl", 4, comment) == [(2, True)]
    assert placed("movl movl", 4, comment) == [(1, False)]


def test_no_comment_on_an_uncertain_instruction_is_exact():
    assert placed("movabsq", 0, OOP, certain=False) == [(0, False)]


@pytest.mark.parametrize(
    ("code", "comment", "expected"),
    [
        ("nop pushq movl", ";   {post_call_nop}", (0, True)),
        ("pushq nop callq", ";   {optimized virtual_call}", (2, True)),
        ("nop movabsq", ";   {runtime_call}", (1, True)),
        ("movl nop", ";   {metadata(a)}", (0, True)),
        ("movl nop", ";   {external_word}", (0, True)),
        ("movl movl", OOP, (1, False)),
        ("nop nop nop nop testl", POLL, (3, False)),
    ],
)
def test_each_kind_of_relocation_looks_for_its_own_instruction(code, comment, expected):
    assert placed(code, 0, comment) == [expected]


@pytest.mark.parametrize(
    ("code", "expected"), [("movl callq", (0, True)), ("callq nop", (0, False))]
)
def test_an_instruction_that_runs_out_of_the_window_does_not_end_in_it(code, expected):
    assert placed(code, 0, FRAME) == [expected]


def test_an_instruction_may_end_with_its_window():
    assert placed("nop movl", 0, FRAME) == [(0, False)]


def test_a_call_that_is_not_the_first_to_end_in_the_window_is_only_likely():
    nop, call = Instruction(0, b"a", "nop"), Instruction(1, b"ab", "callq *%rax")
    attach([nop, call], [(0, FRAME)], in_windows=True)
    assert (nop.comments, call.comments) == ((), (f"- a.Foo::work@3 (line 7){APPROXIMATE}",))


def test_comments_add_up_with_the_relocations_last():
    row = Instruction(0, bytes(4), "ldr")
    texts = [";   {a}", "; b\n;\n; c", "; implicit exception\n; d\n;   {e}"]
    attach([row], [(0, each) for each in texts], in_windows=False)
    assert row.comments == ("b", "c", "implicit exception", "d", "{a}", "{e}")


def test_a_comment_is_marked_as_approximate_only_once():
    row = Instruction(0, bytes(4), "ldr", certain=False)
    attach([row], [(2, "; a")], in_windows=False)
    assert row.comments == (f"a{APPROXIMATE}",)


def test_without_windows_a_comment_inside_an_instruction_is_approximate():
    assert placed("movl testl", 1, FRAME, in_windows=False) == [(0, False)]
