"""The title, the order and the links of an answer's page."""

from msgspec.structs import replace

from hsdisctl.analysis.loops.vectors import UNKNOWN
from hsdisctl.render.asm import panes
from tests.profile.test_compare import WIDE
from tests.render.test_asm_views import answer_with
from tests.render.test_panes import page_of
from tests.support.listed import call
from tests.support.made_up import method


def test_the_title_names_each_method_that_was_meant_once():
    found = answer_with()
    (own,) = found.shown
    copy = replace(own, method=method("Main::main"), copy_of=(own.method, method("Foo::mix")))
    title = page_of(replace(found, shown=(own, copy))).findtext(".//title")
    assert ("Foo::add, Foo::mix" in title, title.count("::")) == (True, 2)


def test_a_page_has_the_notes_the_remarks_and_the_setup():
    found = answer_with("incl %eax | retq")
    tree = page_of(replace(found, shown=(replace(found.shown[0], notes=("Mind.",)),)))
    assert [each.text_content() for each in tree.xpath("//section/p")] == [
        *("C2 (tier 4), JDK 21.0.5, x86_64", "note: Mind.", "No loops.")
    ]
    assert tree.findtext(".//footer") == "From the log."


def test_a_call_leads_to_the_normal_code_on_its_own_side():
    found = answer_with(f"{call('work')} | retq")
    (caller,), (plain,) = found.shown, answer_with("incl %eax | retq").shown
    work = replace(plain, method=replace(plain.method, holder="", name="work"))
    blob = replace(work.blob, origin=replace(work.blob.origin, osr=True))
    osr = replace(work, verdict=replace(work.verdict, blob=blob))
    side = replace(found, shown=(caller, osr, work))
    assert page_of(side, side).xpath("//span[@class='text']/a/@href") == ["#c2", "#c5"]


def test_a_method_that_has_two_sections_is_found_at_its_first():
    sections = [(method("a.Foo::add"), "c0"), (method("a.Foo::add"), "c1")]
    assert panes.callee_ids(sections) == {"Foo::add": "c0"}


def test_the_glossary_is_in_order():
    titles = page_of(answer_with()).xpath("//@data-entry")
    assert len(titles) > 1
    assert titles == sorted(set(titles))


def test_a_comparison_has_its_legend_its_notes_and_its_conclusion():
    found = answer_with("incl %eax | retq")
    noted = replace(found, shown=(replace(found.shown[0], notes=("Mind.",)),))
    tree = page_of(noted, replace(found, shown=()))
    assert [each.text_content() for each in tree.xpath("//section[@id='d0']/p")] == [
        *("- the log", "+ the log", "note (-): Mind.", "Only the first run has this code.")
    ]


def gist_of(*loops):
    found = answer_with()
    (shown,) = found.shown
    (main,) = shown.verdict.loops
    verdict = replace(shown.verdict, loops=tuple(replace(main, **each) for each in loops))
    tree = page_of(replace(found, shown=(replace(shown, verdict=verdict),) * 3))
    gist = tree.find(".//nav//tr[2]/td[3]/span")
    return gist.text, gist.get("class")


def test_one_loop_with_vectors_makes_the_gist_good():
    unknown = {"vectors": UNKNOWN, "step": None, "range_checks": None}
    assert gist_of(unknown) == ("unknown", None)
    assert gist_of(unknown, unknown | {"vectors": WIDE}) == ("unknown; 256-bit vectors", "good")
