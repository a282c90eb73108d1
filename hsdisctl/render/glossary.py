"""Glossary entries, and the index of all that `explain` knows by name."""

from collections.abc import Iterable, Iterator

from hsdisctl.explain import glossary, lookup
from hsdisctl.explain.glossary import Entry
from hsdisctl.render.text import Line, paragraph, wrapped

INDENT = "  "
ID_COLUMN = 26


def index_lines() -> Iterator[Line]:
    yield from table("The doctor's findings", [(it.id, it.summary) for it in lookup.all_pages()])
    for name, title in glossary.TOPICS.items():
        yield []
        yield from table(title, [(each.id, each.title) for each in glossary.entries([name])])


def index_json() -> dict[str, object]:
    return {
        "findings": [{"id": page.id, "summary": page.summary} for page in lookup.all_pages()],
        "entries": list(map(entry_json, glossary.entries())),
    }


def entry_lines(
    entry: Entry, quote: str | None = None, detail: str | None = None
) -> Iterator[Line]:
    yield [(entry.title, "bold"), (f"  [{entry.id}]", "dim")]
    if quote:
        yield [(f"{INDENT}> {quote}", "dim")]
    if detail:
        yield [INDENT, (detail, "warning")]
    yield from paragraph(entry.summary, INDENT)
    for part in entry.text.strip("\n").split("\n\n"):
        yield []
        if part.startswith(" "):
            for line in part.split("\n"):
                yield [(line, "command")]
        else:
            yield from paragraph(part, INDENT)
    if entry.see:
        yield []
        yield [(f"{INDENT}See also: ", "dim"), (", ".join(entry.see), "command")]


def entry_json(entry: Entry) -> dict[str, object]:
    return {
        name: getattr(entry, name) for name in ("id", "topic", "title", "summary", "text", "see")
    }


def table(title: str, rows: Iterable[tuple[str, str]]) -> Iterator[Line]:
    """Ids, each with words that wrap in a column of their own."""
    yield [(title, "bold")]
    margin = len(INDENT) + ID_COLUMN + 1
    for name, words in rows:
        first, *rest = wrapped(words, margin)
        yield [INDENT, (name.ljust(ID_COLUMN), "command"), " ", first]
        for line in rest:
            yield [" " * margin, line]
