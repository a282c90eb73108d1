"""HotSpot prints the strings and boxed numbers that code refers to. They may be secrets."""

import re

# A value may hold any character, a line break too, and a log may be cut off inside one.
_UNCLOSED = r"(?= \n .{0,60}? 0x[0-9a-f]{8,16}:\s | \n? \Z )"
_CLOSE = r"\)\} (?= (?:\ \(approximate\))? [ \t]*$ )"
_VALUE = re.compile(
    rf"""\{{oop\( (?: " (?s:.*?) (?: (?:"|\{{0x\w+\}}) {_CLOSE} | {_UNCLOSED} )
      | a\ '(java/lang/(?:Boolean|Byte|Character|Short|Integer|Long|Float|Double))'
        (?:\{{0x\w+\}})? \ =\ (?s:.*?) (?: {_CLOSE} | {_UNCLOSED} ) )""",
    re.VERBOSE | re.MULTILINE,
)


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _VALUE.sub(lambda found: f"{{oop(a '{found[1] or 'java/lang/String'}')}}", text)
