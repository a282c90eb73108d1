"""A profile as one web page: the causes, a flame graph, and the code that they lead to."""

from collections.abc import Iterator, Mapping, Sequence

from hsdisctl.analysis.hot_methods import HotCode, HotMethod
from hsdisctl.explain import glossary
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Weight
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile
from hsdisctl.render import html
from hsdisctl.render.asm import panes
from hsdisctl.render.asm.source_pane import SourcePane
from hsdisctl.render.html import Html, element
from hsdisctl.render.profile import answer, benchmarks, content, flame
from hsdisctl.render.profile.destinations import Destinations
from hsdisctl.render.text import Fragment, text_of

_SEARCH = "Search the frames and the tables"
_HOW_TO_CLICK = (
    "Callers are above what they call. Click an underlined frame to go to its code,"
    " and any other to zoom. Shift-click always zooms."
)


def render(
    profiles: Sequence[Profile], sources: Sources, target: Sequence[str] | None
) -> Iterator[str]:
    """`target` says which JVM or program a suggested command is for."""
    subject = "a JMH run" if profiles[0].benchmark else f"process {profiles[0].pid}"
    body = _body(profiles, sources, target)
    return html.document(f"Profile of {subject}", body, ("page", "profile/page"))


def _body(
    profiles: Sequence[Profile], sources: Sources, target: Sequence[str] | None
) -> Iterator[Html]:
    parts = [
        Destinations(profile, sources, _benchmark_id(number) if profile.benchmark else "")
        for number, profile in enumerate(profiles)
    ]
    index = [element("h1", "Where the time goes"), *_side_by_side(profiles, sources)]
    yield element("section", index, (_overview(each, target) for each in parts), id="index")
    for each in parts:
        yield from _code_sections(each)
    yield panes.glossary(row for each in parts for _, _, rows in each.listings for row in rows)


def _benchmark_id(number: int) -> str:
    return f"b{number}"


def _side_by_side(profiles: Sequence[Profile], sources: Sources) -> Iterator[Html]:
    if profiles[0].benchmark:
        headings, rows = benchmarks.table(profiles, sources)
        cells = [list(map(html.method_name, row)) for row in rows]
        for number, row in enumerate(cells):
            row[0] = html.link(row[0], _benchmark_id(number))
        yield element("p", benchmarks.heading(profiles), class_="dim")
        yield html.table(headings, cells)
        yield element("p", html.search_box(_SEARCH))


def _code_sections(destinations: Destinations) -> Iterator[Html]:
    profile, listings = destinations.profile, destinations.listings
    callees: panes.Callees = {
        row.instruction.address: destinations.of_code(code)
        for _, code, rows in listings
        for row in rows
    }
    for hot, code, rows in listings:
        id_ = destinations.of_code(code)
        shares = {address: profile.share(n) for address, n in code.sampled.weights.items()}
        heat = panes.Heat(shares, bool(profile.samples.has_all_positions))
        both = panes.panes(rows, destinations.sources, id_, callees, heat)
        yield element("section", _summary(hot, code, destinations), both, id=id_)
    for method, lines in destinations.lines.items():
        yield _source(method, lines, destinations)


def _overview(destinations: Destinations, target: Sequence[str] | None) -> Iterator[Html]:
    profile, sources = destinations.profile, destinations.sources
    if profile.benchmark:
        yield element("h1", profile.benchmark.label, id=destinations.prefix)
    yield element("p", content.heading(profile), class_="dim")
    if dead_work := benchmarks.dead_work(profile, sources):
        yield element("div", element("p", dead_work), class_="cause")
    yield from _causes(profile, sources, destinations)
    yield from (element("p", note, class_="warning") for note in content.notes(profile))
    if not profile.benchmark:
        yield element("p", html.search_box(_SEARCH))
    if profile.samples.total:
        graph = flame.of_stacks(profile.samples.stacks)
        id_ = f"{destinations.prefix}flame"
        yield flame.markup(graph, profile.samples.total, destinations.of_frame, id_)
        left_out = f" Only the {flame.MOST_FRAMES:,} widest frames are drawn."
        yield element("p", _HOW_TO_CLICK, left_out * (not graph.is_complete), class_="dim")
    yield element("div", _tables(profile, destinations), class_="tables")
    shown, compiled = len(destinations.listings), len(profile.methods)
    if shown < compiled:
        said = f"This page has the assembly of {shown} of {compiled:,} compiled methods."
        yield element("p", said, " --top N asks for that of the N hottest.", class_="dim")
    if target and (next_command := answer.next_command(profile, target)):
        yield element("p", "Next: ", element("code", next_command, class_="command"), class_="line")


def _causes(profile: Profile, sources: Sources, destinations: Destinations) -> Iterator[Html]:
    if verdict := answer.no_cause(profile):
        yield element("h2", verdict)
    for cause, shown in zip(profile.causes, answer.findings(profile, sources), strict=True):
        line = destinations.of_line(cause.site) if cause.site else None
        heading = html.link(element("span", shown.heading), line)
        yield element(
            "div",
            element("h2", element("span", f"{shown.share:.0%} ", class_="bad"), heading),
            element("p", f"{shown.message} {shown.next_step}"),
            (element("p", evidence, class_="dim") for evidence in shown.evidence),
            element("p", element("code", f"hsdisctl explain {shown.id}")),
            class_="cause",
        )


def _tables(profile: Profile, destinations: Destinations) -> Iterator[Html]:
    links = {name: destinations.of_method(method) for method, name in profile.names.items()}
    yield _linked_table(answer.own_methods(profile), links)
    yield _linked_table(answer.tiers(profile), {})
    yield _linked_table(answer.packages(profile), {})
    headings, shares = content.shares(profile)
    cells = [_cells(row) for row in shares]
    for row, hot in zip(cells, content.shown_methods(profile), strict=False):
        source = destinations.of_source(hot.compilation.method)
        row[-1] = html.link(row[-1], destinations.of_code(hot.code) if hot.code else source)
    yield html.table(headings, cells)
    yield _linked_table(content.inlined(profile), links)


def _linked_table(table: content.Table, links: Mapping[str, str | None]) -> Html:
    headings, rows = table
    cells = [
        [html.link(cell, links.get(text_of(x))) for cell, x in zip(_cells(row), row, strict=True)]
        for row in rows
    ]
    return html.table(headings, cells)


def _summary(hot: HotMethod, code: HotCode, destinations: Destinations) -> Iterator[Html]:
    profile = destinations.profile
    yield _title(hot.compilation.method, profile)
    share = f"{profile.share(hot.weight):.1%} of the samples, {content.compiler(hot.compilation)}."
    yield element("p", share, class_="dim")
    yield element("p", content.other_compilations(profile, hot, code) or "")
    inlining = flame.of_inlining(profile.samples.stacks, code.verdict.blob.origin.compile_id)
    if profile.samples.has_all_positions and inlining.boxes[1:]:
        yield flame.markup(inlining, profile.samples.total, destinations.of_frame)
    headings, loops = content.loops(profile, code, destinations.sources)
    cells = {loop.address: _cells(row) for loop, row in loops}
    for address, row in cells.items():
        row[1] = html.link(row[1], f"{destinations.of_code(code)}-{address:x}")
    yield html.table(headings, cells.values())
    yield from map(html.paragraph, content.remarks(profile, code))
    if code.hottest:
        yield from _hottest(profile, code, destinations.of_code(code))


def _source(method: Method, lines: Mapping[Frame, Weight], destinations: Destinations) -> Html:
    profile, id_ = destinations.profile, destinations.of_source(method) or ""
    pane = SourcePane(destinations.sources, id_)
    pane.add(lines)
    pane.add_heat(((frame,), profile.share(n)) for frame, n in lines.items() if frame.line)
    said = f"{profile.share(sum(lines.values())):.1%} of the samples, with all that it calls."
    if unplaced := sum(weight for frame, weight in lines.items() if not frame.line):
        said += f" For {profile.share(unplaced):.1%} the line is not known."
    code = destinations.of_method(method)
    assembly = html.link(element("span", " Go to its assembly."), code) if code != id_ else ""
    summary = element("p", said, assembly, class_="dim")
    return element("section", _title(method, profile), summary, pane.markup(), id=id_)


def _title(method: Method, profile: Profile) -> Html:
    top = element("a", "top", href="#index", class_="up")
    benchmark = profile.benchmark
    label = element("span", f" {benchmark.label}", class_="dim") if benchmark else ""
    return element("h1", html.method_name(content.title(method)), label, top)


def _hottest(profile: Profile, code: HotCode, section: str) -> Iterator[Html]:
    """Each leads to its place in the code, which may be thousands of lines long."""
    rows = []
    for each in code.hottest:
        (share,) = content.percents(profile, each.weight)
        ways_in = [each.before.text if each.before else "", "a jump" * each.is_jump_target]
        row = _cells([share, each.instruction.text, ", or ".join(filter(None, ways_in))])
        row[1] = html.link(row[1], panes.anchor(section, each.instruction.address))
        rows.append(row)
    yield html.table([" Share", "Hottest instruction", "After"], rows)
    yield element("p", glossary.entry("skid").summary, class_="dim")


def _cells(row: Sequence[Fragment]) -> list[Html]:
    """The first is a percentage, and gets a bar of that length."""
    share = text_of(row[0]).strip()
    bar = element("span", class_="bar", style=f"width:{share}")
    return [element("span", bar, share), *map(html.method_name, row[1:])]
