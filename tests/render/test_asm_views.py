"""An answer on a terminal, as JSON and as a page, for a method of a few instructions."""

import re

import pytest
from msgspec.structs import replace

from hsdisctl.asm.result import Absence
from hsdisctl.model.code import Origin
from hsdisctl.model.java.sources import Sources
from hsdisctl.render import layout
from hsdisctl.render.asm import as_json, comparison, listing, origin, page, text
from hsdisctl.render.asm.listing import Detail
from tests.analysis.loops.support import CALL, RANGE_TRAP, verdict_of
from tests.asm.made_up import answered, log_of, run_of
from tests.render.lines import plain
from tests.support.made_up import MadeUpRecording, compiled, use

ADD = compiled(1, "Foo::add")
LOOP = f"""xorl %ebx, %ebx ; - Foo::add@0 (line 5)
    top: cmpl %edx, %ebx ; - Foo::add@4 (line 6)
    jae @trap
    movl 0xc(%rsi), %eax ;*getfield size ; - Foo::get@1 (line 20) ; - Foo::add@5 (line 7)
    incl %ebx ; - Foo::add@6 (line 6)
    cmpl %ecx, %ebx | jl @top | retq | trap: {RANGE_TRAP}"""
BY_TWOS = LOOP.replace("incl %ebx", "addl $2, %ebx")


class WithCode(MadeUpRecording):
    code = LOOP

    def _read_blob(self, compilation, syntax, constants):
        return replace(verdict_of(self.code).blob, origin=Origin.of(compilation))


@pytest.fixture(autouse=True)
def _with_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Foo.java").write_text("".join(f"  line{number};\n" for number in range(1, 22)))


def answer_with(code=LOOP, of=log_of, **facts):
    recording = WithCode([ADD], release="21.0.5")
    recording.code = code
    return answered(of(recording, **facts))


def shown(*answers, **detail):
    return plain(text.lines(answers, Detail(**detail)))


def listed(**detail):
    rows = layout.lay_out(verdict_of(LOOP), detail.get("full", False))
    return plain(listing.lines(rows, Sources([], [], None), Detail(**detail)))


def test_the_usual_path_with_its_source_and_its_loop():
    assert listed() == [
        "       Foo.java:5  line5;",
        "  0        xorl %ebx, %ebx",
        "       == main loop, step 1, 1 range check",
        "       Foo.java:6  line6;",
        "  4 ┌> L1: cmpl %edx, %ebx",
        "    │  Foo.java:20  line20;  (Foo::get, inlined at Foo.java:7)",
        "  8 │      jae <range check>",
        "  c │      movl 0xc(%rsi), %eax                        ; getfield size",
        " 10 │      incl %ebx                                   ; Foo.java:6",
        " 14 │      cmpl %ecx, %ebx",
        " 18 ╰─     jl L1",
        " 1c        retq",
        "           ... 2 cold instructions: range check",
    ]


def test_in_full_it_has_addresses_comments_and_cold_code():
    lines = [" ".join(each.split()) for each in listed(full=True, unicode=False)]
    assert lines[6:9] == [
        "0x7f0000001008 ,+- jae L2 ; range check",
        "0x7f000000100c || movl 0xc(%rsi), %eax ; getfield size",
        "|| ;*getfield size",
    ]
    assert lines[-3].startswith("0x7f0000001020 `-> L2: movl $0xffffffe4, %esi ; uncommon trap")


def test_a_branch_takes_the_explanation_of_its_trap_which_is_wrapped_to_fit():
    assert ["uncommon trap" in "".join(listed(explain=x)).lower() for x in (False, True)] == [
        *(False, True)
    ]
    assert 90 < max(map(len, listed(explain=True, columns=100))) <= 100


def test_rows_that_share_an_address_have_its_label_once():
    verdict = verdict_of("top: incl %ebx | jl @top | retq")
    code = verdict.blob.instructions
    guard = replace(code[0], text="nop")
    blob = replace(verdict.blob, instructions=(guard, *code))
    assert [row.label for row in layout.lay_out(replace(verdict, blob=blob))] == ["L1", "", "", ""]


def test_a_fold_counts_no_padding():
    rows = layout.lay_out(verdict_of("retq | nop | hlt | incl %eax"))
    assert [layout.summary(rows[1:end]) for end in (3, 4)] == ["", "1 cold instruction: exception"]


def test_the_verdict_comes_first_and_again_if_it_has_scrolled_away():
    verdict = [
        "Foo::add()  C2 (tier 4), JDK 21.0.5, x86_64",
        "",
        "Loop     Source      Step  Vectors  Range checks  Calls  Barriers  Instructions",
        "L1 main  Foo.java:6  1     scalar   1 left        none   none      6",
        "",
    ]
    found = answer_with()
    assert shown(found, brief=True, height=1) == [*verdict, "From the log."]
    assert shown(found, height=18) == [*verdict, *listed(), "", "From the log."]
    assert shown(found, height=17) == [*verdict, *listed(), "", *verdict, "From the log."]


def test_the_code_of_two_copies_is_listed_unless_all_is_wanted():
    callers = [compiled(number, f"Foo::caller{number}") for number in (1, 2, 3)]
    uses = [use("inlined", "Foo::add", each) for each in callers]
    found = answered(log_of(MadeUpRecording(callers, uses, label="fork")))

    def titles(**detail):
        return [x for x in shown(found, **detail) if x.startswith(("The code of", "--full"))]

    title = "The code of Foo::add(), inlined into Foo::caller{}  [fork]  C2 (tier 4)"
    assert titles() == [*map(title.format, (3, 2)), "--full lists the code of 1 more."]
    assert (titles(full=True), titles(brief=True)) == (list(map(title.format, (3, 2, 1))), [])


def test_a_run_owns_up_to_its_flags_and_its_end():
    altered = answer_with(of=run_of, altering=("-XX:UseAVX=2",), status=3)
    assert shown(altered)[1] == "altered code: made with -XX:UseAVX=2"
    assert shown(altered)[-1] == "JDK 21, with 2 flags added. --full lists them."
    assert shown(altered, full=True)[-2:] == [
        "JDK 21, with these flags added:",
        "  -Dours -XX:UseAVX=2",
    ]
    well, stopped = answer_with(of=run_of), answer_with(of=run_of, status=1, stopped_by="interrupt")
    assert origin.setup(well.subject) == "JDK 21, with 1 flag added. --full shows it."
    subjects = [each.subject for each in (answer_with(), well, altered, stopped)]
    assert plain(text.endings(subjects)) == [
        "note: The program ended with exit status 3.",
        "note: The program was stopped by the interrupt. This is what it had compiled.",
    ]


def test_a_missing_method_names_its_side_unless_both_lack_it():
    def lacking(of, *messages):
        absences = tuple(Absence("Foo::add", "never-hot", each, "") for each in messages)
        return replace(answer_with(of=of), absences=absences)

    def said(*answers):
        return [each.message for each in text.failures(answers)]

    run = lacking(run_of, "A", "B")
    assert said(run) == ["A", "B"]
    assert said(run, lacking(run_of, "B", "C")) == [
        "In the first run: A",
        "B",
        "In the second run: C",
    ]
    assert said(run, lacking(log_of, "C"))[1:] == ["In this run: B", "In the log: C"]
    assert as_json.fields([run, answer_with()], False)["same"] is False


def test_a_comparison_has_what_changed_in_the_loop_and_in_the_code():
    assert shown(answer_with(), answer_with(BY_TWOS))[3:-2] == [
        "Foo::add()",
        "The code differs, by -1 and +1 instructions.",
        "",
        "Loop  Source      What changed  - first  + second",
        "main  Foo.java:6  Step          1        2",
        "",
        "  == main loop, step 1, 1 range check",
        "  L1:  cmpl %edx, %ebx                                     ; Foo.java:6",
        "       jae <range check>                                   ; Foo.java:20",
        "       movl 0xc(%rsi), %eax",
        "-      incl %ebx                                           ; Foo.java:6",
        "+      addl $2, %ebx",
        "       cmpl %ecx, %ebx",
        "       jl L1",
        "       retq",
    ]


def compared(first, second):
    lines = shown(answer_with(first), answer_with(second), brief=True)[4:-2]
    return [" ".join(each.split()) for each in lines]


def test_each_conclusion_of_a_comparison():
    assert compared(LOOP, LOOP) == [comparison.SAME]
    assert compared(f"{CALL} | retq", f"{CALL} | retq") == [comparison.UNKNOWN_OPERANDS]
    subtraction = "movl %{}, %eax | subl %{}, %eax | retq".format
    assert compared(subtraction("esi", "edx"), subtraction("edx", "esi")) == [
        comparison.REARRANGED.format("-2 and +2 instructions")
    ]
    assert compared(LOOP, LOOP.replace("0xc", "0x10"))[-1] == (
        "main Foo.java:6 nothing step 1, 1 range check step 1, 1 range check"
    )
    assert compared(LOOP, f"{CALL} | retq")[-2:] == [
        "no loop Calls none 1: work",
        "main Foo.java:6 The loop step 1, 1 range check none",
    ]


def test_a_comparison_says_which_side_a_note_or_the_code_is_on():
    found = answer_with()

    def noting(*notes):
        return replace(found, shown=(replace(found.shown[0], notes=notes),))

    assert shown(noting("A", "B"), noting("B", "C"))[4:7] == [
        "note (-): A",
        "note: B",
        "note (+): C",
    ]
    assert shown(replace(found, shown=()), found)[4] == "Only the second run has this code."


def test_an_answer_as_json():
    found = as_json.fields([answer_with(), answer_with(BY_TWOS, run_of, status=3)], True)
    assert found["jdk"] == {"home": None, "version": "21.0.5", "vm": "HotSpot"}
    assert (found["flags"], found["exit_status"], found["same"]) == ((), None, False)
    assert (found["vs"]["flags"], found["vs"]["exit_status"]) == (("-Dours",), 3)
    (compilation,), (difference,) = found["compilations"], found["differences"]
    keys = ("name", "label", "compiler", "tier", "compile_id", "inlined_into", "intrinsic")
    assert [compilation[key] for key in keys] == ["Foo::add()", None, "c2", 4, 1, (), False]
    rows = compilation["instructions"]
    assert [each["cold"] for each in rows] == [None] * 8 + ["range check"] * 2
    assert "uncommon-trap" in [each["id"] for each in rows[2]["explained"]]
    assert difference["hunks"][0][3:5] == ["-incl %ebx", "+addl $2, %ebx"]
    assert [each["step"] for each in difference["loops"][0].values()] == [1, 2]


def test_only_a_page_of_more_than_two_sections_has_an_index():
    def index(*answers):
        found = re.search(r'<nav id="index">.*?</nav>', "".join(page.render(answers)))
        return found and re.sub(r"(<[^>]*>)+", "|", found[0]).strip("|").split("|")[3:]

    found = answer_with()
    assert index(replace(found, shown=found.shown * 2)) is None
    assert index(found, answer_with("incl %eax | retq"))[3:] == [
        *("Foo::add()", "first (-), C2 (tier 4)", "scalar, step 1, 1 range check"),
        *("Foo::add()", "second (+), C2 (tier 4)", "none"),
    ]
