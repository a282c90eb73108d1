"""HotSpot prints the strings and boxed numbers that code refers to. They may be secrets."""

import re

# A value may hold any character, a line break too, and a log may be cut off inside one. So it
# reaches as far as the last thing before the next row that looks like its end.
_FROM_VALUE_TO_NEXT_ROW = re.compile(
    r"""\{oop\( (?: "
      | a\ '(java/lang/(?:Boolean|Byte|Character|Short|Integer|Long|Float|Double))'
        (?:\{0x\w+\})? \ =\ )
      ((?s:.*?)) (?= \n .*? (?:0x[0-9a-f]{8,16}|\bL[0-9a-f]{4}):\s | \n? \Z )""",
    re.VERBOSE,
)
_END = r"\)\}(?=(?: \(approximate\))?[ \t]*$)"
_REST_OF_BOX = re.compile(rf"(?s:.*){_END}", re.MULTILINE)
_REST_OF_STRING = re.compile(rf'(?s:.*)(?:"|\{{0x\w+\}}){_END}', re.MULTILINE)


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _FROM_VALUE_TO_NEXT_ROW.sub(_as_type, text)


def _as_type(found: re.Match[str]) -> str:
    box, rest = found.groups()
    value = (_REST_OF_BOX if box else _REST_OF_STRING).match(rest)
    after = without_values(rest[value.end() :]) if value else ""
    return f"{{oop(a '{box or 'java/lang/String'}')}}{after}"
