"""One compilation's code on a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from msgspec import Struct

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import SourceLines, Stack, lines_of
from hsdisctl.render import assembly, layout, verdicts
from hsdisctl.render.layout import Row
from hsdisctl.render.listing import comment_text
from hsdisctl.render.text import Fragment, Line

_ASCII_ARROWS = str.maketrans("│─┼╭╰┌└", "|-+,`,`")
_TOP = -1
_TEXT_WIDTH = 44
_NARROWEST_NOTE = 30
_LONGEST_SOURCE = 160
_NOT_WORTH_EXPLAINING = ("bytecode", "scope", "synchronization-entry")
"""The listing shows source lines in place of these comments."""


class Detail(Struct, frozen=True):
    brief: bool = False
    full: bool = False
    explain: bool = False
    columns: int | None = None
    """The terminal's width."""
    height: int | None = None
    unicode: bool = True
    why: bool = False
    bytecode: bool = False


def gutters(rows: Sequence[Row]) -> Iterator[assembly.Gutter]:
    return assembly.gutters([row.instruction for row in rows])


def source_changes(rows: Sequence[Row]) -> Iterator[bool]:
    """For each row, whether a source line belongs above it."""
    previous: SourceLines = ()
    for row in rows:
        lines = lines_of(row.stack)
        is_news = bool(lines) and row.stack[0].bci >= 0 and (lines != previous or row.starts_loop)
        previous = lines if is_news else previous
        yield is_news


def bytecodes(stack: Stack, places: FrameResolver) -> list[str]:
    """Those of the innermost source line."""
    code = places.bytecodes(places.method_of(stack))
    return [f"{each.bci}: {each}" for each in code if each.line == stack[0].line]


def lines(
    rows: Sequence[Row], sources: Sources, detail: Detail, places: FrameResolver | None = None
) -> Iterator[Line]:
    shown = [row for row in rows if detail.full or not row.cold]
    folds = {} if detail.full else _folds(rows)
    offsets = [
        f"{row.instruction.address:#x}" if detail.full else f"{row.offset:x}" for row in shown
    ]
    margin = " " * (max(map(len, offsets), default=0) + 2)
    indent = " " * max((len(row.label) + 2 for row in shown), default=0)
    explained: set[str] = set()
    quoted: set[tuple[Loop | None, SourceLines]] = set()

    if fold := folds.get(_TOP):
        yield [margin, (f"... {fold}", "dim")]
    table = {} if detail.unicode else _ASCII_ARROWS
    drawn = ([text.translate(table) for text in gutter] for gutter in gutters(shown))
    decorated = zip(shown, offsets, drawn, source_changes(shown), strict=True)
    for row, place, (above, beside, below), has_source in decorated:
        before: Line = [margin, (above, "command"), indent]
        if detail.full:
            yield from ([*before, (text.strip(), "dim")] for text in row.instruction.heading)
        if row.loop and row.starts_loop:
            yield [*before[:2], (f"== {verdicts.caption(row.loop)}", "warning")]
        # Unrolled code goes back and forth between a few lines. Each is quoted once in a loop.
        quotation = row.loop, lines_of(row.stack)
        is_repeat = has_source and quotation in quoted and not row.note
        if has_source and not is_repeat:
            quoted.add(quotation)
            yield [*before[:2], *_source(row, sources)]
            if detail.bytecode and places:
                yield from ([*before, (text, "dim")] for text in bytecodes(row.stack, places))

        room = detail.columns and detail.columns - len(margin + beside + indent) - _TEXT_WIDTH
        notes = list(_notes(row, detail, explained, room))
        if is_repeat:
            notes.insert(0, (f"; {verdicts.place(row.stack, sources)}", "good"))
        yield from assembly.row_lines(
            (f"{place} ".rjust(len(margin)), "dim"),
            (above, beside, below),
            (row.label and f"{row.label}:").ljust(len(indent)),
            _words(row),
            notes,
            _TEXT_WIDTH,
        )
        if fold := folds.get(row.offset):
            yield [margin, (below, "command"), indent, (f"... {fold}", "dim")]


def _folds(rows: Sequence[Row]) -> dict[int, str]:
    """What is left out, by the offset of the row above it."""
    folds, above = {}, _TOP
    for is_cold, run in layout.runs(rows):
        if is_cold:
            folds[above] = layout.summary(run)
        above = run[-1].offset
    return folds


def _source(row: Row, sources: Sources) -> Line:
    frame = row.stack[0]
    text = sources.of(frame.method.holder).line(frame.line).strip()[:_LONGEST_SOURCE]
    line: Line = [(f"{verdicts.place(row.stack, sources)}  {text}".rstrip(), "good")]
    inlining = verdicts.inlining(row.stack, sources)
    return [*line, (f"  ({inlining})", "dim")] if inlining else line


def _words(row: Row) -> Line:
    is_branch = row.instruction.target is not None
    return assembly.highlighted(row.text, row.instruction.certain, is_branch)


def _notes(row: Row, detail: Detail, explained: set[str], room: int | None) -> Iterator[Fragment]:
    """Each entry of the glossary is spelled out once, where it first applies."""
    entries = [
        entry
        for entry in row.entries
        if detail.explain and entry.title not in explained
        if detail.full or entry.id not in _NOT_WORTH_EXPLAINING
    ]
    explained.update(entry.title for entry in entries)
    if row.note and not any(entry.title.lower() == row.note.lower() for entry in entries):
        yield f"; {row.note}", "dim"
    if detail.full:
        yield from ((comment_text(comment), "dim") for comment in row.instruction.comments)
    for entry in entries:
        text = f"{entry.title}: {entry.summary}"
        parts = textwrap.wrap(text, max(room - 4, _NARROWEST_NOTE)) if room else [text]
        yield from (f";   {part}" if number else f"; {part}" for number, part in enumerate(parts))
