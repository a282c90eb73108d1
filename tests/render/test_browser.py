"""The pages in Chromium, as a user clicks and types."""

import shutil
from pathlib import Path

import pytest

from hsdisctl.render.profile import page as profile_page
from tests.render import support
from tests.render.support import HOT_LINE, PRICE_LINES, address_of

pytestmark = pytest.mark.lab

IS_UNCOVERED = """selector => {
    const row = document.querySelector(selector);
    const box = row.getBoundingClientRect();
    return row.contains(document.elementFromPoint(box.left + 20, box.top + box.height / 2));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # only the lab has it

    chromium = shutil.which("chromium")
    assert chromium, "Run `python -m tests.lab` first."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def profile(sources, tmp_path_factory):
    file = tmp_path_factory.mktemp("pages") / "profile.html"
    file.write_text("".join(profile_page.render([support.shop()], sources, None)), "utf-8")
    return file


@pytest.fixture
def visit(browser):
    """No page may fail, open a dialog or ask for another file."""
    tab, troubles = browser.new_page(), []
    tab.on("pageerror", lambda error: troubles.append(error))
    tab.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
    tab.on("console", lambda message: troubles.append(message.text))
    tab.on("request", lambda x: x.is_navigation_request() or troubles.append(x.url))

    def open_(file, width=1400):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(file.as_uri())
        return tab

    yield open_
    tab.close()
    assert not troubles


def instruction(line):
    return f"#c11-at-{address_of(line):x}"


def frame(tab, name):
    return tab.locator("#flame .frames a", has_text=name)


def assert_in_sight(tab, *selectors):
    assert [each for each in selectors if not tab.evaluate(IS_UNCOVERED, each)] == []


@pytest.mark.parametrize("width", [1400, 400])
def test_a_frame_leads_to_its_source_and_assembly(visit, profile, width):
    tab = visit(profile, width)
    frame(tab, "Shop::price").click()
    tab.wait_for_selector(f"{instruction(HOT_LINE)}.chosen")
    assert_in_sight(tab, instruction(HOT_LINE), f"#c11-line-0-{HOT_LINE}", "#c11 .tip")
    assert tab.evaluate("document.documentElement.scrollWidth") == width

    tab.locator("#c11 .tip a", has_text="Shop::total:9").click()
    assert_in_sight(tab, "#c11-line-0-9", instruction(HOT_LINE))


def test_links_keys_and_the_strip_move_through_the_code(visit, profile):
    tab, last = visit(profile), PRICE_LINES[-1]
    tab.locator("#c11 .assembly a").first.click()
    tab.wait_for_selector(f"{instruction(last)}.chosen")
    tab.keyboard.press("ArrowUp")
    tab.wait_for_selector(f"#c11-line-0-{last - 1}.lit")
    tab.locator("#c11 .strip a").first.click()
    tab.wait_for_selector(f"{instruction(HOT_LINE)}.chosen")

    tab.select_option("#c11 select", "Shop::price")
    assert_in_sight(tab, "#c11-line-0-20")
    tab.click("#c11-line-0-20")
    assert_in_sight(tab, instruction(20))


def test_zoom_and_search(visit, profile):
    tab = visit(profile)
    whole = tab.locator("#flame .frames").bounding_box()["width"]

    def widths():
        found = (frame(tab, name).bounding_box()["width"] for name in ("main", "tax", "price"))
        return [round(each / whole, 2) for each in found]

    frame(tab, "Shop::tax").click(modifiers=["Shift"])
    assert widths() == [1, 1, 0]
    tab.click("#flame button")
    assert widths() == [0.95, 0.25, 0.6]

    tab.fill("#search", "shop::t")  # tax is within total, and counts once
    assert tab.inner_text("#flame output") == "Matched: 85.0%"
    assert tab.locator(".match").all_inner_texts() == ["Shop::total", "Shop::tax"]
    rows = tab.locator("#index tr:has(td):visible").all_inner_texts()
    assert {"Shop::t" in each for each in rows} == {True}


def test_the_verdicts_of_asm_fit_a_phone(visit, hsdisctl, tmp_path):
    log = Path(__file__).parents[1] / "asm/logs/graal.log"
    hsdisctl("asm", "*::*", "--log", log, "--html", tmp_path / "asm.html")
    tab = visit(tmp_path / "asm.html", 400)
    table = tab.locator("section table.wide").first
    table.scroll_into_view_if_needed()
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    table.locator("a").first.click()
    tab.wait_for_selector(".chosen .caption")
    assert_in_sight(tab, ".chosen")
