"""The source on a page, method by method, with heat and the compiler's decisions at its lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hsdisctl.analysis.decisions.why import Why
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import CONSTRUCTOR, java_name
from hsdisctl.model.java.sources import SourceFile, Sources
from hsdisctl.model.samples import totals
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.render import html, why
from hsdisctl.render.asm import listing
from hsdisctl.render.html import Html, element

_CONTEXT = 3
"""Source lines around those that have code."""
_LONGEST_METHOD = 300
"""How far above a line its method's declaration is looked for."""
_MOST_NOTES = 3
_TINTS = 6

_Place = tuple[SourceFile, int]


def anchor(id_: str, line: int, file_number: int = 0) -> str:
    """A pane numbers its files, since two packages may have files of one name."""
    return f"{id_}-line-{file_number}-{line}"


class SourcePane:
    """Each line that has code is shown once, under the first method that claims it."""

    def __init__(self, sources: Sources, id_: str) -> None:
        self._sources, self._id = sources, id_
        self._files: dict[SourceFile, int] = {}
        self._methods: dict[str, list[Frame]] = {}
        self._claimed: set[_Place] = set()
        self._below: dict[_Place, list[Html]] = defaultdict(list)
        self._tints: dict[_Place, str] = {}
        self._shares: Mapping[_Place, float] = {}

    def add(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            if (place := self._place(frame)) not in self._claimed:
                self._claimed.add(place)
                self._methods.setdefault(str(frame.method), []).append(frame)

    def add_heat(self, shares: Iterable[tuple[Stack, float]]) -> None:
        """A line has all that it called, so that nothing is lost with a file that is missing."""
        self._shares = totals(
            (place, share) for stack, share in shares for place in {*map(self._place, stack)}
        )

    def add_reasons(self, reasons: Why, stacks: Sequence[Stack]) -> None:
        notes: dict[_Place, list[why.Note]] = defaultdict(list)
        for note in why.notes(reasons):
            if frame := self.first_found(reasons.places.with_lines(note.place)):
                self.add([frame])
                notes[self._place(frame)].append(note)
        for place, on_line in notes.items():
            self._below[place] += _decisions(on_line)
        for place, stack in {self._place(x[0]): x for x in stacks if x}.items():
            if code := listing.bytecodes(stack, reasons.places):
                lines = (element("div", each) for each in code)
                self._below[place].append(element("div", lines, class_="bytecode"))

    def first_found(self, stack: Stack) -> Frame | None:
        """The innermost frame whose line can be shown."""
        return next((x for x in stack if x.line and self._place(x)[0].lines), None)

    def key(self, frame: Frame) -> str:
        """Pairs an instruction with a line."""
        return self._key(self._place(frame))

    def tint(self, stack: Stack) -> str:
        """Gives an instruction and its line one colour."""
        frame = self.first_found(stack)
        unused = str(len(self._tints) % _TINTS)
        return self._tints.setdefault(self._place(frame), unused) if frame else ""

    def markup(self) -> Html:
        """The method that was added first stays first, and the hottest follow it."""
        methods = list(self._methods.values())
        methods[1:] = sorted(methods[1:], key=self._hottest_line, reverse=True)
        found = [frames for frames in methods if self.first_found(tuple(frames))]
        files = (self._sources.of(frames[0].method.holder) for frames in methods)
        missing = ", ".join(dict.fromkeys(file.name for file in files if not file.lines))
        options = [element("option", each) for each in ("Go to a method", *map(_title, found))]
        has_bytecode = element("label", element("input", type="checkbox"), " bytecode")
        return element(
            "div",
            element(
                "div",
                element("select", options, aria_label="Go to a method") if found[1:] else "",
                has_bytecode if self._below else "",
                class_="tools",
            ),
            element(
                "div",
                map(self._method, found),
                element("p", f"Not found: {missing}. Give --source-path.", class_="dim")
                if missing
                else "",
                class_="pane source",
                tabindex="0",
            ),
            class_="left",
        )

    def _method(self, frames: Sequence[Frame]) -> Iterator[Html]:
        file, _ = self._place(frames[0])
        own = {frame.line for frame in frames if frame.line}
        declared = _declaration(file, frames[0].method, min(own))
        near = {n + step for n in own for step in range(-_CONTEXT, _CONTEXT + 1)} | {declared or 0}
        end = _end(file, declared, max(own)) if declared else len(file.lines)
        shown = [
            number
            for number in sorted(near)
            if (declared or 1) <= number <= end
            if number in own or (file, number) not in self._claimed
        ]
        most = next(iter(self._shares.values()), 0)
        yield element("h2", _title(frames), " ", element("span", file.name, class_="dim"))
        for number, above in zip(shown, [None, *shown], strict=False):
            place = file, number
            key = self._key(place) if number in own else ""
            yield element(
                "div",
                html.heat(self._shares.get(place, 0), most) if most else "",
                element("span", str(number), class_="number"),
                file.line(number).expandtabs(4),
                class_="row" + " gap" * (above not in (None, number - 1)),
                id=key and anchor(self._id, number, self._files[file]),
                data_lines=key,
                data_tint=self._tints.get(place, ""),
            )
            yield from self._below.get(place, ())

    def _hottest_line(self, frames: Sequence[Frame]) -> float:
        return max(self._shares.get(self._place(frame), 0) for frame in frames)

    def _place(self, frame: Frame) -> _Place:
        return self._sources.of(frame.method.holder), frame.line or 0

    def _key(self, place: _Place) -> str:
        file, line = place
        return f"{self._files.setdefault(file, len(self._files))}-{line}"


def _title(frames: Sequence[Frame]) -> str:
    """With its parameters, unless the lines are those of several overloads."""
    first, *others = dict.fromkeys(x.method for x in frames)
    return html.split_name(str(first) if others else java_name(first))[1]


def _declaration(file: SourceFile, method: Method, first_line: int) -> int | None:
    """Class files do not record it, so this is the nearest line above that reads like one."""
    before = r"(?!return\b|new\b|else\b|throw\b)[\w@<][^=(;]*[\w>\]]\s+"
    name = method.name
    if name == CONSTRUCTOR:
        before, name = r"((public|protected|private)\s+)?", re.split(r"[.$]", method.holder)[-1]
    declares = re.compile(rf"\s*{before}{re.escape(name)}\s*\(")
    above = range(first_line, max(first_line - _LONGEST_METHOD, 0), -1)
    return next((number for number in above if declares.match(file.line(number)[:200])), None)


def _end(file: SourceFile, declared: int, last_line: int) -> int:
    """The brace that is indented like the declaration, if it is near, or else the file's end."""
    declaration = file.line(declared)
    brace = declaration.removesuffix(declaration.lstrip()) + "}"
    below = range(last_line, last_line + _CONTEXT + 1)
    return next((number for number in below if file.line(number) == brace), len(file.lines))


def _decisions(notes: Sequence[why.Note]) -> Iterator[Html]:
    """What costs something is never folded away, and a call that is seldom made always is."""
    unique = dict.fromkeys((x.label, x.text, x.costs) for x in notes)
    costly = [_decision(label, text, "bad") for label, text, costs in unique if costs]
    harmless = [(label, text) for label, text, costs in unique if not costs]
    rare = [_decision(*each, "warning") for each in harmless if each[0] == "not inlined"]
    others = [
        _decision(label, text, "good" * (label in ("inlined", "intrinsic", "eliminated")))
        for label, text in harmless
        if label != "not inlined"
    ]
    yield from costly
    if len(others) > _MOST_NOTES:
        yield _folded(f"{len(others)} decisions that cost nothing on the hot path", others)
    else:
        yield from others
    if rare:
        yield _folded(f"{len(rare)} rare call{'s' * (len(rare) > 1)}, not inlined", rare)


def _decision(label: str, text: str, style: str) -> Html:
    return element("div", element("b", label, class_=style), " ", text, class_="why")


def _folded(summary: str, decisions: Sequence[Html]) -> Html:
    return element("details", element("summary", summary, class_="why"), decisions)
