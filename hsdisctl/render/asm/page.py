"""An answer, or a comparison of two, as one web page."""

from collections.abc import Sequence

from hsdisctl.analysis.loops import Loop
from hsdisctl.asm.compare import Comparison, compare
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.render import html, layout, verdicts, why
from hsdisctl.render.asm import comparison, origin, panes
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row
from hsdisctl.render.text import Part

_FEW = 2
"""A page with more sections than this has an index."""
_STYLES = {"-": "bad", "+": "good", " ": "dim"}


def render(answers: Sequence[Answer]) -> str:
    comparisons = compare(*answers) if len(answers) > 1 else []
    sections = [_comparison(x, answers, f"d{number}") for number, x in enumerate(comparisons)]
    index: list[list[Part | Html]] = [
        [_link(comparison.title(each), f"d{number}"), "compared", comparison.conclusion(each)]
        for number, each in enumerate(comparisons)
    ]
    explained: dict[object, Row] = {}
    for side, answer in zip(("first run, ", "second run, "), answers, strict=False):
        for shown in (each for family in origin.families(answer) for each in family):
            id_ = f"c{len(sections)}"
            rows = origin.rows(shown)
            explained |= {entry.title: row for row in rows for entry in row.entries}
            sections.append(_section(shown, rows, answer, id_))
            code = side * bool(comparisons) + origin.compiler(shown)
            index.append([_link(origin.title(shown), id_), code, _gist(shown)])

    names = list(
        dict.fromkeys(str(x.method) for each in answers for x in each.shown if not x.copy_of)
    )
    typed = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
    body = [
        *([_index(index)] if len(index) > _FEW else []),
        *sections,
        panes.glossary(explained.values()),
        element("footer", origin.setup(answers[0].subject)),
    ]
    return html.document(typed or "Inlined copies", body)


def _index(rows: Sequence[Sequence[Part]]) -> Html:
    cells = ([x if isinstance(x, Html) else html.part(x) for x in row] for row in rows)
    return element(
        "nav",
        element("input", type="search", placeholder="Filter", aria_label="Filter the methods"),
        element("div", html.table(("Method", "Code", "Main loops"), cells)),
        id="index",
    )


def _gist(shown: Shown) -> Part:
    loops = [loop for loop in shown.verdict.loops if loop.role == "main"]
    said = [_loop_gist(loop) for loop in loops]
    text = "; ".join(said[:3]) + "; ..." * (len(said) > 3) or "none" * shown.verdict.is_followed
    if shown.superseded:
        return f"{text} (its callers run their own copies)", "dim"
    return (text, "good") if any(loop.vectors.bits for loop in loops) else text


def _loop_gist(loop: Loop) -> str:
    words = ("scalar" if loop.vectors.bits == 0 else "", verdicts.caption(loop).partition(", ")[2])
    return ", ".join(filter(None, words)) or "unknown"


def _section(shown: Shown, rows: Sequence[Row], answer: Answer, id_: str) -> Html:
    sources = answer.subject.sources
    headings, loops = verdicts.table(shown.verdict.loops, rows, sources)
    cells = [
        [_link(first, f"{id_}-{loop.address:x}"), *map(html.part, others)]
        for loop, (first, *others) in loops
    ]
    return element(
        "section",
        element("h1", origin.title(shown), element("a", "index", href="#index", class_="up")),
        element("p", origin.origin(shown), class_="dim"),
        map(html.paragraph, origin.warnings(shown, answer.subject)),
        html.table(headings, cells) if cells else "",
        map(html.paragraph, verdicts.remarks(shown.verdict, rows, sources)),
        map(html.paragraph, why.costs(shown.why, sources)),
        panes.panes(rows, sources, id_, reasons=shown.why),
        element("pre", shown.opto) if shown.opto else "",
        id=id_,
    )


def _comparison(compared: Comparison, answers: Sequence[Answer], id_: str) -> Html:
    cells = [list(map(html.part, row)) for row in comparison.loop_changes(compared, answers)]
    hunks = [
        element("pre", (element("div", f"{x} {row.text}", class_=_STYLES[x]) for x, row in hunk))
        for hunk in layout.hunks(compared.difference)
    ]
    return element(
        "section",
        element("h1", f"{comparison.title(compared)}, compared"),
        map(html.paragraph, comparison.legend(answers)),
        element("p", comparison.conclusion(compared)),
        html.table(comparison.HEADINGS, cells) if cells else "",
        element("details", element("summary", "The instructions that differ"), hunks)
        if hunks
        else "",
        id=id_,
    )


def _link(text: Part, id_: str) -> Html:
    return element("a", html.part(text), href=f"#{id_}")
