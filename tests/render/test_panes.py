"""The source and the assembly on a page, row by row, and the page around them."""

from types import SimpleNamespace

import lxml.html
import pytest
from msgspec.structs import replace

from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Frame
from hsdisctl.render import layout
from hsdisctl.render.asm import as_json, callees, listing, origin, page, panes, source_pane
from hsdisctl.render.asm.source_pane import SourcePane
from tests.analysis.loops.support import BASE, verdict_of
from tests.asm.made_up import answered, log_of
from tests.check.test_properties import CALL_KERNEL, KERNEL, calling, jvm
from tests.render.lines import plain
from tests.render.test_asm_views import BY_TWOS, LOOP, answer_with
from tests.support.listed import PACKED, SCALAR, at, call, loop, site
from tests.support.made_up import method

FOO = """\
class Foo {
  int field;
  Foo() {
    four();
  }
  int add(int a) {
    return add(a);
\teight();
    nine();
    ten();
    eleven();
    twelve();
    thirteen();
    fourteen();
    fifteen();
    sixteen();
  }
  int other;
}
"""


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Foo.java").write_text(FOO)
    (tmp_path / "Bar.java").write_text("class Bar {\n  one();\n}\n")
    return Sources([], [], None)


def frame(name, line, signature=None):
    return Frame(Method(*name.split("::"), signature), 0, line)


def pane_of(sources, *frames, heat=()):
    pane = SourcePane(sources, "c")
    pane.add(frames)
    pane.add_heat(heat)
    return lxml.html.fromstring(pane.markup())


def numbers(tree):
    """A line that has code is followed by `!`, and one after a gap follows `~`."""
    return " ".join(
        "~" * ("gap" in row.get("class"))
        + row.findtext("span[@class='number']")
        + "!" * bool(row.get("id"))
        for row in tree.xpath("//div[@class='pane source']/div[span]")
    )


@pytest.mark.parametrize(
    ("frames", "shown"),
    [
        ([("Foo::add", 8)], "6 7 8! 9 10 11"),
        ([("Foo::add", 6)], "6! 7 8 9"),
        ([("Foo::add", 15)], "6 ~12 13 14 15! 16 17"),
        (
            [("Foo::add", 8), ("Foo::add", 16), ("Foo::add", None)],
            "6 7 8! 9 10 11 ~13 14 15 16! 17",
        ),
        ([("Foo::<init>", 4)], "3 4! 5"),
        ([("Foo::lambda$0", 2)], "1 2! 3 4 5"),
        ([("Foo::lambda$0", 18)], "15 16 17 18! 19"),
        (
            [("Foo::add", 8), ("Foo::lambda$0", 9), ("Foo::lambda$0", 8)],
            "6 7 8! ~10 11 6 7 ~9! 10 11 12",
        ),
        ([("Foo::add", None)], ""),
    ],
)
def test_which_lines_are_shown(frames, shown, sources):
    assert numbers(pane_of(sources, *(frame(*each) for each in frames))) == shown


def test_the_first_method_stays_first_and_the_hottest_follow(sources):
    add, new, bar = frame("Foo::add", 8, "(I)I"), frame("Foo::<init>", 4), frame("Bar::one", 2)
    cold, gone = frame("Bar::one", 3), frame("Gone::f", 1)
    heat = [((bar, bar), 0.2), ((new, bar), 0.3), ((add,), 0.1)]
    tree = pane_of(sources, add, new, cold, bar, gone, heat=heat)
    titles = ["Foo::add(int)", "Bar::one", "Foo::<init>"]
    assert [each.text.strip() for each in tree.iter("h2")] == titles
    assert tree.xpath("//option/text()") == ["Go to a method", *titles]
    assert [(x.text, x.get("style")) for x in tree.xpath("//span[@class='heat'][text()]")] == [
        ("10.00%", "--heat:0.20"),
        ("50.00%", "--heat:1.00"),
        ("30.00%", "--heat:0.60"),
    ]
    assert tree.xpath("//@id") == ["c-line-0-8", "c-line-1-2", "c-line-1-3", "c-line-0-4"]
    assert tree.findtext(".//p") == "Not found: Gone. Give --source-path."
    assert tree.get_element_by_id("c-line-0-8").text_content() == "10.00%8    eight();"


def test_one_method_needs_no_tools_and_overloads_have_no_parameters(sources):
    tree = pane_of(sources, frame("Foo::add", 8, "(I)I"), frame("Foo::add", 9, "(J)J"))
    assert tree.findtext(".//h2") == "Foo::add "
    assert not tree.xpath("//select | //label | //p | //span[@class='heat']")


def test_six_tints_go_round(sources):
    pane, gone = SourcePane(sources, "c"), frame("Gone::f", 1)
    tints = [pane.tint((gone, frame("Foo::add", line))) for line in (7, 8, 7, 9, 10, 11, 12, 13)]
    assert ("".join(tints), pane.tint((gone,))) == ("01023450", "")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["inlined", "kept", "eliminated"], ["good", None, "good"]),
        (["intrinsic"] * 4, ["4 decisions that cost nothing on the hot path", *["good"] * 4]),
        (["not inlined", "costly"], ["bad", "1 rare call, not inlined", "warning"]),
        (["not inlined"] * 2, ["2 rare calls, not inlined", "warning", "warning"]),
    ],
)
def test_decisions_below_a_line(labels, expected):
    notes = [
        SimpleNamespace(label=x, text=str(n), costs=x == "costly") for n, x in enumerate(labels)
    ]
    tree = lxml.html.fromstring(f"<div>{''.join(source_pane._decisions(notes * 2))}</div>")
    found = tree.iter("b", "summary")
    assert [each.get("class") if each.tag == "b" else each.text for each in found] == expected


def assembly_of(sources, code=LOOP, heat=None, callees=None):
    markup = panes.panes(layout.lay_out(verdict_of(code)), sources, "c", callees or {}, heat)
    return lxml.html.fromstring(markup).find("div[@class='right']")


def test_each_row_of_assembly(sources):
    tree = assembly_of(sources)
    rows = tree.xpath("div/div")
    assert [each.get("class") for each in rows] == ["row", "row", *["row hot"] * 6, "row"]
    assert (rows[1].get("id"), rows[1][-1].text) == (
        f"c-{BASE + 4:x}",
        "main loop, step 1, 1 range check",
    )
    columns = [
        [each.findtext(f"span[@class='{name}']") for each in rows[:6]]
        for name in ("number", "label", "place", "note")
    ]
    assert columns == [
        ["0", "", "4", "8", "c", "10"],
        ["", None, "L1:", "", "", ""],
        [":5", None, ":6", ":20", "", ":6"],
        [None, None, None, None, "getfield size", None],
    ]
    assert [rows[4].get(f"data-{x}") for x in ("lines", "stack", "tint")] == [
        "0-20 0-7",
        "Foo::get:20\nFoo::add:7",
        "2",
    ]
    assert rows[0].get("data-entry-title") is None
    assert rows[3].get("data-entry-title")
    assert [(x.text, x.get("href")) for x in tree.iter("a")][-1] == ("L1", f"#c-at-{BASE + 4:x}")
    (fold,) = tree.iter("details")
    assert fold.find("summary").text_content().strip() == "2 cold instructions: range check"
    assert not tree.xpath("//@open | //details//@data-tint | //*[@class='strip' or @class='heat']")


def test_a_place_in_another_file_has_its_name(sources):
    code = f"incl %eax{at('Bar::one@2', 'Foo::add@8')} | decl %eax ; - Foo::add@3 | retq"
    tree = assembly_of(sources, code)
    assert tree.xpath(".//span[@class='place']/text()")[0] == "Bar.java:2"
    assert tree.xpath(".//@data-stack")[1] == "Foo::add"
    assert ":None" not in tree.text_content()


@pytest.mark.parametrize("has_lines", [True, False])
def test_heat_opens_a_fold_and_reaches_the_source_only_if_the_lines_are_sure(has_lines, sources):
    tree = assembly_of(sources, heat=panes.Heat({BASE: 0.1, BASE + 32: 0.4}, has_lines))
    assert tree.xpath(".//span[@class='heat']/@style") == ["--heat:0.25", "--heat:1.00"]
    assert tree.xpath(".//@open | div[2]/@class") == ["open", "strip"]
    assert bool(tree.xpath(".//@data-tint")) is has_lines
    assert bool(tree.xpath("//div[@class='left']//span[@class='heat']")) is has_lines


@pytest.mark.parametrize(("shares", "folds"), [({}, []), ({BASE + 4: 0.1}, ["padding"])])
def test_padding_is_shown_only_if_it_was_sampled(shares, folds, sources):
    tree = assembly_of(sources, "retq | nop | nop", panes.Heat(shares, True))
    assert [each.text_content().strip() for each in tree.iter("summary")] == folds


@pytest.mark.parametrize("key", [0x7F0000000100, "work"])
def test_a_call_leads_to_its_callee_by_address_or_by_name(key, sources):
    tree = assembly_of(sources, f"{call('work')} | retq", callees={key: "c2"})
    assert tree.xpath(".//a/@href") == ["#c2"]


def page_of(*answers):
    return lxml.html.fromstring("".join(page.render(answers)))


@pytest.mark.usefixtures("sources")
def test_the_sections_of_a_comparison():
    tree = page_of(answer_with(), answer_with(BY_TWOS))
    compared, first, second = tree.iter("section")
    assert tree.xpath("//nav//a/@href") == ["#d0", "#c0", "#c1"]
    assert compared.findtext("h1") == "Foo::add(), compared"
    assert "+      addl $2, %ebx" in compared.find("details").text_content()
    assert [x.text_content() for x in compared.xpath("table/tr[2]/td")][2:] == ["Step", "1", "2"]
    assert [each.findtext("p")[:11] for each in (first, second)] == ["first (-), ", "second (+),"]
    assert second.xpath("table//a/@href") == [f"#c1-{BASE + 4:x}"]
    assert set(tree.xpath("//@data-entry-title")) <= set(tree.xpath("//@data-entry"))
    same = page_of(*[answer_with("incl %eax | retq")] * 2)
    assert not same.xpath("//section/table | //section/details | //section/pre")


def with_shown(answer, **changes):
    return replace(answer, shown=(replace(answer.shown[0], **changes),))


@pytest.mark.parametrize(
    ("body", "superseded", "style", "start", "end"),
    [
        (PACKED, False, "good", "256-bit", ""),
        (SCALAR, False, None, "scalar, step 1", ""),
        (PACKED, True, "dim", "256-bit", " (its callers run their own copies)"),
    ],
)
@pytest.mark.usefixtures("sources")
def test_the_gist_in_the_index(body, superseded, style, start, end):
    found = with_shown(answer_with(f"{loop(body)} | retq"), superseded=superseded, opto="B1: opto")
    tree = page_of(replace(found, shown=found.shown * 3))
    gist = tree.find(".//nav//tr[2]/td[3]/span")
    assert (gist.get("class"), start in gist.text, gist.text.endswith(end)) == (style, True, True)
    assert tree.findtext(".//section/pre") == "B1: opto"


@pytest.mark.parametrize(
    ("compiled", "printed", "words"),
    [
        ({"osr": True}, {"osr_bci": 0}, "C2 (tier 4), OSR at bytecode 0"),
        ({"osr": True}, {}, "C2 (tier 4), OSR"),
        ({"tier": None}, {"osr_bci": 0}, "C2"),
    ],
)
@pytest.mark.usefixtures("sources")
def test_a_compilers_words(compiled, printed, words):
    (shown,) = answer_with().shown
    blob = replace(shown.blob, origin=replace(shown.blob.origin, **printed))
    compilation, verdict = replace(shown.compilation, **compiled), replace(shown.verdict, blob=blob)
    assert origin.compiler(replace(shown, compilation=compilation, verdict=verdict)) == words


@pytest.mark.usefixtures("sources")
def test_only_a_copys_stretch_is_listed_unless_all_is_wanted_or_it_crashed():
    (copy,) = with_shown(answer_with(), extent=range(BASE + 4, BASE + 12)).shown
    crashed = replace(copy, verdict=replace(copy.verdict, blob=replace(copy.blob, fault=BASE + 32)))
    assert [each.offset for each in origin.rows(copy)] == [4, 8]
    assert len(origin.rows(copy, full=True)) == len(origin.rows(crashed)) == 10
    fault = origin.rows(crashed)[8]
    assert not fault.cold
    assert fault.note.startswith("<== the JVM crashed here, uncommon trap")


def test_a_source_line_comes_again_at_a_loops_head_but_not_for_an_entry():
    here = at("Foo::add@8")
    code = (
        f"incl %eax{here} | top: incl %ebx{here} | incl %edx ; - Foo::add@-1 (line 6)"
        f" | cmpl %ecx, %ebx{here} | jl @top | retq"
    )
    changes = listing.source_changes(layout.lay_out(verdict_of(code)))
    assert list(changes) == [True, True, False, False, False, False]


def test_bytecodes_follow_their_line_if_they_are_asked_for(sources):
    class Bytecode(SimpleNamespace):
        def __str__(self):
            return "iadd"

    code = [Bytecode(bci=1, line=8), Bytecode(bci=2, line=9)]
    places = SimpleNamespace(method_of=len, bytecodes=lambda method: code)
    rows = layout.lay_out(verdict_of(f"incl %eax{at('Foo::add@8')} | retq"))
    for wanted in (True, False):
        lines = plain(listing.lines(rows, sources, listing.Detail(bytecode=wanted), places))
        assert [each.strip() for each in lines[1:-2]] == ["1: iadd"] * wanted


@pytest.mark.usefixtures("sources")
def test_callees_are_indented_under_their_calls_and_shown_once():
    again, leaf = call("kernel", "Foo::add@6"), call("leaf", "Lib::kernel@1")
    recording = (
        jvm(f"{CALL_KERNEL} | {again}", KERNEL, site(6, "Lib::kernel"))
        .add("Lib::kernel", leaf, site(1, "Lib::leaf"))
        .add("Lib::leaf")
    )
    found = answered(log_of(recording), depth=1)
    lines = plain(callees.lines(found.shown[0], found.subject.sources, set()))
    assert [each for each in lines if " calls " in each] == [
        "Foo.java:5 calls Lib::kernel()  C2 (tier 4)",
        "  Lib:1 calls Lib::leaf, which is not followed."
        " It is over 1 call deep. --depth follows calls further.",
        "Foo.java:6 calls Lib::kernel(), whose verdicts are shown apart",
    ]


@pytest.mark.usefixtures("sources")
def test_json_explains_only_if_asked():
    (found,) = as_json.fields([answered(log_of(calling("nop")), depth=1)], False)["compilations"]
    assert "explained" not in found["instructions"][0]
    (followed,) = found["followed"]
    keys = ("signature", "compile_id", "loops", "not_followed")
    assert [followed[key] for key in keys] == ["()V", 2, [], None]
    assert (found["fault"], found["loops"]) == (None, [])


@pytest.mark.usefixtures("sources")
def test_a_loop_that_one_side_lacks_is_null_and_callers_are_named():
    without = with_shown(answer_with("incl %eax | retq"), inlined_into=(method("Main::main"),))
    for sides in ([without, answer_with()], [answer_with(), without]):
        (difference,) = as_json.fields(sides, False)["differences"]
        assert [each is None for each in difference["loops"][0].values()] == [
            each is without for each in sides
        ]
    (found,) = as_json.fields([without], False)["compilations"]
    assert found["inlined_into"] == ("Main::main",)


def test_in_full_nothing_is_folded_and_a_note_is_not_said_twice(sources):
    rows = layout.lay_out(verdict_of(LOOP), unfolded=True)
    text = "\n".join(plain(listing.lines(rows, sources, listing.Detail(full=True, explain=True))))
    assert "cold instruction" not in text
    row = replace(rows[8], entries=rows[8].entries[:1], note=rows[8].entries[0].title.lower())
    lines = plain(listing.lines([row], sources, listing.Detail(full=True, explain=True)))
    assert "\n".join(lines).lower().count(f"; {row.note}") == 1


@pytest.mark.usefixtures("sources")
def test_a_cheap_decision_is_given_only_if_all_are_asked_for():
    found = answered(log_of(jvm("nop", site(5, "Lib::small", "inlined"))))
    for in_full in (True, False):
        lines = callees.verdict_lines(found.shown[0], found.subject.sources, False, in_full)
        assert ("Lib::small" in "".join(plain(lines))) is in_full


def test_a_constructor_is_found_by_its_classs_last_name(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/Out.java").write_text("package a;\nclass Out {\n  In() {\n    f();\n  }\n}\n")
    assert numbers(pane_of(Sources([tmp_path], [], None), frame("a.Out$In::<init>", 4))) == "3 4! 5"


@pytest.mark.parametrize(("line", "first"), [(301, "2"), (302, "299")])
def test_a_declaration_is_sought_for_three_hundred_lines(line, first, sources, tmp_path):
    (tmp_path / "Long.java").write_text("class Long {\n  void f() {\n" + "    g();\n" * 310)
    assert numbers(pane_of(sources, frame("Long::f", line))).split()[0] == first


def test_of_two_rows_at_one_address_the_first_has_the_anchor(sources):
    _, row = layout.lay_out(verdict_of("incl %eax | retq"))
    tree = lxml.html.fromstring(panes.panes([row, replace(row, text="nop")], sources, "c", {}))
    assert [each.findtext(".//b") for each in tree.xpath("//*[@id]")] == ["retq"]


def test_code_that_is_all_cold_is_one_fold(sources):
    rows = [replace(each, cold="trap") for each in layout.lay_out(verdict_of("incl %eax | retq"))]
    tree = lxml.html.fromstring(panes.panes(rows, sources, "c", {}))
    assert [each.text_content() for each in tree.iter("summary")] == ["2 cold instructions: trap"]


@pytest.mark.usefixtures("sources")
def test_a_callee_that_is_shown_elsewhere_is_named_once_for_each_place():
    found = answered(log_of(calling("nop")), depth=1)
    (callee,) = found.shown[0].callees
    twice = replace(found.shown[0], callees=(callee, replace(callee)))
    lines = callees.lines(twice, found.subject.sources, {id(callee.code.verdict)})
    assert plain(lines) == ["", "Foo.java:5 calls Lib::kernel(), whose verdicts are shown apart"]
