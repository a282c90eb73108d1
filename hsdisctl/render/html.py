"""One self-contained web page. Text from outside is never taken as markup."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from hsdisctl import data
from hsdisctl.render.text import Fragment, Line, printable


class Html(str):
    """Markup. Any other string is text, and is escaped on its way into an element."""


Content = str | Iterable["Content"]


def document(title: str, body: Iterable[Html], extra_css: str = "") -> Iterator[str]:
    """In pieces, with each part of its body made only when it is taken."""
    script = _asset("page.js")
    values = {
        "title": _markup(title),
        "style": _asset("page.css") + extra_css,
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    above, below = _asset("page.html").split("${body}\n")
    yield data.fill(above, values)
    yield from (f"{each}\n" for each in body)
    yield data.fill(below, values)


def element(name: str, *content: Content, **attributes: str) -> Html:
    """`class_` is class, and `data_line` is data-line. Empty attributes are left out."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for key, value in attributes.items()
        if value
    )
    end = "" if name == "input" else f"</{name}>"
    return Html(f"<{name}{settings}>{_markup(content)}{end}")


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Html:
    return element(
        "table",
        element("tr", (element("th", heading) for heading in headings)),
        (element("tr", (element("td", cell) for cell in row)) for row in rows),
    )


def part(styled: Fragment) -> Html:
    text, style = (styled, "") if isinstance(styled, str) else styled
    return element("span", text, class_=style)


def paragraph(line: Line) -> Html:
    return element("p", map(part, line), class_="line")


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(printable(content))
    return "".join(map(_markup, content))


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
