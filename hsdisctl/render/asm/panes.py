"""Source and assembly side by side on a page, explained on hover."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from hsdisctl.analysis.decisions.why import Why
from hsdisctl.model.java.sources import SourceFile, Sources
from hsdisctl.render import layout, verdicts, why
from hsdisctl.render.asm import listing
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row

_CONTEXT = 3
"""Source lines around those that have code."""
_MOST_NOTES = 3
_UNEXPLAINED = ("scope",)


class Heat(Struct, frozen=True):
    shares: Mapping[int, float]
    """Of the time, from 0 to 1, by an instruction's address."""
    has_lines: bool
    """Whether every instruction has its source. If not, a line's share would be mere chance."""


def panes(
    rows: Sequence[Row],
    sources: Sources,
    id_: str,
    heat: Heat | None = None,
    reasons: Why | None = None,
) -> Html:
    """A loop's head has the id `ID-ADDRESS`, and an instruction with heat `ID-at-ADDRESS`."""
    return element(
        "div",
        element("div", _sources(rows, sources, heat, reasons), class_="pane source"),
        element("div", _code(rows, sources, id_, heat), class_="pane assembly"),
        class_="panes",
    )


def glossary(rows: Iterable[Row]) -> Html:
    entries = {entry.title: entry for row in rows for entry in row.entries}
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


def _sources(
    rows: Sequence[Row], sources: Sources, heat: Heat | None, reasons: Why | None
) -> Iterator[Html]:
    """Of each file, the lines that have code and those around them. The method's own is first."""
    used: dict[SourceFile, set[int]] = {}
    for frame in (frame for row in rows for frame in reversed(row.stack)):
        used.setdefault(sources.of(frame.method.holder), set()).add(frame.line or 0)
    below = _below_lines(rows, sources, reasons, used) if reasons else {}
    shares = _line_shares(rows, sources, heat) if heat and heat.has_lines else {}
    most = max(shares.values(), default=0)
    if reasons:
        yield element("label", element("input", type="checkbox"), " bytecode", class_="switch")
    hottest_first = (file for file, _ in sorted(shares, key=lambda place: -shares[place]))
    for file in (
        each for each in dict.fromkeys([*list(used)[:1], *hottest_first, *used]) if each.lines
    ):
        numbers = used[file]
        yield element("h2", file.name)
        near = {n + step for n in numbers if n for step in range(-_CONTEXT, _CONTEXT + 1)}
        shown = sorted(number for number in near if 0 < number <= len(file.lines))
        for number in shown:
            yield element(
                "div",
                _heat(shares.get((file, number), 0), most) if shares else "",
                element("span", str(number), class_="number"),
                file.line(number).expandtabs(4),
                class_="row" + " gap" * (number - 1 not in near and number != shown[0]),
                data_lines=_key(file, number) if number in numbers else "",
            )
            yield from below.get(_key(file, number), ())
    if missing := ", ".join(file.name for file in used if not file.lines):
        yield element("p", f"Not found: {missing}. Give --source-path.", class_="dim")


def _line_shares(
    rows: Sequence[Row], sources: Sources, heat: Heat
) -> dict[tuple[SourceFile, int | None], float]:
    """With what was inlined at each line, so that nothing is lost with a file that is missing."""
    shares: dict[tuple[SourceFile, int | None], float] = defaultdict(float)
    for row in (row for row in rows if row.instruction.address in heat.shares):
        for place in dict.fromkeys((sources.of(x.method.holder), x.line) for x in row.stack):
            shares[place] += heat.shares[row.instruction.address]
    return shares


def _below_lines(
    rows: Sequence[Row], sources: Sources, reasons: Why, used: dict[SourceFile, set[int]]
) -> dict[str, list[Html]]:
    """The compiler's decisions on each source line, and its bytecode. Adds the lines to `used`."""
    below: dict[str, list[Html]] = defaultdict(list)
    harmless: dict[str, list[Html]] = defaultdict(list)
    for note in why.notes(reasons):
        frames = (
            (sources.of(x.method.holder), x.line) for x in reasons.places.with_lines(note.place)
        )
        if found := next(((file, line) for file, line in frames if file.lines and line), None):
            used.setdefault(found[0], set()).add(found[1])
            label = element("b", note.label, class_="warning" * note.costs)
            said = element("div", label, " ", note.text, class_="why")
            (below if note.costs else harmless)[_key(*found)].append(said)
    for key, repeated in harmless.items():
        notes = list(dict.fromkeys(repeated))
        summary = element(
            "summary", f"{len(notes)} decisions that cost nothing on the hot path", class_="why"
        )
        below[key] += notes if len(notes) <= _MOST_NOTES else [element("details", summary, notes)]
    stacks = {
        _key(sources.of(x.stack[0].method.holder), x.stack[0].line): x.stack
        for x in rows
        if x.stack
    }
    for key, stack in stacks.items():
        if code := listing.bytecodes(stack, reasons.places):
            below[key].append(element("div", (element("div", x) for x in code), class_="bytecode"))
    return {key: list(dict.fromkeys(found)) for key, found in below.items()}


def _code(rows: Sequence[Row], sources: Sources, id_: str, heat: Heat | None) -> Iterator[Html]:
    shares = heat.shares if heat else {}
    most = max(shares.values(), default=0)

    def margin(row: Row | None, arrows: str) -> list[Html]:
        address = row.instruction.address if row else 0
        anchor = f"{id_}-at-{address:x}" if address in shares else ""
        return [
            *([_heat(shares.get(address, 0), most, anchor)] if heat else []),
            element("span", f"{row.offset:x}" if row else "", class_="number"),
            element("span", arrows, class_="command"),
        ]

    usual = [row for row in rows if not row.cold]
    gutters, has_source = listing.gutters(usual), listing.source_changes(usual)
    below = next(listing.gutters(usual))[0] if usual else ""
    for is_cold, run in layout.runs(rows):
        if not is_cold:
            for row in run:
                above, beside, below = next(gutters)
                if row.loop and row.starts_loop:
                    caption = element("span", verdicts.caption(row.loop), class_="caption")
                    anchor = f"{id_}-{row.loop.address:x}"
                    yield element("div", margin(None, above), caption, class_="row", id=anchor)
                yield _instruction(row, margin(row, beside), sources, next(has_source))
        elif summary := layout.summary(run):
            yield element(
                "details",
                element("summary", margin(None, below), summary, class_="row"),
                (_instruction(row, margin(row, below), sources, has_source=False) for row in run),
                open="open" * any(row.instruction.address in shares for row in run),
            )


def _instruction(row: Row, margin: list[Html], sources: Sources, has_source: bool) -> Html:
    mnemonic, space, operands = row.text.partition(" ")
    jump = "command" if row.instruction.target else ""
    keys = (_key(sources.of(frame.method.holder), frame.line) for frame in row.stack)
    place = verdicts.place(row.stack, sources) if has_source else ""
    spans = (element("b", mnemonic), space, element("span", operands, class_=jump))
    return element(
        "div",
        margin,
        element("span", row.label and f"{row.label}:", class_="label command"),
        element("span", spans, class_="text"),
        element("span", place, class_="place good"),
        element("span", row.note, class_="note"),
        class_="row" + " hot" * bool(row.loop and row.loop.role == "main"),
        data_lines="|".join(keys),
        data_entries="|".join(entry.title for entry in row.entries if entry.id not in _UNEXPLAINED),
        data_comments="\n".join([f"{row.instruction.address:#x}", *row.instruction.comments]),
    )


def _heat(share: float, most: float, id_: str = "") -> Html:
    """The pane's hottest has the full colour, however small its share."""
    text, style = (f"{share:.2%}", f"--heat:{share / most:.2f}") if share else ("", "")
    return element("span", text, class_="heat", style=style, id=id_)


def _key(file: SourceFile, line: int | None) -> str:
    """Two packages may have files of one name."""
    return f"{file.name}:{len(file.lines)}:{line}"
