"""The manual stays in step with the product."""

import re

import pytest

from hsdisctl.explain.lookup import page_ids, page_link, page_path
from hsdisctl.plugin.doctor.findings import FindingId
from tests.docs.generate import ROOT, pages, regenerated
from tests.docs.snippets import first_line_missing, quoted_output

each_page = pytest.mark.parametrize("page", pages(), ids=lambda page: str(page.relative_to(ROOT)))


def test_every_finding_has_a_page_and_every_page_a_finding():
    assert page_ids() == sorted(FindingId)
    for id_ in FindingId:
        text = page_path(id_).read_text("utf-8")
        assert text.startswith(f"# {id_}: ")
        assert re.findall(r"^## (.+)", text, re.MULTILINE)[:3] == ["Symptom", "Cause", "Fix"]


def test_links_go_to_the_installed_page_unless_a_site_is_named(monkeypatch):
    assert page_link("shadowed") == page_path("shadowed").as_uri()
    monkeypatch.setenv("HSDISCTL_DOCS_URL", "http://localhost/docs/")
    assert page_link("shadowed") == "http://localhost/docs/troubleshooting/shadowed.md"


@each_page
def test_generated_parts_are_current(page):
    text = page.read_text("utf-8")
    assert regenerated(text) == text, "run: python -m tests.docs.generate"


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    linked = set(re.findall(r"\]\(([\w-]+\.md)", index.read_text("utf-8")))
    assert {page.name for page in index.parent.glob("*.md")} - linked == {index.name}


def test_a_quotation_may_differ_in_its_numbers_but_not_in_its_words_or_order():
    quoted = quoted_output("```console\n$ run\n1 loop in /opt\n...\n2.5% scalar\n```")["run"]
    assert first_line_missing(quoted, "12  loop in /tmp/a\nmore\n90% scalar") is None
    assert first_line_missing(quoted, "1 loop in /opt\n2.5% packed") == "2.5% scalar"
    assert first_line_missing(quoted, "2.5% scalar\n1 loop in /opt") == "2.5% scalar"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*pages(), ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
