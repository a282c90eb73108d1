"""Takes lines out of JSON, HTML, escapes and colours. Text comes and goes in whole lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from hsdisctl.listing.transport import marks

Keys = tuple[str | int, ...]

_ENVELOPES: tuple[Keys, ...] = (("log",), ("textPayload",), ("MESSAGE",))
"""Where Docker, Google Cloud and journald keep a line of a program's output."""
_JSON_LINE = re.compile(r'(?m)^\[?\{ ?".*\n')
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
_LOOKED_AT = 8192
_LONGEST_MARKED_LINE = 2000


def out_of_json(pieces: Iterable[str]) -> Iterator[str]:
    """A program's own log records stay as they are, unless a JVM's line turns up in one."""
    known = list(_ENVELOPES)

    def unwrapped(line: re.Match[str]) -> str:
        record = _parsed(line[0])
        texts = (text for keys in known if isinstance(text := _at(record, keys), str))
        text = next(texts, None)
        if text is None:
            return line[0]
        return text.removesuffix("\n").removesuffix("\r").replace("\r\n", "\n") + "\n"

    for piece in pieces:
        if not _JSON_LINE.search(piece, 0, _LOOKED_AT) and not piece.startswith(("{", "[{")):
            yield piece
            continue
        if len(known) == len(_ENVELOPES) and marks.are_in(piece):
            marked = filter(marks.are_in, _JSON_LINE.findall(piece))
            places = (keys for line in marked for keys in _marked_places(_parsed(line)))
            known += filter(None, [next(places, None)])
        yield _JSON_LINE.sub(unwrapped, piece)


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


def _parsed(line: str) -> object:
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError):
        return None


def _at(record: object, keys: Keys) -> object:
    for key in keys:
        record = _children(record).get(key)
    return record


def _children(record: object) -> dict[str | int, object]:
    if isinstance(record, list):
        return dict(enumerate(record))
    return record if isinstance(record, dict) else {}


def _marked_places(record: object) -> Iterator[Keys]:
    waiting: list[tuple[Keys, object]] = [((), record)]
    for keys, value in waiting:
        if isinstance(value, str) and marks.are_in(value):
            yield keys
        waiting += (((*keys, key), child) for key, child in _children(value).items())


def _is_html(start: str) -> bool:
    if _PAGE.match(start):
        return True
    if not _BREAK.search(start):
        return False
    lines = (start[at : at + _LONGEST_MARKED_LINE] for at in (0, *marks.offsets(start)))
    return any(_BREAK.search(line.partition("\n")[0]) for line in lines)


def _text_of(markup: str) -> str:
    import html

    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", markup)))
    return text.removesuffix("\n") + "\n"
