"""An answer, or a comparison of two, as one web page."""

from collections.abc import Iterable, Iterator, Sequence

from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm.compare import Comparison, compare
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.render import html, verdicts, why
from hsdisctl.render.asm import callees, comparison, origin, panes
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row, labels_of
from hsdisctl.render.text import Fragment, Line

_FEW = 2
"""A page with more sections than this has an index."""


def render(answers: Sequence[Answer]) -> Iterator[str]:
    """In pieces, since a page of many methods is large."""
    meant = (method for each in answers for x in each.shown for method in x.copy_of or [x.method])
    names = list(dict.fromkeys(map(str, meant)))
    return html.document(verdicts.few(names), _body(answers))


def _body(answers: Sequence[Answer]) -> Iterator[Html]:
    comparisons = compare(*answers) if len(answers) > 1 else []
    sides = ("first (-), ", "second (+), ") if len(answers) > 1 else ("",)
    code = [
        (shown, answer, side)
        for side, answer in zip(sides, answers, strict=True)
        for family in origin.families(answer)
        for shown in family
    ]
    index: list[list[Fragment | Html]] = [
        [_link(comparison.title(each), f"d{number}"), "compared", comparison.conclusion(each)]
        for number, each in enumerate(comparisons)
    ]
    index += (
        [_link(origin.title(shown), f"c{number}"), side + origin.compiler(shown), _gist(shown)]
        for number, (shown, _, side) in enumerate(code)
    )
    if len(index) > _FEW:
        yield _index(index)
    yield from (_comparison(each, answers, f"d{number}") for number, each in enumerate(comparisons))
    links = {
        side: panes.callee_ids(
            (shown.method, f"c{number}")
            for number, (shown, _, its_side) in enumerate(code)
            if its_side == side and not shown.verdict.blob.origin.osr
        )
        for side in sides
    }
    explained: dict[str, Row] = {}
    for number, (shown, answer, side) in enumerate(code):
        rows = origin.rows(shown)
        explained |= {entry.title: row for row in rows for entry in row.entries}
        yield _section(shown, rows, answer, side, f"c{number}", links[side])
    yield panes.glossary(explained.values())
    yield element("footer", origin.setup(answers[0].subject))


def _index(rows: Sequence[Sequence[Fragment]]) -> Html:
    cells = [[x if isinstance(x, Html) else html.part(x) for x in row] for row in rows]
    return element(
        "nav",
        html.search_box("Filter the methods"),
        element("div", html.table(("Method", "Code", "Main loops"), cells)),
        id="index",
    )


def _gist(shown: Shown) -> Fragment:
    loops = [loop for loop in shown.verdict.loops if loop.role == "main"]
    said = [_loop_gist(loop) for loop in loops]
    text = verdicts.few(said, "; ") or "none" * shown.verdict.is_followed
    if shown.superseded:
        return f"{text} (its callers run their own copies)", "dim"
    return (text, "good") if any(loop.vectors.bits for loop in loops) else text


def _loop_gist(loop: Loop) -> str:
    scalar = ["scalar"] if loop.vectors.bits == 0 else []
    return ", ".join(scalar + verdicts.traits(loop)) or "unknown"


def _section(
    shown: Shown, rows: Sequence[Row], answer: Answer, side: str, id_: str, links: panes.Callees
) -> Html:
    sources = answer.subject.sources
    labels = labels_of(shown.verdict)
    headings, loops = verdicts.table(shown.verdict.loops, labels, sources)
    cells = [
        [_link(first, f"{id_}-{loop.address:x}"), *map(html.part, others)]
        for loop, (first, *others) in loops
    ]
    calls = list(callees.lines(shown, sources, {id(each.verdict) for each in answer.shown}))
    up = element("a", "index", href="#index", class_="up")
    return element(
        "section",
        element("h1", html.method_name(origin.title(shown)), up),
        element("p", side + origin.origin(shown), class_="dim"),
        map(html.paragraph, origin.warnings(shown, answer.subject)),
        html.table(headings, cells),
        map(html.paragraph, verdicts.remarks(shown.verdict, labels)),
        map(html.paragraph, why.costs(shown.why, sources)),
        _preformatted(calls[1:]),  # the first is blank
        panes.panes(rows, sources, id_, links, reasons=shown.why),
        element("pre", shown.opto) if shown.opto else "",
        id=id_,
    )


def _preformatted(lines: Iterable[Line]) -> Html | str:
    rows = [element("div", map(html.part, line or [" "])) for line in lines]
    return element("pre", rows) if rows else ""


def _comparison(compared: Comparison, answers: Sequence[Answer], id_: str) -> Html:
    cells = [list(map(html.part, row)) for row in comparison.loop_changes(compared, answers)]
    hunks = _preformatted(comparison.hunks(compared, answers[-1].subject.sources))
    return element(
        "section",
        element("h1", f"{comparison.title(compared)}, compared"),
        map(html.paragraph, comparison.legend(answers)),
        map(html.paragraph, comparison.notes(compared)),
        element("p", comparison.conclusion(compared)),
        html.table(comparison.HEADINGS, cells),
        hunks and element("details", element("summary", "The instructions that differ"), hunks),
        id=id_,
    )


def _link(text: Fragment, id_: str) -> Html:
    return element("a", html.method_name(text), href=f"#{id_}")
