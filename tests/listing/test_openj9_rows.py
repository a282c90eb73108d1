"""Single rows of an OpenJ9 trace log."""

import pytest

from hsdisctl.errors import InputError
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


@pytest.mark.parametrize(
    ("line", "osr", "bci", "title"),
    [
        ("", False, None, "hot"),
        ("isProfilingCompile=1", False, None, "profiled hot"),
        ("<request> {MethodInProgress(DLT 12", True, 12, "hot, entered in a loop (DLT)"),
        ("<request> {MethodInProgress(", True, None, "hot, entered in a loop (DLT)"),
    ],
)
def test_a_compilations_head_says_how_its_code_is_entered(line, osr, bci, title):
    block, gap = trace.read(HEAD + line + row(0, "50", "push rax"), None)
    assert (block.origin.osr, block.origin.osr_bci, block.origin.compiler) == (osr, bci, "openj9")
    assert (block.header, gap) == (f"OpenJ9 machine code of a.B::f(I)V, {title}\n", "\n")


def listed(tag, line):
    return f"\n<{tag}>\n{line}\n</{tag}>\n"


def test_each_stage_is_its_last_listing_and_they_come_in_the_compilers_order():
    text = HEAD + "".join(listed("instructions", f" {OBJECT}\t{x}") for x in ("nop", "ret # a # b"))
    text += listed("trees", "n1n       early") + listed("trees", "n2n       late ()")
    text += f"n3n       outside\n {OBJECT}\toutside\n  0, JBreturn0\n"
    blocks = list(trace.read(text, None))[::2]
    assert [(each.origin.stage, each.printed) for each in blocks] == [
        ("bytecodes", "     0, JBreturn0\n"),
        ("trees", "  n2n      late\n"),
        ("instructions", f"{'  ret':70} ; a, b\n"),
    ]


def test_a_compilation_has_a_limit_that_its_earlier_trees_do_not_count_against(monkeypatch):
    monkeypatch.setattr(trace, "LONGEST_COMPILATION", 200)
    trees = listed("trees", "x" * 100)
    assert list(trace.compilations([HEAD, trees, trees, trees]))[-1].count("x") == 100
    with pytest.raises(InputError, match="one compilation has more than"):
        list(trace.compilations([HEAD, trees, "x" * 100 + "\n"]))


def test_a_listing_may_have_just_as_many_rows_as_the_limit(monkeypatch):
    monkeypatch.setattr(code, "MOST_ROWS", 2)
    assert len(code.unencoded(f"\n {OBJECT}\tnop" * 2)) == 2
    with pytest.raises(InputError, match="more than 2 rows"):
        code.unencoded(f"\n {OBJECT}\tnop" * 3)


def test_rows_of_the_encoded_listing_are_sorted_and_the_last_at_an_address_counts():
    text = row(9, "90", "nop") + "\nPost Binary Instructions"
    text += row(1, "90", "nop") + row(0, "50", "push rax") + row(1, "c3", "ret")
    assert [each.text for each in code.encoded(text)[0]] == ["push rax", "ret"]


@pytest.mark.parametrize(
    ("raw", "text", "kept"),
    [
        ("48 89", "mov rax, rbx", ""),
        ("50 50", "push rax", ""),
        ("06", "push rax", ""),
        ("90 90", "nop rax", "9090"),
        ("01 02 03", "dq rax", "010203"),
        ("eb 00", "jmp Label L09", ""),
    ],
)
def test_bytes_are_left_out_unless_they_are_the_rows_one_instruction(raw, text, kept):
    found, _ = code.encoded(row(0, raw, text) + row(9, "50", "push rax"))
    assert found[0].bytes.hex() == kept


@pytest.mark.parametrize(
    ("room", "following", "kept"), [(2, 3, ""), (2, 2, "0102"), (3, 3, "0102")]
)
def test_bytes_that_fill_their_column_count_only_if_the_next_row_follows(room, following, kept):
    first = row(0, "", "").rstrip() + f" 01 02 {' ' * room}.data"
    found, cpu = code.encoded(first + row(following, "90", "nop"))
    assert (found[0].bytes.hex(), found[0].kind, cpu) == (kept, "data", None)


@pytest.mark.parametrize(("text", "target"), [("call rax", 0x9000), ("push rax", None)])
def test_only_a_call_goes_to_the_helper_that_its_comment_names(text, target):
    (found,), _ = code.encoded(row(0, "50", f"{text} # Helper Address = 0x00009000"))
    assert found.target == target


def test_a_plain_label_or_fence_is_no_heading():
    text = row(0, "", "Label L01:") + row(0, "", "fence # BBEnd") + row(0, "50", "push rax")
    assert [each.heading for each in code.encoded(text)[0]] == [()]
