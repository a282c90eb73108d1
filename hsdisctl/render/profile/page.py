"""A profile as one web page: the causes, a flame graph, and the code that they lead to."""

from collections.abc import Iterator, Mapping, Sequence

from hsdisctl.analysis.hot_methods import HotCode, HotMethod
from hsdisctl.explain import glossary
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import java_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Weight
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile
from hsdisctl.render import html, layout
from hsdisctl.render.asm import panes
from hsdisctl.render.asm.source_pane import SourcePane
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row
from hsdisctl.render.profile import answer, content, flame
from hsdisctl.render.profile.destinations import Destinations, section_id
from hsdisctl.render.text import Fragment, text_of

_HOW_TO_CLICK = (
    "Callers are above what they call. Click an underlined frame to go to its code,"
    " and any other to zoom. Shift-click always zooms."
)


def render(profile: Profile, sources: Sources, next_command: str | None) -> Iterator[str]:
    body = _body(profile, sources, next_command)
    return html.document(f"Profile of process {profile.pid}", body, ("page", "profile/page"))


def _body(profile: Profile, sources: Sources, next_command: str | None) -> Iterator[Html]:
    analysed = [(x, x.code, layout.lay_out(x.code.verdict)) for x in profile.methods if x.code]
    listings = [(hot.compilation.method, code, rows) for hot, code, rows in analysed]
    destinations = Destinations(profile, listings, sources)
    callees: panes.Callees = {
        row.instruction.address: section_id(code) for _, code, rows in analysed for row in rows
    }
    yield element("section", _overview(profile, sources, destinations, next_command), id="index")
    for hot, code, rows in analysed:
        yield element(
            "section",
            _summary(profile, hot, code, sources, destinations),
            _panes(profile, code, rows, sources, callees),
            id=section_id(code),
        )
    for method, lines in destinations.lines.items():
        yield _source(profile, method, lines, sources, destinations)
    yield panes.glossary(row for _, _, rows in analysed for row in rows)


def _overview(
    profile: Profile, sources: Sources, destinations: Destinations, next_command: str | None
) -> Iterator[Html]:
    yield element("h1", "Where the time goes")
    yield element("p", content.heading(profile), class_="dim")
    yield from _causes(profile, sources, destinations)
    yield from (element("p", note, class_="warning") for note in content.notes(profile))
    yield element("p", html.search_box("Search the frames and the tables"))
    if profile.samples.total:
        graph = flame.of_stacks(profile.samples.stacks)
        yield flame.markup(graph, profile.samples.total, destinations.of_frame, "flame")
        left_out = f" Only the {flame.MOST_FRAMES:,} widest frames are drawn."
        yield element("p", _HOW_TO_CLICK, left_out * (not graph.is_complete), class_="dim")
    yield element("div", _tables(profile, destinations), class_="tables")
    if any(not each.code for each in profile.methods):
        shown = sum(bool(each.code) for each in profile.methods)
        said = (
            f"This page has the assembly of {shown} of {len(profile.methods):,} compiled methods."
        )
        yield element("p", said, " --top N asks for that of the N hottest.", class_="dim")
    if next_command:
        yield element("p", "Next: ", element("code", next_command, class_="command"), class_="line")


def _causes(profile: Profile, sources: Sources, destinations: Destinations) -> Iterator[Html]:
    if verdict := answer.no_cause(profile):
        yield element("h2", verdict)
    for cause, shown in zip(profile.causes, answer.findings(profile, sources), strict=True):
        heading = element("span", shown.heading)
        yield element(
            "div",
            element(
                "h2",
                element("span", f"{shown.share:.0%} ", class_="bad"),
                _link(heading, destinations.of_line(cause.site) if cause.site else None),
            ),
            element("p", f"{shown.message} {shown.next_step}"),
            (element("p", evidence, class_="dim") for evidence in shown.evidence),
            element("p", element("code", f"hsdisctl explain {shown.id}")),
            class_="cause",
        )


def _tables(profile: Profile, destinations: Destinations) -> Iterator[Html]:
    links = {name: destinations.of_method(method) for method, name in profile.names.items()}
    yield from _linked_table(answer.own_methods(profile), links)
    yield from _linked_table(answer.tiers(profile), {})
    yield from _linked_table(answer.packages(profile), {})
    headings, shares = content.shares(profile)
    cells = [_cells(row) for row in shares]
    for row, hot in zip(cells, content.shown_methods(profile), strict=False):
        source = destinations.of_source(hot.compilation.method)
        row[-1] = _link(row[-1], section_id(hot.code) if hot.code else source)
    yield html.table(headings, cells)
    yield from _linked_table(content.inlined(profile), links)


def _linked_table(table: content.Table, links: Mapping[str, str | None]) -> Iterator[Html]:
    headings, rows = table
    cells = [
        [_link(cell, links.get(text_of(x))) for cell, x in zip(_cells(row), row, strict=True)]
        for row in rows
    ]
    if cells:
        yield html.table(headings, cells)


def _summary(
    profile: Profile, hot: HotMethod, code: HotCode, sources: Sources, destinations: Destinations
) -> Iterator[Html]:
    yield _title(hot.compilation.method)
    share = f"{profile.share(hot.weight):.1%} of the samples, {content.compiler(hot.compilation)}."
    yield element("p", share, class_="dim")
    yield element("p", content.other_compilations(profile, hot, code) or "")
    inlining = flame.of_inlining(profile.samples.stacks, code.verdict.blob.origin.compile_id)
    if profile.samples.has_all_positions and inlining.boxes[1:]:
        yield flame.markup(inlining, profile.samples.total, destinations.of_frame)
    headings, loops = content.loops(profile, code, sources)
    cells = {loop.address: _cells(row) for loop, row in loops}
    for address, row in cells.items():
        row[1] = _link(row[1], f"{section_id(code)}-{address:x}")
    if cells:
        yield html.table(headings, cells.values())
    yield from map(html.paragraph, content.remarks(profile, code))
    if code.hottest:
        yield from _hottest(profile, code)


def _panes(
    profile: Profile,
    code: HotCode,
    rows: Sequence[Row],
    sources: Sources,
    callees: panes.Callees,
) -> Html:
    shares = {address: profile.share(samples) for address, samples in code.sampled.weights.items()}
    heat = panes.Heat(shares, bool(profile.samples.has_all_positions))
    return panes.panes(rows, sources, section_id(code), callees, heat)


def _source(
    profile: Profile,
    method: Method,
    lines: Mapping[Frame, Weight],
    sources: Sources,
    destinations: Destinations,
) -> Html:
    id_ = destinations.of_source(method) or ""
    pane = SourcePane(sources, id_)
    pane.add(lines)
    pane.add_heat(((frame,), profile.share(n)) for frame, n in lines.items() if frame.line)
    said = f"{profile.share(sum(lines.values())):.1%} of the samples, with all that it calls."
    if unplaced := sum(weight for frame, weight in lines.items() if not frame.line):
        said += f" For {profile.share(unplaced):.1%} the line is not known."
    code = destinations.of_method(method)
    assembly = _link(element("span", " Go to its assembly."), code) if code != id_ else ""
    summary = element("p", said, assembly, class_="dim")
    return element("section", _title(method), summary, pane.markup(), id=id_)


def _title(method: Method) -> Html:
    top = element("a", "top", href="#index", class_="up")
    return element("h1", html.method_name(java_name(method)), top)


def _hottest(profile: Profile, code: HotCode) -> Iterator[Html]:
    """Each leads to its place in the code, which may be thousands of lines long."""
    rows = []
    for each in code.hottest:
        share = content.percent(profile.share(each.weight))
        ways_in = [each.before.text if each.before else "", "a jump" * each.is_jump_target]
        row = _cells([share, each.instruction.text, ", or ".join(filter(None, ways_in))])
        anchor = panes.anchor(section_id(code), each.instruction.address)
        row[1] = element("a", row[1], href=f"#{anchor}")
        rows.append(row)
    yield html.table([" Share", "Hottest instruction", "After"], rows)
    yield element("p", glossary.entry("skid").summary, class_="dim")


def _cells(row: Sequence[Fragment]) -> list[Html]:
    """The first is a percentage, and gets a bar of that length."""
    share = text_of(row[0]).strip()
    bar = element("span", class_="bar", style=f"width:{share}")
    return [element("span", bar, share), *map(html.method_name, row[1:])]


def _link(text: Html, id_: str | None) -> Html:
    return element("a", text, href=f"#{id_}") if id_ else text
