"""A line of PrintOptoAssembly is shown up to the first word that C2 is not known to print.

C2's remarks are free text, so no pattern can tell where the program's output begins. The words in
opto_words.txt are those of x86-64 and AArch64.
"""

from functools import cache
from pathlib import Path

from hsdisctl.patterns import regex

_ROWS = regex(r"""(?x) [ \t]*+
    (?: [0-9a-f]{3,5}(?=\ {3}|\ *\t)[ \t]++[a-zA-Z\#].* (?:\n+(?:\ *\t|\ {8}nop\ ).*)*
      | [0-9a-f]{3}[ \t]* | \#r\d{3}.* | \#\ (?:OopMap|[^\s:]+::|\ *r\d{3}\ |--\ Old).*
      | \{method\}(?:\n\ -\ .*)*
    ) \n""")
_QUOTE = "(?:'|&apos;)"
# The group takes what has to be looked up. All before it is known by its shape.
_TOKEN = regex(rf"""(?x)
    ^[0-9a-f]{{3,5}}\b | 0x[0-9a-f]+ | \d+(?:e-?\d+)?\b | &(?:lt|gt|amp|apos);
  | (?i:[bdfklnpqrsvwxz]|[xyz]mm|pad)\d{{1,4}}[bdlw]?\b                  # a register or a block
  | (?<=Field:\ )[\w$/.]+ | [\w$/.]+::[\w$]* | [\w$]+(?:/[\w$]+)+        # Java's names
  | [\w$]+(?=:(?:exact|NotNull|Constant)\b)
  | (?:(?:reason|action)=|(?:holder|name|signature):\ +|for\ ){_QUOTE}[^\s']*?{_QUOTE}
  | ("|&quot;|\w+)""")


def rows_at(text: str, start: int) -> str:
    """The whole lines of one instruction, or of a method's facts, if they begin there."""
    found = _ROWS.match(text, start)
    return found[0] if found else ""


def in_known_words(rows: str, mark: str) -> str:
    """`mark` stands for the rest of a line that was cut short."""
    return "\n".join(_known_start(line, mark) for line in rows.split("\n"))


def _known_start(line: str, mark: str) -> str:
    for token in _TOKEN.finditer(line):
        if token[1] and token[1].lower() not in _words():
            return line[: token.start()] + mark
    return line


@cache
def _words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("opto_words.txt").read_text("utf-8").split())
