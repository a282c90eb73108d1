"""Takes lines out of HTML, escapes and colours. Text comes and goes in whole lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from hsdisctl.listing.transport import marks

_BANNER = " the Java Runtime Environment"
_NEWLINE = r"(?:\\r)?\\n|(?:#015)?#012"
_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")

_PAGE = re.compile(r"\s*<(?:!doctype html|html|pre|code|div|p)[\s>]", re.IGNORECASE)
_BREAK = re.compile(r"(?:<br ?/?>|</(?:p|div|li|tr|pre)>)(?:[ \t]*\n)?", re.IGNORECASE)
_TAG = re.compile(
    r"</?(?:!doctype|html|head|meta|title|body|pre|code|tt|p|div|span|font|a|b|i|em|strong"
    r"|blockquote|ul|ol|li|table|tbody|tr|td)(?:\s[^<>]{0,2000})?>",
    re.IGNORECASE,
)
_LONGEST_MARKED_LINE = 2000


def out_of_html(pieces: Iterable[str]) -> Iterator[str]:
    """Only the start of the input decides, since a program may print HTML of its own."""
    rest = iter(pieces)
    first = next(rest, "")
    return map(_text_of, chain([first], rest)) if _is_html(first) else chain([first], rest)


def out_of_escapes(text: str) -> str:
    """A crash report that was quoted as one string, or that syslog put on one line."""
    if _BANNER not in text:
        return text
    lines = text.split("\n")
    return "\n".join(re.sub(_NEWLINE, "\n", each) if _BANNER in each else each for each in lines)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def _is_html(start: str) -> bool:
    if _PAGE.match(start):
        return True
    if not _BREAK.search(start):
        return False
    lines = (start[at : at + _LONGEST_MARKED_LINE] for at in (0, *marks.offsets(start)))
    return any(_BREAK.search(line.partition("\n")[0]) for line in lines)


def _text_of(markup: str) -> str:
    import html  # its table of entities is slow to load, and few logs need it

    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", markup)))
    return text.removesuffix("\n") + "\n"
