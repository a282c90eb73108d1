"""Code may show its instructions and HotSpot's comments on them, but not the program's values.

Those comments quote the strings and boxed numbers that the code refers to. On a console, the
program's output also lands anywhere in a line, so a comment has to be HotSpot's to its very end.
"""

import re
from functools import lru_cache

from msgspec.structs import replace

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, CodeBlob, Instruction
from hsdisctl.privacy.output import jvm_lines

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
_COMMENT = re.compile(
    r"""(?: \*[a-z0-9_]+ (?:\ [\w$<>-]+)? (?:\ \{reexecute=\d[\w =]*\})?
          | -\ (?:\(reexecute\)\ )? [^\s:]+::(?:[^:;=]|(?<=&[lg]t);)+@-?\d+ (?:\ \(line\ -?\d+\))?
          | \w*OopMap\ ?\{[\w\s=\[\]]*\}
          | implicit\ exception:\ (?:dispatches\ to\ 0x[0-9a-f]+|deoptimizes)
          | \{(?:oop|metadata)\([^"]*\)\}
          | 0x[0-9a-f]+(?:\ =\ \w+::\w+)? | \d{1,3}  # Zing's
          | calls\ (?:0x[0-9a-f]+|\w+::\w+(?:\ \([a-z ]+\))?)  # our plugin's
          | \{[a-z_]+(?:\ [\w:<>()~*&,./ -]+)?\}
        ) (?:\ \(approximate\))?""",
    re.VERBOSE,
)


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _FROM_VALUE_TO_NEXT_ROW.sub(_as_type, text)


def without_output(block: CodeBlob) -> CodeBlob:
    """If anything has to go, so does the log's own text, and the block is laid out afresh."""
    code = tuple(map(shown_instruction, block.instructions))
    footer = _jvm_lines(block.footer)
    is_clean = code == block.instructions and footer == block.footer
    printed = block.printed if is_clean else None
    header = jvm_lines(block.header)
    return replace(block, instructions=code, header=header, footer=footer, printed=printed)


def shown_instruction(instruction: Instruction) -> Instruction:
    if instruction.heading:
        instruction = replace(instruction, heading=_jvm_lines(instruction.heading))
    comments = instruction.comments and _hotspots(instruction.comments)
    if comments == instruction.comments:
        return instruction
    if not (instruction.certain or instruction.bytes):  # the output is in its text too
        instruction = replace(instruction, text=NO_TEXT, kind="unknown", target=None)
    return replace(instruction, comments=comments)


def _as_type(found: re.Match[str]) -> str:
    box, rest = found.groups()
    value = (_REST_OF_BOX if box else _REST_OF_STRING).match(rest)
    after = without_values(rest[value.end() :]) if value else ""
    return f"{{oop(a '{box or 'java/lang/String'}')}}{after}"


@lru_cache(maxsize=4096)
def _hotspots(comments: tuple[str, ...]) -> tuple[str, ...]:
    typed = map(without_values, comments)
    return tuple(each for each in typed if each == NO_ADDRESS or _COMMENT.fullmatch(each))


@lru_cache(maxsize=4096)
def _jvm_lines(lines: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(jvm_lines("".join(f"{line}\n" for line in lines)).split("\n")[:-1])
