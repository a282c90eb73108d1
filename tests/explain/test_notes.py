"""The glossary's words, written into a log."""

from hsdisctl.explain import glossary
from hsdisctl.explain.notes import NOTE, explained
from hsdisctl.listing import CodeBlob, Instruction, Origin, read_blocks
from tests.listing.logs import header, rows

LINE = "    210   41       3       a.B::f (28 bytes)   made not entrant\n"


def test_a_term_is_explained_below_its_first_use_and_never_again():
    once = explained("".join, [LINE])
    assert once.startswith(f"{LINE}        ; {NOTE}")
    assert explained("".join, [LINE * 2, LINE]) == once + LINE * 2


def test_xml_tags_get_no_notes():
    tag = "<uncommon_trap reason='unstable_if' comment='made not entrant'/>\n"
    assert explained("".join, [tag]) == tag


def noted(*code, **facts):
    (block,) = explained(list, [CodeBlob(facts.pop("origin", Origin()), "x86_64", code, **facts)])
    return block


def titles(lines):
    """Of the notes among these lines."""
    notes = (line.partition(NOTE)[2] for line in lines)
    return [each.partition(":")[0] for each in notes if each[:1].strip()]


def test_a_programs_line_that_uses_the_jvms_words_gets_no_note():
    line = "We saw an OopMap in the talk\n"
    assert explained("".join, [line]) == line


def test_a_comment_is_explained_once_and_never_named_again():
    comments = [("ImmutableOopMap {}",), (), ("ImmutableOopMap {}",)]
    block = noted(*(Instruction(n, b"\xc3", "retq", comments=x) for n, x in enumerate(comments)))
    assert [len(titles(each.comments)) for each in block.instructions] == [1, 0, 0]
    assert block.printed is None


def test_a_label_is_explained_below_it_unless_the_header_has_done_that():
    row = Instruction(0, b"\xc3", "retq", heading=("[Stub Code]",))
    label, *note = noted(row).instructions[0].heading
    assert (label, len(titles(note))) == ("[Stub Code]", 1)
    block = noted(row, header="[Stub Code]\n")
    assert (block.instructions, block.header.splitlines()) == ((row,), [label, *note])


def test_in_printed_code_each_note_stands_once_below_its_row_or_label():
    first = rows({0: "lock addl $0x0,(%rsp)"}) + "   ; one\n   ; two\n"
    second = rows({5: "retq ; ImmutableOopMap {}"})
    (block,) = explained(list, list(read_blocks(f"{header(6)}{first}[Stub Code]\n{second}")))
    lines = block.printed.splitlines()
    outline = [title for x in lines for title in (titles([x]) if NOTE in x else [x])]
    assert outline[:5] == [*first.splitlines(), glossary.entry("fence").title, "[Stub Code]"]
    assert (outline[6], len(outline)) == (second.rstrip(), 8)


def test_openj9s_listings_are_explained_line_by_line():
    origin = Origin(compiler="openj9", stage="bytecodes")
    block = noted(Instruction(0, b"", "JBiload0"), origin=origin, printed="     0, JBiload0\n")
    assert len(titles(block.printed.splitlines())) == 1
