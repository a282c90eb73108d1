"""Glossary entries and wiki pages."""

import shutil
import sys
import textwrap
from collections.abc import Iterable

from hsdisctl.cli import output
from hsdisctl.explain import glossary, lookup, pages
from hsdisctl.explain.glossary import Entry
from hsdisctl.explain.lookup import WikiPage

WIDEST = 100


def show_page(page: WikiPage, as_json: bool) -> None:
    if as_json:
        output.print_json({"page": vars(page), "entries": []})
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console(width=_width()).print(Markdown(page.markdown, code_theme="ansi_dark"))
    else:
        output.say(page.markdown.rstrip())


def show_alone(entry: Entry, as_json: bool) -> None:
    if as_json:
        output.print_json({"entries": [entry_json(entry)]})
    else:
        show_entry(entry)


def show_index(as_json: bool) -> None:
    wiki = [page for name in pages.page_ids() if (page := lookup.page(name))]
    if as_json:
        findings = [{"id": page.id, "summary": page.summary} for page in wiki]
        entries = list(map(entry_json, glossary.entries()))
        output.print_json({"findings": findings, "entries": entries})
        return
    show_table("The doctor's findings", [(page.id, page.summary) for page in wiki])
    for name, title in glossary.TOPICS.items():
        output.say()
        show_table(title, [(each.id, each.title) for each in glossary.entries([name])])


def show_entry(entry: Entry, quote: str | None = None) -> None:
    output.say((entry.title, "bold"), (f"  [{entry.id}]", "dim"))
    if quote:
        output.say((f"  > {quote}", "dim"))
    say_wrapped(entry.summary, "  ")
    for paragraph in entry.text.strip("\n").split("\n\n"):
        output.say()
        if paragraph.startswith(" "):
            output.say((paragraph, "command"))
        else:
            say_wrapped(paragraph, "  ")
    if entry.see:
        output.say()
        output.say(("  See also: ", "dim"), (", ".join(entry.see), "command"))


def show_table(title: str, rows: Iterable[tuple[str, str]]) -> None:
    """Ids, each with words that wrap in a column of their own."""
    output.say((title, "bold"))
    column = 26
    for name, words in rows:
        first, *rest = _wrapped(words, _width() - column - 3)
        output.say("  ", (name.ljust(column), "command"), " ", first)
        for line in rest:
            output.say(" " * (column + 3), line)


def say_wrapped(text: str, indent: str) -> None:
    for line in _wrapped(text, _width() - len(indent)):
        output.say(indent, line)


def entry_json(entry: Entry) -> dict[str, object]:
    return {
        name: getattr(entry, name) for name in ("id", "topic", "title", "summary", "text", "see")
    }


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(width, 20), break_on_hyphens=False, break_long_words=False)


def _width() -> int:
    return min(shutil.get_terminal_size((WIDEST, 24)).columns, WIDEST)
