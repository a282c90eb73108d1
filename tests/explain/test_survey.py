"""What leads the explanation of a log, and how often a note is repeated."""

import pytest

from hsdisctl.explain import glossary, notes
from hsdisctl.explain import survey as module
from hsdisctl.explain.survey import Survey, survey
from hsdisctl.listing import CodeBlob, Instruction, Origin, read_blocks
from hsdisctl.listing.source import CutOffError
from tests.explain.reports import FENCE_REPORT, ids_in, surveyed
from tests.listing import logs
from tests.listing.test_crash_edges import PC, compiled_from, report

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


@pytest.mark.parametrize("part", ["crashes", "regions", "leading", "terms"])
def test_any_one_finding_is_an_answer(part):
    nothing = dict.fromkeys(["crashes", "regions", "leading", "terms"], ())
    assert not Survey(**nothing | {part: ("something",)}).is_empty


NO_PLUGIN = "Loading hsdis library failed\n"


@pytest.mark.parametrize(
    ("log", "leading"),
    [
        (NO_PLUGIN + "hello\n", "loading-failed"),
        (report(), ""),
        (NO_PLUGIN + report(), "crash-side-effect"),
        (NO_PLUGIN + "# /a/hs_err_pid7.log\n", "crash-side-effect crash-report"),
        (NO_PLUGIN + report(frame="C  [hsdis-amd64.so+0x1]"), "loading-failed crash-in-plugin"),
        (report().replace("END.", f"T H R E A D\n{NO_PLUGIN}END."), ""),
    ],
    ids=range(6),
)
def test_a_plugin_that_failed_to_load_in_a_crash_is_only_a_side_effect(log, leading):
    assert [term.entry.id for term in surveyed(log).leading] == leading.split()


def test_each_crash_is_told_of_as_it_is_read():
    heard = []
    found = survey([report(), report(address=0x20)], on_crash=heard.append)
    assert (len(heard), tuple(heard)) == (2, found.crashes)


@pytest.mark.parametrize(
    ("frame", "ids"), [(compiled_from(PC), ["fence"]), ("C  [a.so+0x1]", [])], ids=["JIT", "C"]
)
def test_only_compiled_code_that_crashed_has_the_jits_idioms(frame, ids):
    found = surveyed(report(code="f0 83 04 24 00 90 90", start=PC, frame=frame))
    assert [each.id for each in found.crashed_code_terms()] == ids


def test_one_pasted_line_is_searched_throughout():
    line = "We saw an OopMap in the talk\n"
    assert (len(ids_in(line)), ids_in(line * 2), ids_in("\n")) == (1, [], [])


def test_a_fragment_keeps_the_line_that_was_quoted_from_it():
    (term,) = surveyed(NO_PLUGIN).leading
    assert (term.line, term.detail) == (NO_PLUGIN.strip(), None)


@pytest.mark.parametrize(
    "code", ["000   B1: #\tout( N1 ) <- BLOCK HEAD IS JUNK   Freq: 1\n", "<jitlog>\n", report()]
)
def test_other_kinds_of_code_need_no_excuse_from_the_flags(code):
    assert surveyed(code + ARGUMENTS).why_no_assembly is None


def test_only_the_top_of_a_log_is_kept_for_its_flags_and_rejected_commands(monkeypatch):
    monkeypatch.setattr(module, "_HEAD_CHARACTERS", 2 + len(ARGUMENTS))
    reasons = [survey([above, ARGUMENTS]).why_no_assembly for above in ("a\n", "abc\n")]
    assert reasons == [glossary.entry("interpreter-only"), None]
    rejected = "CompileCommand: An error occurred during parsing\nLine: 'print'\n"
    assert survey([rejected]).leading[0].detail == "It rejected `print`."


def test_a_rejection_is_the_detail_of_no_other_message():
    log = f"CompileCommand: An error occurred during parsing\nLine: 'print'\n{NO_PLUGIN}"
    assert [term.detail for term in surveyed(log).leading] == ["It rejected `print`.", None]


@pytest.mark.parametrize("traps", [0, 1, 2])
def test_the_general_words_on_traps_give_way_to_those_on_each(traps):
    call = "callq 0x00007f0000009000 ;   {runtime_call UncommonTrapBlob}"
    texts = [x for n in range(traps) for x in (f"movl ${-10 - 8 * n}, %esi", call)]
    code = logs.header(99) + logs.rows(dict(enumerate([*texts, "pushq %rbp", "retq", call])))
    titles = [each.title for each in surveyed(code).terms if each.id == "uncommon-trap"]
    general = glossary.entry("uncommon-trap").title
    assert (len(titles), general in titles) == (max(traps, 1), not traps)


@pytest.mark.parametrize(("comment", "is_missing"), [("", True), (" ; - A::f@1 (line 8)", False)])
def test_a_hot_fence_without_its_source_is_said_to_have_lost_it(comment, is_missing):
    ids = ids_in(FENCE_REPORT.replace("-0x40(%rsp)", f"-0x40(%rsp){comment}"))
    assert (ids[:2], "missing-comment" in ids) == (["skid", "fence"], is_missing)


def test_hex_elsewhere_does_not_blame_the_plugin_while_a_region_has_assembly():
    dump = "[MachCode]\n[/MachCode]\n"
    native = FENCE_REPORT[FENCE_REPORT.index("....[Hottest Region 2") :]
    blamed = ["perfasm-no-plugin" in ids_in(dump + each) for each in (FENCE_REPORT, native)]
    assert blamed == [False, True]
