"""Finds all that the glossary can explain in a log, or in a few pasted lines."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hsdisctl.errors import InputError
from hsdisctl.explain import glossary, hotspots, lines
from hsdisctl.explain.annotate import idioms_in
from hsdisctl.explain.glossary import Entry
from hsdisctl.explain.hotspots import Hotspot
from hsdisctl.listing import Block, Crash, Item, parallel, reader, source
from hsdisctl.listing.hotspot import headers
from hsdisctl.listing.hotspot.perfasm import Region, RegionReader
from hsdisctl.listing.pages import Page, paginate

_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Term:
    entry: Entry
    line: str | None = None
    """For a problem, the first line that shows it."""


@dataclass(frozen=True)
class HotRegion:
    region: Region
    hotspots: tuple[Hotspot, ...]


@dataclass(frozen=True)
class Survey:
    crashes: tuple[Crash, ...]
    regions: tuple[HotRegion, ...]
    leading: tuple[Term, ...]
    """What the reader most needs: messages, why there is no assembly, what the samples mean."""
    terms: tuple[Entry, ...]
    """All else, in the order of the glossary's topics."""

    @property
    def is_empty(self) -> bool:
        return not (self.crashes or self.regions or self.leading or self.terms)


@dataclass(frozen=True)
class _Found:
    """What one page holds."""

    terms: list[Term]
    crashes: list[Crash]


def survey(stream: io.BufferedReader, in_parallel: bool = False) -> Survey:
    regions = RegionReader()
    releases: set[int] = set()

    def pieces() -> Iterator[str]:
        for piece in source.read_text(stream):
            regions.feed(piece)
            releases.update(lines.stated_jdks(piece))
            yield piece

    pages = ((page, lines.only_jdk(releases)) for page in paginate(pieces()))
    terms: dict[str, Term] = {}
    crashes: list[Crash] = []
    for found in (parallel.map_pages if in_parallel else map)(_read, pages):
        crashes += found.crashes
        for term in found.terms:
            terms.setdefault(term.entry.title, term)  # uncommon traps share an id
    hot = tuple(
        HotRegion(each, tuple(hotspots.hottest(each.block, each.weights) if each.block else ()))
        for each in regions.finish()
    )
    return _arranged(list(terms.values()), crashes, hot)


def _read(page_and_jdk: tuple[Page, int | None]) -> _Found:
    page, jdk = page_and_jdk
    try:
        items: list[Item] = list(reader.read_page(page))
    except InputError:  # hex for an unknown CPU, whose comments can be explained all the same
        items = []
    blocks = [item for item in items if isinstance(item, Block)]
    entries = [entry for block in blocks for _, entry in idioms_in(block, jdk)]
    if not page.is_crash and not any(block.cpu for block in blocks):
        entries += lines.pasted_idioms(page.text, jdk)
    text = headers.unescape(page.text)
    # The rest of a crash report is not about compiled code, though it has some of the same words.
    topics = (*glossary.NEWS_TOPICS, *glossary.CODE_TOPICS) if page.is_crash else glossary.TOPICS
    entries += lines.entries_in(text, tuple(topics))
    unique = {each.title: each for each in entries}
    crashes = (item for item in items if isinstance(item, Crash))
    return _Found(
        [Term(each, _quote(each, text)) for each in unique.values()],
        [each for each in crashes if each.code or each.report.signal or each.report.stop],
    )


def _quote(entry: Entry, text: str) -> str | None:
    found = entry.is_news and entry.match and re.search(entry.match, text, re.MULTILINE)
    if not found:
        return None
    start = text.rfind("\n", 0, found.end()) + 1
    return text[start : start + _LONGEST_QUOTE].partition("\n")[0].strip()


def _arranged(terms: list[Term], crashes: list[Crash], regions: tuple[HotRegion, ...]) -> Survey:
    quotes = {term.entry.id: term.line for term in terms}
    implied = list(_implied(quotes, bool(crashes), regions))
    entries = [*implied, *(term.entry for term in terms)]
    # Elsewhere in a log, a vaguer entry has uses of its own.
    replaced = {name for each in entries if each.is_news for name in each.replaces}
    if crashes:
        replaced |= {"crash-report", "machcode"}
    kept = {each.title: each for each in entries if each.id not in replaced}
    if sum(each.id == "uncommon-trap" for each in kept.values()) > 1:
        kept.pop(glossary.entry("uncommon-trap").title, None)

    order = list(glossary.TOPICS)
    leading = [each for each in kept.values() if each.is_news or each in implied]
    others = (each for each in kept.values() if each not in leading)
    return Survey(
        tuple(crashes),
        regions,
        tuple(Term(each, quotes.get(each.id)) for each in leading),
        tuple(sorted(others, key=lambda each: order.index(each.topic))),
    )


def _implied(ids: Iterable[str], crashed: bool, regions: Iterable[HotRegion]) -> Iterator[Entry]:
    """Entries that no single line shows."""
    seen = set(ids)
    failed_to_load = seen & {"library-not-loadable", "loading-failed"}
    if failed_to_load and (crashed or "crash-report" in seen) and "crash-in-plugin" not in seen:
        yield glossary.entry("crash-side-effect")
    if "machcode" in seen and "hot-region" in seen and not any(each.hotspots for each in regions):
        yield glossary.entry("perfasm-no-plugin")
    for region in regions:
        for hotspot in region.hotspots:
            yield from hotspots.entries_for(hotspot)
