"""One self-contained web page. Text from outside is never taken as markup."""

import base64
import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from hsdisctl import data
from hsdisctl.patterns import regex
from hsdisctl.render.text import Fragment, Line, printable


class Html(str):
    """Markup. Any other string is text, and is escaped on its way into an element."""


Children = str | Iterable["Children"]

_MOST_NARROW_COLUMNS = 4
_PACKAGE = regex(r"(?:[\w$]+\.)+(?=[^\s.(]+::)")


def document(title: str, body: Iterable[Html], assets: Sequence[str] = ("page",)) -> Iterator[str]:
    """In pieces, with each part of its body made only when it is taken.

    Each of `assets` names a style sheet and a script, by their path from this folder.
    """
    script = "".join(_asset(f"{name}.js") for name in assets)
    values = {
        "title": _markup(title),
        "style": "".join(_asset(f"{name}.css") for name in assets),
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    above, below = _asset("page.html").split("${body}\n")
    yield data.fill(above, values)
    yield from (f"{each}\n" for each in body)
    yield data.fill(below, values)


def element(name: str, *content: Children, **attributes: str) -> Html:
    """`class_` is class, and `data_line` is data-line. Empty attributes are left out."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for key, value in attributes.items()
        if value
    )
    end = "" if name == "input" else f"</{name}>"
    return Html(f"<{name}{settings}>{_markup(content)}{end}")


def table(headings: Sequence[str], rows: Collection[Sequence[Children]]) -> Html:
    """A narrow screen shows each row of a wide table as a paragraph, with its own headings."""
    if not rows:
        return Html()
    is_wide = len(headings) > _MOST_NARROW_COLUMNS

    def cells(row: Sequence[Children]) -> Iterator[Html]:
        for heading, cell in zip(headings, row, strict=True):
            yield element("td", cell, data_heading=heading.strip() * is_wide)

    return element(
        "table",
        element("tr", (element("th", heading) for heading in headings)),
        (element("tr", cells(row)) for row in rows),
        class_="wide" * is_wide,
    )


def link(content: str, id_: str | None) -> Html:
    """To the element with this id, if there is one."""
    return element("a", content, href=f"#{id_}") if id_ else Html(_markup(content))


def part(styled: Fragment) -> Html:
    text, style = (styled, "") if isinstance(styled, str) else styled
    return element("span", text, class_=style)


def paragraph(line: Line) -> Html:
    return element("p", map(part, line), class_="line")


def split_name(name: str) -> tuple[str, str]:
    """`com.acme.` and `Codec::decode`. Any other text has no package."""
    package = _PACKAGE.match(name)
    return (package[0], name[package.end() :]) if package else ("", name)


def method_name(name: Fragment) -> Html:
    """Its package is dim, and a narrow screen leaves it out."""
    text, style = (name, "") if isinstance(name, str) else name
    package, rest = split_name(text)
    dim = element("span", package, class_="package") if package else ""
    return element("span", dim, rest, class_=style, title=package and text)


def heat(share: float, most: float) -> Html:
    """The hottest has the full colour, however small its share."""
    text, style = (f"{share:.2%}", f"--heat:{share / most:.2f}") if share else ("", "")
    return element("span", text, class_="heat", style=style)


def search_box(label: str) -> Html:
    """It filters the tables within the element `index`, and searches a flame graph."""
    return element("input", type="search", placeholder=label, aria_label=label, id="search")


def _markup(content: Children) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(printable(content))
    return "".join(map(_markup, content))


def _asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")
