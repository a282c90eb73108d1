"""The markup of the pages. test_browser.py has what they do."""

import re
from types import SimpleNamespace

import lxml.html
import pytest

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.render import html, why
from hsdisctl.render.asm import panes
from hsdisctl.render.asm.source_pane import SourcePane
from hsdisctl.render.profile import flame, page
from tests.render import support
from tests.render.support import HOT_LINE, MARKUP, PRICE_LINES, TOTAL, address_of, stack_of


def parsed(profile, sources):
    return lxml.html.fromstring("".join(page.render([profile], sources, None)))


@pytest.fixture(scope="module")
def tree(sources):
    return parsed(support.shop(), sources)


def frames(tree, within="@id='flame'"):
    found = tree.xpath(f"//*[{within}]//div[@class='frames']/a")
    return {each.text: each for each in found}


def geometry(frame):
    return [float(each) for each in re.findall(r":([\d.]+)", frame.get("style"))]


def interpreted(name):
    return Activation("interpreter", stack=(Frame(Method("App", name), 0),))


def test_frames_have_their_share_their_caller_and_their_tier(tree):
    assert {name: (*geometry(x), x.get("class")) for name, x in frames(tree).items()} == {
        "Shop::main": (0, 0.95, 0, "interpreter"),
        "Shop::total": (0, 0.85, 1, "top"),
        "Shop::price": (0, 0.6, 2, "inlined"),
        "Shop::tax": (0.6, 0.25, 2, "top"),
        f"Shop::{MARKUP}": (0.85, 0.1, 1, "c1"),
        "[cut]": (0.95, 0.05, 0, "unknown"),
        "inflate": (0.95, 0.05, 1, "native"),
    }


def test_a_frame_leads_to_its_hottest_instruction_or_else_to_its_source(tree):
    found = frames(tree)
    assert found["Shop::price"].get("href") == f"#c11-at-{address_of(HOT_LINE):x}"
    assert found["Shop::tax"].get("href") == "#c12"
    assert found["inflate"].get("href") is None
    source = tree.get_element_by_id(found["Shop::main"].get("href")[1:])
    (line,) = source.xpath(".//div[@data-lines]")
    assert re.match(r"95.00%4 +return total", line.text_content())


def test_a_method_has_the_graph_of_what_it_inlined(tree):
    assert list(frames(tree, "@id='c11'")) == ["Shop::total", "Shop::price"]


def test_jumps_and_calls_are_links_and_no_link_is_dead(tree):
    links = tree.xpath("//div[@class='pane assembly']//a/@href")
    assert links == [f"#c11-at-{address_of(PRICE_LINES[-1]):x}", "#c12"]
    ids = tree.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in tree.xpath("//@href")} <= set(ids)


def test_a_name_that_two_methods_have_leads_nowhere():
    overload = Method(support.TAX.holder, "tax", "(J)I")
    sections = [(TOTAL, "c0"), (TOTAL, "c1"), (support.TAX, "c2"), (overload, "c3")]
    assert panes.callee_ids(sections) == {"Shop::total": "c0"}


def test_the_source_goes_from_each_declaration_to_its_brace(tree):
    (pane,) = tree.xpath("//*[@id='c11']//div[@class='pane source']")
    shown = [each.findtext("span[@class='number']") or each.text.strip() for each in pane]
    assert shown[:7] == ["Shop::total", "8", "9", "10", "11", "Shop::price", "13"]


def test_the_source_says_what_share_has_no_line(sources):
    stacks = [
        stack_of(Activation("interpreter", stack=(frame,)), weight=weight)
        for frame, weight in [(Frame(support.MAIN, 1, 4), 750), (Frame(support.MAIN, 2), 250)]
    ]
    tree = parsed(support.profile_of(stacks), sources)
    assert "For 25.0% the line is not known." in tree.text_content()


@pytest.mark.parametrize(("headings", "repeated"), [("abcd", ""), ("abcde", "abcde")])
def test_only_the_cells_of_a_wide_table_repeat_their_headings(headings, repeated):
    table = lxml.html.fromstring(html.table(list(headings), [["1"] * len(headings)]))
    assert table.xpath("//td/@data-heading") == list(repeated)


def test_an_instruction_has_the_tint_of_its_line(tree):
    rows = [tree.get_element_by_id(f"c11-at-{address_of(line):x}") for line in (20, 21)]
    lines = [tree.get_element_by_id(f"c11-line-0-{line}") for line in (20, 21)]
    tints = [each.get("data-tint") for each in rows]
    assert tints == [each.get("data-tint") for each in lines]
    assert len(set(tints)) == 2
    assert rows[0].findtext("span[@class='place']") == ":20"


def test_costs_stand_out_and_rare_calls_are_folded(sources, monkeypatch):
    said = [("not inlined", "a", True), ("inlined", "b", False), ("not inlined", "c", False)]
    notes = [why.Note((Frame(TOTAL, 1, 9),), *each) for each in said]
    monkeypatch.setattr(why, "notes", lambda reasons: notes)
    pane = SourcePane(sources, "c0")
    pane.add_reasons(SimpleNamespace(places=SimpleNamespace(with_lines=tuple)), [])
    labels = lxml.html.fromstring(pane.markup()).xpath("//b")
    shown = [(x.tail.strip(), x.get("class"), bool(x.xpath("ancestor::details"))) for x in labels]
    assert shown == [("a", "bad", False), ("b", "good", False), ("c", "warning", True)]


def test_users_text_stays_text_and_nothing_is_fetched(tree):
    assert tree.text_content().count(MARKUP) >= 3  # a frame, a table and the source
    assert [len(tree.xpath(x)) for x in ("//script", "//img", "//@src", "//link")] == [1, 0, 0, 0]


def test_the_page_says_how_to_get_more_assembly(tree):
    assert "the assembly of 2 of 3 compiled methods. --top" in tree.text_content()


def test_the_page_opens_with_the_cause_which_leads_to_its_line(sources):
    main = Activation("interpreter", stack=(Frame(support.MAIN, 1, 4),))
    in_jvm = Activation("jvm", library="libjvm.so", function="Deoptimization::uncommon_trap")
    trap = Activation("stubs", function="UncommonTrapBlob")
    total = Activation("compiled", Compilation(11, TOTAL, "c2", 4), (Frame(TOTAL, 1, 9),))
    tree = parsed(support.profile_of([stack_of(in_jvm, trap, total, main, weight=900)]), sources)
    cause, graph = tree.xpath("//*[@class='cause' or @id='flame']")
    assert (cause.get("class"), graph.get("id")) == ("cause", "flame")
    assert re.match(r"100% .*Shop::total \(Shop.java:9\)", cause[0].text_content())
    (link,) = cause.xpath(".//@href")
    assert "int sum = price(n);" in tree.get_element_by_id(link[1:]).text_content()


def test_a_page_without_a_cause_says_so(tree):
    assert tree.findtext(".//h2").startswith("No known cause")


def test_a_profile_without_samples_has_no_graph(sources):
    tree = parsed(support.profile_of([]), sources)
    assert not frames(tree)
    assert "Too few samples" in tree.text_content()


def test_the_limit_takes_the_narrowest_frames_and_depth_is_no_limit(monkeypatch):
    monkeypatch.setattr(flame, "MOST_FRAMES", 1501)
    deep = stack_of(*[interpreted("deep")] * 1500, weight=2)
    others = [stack_of(interpreted(name), weight=n) for name, n in (("thin", 1), ("wide", 3))]
    graph = flame.of_stacks([deep, *others])
    assert {box.subject.name for box in graph.boxes} == {"wide", "deep"}
    assert (graph.weight, graph.is_complete) == (6, False)


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("com.acme.Shop$1::run(java.lang.String)", "com.acme."),
        ("com.acme.Shop$$Lambda/0x01::run", "com.acme."),
        ("Shop::total", ""),
        ("libjvm.so: os::sleep 1.0%", ""),
        ("Shop.java:12", ""),
    ],
)
def test_only_a_package_is_dimmed(name, package):
    assert html.split_name(name) == (package, name.removeprefix(package))
