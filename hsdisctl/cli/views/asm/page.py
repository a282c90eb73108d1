"""One self-contained web page: source and assembly side by side, explained on hover."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from hsdisctl import data, process
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.compare import Comparison, compare
from hsdisctl.asm.result import Result
from hsdisctl.cli.views.asm import comparison, listing
from hsdisctl.cli.views.asm.origin import origin
from hsdisctl.explain.annotate import annotate
from hsdisctl.java.names import java_name
from hsdisctl.java.sources import SourceFile, Sources
from hsdisctl.render import layout, verdicts
from hsdisctl.render.layout import Row
from hsdisctl.render.text import Part, printable, text_of

_CONTEXT = 3
"""Source lines around those that have code."""
_UNEXPLAINED = ("scope",)


class Html(str):
    """Markup. Any other string is text, and is escaped on its way into an element."""


Content = str | Iterable["Content"]


def element(name: str, *content: Content, **attributes: str) -> Html:
    """`class_` is class, and `data_line` is data-line. Empty attributes are left out."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for key, value in attributes.items()
        if value
    )
    return Html(f"<{name}{settings}>{_markup(content)}</{name}>")


def render(results: Sequence[Result]) -> str:
    compilations = [(each, result) for result in results for each in result.compilations]
    comparisons = compare(*results) if len(results) > 1 else []
    body = [
        *(_comparison(each, results) for each in comparisons),
        *(
            _section(each, result, f"c{number}")
            for number, (each, result) in enumerate(compilations)
        ),
        _glossary(each for each, _ in compilations),
        element("footer", f"Added flags: {process.quote(results[0].flags.all)}"),
    ]
    script = _asset("page.js")
    values = {
        "title": _markup(", ".join(dict.fromkeys(str(each.method) for each, _ in compilations))),
        "style": _asset("page.css"),
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "body": "\n".join(body),
    }
    return data.fill(_asset("page.html"), values)


def _section(compilation: Compilation, result: Result, id_: str) -> Html:
    rows = layout.lay_out(compilation.verdict)
    headings, loops = verdicts.table(compilation.loops, rows, result.sources)
    cells = [
        [element("a", _part(first), href=f"#{id_}-{loop.address:x}"), *map(_part, others)]
        for loop, (first, *others) in loops
    ]
    notes = list(compilation.notes)
    if result.flags.altering:
        notes.append(f"Altered code: made with {process.quote(result.flags.altering)}")
    return element(
        "section",
        element("h1", java_name(compilation.method)),
        element("p", origin(compilation, result), class_="dim"),
        (element("p", note, class_="warning") for note in notes),
        *([_table(headings, cells)] if cells else []),
        *(
            element("p", "".join(map(text_of, line)))
            for line in verdicts.remarks(compilation.verdict, rows, result.sources)
        ),
        element(
            "div",
            element("div", _sources(rows, result.sources), class_="pane source"),
            element("div", _code(rows, result.sources, id_), class_="pane assembly"),
            class_="panes",
        ),
        element("pre", compilation.opto) if compilation.opto else "",
    )


def _comparison(compared: Comparison, results: Sequence[Result]) -> Html:
    styles = {"-": "bad", "+": "good", " ": "dim"}
    cells = [list(map(_part, row)) for row in comparison.loop_changes(compared, results)]
    hunks = [
        element("pre", (element("div", f"{x} {row.text}", class_=styles[x]) for x, row in hunk))
        for hunk in layout.hunks(compared.difference)
    ]
    return element(
        "section",
        element("h1", f"{comparison.title(compared)}, compared"),
        (
            element("p", f"{sign} {comparison.run_name(result)}", class_=styles[sign])
            for sign, result in zip("-+", results, strict=True)
        ),
        element("p", comparison.conclusion(compared)),
        _table(comparison.HEADINGS, cells) if cells else "",
        element("details", element("summary", "The instructions that differ"), hunks)
        if hunks
        else "",
    )


def _sources(rows: Sequence[Row], sources: Sources) -> Iterator[Html]:
    """Of each file, the lines that have code and those around them. The method's own is first."""
    used: dict[SourceFile, set[int]] = {}
    for frame in (frame for row in rows for frame in reversed(row.stack)):
        used.setdefault(sources.of(frame.holder), set()).add(frame.line or 0)
    for file, numbers in used.items():
        yield element("h2", file.name)
        if not file.lines:
            yield element("p", "Not found. Give --source-path.", class_="dim")
        near = {n + step for n in numbers if n for step in range(-_CONTEXT, _CONTEXT + 1)}
        shown = sorted(number for number in near if 0 < number <= len(file.lines))
        for number in shown:
            yield element(
                "div",
                element("span", str(number), class_="number"),
                file.line(number).expandtabs(4),
                class_="row" + " gap" * (number - 1 not in near and number != shown[0]),
                data_lines=_key(file, number) if number in numbers else "",
            )


def _code(rows: Sequence[Row], sources: Sources, id_: str) -> Iterator[Html]:
    hot = [row for row in rows if not row.cold]
    arrows = dict(zip((row.offset for row in hot), listing.gutters(hot), strict=True))
    has_source = dict(zip(arrows, listing.source_changes(hot), strict=True))
    below = arrows[hot[0].offset][0]
    for is_cold, run in layout.runs(rows):
        if not is_cold:
            for row in run:
                above, beside, below = arrows[row.offset]
                if row.loop and row.starts_loop:
                    caption = element("span", verdicts.caption(row.loop), class_="caption")
                    yield element(
                        "div",
                        _margin("", above),
                        caption,
                        class_="row",
                        id=f"{id_}-{row.loop.address:x}",
                    )
                yield _instruction(row, beside, sources, has_source[row.offset])
        elif summary := layout.summary(run):
            yield element(
                "details",
                element("summary", _margin("", below), summary, class_="row"),
                (_instruction(row, below, sources, has_source=False) for row in run),
            )


def _instruction(row: Row, arrows: str, sources: Sources, has_source: bool) -> Html:
    mnemonic, space, operands = row.text.partition(" ")
    jump = "command" if row.instruction.target else ""
    keys = (_key(sources.of(frame.holder), frame.line) for frame in row.stack)
    return element(
        "div",
        _margin(f"{row.offset:x}", arrows),
        element("span", row.label and f"{row.label}:", class_="label command"),
        element(
            "span",
            element("b", mnemonic),
            space,
            element("span", operands, class_=jump),
            class_="text",
        ),
        element(
            "span", verdicts.place(row.stack, sources) if has_source else "", class_="place good"
        ),
        element("span", row.note, class_="note"),
        class_="row" + " hot" * bool(row.loop and row.loop.role == "main"),
        data_lines="|".join(keys),
        data_entries="|".join(entry.title for entry in row.entries if entry.id not in _UNEXPLAINED),
        data_comments="\n".join([f"{row.instruction.address:#x}", *row.instruction.comments]),
    )


def _glossary(compilations: Iterable[Compilation]) -> Html:
    entries = {
        entry.title: entry
        for compilation in compilations
        for found in annotate(compilation.block, compilation.verdict.jdk).values()
        for entry in found
    }
    return element(
        "details",
        element("summary", "Glossary"),
        (
            element(
                "div",
                element("b", title),
                element("p", entry.summary),
                element("p", entry.text, class_="dim"),
                data_entry=title,
            )
            for title, entry in sorted(entries.items())
        ),
        id="glossary",
    )


def _margin(offset: str, arrows: str) -> list[Html]:
    return [element("span", offset, class_="number"), element("span", arrows, class_="command")]


def _table(headings: Sequence[str], rows: Sequence[Sequence[Html]]) -> Html:
    return element(
        "table",
        element("tr", (element("th", heading) for heading in headings)),
        (element("tr", (element("td", cell) for cell in row)) for row in rows),
    )


def _part(part: Part) -> Html:
    return (
        element("span", part) if isinstance(part, str) else element("span", part[0], class_=part[1])
    )


def _key(file: SourceFile, line: int | None) -> str:
    return f"{file.name}:{line}"


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(printable(content))
    return "".join(map(_markup, content))


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
