"""Where crash reports begin and end in a log. They may have lost their `#` on the way."""

import re

_MARKS = (
    "been detected by the Java Runtime",
    "unexpected error has been detected by",
    "insufficient memory for the Java Runtime",
    "Problematic frame:",
    "Current thread (0x",
    "Instructions: (pc=",
    "J9Generic_Signal",
    "1TISIGINFO",
    "SegfaultHandler caught",
    "nstructions (ip=0x",
)
_BANNER = r"""(?mx) ^ (?:[ \t]*+\#[ \t]*+\n)?
    (?>(?:[ \t\#\\]|\[thread\ \d+\ also\ had\ an\ error\])*)
    (?: An?\ (?:fatal|unexpected)\ error\ has\ been\ detected\ by
      | There\ is\ insufficient\ memory\ for\ the\ Java\ Runtime
      | Unhandled\ exception\s{1,9}Type=
      | 1TISIGINFO\ +Dump\ Event\ "gpf"
      | \[\ \[\ \w*SegfaultHandler\ caught )"""
_SAVED_AS = r"[ \t\#]*+ An\ error\ report\ file .* \n .*"
_END = rf"""(?x) \n [ \t]*+
    (?: END\. | elapsed\ time:\ [\d.]+\ seconds.* | JVMDUMP0(?:13|56)I\ .* | Segfault\ detected,.*
      | [\#\ ]*+ There\ is\ insufficient .* \n .* \n {_SAVED_AS}
      | {_SAVED_AS} (?:\n.*){{1,12}}? \n [ \t\#]*+ If\ you\ would\ like .* (?:\n.*){{1,3}}? ://.*
        (?>(?: \n [ \t\#]*+ (?:The\ crash\ happened|See\ problematic) .* )*) (?:\n\#(?=\n))?
    ) [ \t]*\n"""


def holds_report(text: str) -> bool:
    """Quick enough to ask of every page. Prose that quotes a report passes too."""
    return any(mark in text for mark in _MARKS)


def is_report(text: str) -> bool:
    return "Instructions: (pc=" in text or re.search(_BANNER, text) is not None


def is_banner(line: str) -> bool:
    return line.strip() == "Unhandled exception" or (
        holds_report(line) and bool(report_starts(line))
    )


def report_starts(text: str) -> list[int]:
    return [found.start() for found in re.finditer(_BANNER, text)]


def first_start(text: str) -> int:
    """0 if the report has lost its banner."""
    found = re.search(_BANNER, text)
    return found.start() if found else 0


def report_end(text: str) -> int | None:
    """Just past the line that closes a report, or HotSpot's summary of one on the console."""
    found = re.search(_END, text)
    return found.end() if found else None
