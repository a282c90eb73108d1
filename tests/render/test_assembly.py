"""Labels, arrows and notes around code on a terminal."""

import pytest

from hsdisctl.listing import CodeBlob, Instruction, Origin
from hsdisctl.model.code import Section
from hsdisctl.render import assembly
from tests.support.screen import plain, styled


def with_jumps(size, jumps):
    """`jumps` has the index of each jump's target."""
    return [
        Instruction(0x10 + at, b"", f"jmp {0x10 + jumps[at]:#x}", 0x10 + jumps[at])
        if at in jumps
        else Instruction(0x10 + at, b"", "nop")
        for at in range(size)
    ]


def test_a_loop_gets_the_inner_lane_and_a_jump_over_it_the_outer():
    assert plain(assembly.lines(with_jumps(5, {0: 4, 3: 1}))).splitlines() == [
        "  0x10 ╭──     jmp L2",
        "  0x11 │┌> L1: nop",
        "  0x12 ││      nop",
        "  0x13 │╰─     jmp L1",
        "  0x14 └─> L2: nop",
    ]


def test_arrows_cross_and_lead_past_headings_and_comments():
    assert list(assembly.gutters(with_jumps(4, {0: 2, 3: 1}))) == [
        ("    ", "╭── ", "│   "),
        ("│   ", "│┌> ", "││  "),
        ("││  ", "└┼> ", " │  "),
        (" │  ", " ╰─ ", "    "),
    ]


@pytest.mark.parametrize(
    ("jumps", "lanes"),
    [({0: 0}, 0), ({0: 1, 2: 3}, 1), ({0: 1, 1: 2}, 2), (dict.fromkeys(range(7), 7), 5)],
)
def test_jumps_share_a_lane_where_they_can_and_get_five_at_most(jumps, lanes):
    beside = next(assembly.gutters(with_jumps(8, jumps)))[1]
    assert len(beside) == (lanes and lanes + 2)


def test_notes_stand_in_a_column():
    heading = ("[Entry Point]", "# parm0")
    code = [
        Instruction(0x10, b"", "mov a", comments=("*iadd", "- A::f@1", "{poll}")),
        Instruction(0x11, b"", "add b", certain=False, heading=heading, sections=(Section.ENTRY,)),
        Instruction(0x12, b"", "(bad)", certain=False, kind="unknown"),
        Instruction(0x13, b"", "(data) 1", kind="data"),
        Instruction(0x14, b"", "x" * 40),
    ]
    lines = list(assembly.lines(code, {0x14: "pc"}))
    assert plain(lines).splitlines() == [
        f"  0x10 {'mov a':38};*iadd",
        f"{'':45}; - A::f@1",
        f"{'':45};   {{poll}}",
        "       [Entry Point]",
        "       # parm0",
        f"  0x11 {'add b':38}; may be misaligned",
        f"  0x12 {'(bad)':38}; not decoded",
        "  0x13 (data) 1",
        f"=>0x14 {'x' * 40} ; <== pc",
    ]
    assert styled(lines, "bold") == ["mov", "[Entry Point]"]
    assert styled(lines, "good") == [";*iadd", "; - A::f@1"]
    assert styled(lines, "warning") == ["add b", "; may be misaligned", "(bad)", "; not decoded"]
    assert styled(lines, "bad") == ["=>0x14", "x" * 40, "; <== pc"]
    assert "(data) 1" in styled(lines, "dim")


@pytest.mark.parametrize(
    ("facts", "top"),
    [
        ({}, "A::f"),
        ({"header": "Title\n size 1\n"}, "Title\n size 1"),
        ({"header": "A::&lt;init&gt;\n", "in_xml": True}, "A::<init>"),
        ({"header": "Decoding compiled method 0x1:\n"}, "Decoding compiled method 0x1: A::f"),
        ({"continues": True}, "A::f continues. Jumps to its other parts have no labels."),
    ],
)
def test_a_blocks_title(facts, top):
    block = CodeBlob(Origin("A::f"), None, tuple(with_jumps(1, {})), footer=("end",), **facts)
    assert plain(assembly.block_lines(block)) == f"{top}\n  0x10 nop\nend\n"


@pytest.mark.parametrize(("stage", "printed"), [("trees", "n1n\n"), (None, "5%  0x10: nop\n")])
def test_trees_and_perfasm_keep_their_own_layout(stage, printed):
    block = CodeBlob(Origin(stage=stage), None, tuple(with_jumps(1, {})), "T\n", printed=printed)
    assert plain(assembly.block_lines(block)) == f"T\n{printed}"


def test_a_loop_is_inside_even_a_shorter_jump_and_a_short_jump_inside_a_long_one():
    assert next(assembly.gutters(with_jumps(5, {0: 1, 4: 1})))[1] == "╭── "
    assert next(assembly.gutters(with_jumps(5, {0: 4, 1: 2})))[1] == "╭── "
    assert next(assembly.gutters(with_jumps(5, {0: 2, 1: 4})))[1] == " ╭─ "


def test_two_jumps_to_one_place_share_its_label():
    lines = list(assembly.lines(with_jumps(4, {0: 3, 1: 3, 2: 99})))
    assert [row.split()[-1] for row in plain(lines).splitlines()] == ["L1", "L1", "0x73", "nop"]
    assert [each for each in styled(lines, "command") if each[0] in "L0"] == ["L1", "L1"]


def test_of_two_rows_at_one_address_the_first_is_the_target():
    jump, target = with_jumps(2, {0: 1})
    assert plain(assembly.lines([jump, target, target])).splitlines()[1:] == [
        "  0x11 └> L1: nop",
        "  0x11        nop",
    ]


def test_arrows_pass_beside_a_heading_and_a_second_comment():
    jump = Instruction(0x10, b"", "jmp 0x11", 0x11, comments=("{a}", "{b}"))
    target = Instruction(0x11, b"", "nop", heading=("# here",))
    assert plain(assembly.lines([jump, target])).splitlines()[1:3] == [
        f"       │{'':44};   {{b}}",
        "       │  # here",
    ]


@pytest.mark.parametrize(
    ("facts", "top"),
    [({}, ""), ({"printed": "0x10: nop\n"}, ""), ({"header": "&lt;\n"}, "&lt;\n")],
)
def test_a_nameless_block_has_only_the_title_that_the_log_gave_it(facts, top):
    block = CodeBlob(Origin(), None, tuple(with_jumps(1, {})), **facts)
    assert plain(assembly.block_lines(block)) == f"{top}  0x10 nop\n"
