"""Single rows of an OpenJ9 trace log."""

import pytest

from hsdisctl.listing import Options, read_blocks
from hsdisctl.listing.openj9 import code, trace

OBJECT = "[0x7f0000002000]"
HEAD = '<compile method="a/B.f(I)V" hotness="hot">\n'


def row(offset, raw, text):
    return f"\n0x{0x7F0000001000 + offset:x} {offset:08x} {OBJECT} {raw:30}{text}"


def test_only_the_first_run_of_bytecodes_is_the_methods_own():
    text = f"{HEAD}  0, JBiload0\n  1, JBifeq   5,   6\n  1, JBreturn0\n"
    block, _ = trace.read(text, None)
    assert block.header == "OpenJ9 bytecodes of a.B::f(I)V, hot\n"
    assert block.printed == "     0, JBiload0\n     1, JBifeq 5, 6\n"
    assert list(trace.read(text, lambda origin: False)) == []


def test_a_tree_keeps_its_depth_and_says_each_position_once():
    nodes = [("n1n       ", "ireturn", "-1,3,7"), ("n20n        ", "iadd", "-1,3,7")]
    nodes += [("n3n       (  1)    ", "iload", "0,2,-")]
    text = "".join(f"{lead}{name}  {OBJECT} bci=[{at}] rc=0\n" for lead, name, at in nodes)
    block, _ = trace.read(HEAD + text, None)
    assert [(each.text, each.comments) for each in block.instructions] == [
        ("n1n      ireturn", ("- a.B::f@3 (line 7)",)),
        ("n20n       iadd", ()),
        ("n3n        iload", ("- inlined call 0@2",)),
    ]


@pytest.mark.parametrize(("title", "forward"), [("", ""), ("Post Relocation Instructions", "eb00")])
def test_a_forward_jumps_bytes_are_right_only_after_relocation(title, forward):
    rows = [
        row(0, "eb 00", "jmp Label L01"),
        row(2, "", "Label L01:"),
        row(2, "50", "push rax"),
        row(3, "eb fd", "jmp Label L01"),
        row(5, "e8 00 00 00 00", "call helper # helper (00007F0000009000)"),
    ]
    found, cpu = code.encoded(title + "".join(rows))
    assert [(each.bytes.hex(), each.target) for each in found] == [
        (forward, 0x7F0000001002),
        ("50", None),
        ("ebfd", 0x7F0000001002),
        ("e800000000", 0x7F0000009000),
    ]
    assert (cpu, found[0].text) == ("x86_64", "jmp 0x7f0000001002")


def test_instructions_without_addresses_are_numbered():
    text = "".join(f"\n {OBJECT}\t{each}" for each in ("nop # why", "assocreg", "ret"))
    found = [(each.address, each.text, each.comments) for each in code.unencoded(text)]
    assert found == [(0, "nop", ("why",)), (1, "ret", ())]


@pytest.mark.parametrize(("above", "is_trace"), [(0, True), (16375, True), (16376, False)])
def test_a_trace_shows_near_its_top(above, is_trace):
    assert trace.is_trace("\n" * (above + 1) + "<jitlog>") is is_trace
    assert trace.is_trace("<jitlog>")


def test_a_pasted_tree_has_no_method_and_its_strings_only_on_request():
    tree = f'n1n       aload <string "secret">  {OBJECT} bci=[-1,3,-] rc=0\n'
    (kept,), (hidden,) = (read_blocks(tree, options=Options(constants=x)) for x in (True, False))
    assert kept.instructions[0].comments == ("- bytecode@3",)
    assert ["secret" in each.printed for each in (kept, hidden)] == [True, False]


def test_only_a_compilations_last_trees_are_kept():
    def trees(name):
        return f"<trees>\n{name}\n</trees>\n"

    one = f"{HEAD}{trees('early')}between\n{trees('late')}"
    _, first, second = trace.compilations([one, HEAD + trees("other")])
    assert ("early" in first, "between" in first, trees("late") in first) == (False, True, True)
    assert second.strip() == (HEAD + trees("other")).strip()


def test_labels_blocks_guards_and_data():
    rows = [
        row(0, "", "fence Relative # fence BBStart <block_2>"),
        row(0, "", "vgnop Site:00001, Label L02"),
        row(0, "55", "push ebp"),
        row(1, "", "Outlined Label L02:"),
        row(1, "01 02 03 04", "dd 0x04030201"),
    ]
    found, cpu = code.encoded("".join(rows))
    assert [(each.text, each.kind, each.heading) for each in found] == [
        ("vgnop 0x7f0000001001", "code", ("BBStart <block_2>",)),
        ("push ebp", "code", ()),
        ("dd 0x04030201", "data", ("Outlined Label L02:",)),
    ]
    assert cpu == "x86"


def test_a_row_that_is_only_a_comment_has_a_mark_for_its_text():
    (found,) = code.unencoded(f"\n {OBJECT}\t# why")
    assert (found.text, found.comments) == ("?", ("why",))
