"""The glossary's words, written into a log."""

from hsdisctl.explain.notes import NOTE, explained

LINE = "    210   41       3       a.B::f (28 bytes)   made not entrant\n"


def test_a_term_is_explained_below_its_first_use_and_never_again():
    once = explained("".join, [LINE])
    assert once.startswith(f"{LINE}        ; {NOTE}")
    assert explained("".join, [LINE * 2, LINE]) == once + LINE * 2


def test_xml_tags_get_no_notes():
    tag = "<uncommon_trap reason='unstable_if' comment='made not entrant'/>\n"
    assert explained("".join, [tag]) == tag
