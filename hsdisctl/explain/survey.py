"""Finds all that the glossary can explain in a log, or in a few pasted lines."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.hot_instructions import HotInstruction
from hsdisctl.analysis.hot_methods import hot_code
from hsdisctl.errors import InputError
from hsdisctl.explain import glossary, lines, no_assembly
from hsdisctl.explain.annotate import annotate, entries_for, idioms_in
from hsdisctl.explain.glossary import Entry
from hsdisctl.explain.terms import Term, rejection, term_in
from hsdisctl.listing import CodeBlob, Crash, Options, Origin, reader
from hsdisctl.listing.hotspot import headers
from hsdisctl.listing.hotspot.perfasm import Region, RegionReader
from hsdisctl.listing.pages import Page, paginate
from hsdisctl.listing.source import CutOffError
from hsdisctl.model.compilers import C1
from hsdisctl.model.recording import Jvm
from hsdisctl.patterns import regex

_HEAD_CHARACTERS = 256 * 1024
_ENOUGH_OF_C1 = 300
"""Methods. C1's are most of a log, and repeat the same few idioms."""
_END_OF_SUMMARY = regex(r"S U M M A R Y|T H R E A D|Command Line:")


class HotRegion(Struct, frozen=True):
    region: Region
    hottest: tuple[HotInstruction, ...]


class Survey(Struct, frozen=True):
    crashes: tuple[Crash, ...]
    regions: tuple[HotRegion, ...]
    leading: tuple[Term, ...]
    """What the reader most needs: messages, why there is no assembly, what the samples mean."""
    terms: tuple[Entry, ...]
    """All else, in the order of the glossary's topics."""
    why_no_assembly: Entry | None = None
    """Set when no message gives the reason, but the JVM's flags do."""
    jdk: int | None = None
    cut_off: CutOffError | None = None
    """If the text ended early."""

    @property
    def is_empty(self) -> bool:
        return not (self.crashes or self.regions or self.leading or self.terms)

    def crashed_code_terms(self) -> Iterator[Entry]:
        """The entries for the code that crashed. They are slow to find, and only JSON has them."""
        for crash in self.crashes:
            if crash.report.method_entry and crash.code:
                notes = annotate(CodeBlob(Origin(), crash.cpu, crash.code), self.jdk)
                yield from chain.from_iterable(notes.values())


class _PageSurvey(Struct, frozen=True):
    terms: list[Term]
    crash: Crash | None
    has_code: bool


def survey(
    text: Iterable[str],
    in_parallel: bool = False,
    on_crash: Callable[[Crash], None] = lambda crash: None,
) -> Survey:
    """`text` is pieces of whole lines. `on_crash` hears of a report as soon as it has ended."""
    regions = RegionReader()
    releases: set[int] = set()
    head = ""
    cut_off: CutOffError | None = None

    def pieces() -> Iterator[str]:
        nonlocal head, cut_off
        try:
            for piece in text:
                head += piece[: _HEAD_CHARACTERS - len(head)]
                regions.feed(piece)
                releases.update(lines.stated_jdks(piece))
                yield piece
        except CutOffError as error:
            cut_off = error

    def pages() -> Iterator[tuple[Page, int | None, bool]]:
        seen_of_c1 = 0
        for page in paginate(pieces(), by_compilation=False):
            yield page, lines.only_jdk(releases), seen_of_c1 < _ENOUGH_OF_C1
            seen_of_c1 += page.text.count(f"Compiled method ({C1.name})")

    terms: dict[str, Term] = {}
    crashes: list[Crash] = []
    has_code = False
    for found in reader.map_pages(_survey_page, pages(), in_parallel):
        has_code = has_code or found.has_code
        if found.crash:
            crashes.append(found.crash)
            on_crash(found.crash)
        for term in found.terms:
            if term.detail or term.entry.title not in terms:  # uncommon traps share an id
                terms[term.entry.title] = term
    head = headers.unescape(head)
    terms |= {term.entry.title: term for term in _in_head(head, terms)}
    hot = tuple(map(_hot_region, regions.finish()))
    whole = replace(_arranged(list(terms.values()), crashes, hot), jdk=lines.only_jdk(releases))
    whole = replace(whole, cut_off=cut_off)
    is_explained = has_code or cut_off or any(term.entry.next_step for term in whole.leading)
    return whole if is_explained else replace(whole, why_no_assembly=no_assembly.from_flags(head))


def _hot_region(region: Region) -> HotRegion:
    code = hot_code(region.samples, Jvm())
    return HotRegion(region, code[0].hottest if code else ())


def _survey_page(job: tuple[Page, int | None, bool]) -> _PageSurvey:
    page, jdk, with_c1 = job
    if page.is_openj9:
        found = lines.entries_in(page.text, ("openj9",), anywhere=True)
        return _PageSurvey(_terms(page.text, found), None, has_code=True)
    options = Options(wanted=None if with_c1 or page.is_crash else lambda it: it.jit.is_optimizing)
    text = headers.unescape(page.text)
    blobs = []
    with suppress(InputError):  # hex for an unknown CPU, whose comments can still be explained
        for item in reader.read_page(page, options):
            if isinstance(item, Crash) and not item.report.is_empty:
                return _in_report(item, text)
            if isinstance(item, CodeBlob):
                blobs.append(item)
    entries = [entry for blob in blobs for _, entry in idioms_in(blob, jdk)]
    if not any(blob.cpu for blob in blobs):
        entries += lines.pasted_idioms(page.text, jdk)
    entries += lines.entries_in(text, tuple(glossary.TOPICS))
    has_code = bool(blobs) or any(each.topic == "opto" for each in entries)
    return _PageSurvey(_terms(text, entries), None, has_code)


def _in_report(crash: Crash, text: str) -> _PageSurvey:
    """Only the summary counts. The rest has words of every kind."""
    summary = _END_OF_SUMMARY.split(text, maxsplit=1)[0]
    return _PageSurvey(
        _terms(summary, lines.entries_in(summary, ("messages",))), crash, has_code=True
    )


def _in_head(head: str, found: Mapping[str, Term]) -> Iterator[Term]:
    """Terms that take several of the log's first lines, which may lie on different pages."""
    for term in found.values():
        if term.entry.id == "compile-command-rejected":
            yield replace(term, detail=rejection(head) or term.detail)
    if "\n" not in head.strip():  # one line: perhaps a pasted fragment
        entries = lines.entries_in(head, tuple(glossary.TOPICS), anywhere=True)
        yield from (Term(each) for each in entries if each.title not in found)


def _terms(text: str, entries: Iterable[Entry]) -> list[Term]:
    return [term_in(text, each) for each in {each.title: each for each in entries}.values()]


def _arranged(terms: list[Term], crashes: list[Crash], regions: tuple[HotRegion, ...]) -> Survey:
    events = {term.entry.id: term for term in terms if term.entry.is_event}
    implied = list(_implied((term.entry.id for term in terms), bool(crashes), regions))
    entries = [*implied, *(term.entry for term in terms)]
    # Only an event displaces a vaguer entry. Otherwise that entry may explain some other line.
    replaced = {name for each in entries if each.is_event for name in each.replaces}
    if crashes:
        replaced |= {"crash-report", "machcode"}
    kept = {each.title: each for each in entries if each.id not in replaced}
    if sum(each.id == "uncommon-trap" for each in kept.values()) > 1:
        kept.pop(glossary.entry("uncommon-trap").title, None)

    order = list(glossary.TOPICS)
    leading = [each for each in kept.values() if each.is_event or each in implied]
    leading.sort(key=lambda each: not each.is_from_loader)  # the loader knows the real cause
    others = (each for each in kept.values() if each not in leading)
    return Survey(
        tuple(crashes),
        regions,
        tuple(events.get(each.id) or Term(each) for each in leading),
        tuple(sorted(others, key=lambda each: order.index(each.topic))),
    )


def _implied(ids: Iterable[str], crashed: bool, regions: Iterable[HotRegion]) -> Iterator[Entry]:
    """Entries that no single line shows."""
    seen = set(ids)
    failed_to_load = seen & {"library-not-loadable", "loading-failed"}
    if failed_to_load and (crashed or "crash-report" in seen) and "crash-in-plugin" not in seen:
        yield glossary.entry("crash-side-effect")
    if "machcode" in seen and "hot-region" in seen and not any(each.hottest for each in regions):
        yield glossary.entry("perfasm-no-plugin")
    for region in regions:
        for hot in region.hottest:
            yield from entries_for(hot)
