"""Source and assembly side by side on a page, each leading to the other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from hsdisctl.analysis.decisions.why import Why
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import short_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Frame
from hsdisctl.render import html, layout, verdicts
from hsdisctl.render.asm import listing
from hsdisctl.render.asm.source_pane import SourcePane
from hsdisctl.render.html import Html, element
from hsdisctl.render.layout import Row

_UNEXPLAINED = ("scope", "bytecode")

Callees = Mapping[int | str, str]
"""The ids of the page's sections, by the address or the name that a call has."""


class Heat(Struct, frozen=True):
    shares: Mapping[int, float]
    """Of the time, from 0 to 1, by an instruction's address."""
    has_lines: bool
    """Whether every instruction has its source. If not, a line's share would be mere chance."""


def panes(
    rows: Sequence[Row],
    sources: Sources,
    id_: str,
    callees: Callees,
    heat: Heat | None = None,
    reasons: Why | None = None,
) -> Html:
    """A loop's head has the id `ID-ADDRESS`, and an instruction has `anchor`."""
    source = SourcePane(sources, id_)
    source.add(frame for row in rows for frame in reversed(row.stack))
    if heat and heat.has_lines:
        sampled = (row for row in rows if row.instruction.address in heat.shares)
        source.add_heat((row.stack, heat.shares[row.instruction.address]) for row in sampled)
    if reasons:
        source.add_reasons(reasons, [row.stack for row in rows])
    # The assembly is made first, since it hands out the tints.
    assembly = _AssemblyPane(rows, sources, source, id_, callees, heat).markup()
    return element("div", source.markup(), assembly, class_="panes")


def anchor(id_: str, address: int) -> str:
    return f"{id_}-at-{address:x}"


def callee_ids(sections: Iterable[tuple[Method, str]]) -> Callees:
    """The first section of each method, by its name in a call, unless several have that name."""
    named: dict[str, dict[Method, str]] = defaultdict(dict)
    for method, id_ in sections:
        named[short_name(method)].setdefault(method, id_)
    return {name: id_ for name, ids in named.items() if len(ids) == 1 for id_ in ids.values()}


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


class _AssemblyPane:
    def __init__(
        self,
        rows: Sequence[Row],
        sources: Sources,
        source: SourcePane,
        id_: str,
        callees: Callees,
        heat: Heat | None,
    ) -> None:
        self._sources, self._source, self._id = sources, source, id_
        self._callees, self._heat = callees, heat
        self._shares = heat.shares if heat else {}
        self._most = max(self._shares.values(), default=0)
        self._runs = [
            (is_cold, run)
            for is_cold, run in layout.runs(rows)
            if not is_cold or layout.summary(run) or self._is_sampled(run)
        ]
        shown = [row for _, run in self._runs for row in run]
        self._first_at = {row.instruction.address: row for row in reversed(shown)}

    def markup(self) -> Html:
        return element(
            "div",
            element("div", self._rows(), class_="pane assembly", tabindex="0"),
            element("div", class_="strip", title="Where the samples are") if self._most else "",
            element(
                "aside",
                element("p", "Click a row, or use the arrow keys, to find it on the other side."),
                class_="tip",
            ),
            class_="right",
        )

    def _rows(self) -> Iterator[Html]:
        usual = [row for is_cold, run in self._runs if not is_cold for row in run]
        gutters, has_source = listing.gutters(usual), listing.source_changes(usual)
        below = next(listing.gutters(usual))[0] if usual else ""
        for is_cold, run in self._runs:
            if is_cold:
                yield self._folded(run, below)
                continue
            for row in run:
                above, beside, below = next(gutters)
                if row.loop and row.starts_loop:
                    caption = element("span", verdicts.caption(row.loop), class_="caption")
                    id_ = f"{self._id}-{row.loop.address:x}"
                    yield element("div", self._margin(None, above), caption, class_="row", id=id_)
                yield self._instruction(row, beside, next(has_source))

    def _folded(self, run: Sequence[Row], arrows: str) -> Html:
        summary = layout.summary(run) or "padding"
        return element(
            "details",
            element("summary", self._margin(None, arrows), summary, class_="row"),
            (self._instruction(row, arrows, has_source=False) for row in run),
            open="open" * self._is_sampled(run),
        )

    def _is_sampled(self, run: Sequence[Row]) -> bool:
        return any(row.instruction.address in self._shares for row in run)

    def _margin(self, row: Row | None, arrows: str) -> Iterator[Html]:
        if self._heat:
            yield html.heat(self._shares.get(row.instruction.address, 0) if row else 0, self._most)
        yield element("span", f"{row.offset:x}" if row else "", class_="number")
        yield element("span", arrows, class_="command")

    def _instruction(self, row: Row, arrows: str, has_source: bool) -> Html:
        address = row.instruction.address
        mnemonic, _, padded = row.text.partition(" ")
        operands = padded.lstrip()
        space = row.text.removeprefix(mnemonic).removesuffix(operands)
        target = html.link(operands, self._destination(row))
        is_tinted = not row.cold and (not self._heat or self._heat.has_lines)
        entries = (entry.title for entry in row.entries if entry.id not in _UNEXPLAINED)
        return element(
            "div",
            self._margin(row, arrows),
            element("span", row.label and f"{row.label}:", class_="label"),
            element("span", element("b", mnemonic), space, target, class_="text"),
            element("span", self._place(row) if has_source else "", class_="place"),
            element("span", row.note, class_="note") if row.note else "",
            class_="row" + " hot" * bool(row.loop and row.loop.role == "main"),
            id=anchor(self._id, address) if self._first_at[address] is row else "",
            data_lines=" ".join(map(self._source.key, row.stack)),
            data_stack="\n".join(map(self._frame, row.stack)),
            data_entry_title=next(entries, ""),
            data_tint=self._source.tint(row.stack) if is_tinted else "",
        )

    def _destination(self, row: Row) -> str | None:
        target = row.instruction.target
        if target is not None and target in self._first_at:
            return anchor(self._id, target)
        name = row.text.partition(" <")[2].removesuffix(">")
        return self._callees.get(target or name) or self._callees.get(name)

    def _place(self, row: Row) -> str:
        """`:12` within the compiled method's own file."""
        file, own = (self._sources.of(row.stack[end].method.holder) for end in (0, -1))
        line = row.stack[0].line
        return f":{line}" if line and file == own else verdicts.place(row.stack, self._sources)

    @staticmethod
    def _frame(frame: Frame) -> str:
        return short_name(frame.method) + (f":{frame.line}" if frame.line else "")
