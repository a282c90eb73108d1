"""Takes lines out of HTML, mail, escapes and colours, and refuses what cannot be undone."""

import re
from binascii import a2b_qp
from collections.abc import Iterable, Iterator
from itertools import chain

from hsdisctl.errors import InputError
from hsdisctl.listing.transport import marks
from hsdisctl.patterns import regex

_BANNER = " the Java Runtime Environment"
_NEWLINE = regex(r"(?:\\r)?\\n|(?:#015)?#012")
_COLOUR = regex(r"\x1b\[[0-9;:]*[mK]")

_PAGE = regex(r"\s*<(?:!doctype html|html|pre|code|div|p)[\s>]", re.IGNORECASE)
_BREAK = regex(r"(?:<br ?/?>|</(?:p|div|li|tr|pre)>)(?:[ \t]*\n)?", re.IGNORECASE)
_TAG = regex(
    r"</?(?:!doctype|html|head|meta|title|body|pre|code|tt|p|div|span|font|a|b|i|em|strong"
    r"|blockquote|ul|ol|li|table|tbody|tr|td)(?:\s[^<>]{0,2000})?>",
    re.IGNORECASE,
)
_LONGEST_MARKED_LINE = 2000

_QUOTED_PRINTABLE = regex(r"\b(?:pc|[pt]id|reexecute|off|mach|vmState|stamp)=3D|\] =3D \d")
_BASE64_MAIL = regex(r"(?is)(?=[a-z-]+: ).*?Content-Transfer-Encoding: base64\n")
_START_OF_CELL = regex(r'(?:,"|[^\s,],(?! )|";")[ #]*\Z')
_HEADINGS = regex(
    r'(?i)(?=.*,)(?:"?[\w@. ]*"?,)*"?@?(?:message|content|_raw|log|line)"?(?:,"?[\w@. ]*"?)*\n'
)
_LONGEST_LEAD = 80

_WRAPPED_HEAD = regex(r"Java VM: [^\n]*\([^\n)]*(?:\n[^\n#()]*){1,3}\)\n")
_CUT_COMMENT = regex(r"(?m)^.*;(?: - |\*).*[^)}\d\n]$(?=\n\S)")
_BRACES_END = regex(r"(?s);\*.{1,200}?\n.{0,40}?oop=\d\}")
_CUT_ROW = regex(r"0x[0-9a-f]+: [0-9a-f |]{40,}\n[0-9a-f |]{0,12}\| [0-9a-f]{4} [0-9a-f]{4}")
_WHOLE_BRACES = regex(r";\*.*\{reexecute=.*\}")
_WRAPPING_SHOWS_IN = 64 * 1024
_WIDEST_WRAP = 132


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
    return "\n".join(_NEWLINE.sub("\n", each) if _BANNER in each else each for each in lines)


def out_of_mail(pieces: Iterable[str]) -> Iterator[str]:
    """Undoes quoted-printable, from the first piece that shows it. A piece may end in mid-line."""
    is_quoted = False
    for number, piece in enumerate(pieces):
        if not number and _BASE64_MAIL.match(piece) and not marks.are_in(piece):
            raise InputError(
                "This is a mail whose text or attachment is in base64.",
                "Save the attachment with your mail program, and give that.",
            )
        is_quoted = is_quoted or ("=3D" in piece and _QUOTED_PRINTABLE.search(piece) is not None)
        yield a2b_qp(piece.encode()).decode(errors="backslashreplace") if is_quoted else piece


def require_no_table(text: str) -> str:
    """A table's other columns and its doubled quotes would be read as the JVM's."""
    leads = (text[max(at - _LONGEST_LEAD, 0) : at] for at in marks.offsets(text))
    if any(map(_START_OF_CELL.search, leads)) or (_HEADINGS.match(text) and marks.are_in(text)):
        raise InputError(
            "The JVM's lines are in a CSV table.",
            "Export the log as text or JSON, or take the column out, as with `csvcut -c message`.",
        )
    return text


def require_unfolded(text: str) -> str:
    """A line that was wrapped cannot be told from two, and a number may have been split."""
    sample = text[:_WRAPPING_SHOWS_IN]
    width = max(map(len, sample.split("\n")))
    if width > _WIDEST_WRAP:
        return text
    cut_comments = sum(len(line) == width for line in _CUT_COMMENT.findall(sample))
    lost_braces = _BRACES_END.search(sample) and not _WHOLE_BRACES.search(sample)
    is_wrapped_report = _WRAPPED_HEAD.search(sample) and "T H R E A D" in sample
    if is_wrapped_report or lost_braces or cut_comments + len(_CUT_ROW.findall(sample)) > 2:
        raise InputError(
            f"The JVM's lines were wrapped at about {width} columns on their way.",
            "Give the file that the JVM wrote, or send it as an attachment.",
        )
    return text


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
