"""What leads the explanation of a log, and how often a note is repeated."""

import pytest

from hsdisctl.explain import glossary, notes
from hsdisctl.explain.survey import survey
from hsdisctl.listing import CodeBlob, Instruction, Origin, read_blocks
from hsdisctl.listing.source import CutOffError
from tests.explain.reports import FENCE_REPORT, surveyed
from tests.listing import logs

ARGUMENTS = "<args>\n-Xint\n</args>\n"
FENCE = "lock addl $0x0,(%rsp)"


def test_the_flags_explain_only_a_whole_log_without_code():
    def cut_short():
        yield ARGUMENTS
        raise CutOffError("Cut off.", "Copy it again.")

    assert surveyed(ARGUMENTS).why_no_assembly.id == "interpreter-only"
    assert surveyed(ARGUMENTS + logs.header(1) + logs.rows({0: "nop"})).why_no_assembly is None
    found = survey(cut_short())
    assert (found.why_no_assembly, found.cut_off.message) == (None, "Cut off.")


def test_the_loaders_own_words_come_first():
    log = (
        "Could not load hsdis-amd64.so; library not loadable; PrintAssembly is disabled\n"
        "libcapstone.so.4: cannot open shared object file\n"
    )
    assert surveyed(log).leading[0].entry.id == "dependency-not-found"


def test_other_terms_follow_the_glossarys_order():
    found = surveyed(FENCE_REPORT)
    order = [list(glossary.TOPICS).index(each.topic) for each in found.terms]
    assert order == sorted(order)
    assert len(set(order)) > 1
    assert (found.is_empty, surveyed("hello\nthere\n").is_empty) == (False, True)


def test_an_idiom_is_explained_once_and_then_named_where_it_begins_again():
    texts = [FENCE, FENCE, "incl %eax", FENCE]
    code = tuple(Instruction(8 * at, b"", text) for at, text in enumerate(texts))
    (block,) = notes.explained(list, [CodeBlob(Origin(), "x86_64", code)])
    first, *others = (each.comments for each in block.instructions)
    title = glossary.entry("fence").title
    assert first[0].startswith(f"=> {title}: ")
    assert max(map(len, first)) <= 56
    assert others == [(), (), (f"=> {title}",)]


@pytest.mark.parametrize("below", ["", logs.rows({8: "retq"})], ids=["last", "inner"])
def test_a_note_goes_below_the_jvms_comments_on_its_row(below):
    row = logs.rows({0: f"{FENCE} ; first\n   ; second"})
    (block,) = notes.explained(list, list(read_blocks(logs.header(9) + row + below)))
    assert block.printed.startswith(f"{row}{'':60}; => ")
    assert block.printed.endswith(below)


def test_a_rejected_command_is_explained_though_its_lines_arrive_one_by_one():
    lines = [
        "CompileCommand: An error occurred during parsing\n",
        "Error: Unrecognized option 'prnt'\n",
        "Line: 'prnt,B::f'\n",
    ]
    (detail,) = (term.detail for term in survey(lines).leading if term.detail)
    assert detail.endswith("Write -XX:CompileCommand=print,B::f")
