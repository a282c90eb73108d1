"""A profile as one web page, with the heat beside source and assembly."""

from collections.abc import Iterator, Sequence

from hsdisctl.analysis.hot_methods import HotCode, HotMethod
from hsdisctl.explain import glossary
from hsdisctl.model.java.names import java_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.profile.model import Profile
from hsdisctl.render import html, layout
from hsdisctl.render.asm import panes
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row
from hsdisctl.render.profile import content
from hsdisctl.render.text import Fragment, text_of

_STYLE = """
td:first-child, th:first-child { padding-left: 0.4rem; font-variant-numeric: tabular-nums; }
td:has(.bar) { position: relative; min-width: 6rem; }
.bar { position: absolute; inset: 2px auto 2px 0; max-width: 92%; background: rgb(255 80 0 / 0.3); }
td a { text-decoration: none; color: var(--command); }
"""


def render(profile: Profile, sources: Sources, next_command: str | None) -> Iterator[str]:
    analysed = [(each, each.code) for each in profile.methods if each.code]
    rows = [layout.lay_out(code.verdict) for _, code in analysed]
    body = [
        element("section", _overview(profile, next_command), id="index"),
        *(_method(profile, *each, its, sources) for each, its in zip(analysed, rows, strict=True)),
        panes.glossary(row for each in rows for row in each),
    ]
    return html.document(f"Profile of process {profile.pid}", body, _STYLE)


def _overview(profile: Profile, next_command: str | None) -> Iterator[Html]:
    yield element("h1", "Where the time goes")
    yield element("p", content.heading(profile), class_="dim")
    yield from (element("p", note, class_="warning") for note in content.notes(profile))
    headings, shares = content.shares(profile)
    cells = [_cells(row) for row in shares]
    for row, method in zip(cells, content.shown_methods(profile), strict=False):
        if method.code:
            row[-1] = element("a", row[-1], href=f"#{_id(method.code)}")
    yield html.table(headings, cells)
    headings, inlined = content.inlined(profile)
    if inlined:
        yield html.table(headings, map(_cells, inlined))
    if next_command:
        yield element("p", "Next: ", element("code", next_command, class_="command"))


def _method(
    profile: Profile, method: HotMethod, code: HotCode, rows: Sequence[Row], sources: Sources
) -> Html:
    headings, loops = content.loops(profile, code, sources)
    cells = {loop.address: _cells(row) for loop, row in loops}
    for address, row in cells.items():
        row[1] = element("a", row[1], href=f"#{_id(code)}-{address:x}")
    shares = {address: profile.share(samples) for address, samples in code.sampled.weights.items()}
    heat = panes.Heat(shares, bool(profile.samples.has_all_positions))
    compiler = content.compiler(method.compilation)
    share = f"{profile.share(method.weight):.1%} of the samples, {compiler}."
    return element(
        "section",
        element(
            "h1",
            java_name(method.compilation.method),
            element("a", "top", href="#index", class_="up"),
        ),
        element("p", share, class_="dim"),
        element("p", content.other_compilations(profile, method, code) or ""),
        html.table(headings, cells.values()) if cells else "",
        map(html.paragraph, content.remarks(profile, code)),
        _hottest(profile, code) if code.hottest else "",
        panes.panes(rows, sources, _id(code), heat),
        id=_id(code),
    )


def _hottest(profile: Profile, code: HotCode) -> Iterator[Html]:
    """Each leads to its place in the code, which may be thousands of lines long."""
    rows = []
    for each in code.hottest:
        share = content.percent(profile.share(each.weight))
        ways_in = [each.before.text if each.before else "", "a jump" * each.is_jump_target]
        row = _cells([share, each.instruction.text, ", or ".join(filter(None, ways_in))])
        row[1] = element("a", row[1], href=f"#{_id(code)}-at-{each.instruction.address:x}")
        rows.append(row)
    yield html.table([" Share", "Hottest instruction", "After"], rows)
    yield element("p", glossary.entry("skid").summary, class_="dim")


def _cells(row: Sequence[Fragment]) -> list[Html]:
    """The first is a percentage, and gets a bar of that length."""
    share = text_of(row[0]).strip()
    bar = element("span", class_="bar", style=f"width:{share}")
    return [element("span", bar, share), *map(html.part, row[1:])]


def _id(code: HotCode) -> str:
    return f"c{code.verdict.blob.origin.compile_id}"
