"""HotSpot prints the strings and boxed numbers that code refers to. They may be secrets."""

import re

# A value may hold any character, a line break too, and a log may be cut off inside one.
_VALUE = re.compile(
    r"""\{oop\( (?: " .*? (?: (?:"|\{0x\w+\}) \)\}$ | \Z )
      | a\ '(java/lang/(?:Boolean|Byte|Character|Short|Integer|Long|Float|Double))'
        (?:\{0x\w+\})? \ =\ .*? (?: \)\}$ | \Z ) )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _VALUE.sub(lambda found: f"{{oop(a '{found[1] or 'java/lang/String'}')}}", text)
