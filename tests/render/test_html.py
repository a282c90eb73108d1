"""The pieces that every page is made of."""

import base64
import hashlib

import lxml.html
import pytest

from hsdisctl.render import html
from hsdisctl.render.html import Html, element


def test_attributes_get_their_real_names_and_empty_ones_are_left_out():
    found = element("p", class_="a", data_first_line="1", id="")
    assert found == '<p class="a" data-first-line="1"></p>'


def test_only_markup_is_not_escaped_however_deep_it_lies():
    found = element("p", "<\x1b", [Html("<br>"), ["&"]], title='"\x1b')
    assert found == '<p title="&quot;\\x1b">&lt;\\x1b<br>&amp;</p>'


def test_the_search_box_has_no_end_tag():
    assert html.search_box("Find") == (
        '<input type="search" placeholder="Find" aria-label="Find" id="search">'
    )


def test_a_narrow_table():
    assert html.table(["A", "B"], [["1", "2"]]) == (
        "<table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td>2</td></tr></table>"
    )


def test_a_wide_table_is_marked_and_repeats_its_headings_without_padding():
    table = lxml.html.fromstring(html.table([" a", *"bcde"], [list("12345")]))
    assert (table.get("class"), table.xpath("//td/@data-heading")) == ("wide", list("abcde"))


def test_a_row_must_fill_its_table():
    with pytest.raises(ValueError, match="shorter"):
        html.table(["A", "B"], [["1"]])


def test_a_line_keeps_its_styles():
    assert html.paragraph(["a", ("b", "bad")]) == (
        '<p class="line"><span>a</span><span class="bad">b</span></p>'
    )


def test_only_a_name_with_a_package_needs_a_tooltip():
    assert html.method_name("B::f") == "<span>B::f</span>"
    assert html.method_name(("a.B::f", "bold")) == (
        '<span class="bold" title="a.B::f"><span class="package">a.</span>B::f</span>'
    )


def test_heat_is_relative_to_the_hottest():
    assert html.heat(0.05, 0.2) == '<span class="heat" style="--heat:0.25">5.00%</span>'
    assert html.heat(0, 0) == '<span class="heat"></span>'


def test_the_policy_allows_the_pages_own_script():
    pieces = html.document("<T>", [element("p", "one"), element("p", "two")])
    tree = lxml.html.fromstring("".join(pieces))
    digest = base64.b64encode(hashlib.sha256(tree.findtext(".//script").encode()).digest())
    assert tree.xpath("//meta[@http-equiv]/@content")[0].endswith(f"'sha256-{digest.decode()}'")
    assert tree.findtext(".//title") == "<T>: JIT code"
    assert tree.xpath("body/p/text()") == ["one", "two"]


def test_each_asset_brings_its_style_and_its_script_in_order():
    def assets(*names):
        tree = lxml.html.fromstring("".join(html.document("", [], names)))
        return tree.findtext(".//style"), tree.findtext(".//script")

    (style, script), (more_style, more_script) = assets("page"), assets("profile/page")
    assert assets("page", "profile/page") == (style + more_style, script + more_script)
    assert ("addEventListener" in style, "addEventListener" in script) == (False, True)


def test_a_table_without_rows_is_left_out():
    assert html.table(["A"], []) == ""


def test_text_that_leads_nowhere_is_still_escaped():
    assert [html.link("<", id_) for id_ in ("c1", None)] == ['<a href="#c1">&lt;</a>', "&lt;"]
