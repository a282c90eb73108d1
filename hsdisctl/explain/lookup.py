"""Finds a glossary entry, or the troubleshooting page of a doctor's finding, by its name."""

import os
import re
from difflib import get_close_matches
from pathlib import Path

from msgspec import Struct

from hsdisctl import paths
from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry

MOST_SUGGESTIONS = 5


class WikiPage(Struct, frozen=True):
    id: str
    summary: str
    markdown: str
    link: str


def page(name: str) -> WikiPage | None:
    key = _key(name)
    if key not in page_ids():
        return None
    markdown = page_path(key).read_text("utf-8")
    summary = markdown.partition("\n")[0].partition(": ")[2]
    return WikiPage(key, summary, markdown, page_link(key))


def all_pages() -> list[WikiPage]:
    return list(filter(None, map(page, page_ids())))


def entry(name: str) -> Entry | None:
    return _names().get(_key(name))


def near_names(text: str) -> list[str]:
    """Ids that are spelled much like the text, then those of entries that mention it."""
    key = _key(text)
    ids = {name: each.id for name, each in _names().items()} | {id: id for id in page_ids()}
    near = [ids[name] for name in get_close_matches(key, ids, MOST_SUGGESTIONS, cutoff=0.7)]
    if len(key) > 2:
        near += [ids[name] for name in ids if key in name]
        near += [each.id for each in glossary.entries() if key in _key(each.summary + each.text)]
    return list(dict.fromkeys(near))[:MOST_SUGGESTIONS]


def _names() -> dict[str, Entry]:
    """An id wins over another entry's title, and that over a word."""
    entries = glossary.entries()
    words = {_key(word): each for each in entries for word in each.words}
    return words | {_key(it.title): it for it in entries} | {it.id: it for it in entries}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip(" \t\n`'\"{}").lower())


def page_ids() -> list[str]:
    return sorted(page.stem for page in _folder().glob("*.md") if page.stem != "README")


def page_path(finding_id: str) -> Path:
    return _folder() / f"{finding_id}.md"


def page_link(finding_id: str) -> str:
    """The installed page, unless HSDISCTL_DOCS_URL says where docs/ is published."""
    if base := os.environ.get("HSDISCTL_DOCS_URL"):
        return f"{base.rstrip('/')}/troubleshooting/{finding_id}.md"
    return page_path(finding_id).as_uri()


def _folder() -> Path:
    return paths.shipped("docs/troubleshooting")
