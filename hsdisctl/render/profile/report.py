"""A profile as text: causes, then the user's methods and the totals, then the hot code."""

from collections.abc import Iterator

from hsdisctl.analysis.hot_methods import HotCode, HotMethod
from hsdisctl.explain import glossary
from hsdisctl.model.java.sources import Sources
from hsdisctl.profile.model import Profile
from hsdisctl.render import hot_instructions
from hsdisctl.render.profile import answer, benchmarks, content
from hsdisctl.render.text import Line, paragraph, table, wrapped

_MOST_INSTRUCTIONS = 3
_UNDER_HEADING = " " * 6


def lines(
    profile: Profile,
    sources: Sources,
    next_command: str | None,
    is_brief: bool,
    explains_skid: bool = True,
) -> Iterator[Line]:
    yield [(content.heading(profile), "bold")]
    if dead_work := benchmarks.dead_work(profile, sources):
        yield []
        for line in wrapped(dead_work, 0):
            yield [(line, "bad")]
    yield from _causes(profile, sources)
    notes = list(content.notes(profile))
    yield from [[]] * bool(notes)
    for note in notes:
        yield [("note: ", "warning"), note]
    # A benchmark is one thing at work, so it needs no totals to find its way.
    totals = () if profile.benchmark else (answer.own_methods, answer.tiers, answer.packages)
    tables = (*totals, content.shares, content.inlined)
    for headings, rows in (each(profile) for each in tables):
        if rows:
            yield []
            yield from table(headings, rows)
    analysed = [] if is_brief else [(each, each.code) for each in profile.methods if each.code]
    for method, code in analysed:
        yield []
        yield from _method(profile, method, code, sources)
    if explains_skid and any(code.hottest for _, code in analysed):
        yield []
        yield [(f"Skid: {glossary.entry('skid').summary}", "dim")]
    if next_command:
        yield []
        yield ["Next: ", (next_command, "command")]


def _causes(profile: Profile, sources: Sources) -> Iterator[Line]:
    if verdict := answer.no_cause(profile):
        yield []
        yield [(verdict, "bold")]
    for cause in answer.findings(profile, sources):
        yield []
        yield [(f"{cause.share:4.0%}  ", "warning"), (cause.heading, "bold")]
        yield from paragraph(f"{cause.message} {cause.next_step}", _UNDER_HEADING)
        for evidence in cause.evidence:
            yield [_UNDER_HEADING, (evidence, "dim")]
        yield [_UNDER_HEADING, (f"hsdisctl explain {cause.id}", "command")]


def _method(profile: Profile, method: HotMethod, code: HotCode, sources: Sources) -> Iterator[Line]:
    yield [
        (f"{profile.share(method.weight):.1%}  ", "warning"),
        (content.title(method.compilation.method), "bold"),
        (f"  {content.compiler(method.compilation)}", "dim"),
    ]
    if others := content.other_compilations(profile, method, code):
        yield [f"  {others}"]
    headings, loops = content.loops(profile, code, sources)
    if loops:
        yield from (["  ", *line] for line in table(headings, [row for _, row in loops]))
    yield from (line and ["  ", *line] for line in content.remarks(profile, code))
    if code.hottest:
        yield []
        yield ["  ", ("Hottest instructions", "bold")]
    for hotspot in code.hottest[:_MOST_INSTRUCTIONS]:
        yield from hot_instructions.lines(hotspot, f"{profile.share(hotspot.weight):.1%}")
