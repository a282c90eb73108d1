"""Writes the glossary's words into a decoded log, as comments on the lines that they explain."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

from msgspec.structs import replace

from hsdisctl.explain import lines
from hsdisctl.explain.annotate import annotate
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import CodeBlob
from hsdisctl.listing.convert import Form
from hsdisctl.listing.hotspot import headers
from hsdisctl.listing.hotspot.printed import COMMENT
from hsdisctl.patterns import regex

T = TypeVar("T")

NOTE = "=> "
"""Starts each comment that is ours and not the JVM's."""

_ROW_ADDRESS = regex(r"[^;]*?0x([0-9a-f]{8,16}):")
_NOTE_COLUMN = 60
_WIDTH_BESIDE_CODE = 56
_WIDTH = 88


def explained(form: Form[T], items: list[str | CodeBlob]) -> T:
    """Adds the notes to a log's text and code, and renders the result with `form`."""
    text = "".join(item for item in items if isinstance(item, str))
    jdk = lines.only_jdk(lines.stated_jdks(text))
    explained_in_text: set[str] = set()
    return form(
        [
            _in_text(item, explained_in_text) if isinstance(item, str) else _in_blob(item, jdk)
            for item in items
        ]
    )


def _in_blob(blob: CodeBlob, jdk: int | None) -> CodeBlob:
    notes = _by_address(blob, jdk)
    said: set[str] = set()
    header = _in_text(blob.header, said)
    if blob.printed is None:
        printed = None
    elif blob.origin.stage:  # its rows have no addresses to go by
        printed = _in_text(blob.printed, {*said})
    else:
        printed = "".join(_in_printed(blob.printed, notes, {*said}))

    code = tuple(
        replace(
            each,
            comments=each.comments + notes.get(each.address, ()),
            heading=tuple(part for line in each.heading for part in _with_notes(line, said)),
        )
        if each.heading or each.address in notes
        else each
        for each in blob.instructions
    )
    return replace(blob, header=header, instructions=code, printed=printed)


def _by_address(blob: CodeBlob, jdk: int | None) -> dict[int, tuple[str, ...]]:
    """Each entry is explained once. After that only idioms are named, where each begins."""
    notes = {}
    entries = annotate(blob, jdk)
    said: set[str] = set()
    above: tuple[Entry, ...] = ()
    for instruction in blob.instructions:
        here = entries.get(instruction.address, ())
        if here:
            begun = (each for each in here if each.topic == "idioms" and each not in above)
            again = [NOTE + each.title for each in begun if each.title in said]
            if words := (*again, *_new_notes(here, said, _WIDTH_BESIDE_CODE)):
                notes[instruction.address] = words
        above = here
    return notes


def _in_printed(text: str, notes: Mapping[int, tuple[str, ...]], said: set[str]) -> Iterator[str]:
    """A row's notes go below the JVM's comments on it."""
    waiting: list[str] = []
    for line in _split(text):
        row = _ROW_ADDRESS.match(line)
        if not row and COMMENT.match(line):
            yield line
            continue
        yield from waiting
        yield line if row else _in_text(line, said)
        words = notes.get(int(row[1], 16), ()) if row else ()
        waiting = [f"{' ' * _NOTE_COLUMN}; {each}\n" for each in words]
    yield from waiting


def _in_text(text: str, said: set[str]) -> str:
    whole_lines = (line.removesuffix("\n") for line in _split(text))
    return "".join(f"{part}\n" for line in whole_lines for part in _with_notes(line, said))


def _with_notes(line: str, said: set[str]) -> Iterator[str]:
    yield line
    if not line.startswith("<"):  # XML's tags are for programs
        for note in _new_notes(lines.in_line(headers.unescape(line), anywhere=False), said, _WIDTH):
            yield f"        ; {note}"


def _new_notes(entries: Iterable[Entry], said: set[str], width: int) -> Iterator[str]:
    for entry in entries:
        if entry.title not in said:
            said.add(entry.title)
            yield from _wrapped(f"{entry.title}: {entry.summary}", width)


@cache
def _wrapped(note: str, width: int) -> list[str]:
    return textwrap.wrap(note, width, initial_indent=NOTE, subsequent_indent=f"{NOTE}  ")


def _split(text: str) -> list[str]:
    """Unlike str.splitlines, at no other character than a newline."""
    return io.StringIO(text, newline="\n").readlines()
