"""The label, the text and the note of each row, on verdicts that are written by hand."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.explain.glossary import Entry
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.render import layout

FENCE = Entry("fence", "idioms", "Memory fence", "", "")
TRAP = Entry("uncommon-trap", "comments", "Uncommon trap", "", "")


@pytest.fixture(autouse=True)
def entries(monkeypatch):
    """By address, what the glossary finds."""
    found = {}
    monkeypatch.setattr(layout, "annotate", lambda blob, jdk: found)
    return found


def plain_row(address, text="incl %eax", **facts):
    return Instruction(address, b"", text, **facts)


def branch(address, target, mnemonic="je"):
    return Instruction(address, b"", f"{mnemonic} {target:#x}", target)


def verdict(*code, fault=None, **facts):
    return Verdict(CodeBlob(Origin(), "x86_64", code, fault=fault), 21, **facts)


def loop(*addresses):
    return Loop(addresses[0], (), "main", 0, frozenset(addresses), frozenset())


def said(rows):
    return [(row.label, row.text, row.note) for row in rows]


def test_loops_and_targets_are_numbered_in_the_order_of_the_code():
    code = branch(16, 28), plain_row(20), branch(24, 16, "callq"), plain_row(28), branch(32, 99)
    assert layout.labels_of(verdict(*code, loops=(loop(20),))) == {20: "L1", 28: "L2"}


def test_cold_code_has_and_gives_labels_only_if_it_is_unfolded():
    found = verdict(branch(16, 24), plain_row(20), branch(24, 20), cold={24: "slow path"})
    assert layout.labels_of(found) == {}
    assert said(layout.lay_out(found))[:2] == [("", "je <slow path>", ""), ("", "incl %eax", "")]
    assert said(layout.lay_out(found, unfolded=True)) == [
        ("", "je L2", ""),
        ("L1", "incl %eax", ""),
        ("L2", "je L1", ""),
    ]


def test_of_two_rows_at_one_address_the_first_has_the_label():
    rows = layout.lay_out(verdict(branch(16, 20), plain_row(20), plain_row(20), plain_row(27)))
    assert [(row.offset, row.label) for row in rows] == [(0, ""), (4, "L1"), (4, ""), (11, "")]


def test_only_the_last_operand_gives_way_to_a_label():
    (row,) = layout.lay_out(verdict(branch(16, 16, "tbz w0, #1,")))
    assert row.text == "tbz w0, #1, L1"


CHECK, CALL = {"checks": {16: "null check"}}, {"callees": {16: Call("java", "add")}}


@pytest.mark.parametrize(
    ("first", "facts", "text", "note"),
    [
        (branch(16, 20), CHECK, "je <null check>", ""),
        (branch(16, 16), CHECK, "je L1", "null check"),
        (branch(16, 99), CHECK, "je 0x63", "null check"),
        (branch(16, 99, "callq"), CALL, "callq <add>", ""),
        (branch(16, 99, "callq"), CALL | CHECK, "callq <add>", "null check"),
        (branch(16, 16, "jmp"), CALL, "jmp L1", "add"),
        (plain_row(16, "callq *%r10"), CALL, "callq *%r10", "add"),
    ],
)
def test_a_purpose_is_said_once_in_the_text_or_else_in_the_note(first, facts, text, note):
    row, _ = layout.lay_out(verdict(first, plain_row(20), cold={20: "trap"}, **facts))
    assert (row.text, row.note) == (text, note)


@pytest.mark.parametrize(
    ("known", "note"),
    [
        (Annotations(bytecode="getfield", member="size"), "getfield size"),
        (Annotations(bytecode="putstatic", member="count"), "putstatic count"),
        (Annotations(bytecode="invokestatic", member="add"), ""),
        (Annotations(bytecode="getfield", relocation="oop", referent="String"), "String"),
        (Annotations(relocation="metadata", referent="Point"), "Point"),
        (Annotations(relocation="runtime_call", referent="stub"), ""),
    ],
)
def test_a_note_names_a_constant_or_a_field(known, note):
    assert layout.lay_out(verdict(plain_row(16, known=known)))[0].note == note


@pytest.mark.parametrize(
    ("title", "is_certain", "note"),
    [
        ("Call of Java", True, "call of Java"),
        ("GC barrier", True, "GC barrier"),
        ("G1 barrier", True, "G1 barrier"),
        ("GC barrier", False, "may be misaligned"),
    ],
)
def test_a_doubt_outranks_the_first_idiom_which_outranks_a_constant(
    title, is_certain, note, entries
):
    entries[16] = (TRAP, replace(FENCE, title=title), FENCE)
    known = Annotations(relocation="oop", referent="String")
    assert layout.lay_out(verdict(plain_row(16, certain=is_certain, known=known)))[0].note == note


def test_a_branch_takes_only_the_traps_entry_from_the_trap(entries):
    own = replace(TRAP, id="own")
    entries |= {16: (own,), 20: (FENCE, TRAP)}
    rows = layout.lay_out(verdict(branch(16, 20), plain_row(20), plain_row(24), traps={16: 20}))
    assert [row.entries for row in rows] == [(own, TRAP), (FENCE, TRAP), ()]


def test_a_cold_row_is_in_no_loop():
    around = loop(16, 20, 24)
    code = map(plain_row, (16, 20, 24, 28))
    rows = layout.lay_out(verdict(*code, loops=(around,), cold={24: "slow path"}))
    assert [(row.loop, row.starts_loop, row.cold) for row in rows] == [
        (around, True, ""),
        (around, False, ""),
        (None, False, "slow path"),
        (None, False, ""),
    ]


def test_the_instruction_that_crashed_is_marked_and_never_folded(entries):
    found = verdict(plain_row(16), plain_row(20), fault=16, cold={16: "trap", 20: "trap"})
    assert [(row.note, row.cold) for row in layout.lay_out(found)] == [
        ("<== the JVM crashed here", ""),
        ("", "trap"),
    ]
    entries[16] = (FENCE,)
    assert layout.lay_out(found)[0].note == "<== the JVM crashed here, memory fence"


def test_cold_rows_fold_together_and_padding_is_not_counted():
    code = (*map(plain_row, (16, 20, 24, 28)), plain_row(32, "nop", kind="padding"), plain_row(36))
    cold = {20: "trap", 24: "slow path", 28: "trap", 32: "filler"}
    runs = list(layout.runs(layout.lay_out(verdict(*code, cold=cold))))
    assert [(is_cold, len(rows)) for is_cold, rows in runs] == [(False, 1), (True, 4), (False, 1)]
    folded = runs[1][1]
    assert [layout.summary(rows) for rows in (folded, folded[1:], folded[2:], folded[3:])] == [
        "3 cold instructions: trap, slow path",
        "2 cold instructions: slow path, trap",
        "1 cold instruction: trap",
        "",
    ]


def test_only_an_added_row_comes_from_the_second_side():
    changes = [SimpleNamespace(sign=sign, address=16) for sign in " -+"]
    sides = verdict(plain_row(16, "incl %eax")), verdict(plain_row(16, "decl %eax"))
    (hunk,) = layout.hunks(SimpleNamespace(hunks=[changes], sides=sides))
    assert [(change.sign, row.text[:4]) for change, row in hunk] == [
        (" ", "incl"),
        ("-", "incl"),
        ("+", "decl"),
    ]
    assert layout.hunks(None) == layout.hunks(SimpleNamespace(hunks=[])) == []
