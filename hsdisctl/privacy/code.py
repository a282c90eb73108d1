"""Code may show its instructions and HotSpot's comments on them, but not the program's values.

Those comments quote the strings and boxed numbers that the code refers to. On a console, the
program's output also lands anywhere in a line, so a comment has to be HotSpot's to its very end.
The operands that a saved recording withholds are chosen in sources/saved/withholding.py.
"""

import re
from functools import lru_cache

from msgspec.structs import replace

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, CodeBlob, Instruction
from hsdisctl.patterns import regex
from hsdisctl.privacy.output import jvm_lines

# A value may hold any character, a line break too, and a log may be cut off inside one. So it
# reaches as far as the last thing before the next row that looks like its end.
_FROM_VALUE_TO_NEXT_ROW = regex(
    r"""\{oop\( (?: "
      | a\ '(java/lang/(?:Boolean|Byte|Character|Short|Integer|Long|Float|Double))'
        (?:\{0x\w+\})? \ =\ )
      ((?s:.*?)) (?= \n .*? (?:0x[0-9a-f]{8,16}|\bL[0-9a-f]{4}):\s | \n? \Z )""",
    re.VERBOSE,
)
_END = r"\)\}(?=(?: \(approximate\))?[ \t]*$)"
_REST_OF_BOX = regex(rf"(?s:.*){_END}", re.MULTILINE)
_REST_OF_STRING = regex(rf'(?s:.*)(?:"|\{{0x\w+\}}){_END}', re.MULTILINE)
_COMMENT = regex(
    r"""(?: \*[a-z0-9_]+ (?:\ [\w$<>-]+)? (?:\ \{reexecute=\d[\w =]*\})?
          | -\ (?:\(reexecute\)\ )? [^\s:]+::(?:[^:;=]|(?<=&[lg]t);)+@-?\d+ (?:\ \(line\ -?\d+\))?
          | \w*OopMap\ ?\{[\w\s=\[\]]*\}
          | implicit\ exception:\ (?:dispatches\ to\ 0x[0-9a-f]+|deoptimizes)
          | \{(?:oop|metadata)\([^"]*\)\}
          | 0x[0-9a-f]+(?:\ =\ \w+::\w+)? | \d{1,3}  # Zing's
          | calls\ (?:0x[0-9a-f]+|\w+::(?:Stub\ Generator\ )?\w+(?:\ \([a-z ]+\))?)  # our plugin's
          | \{[a-z_]+(?:\ [\w:<>()~*&,./ -]+)?\}
        ) (?:\ \(approximate\))?""",
    re.VERBOSE,
)
_OPENJ9_STRING = regex(r'<string "(?:.*">|.*)')

# A word that the program printed may stand where an operand or a whole instruction should.
_OPERAND_WORD = r"""
    0x[0-9a-f]++ | [0-9a-f]++h | L[0-9a-f]{4} | \d++(?:e\d*+)?                   # numbers, labels
  | [re]?(?:[a-d]x|[sd]il?|[sbi]pl?|iz) | [a-d][lh] | [c-gs]s | st | [xyz]?mm\d\d?   # x86
  | (?:[abdfhkpqrstvwxz]|cr|vs|f[ast]|pn)\d\d?[bdlw]? | [wx]zr | wsp | zero          # registers
  | (?:[xyz]mm|[dqtf])?word | t?byte | ptr | bcst | near | far | rel | 1to\d++ | r[nduz] | sae
  | \d{0,2}[bdhmqsz] | [al]s[lr] | msl | ro[rx] | rrx | [su]xt[bhwx] | mul | vl\d*+ | all
  | eq | ne | [cv][sc] | h[si] | l[oste] | mi | pl | g[et] | nv | so | un | lr | pc | fp | sl | sb
  | [ino]sh(?:ld|st)? | sy | ld | p(?:ld|st|li)l\d(?:keep|strm) | nzcv | fp[cs]r | \w+_el\d
  | ra | [gt]p | [io]{0,2}(?:rw?|w) | r[nt][ez] | rdn | rup | rmm | dyn | e\d\d? | mf?\d | [tm][au]
  | [ACFS]PSR\w*+ | fpscr
"""
_PREFIX = r"lock|rep\w{0,2}|data(?:16|32)|addr32|[c-gs]s|rex[.\w]*|notrack|bnd|\{\w+\}"
_WITHOUT_OPERANDS = r"""
    (?:[li]?ret|leave|nop|push[af]|pop[af]|movs|stos|scas|cmps|lods)[bwldq]?
  | hlt | int3 | ud2 | pause
  | c(?:ltd|ltq|qto|wtl|wtd|btw|dqe?|qo|wde?|bw|l[cd]|mc|puid) | st[cdi] | [lms]fence | [sl]ahf
  | vzero(?:upper|all) | rdtscp? | syscall | x(?:end|test|getbv) | serialize | endbr\d\d | emms
  | f(?:ld\w{1,3}|abs|chs|sqrt|sin|cos|p?tan|prem1?|wait|xch|[a-z]{2}cstp|yl2x|rndint|u?compp)
  | isb | sb | yield | wfe | sevl? | clrex | (?:pac|aut)ia(?:sp|z) | xpaclri | retaa
  | b(?:[a-z]{2})?(?:lr|ctr)l?[+-]? | (?:lw|hw|i)?sync | trap | nopr | fence(?:\.i)?
  | ebreak | ecall
"""
_REMARK = r"""
    (?:=\ )?\w+::(?:Stub\ Generator\ )?\w+(?:\ exception|\ \([\w ]+\))?(?:\+\d+)?(?:\ 0x[0-9a-f]+)?
  | (?<=<)[\w:@+]+>
  | =\ 0x[0-9a-f]+ | (?<=//\ )(?:b?\.?[a-z]{3,5}(?:,\ )?)+
"""
_INSTRUCTION = rf"""(?x) (?: (?:{_PREFIX})(?:\s++|$) )*
      (?: {_WITHOUT_OPERANDS} | \(\w+\).* | Fail\ to\ decode.* | invalid |
        | [a-z.][\w.,]*+[+-]? \s (?>(?: (?i:{_OPERAND_WORD})\b | [^\w"=] )*)
          (?:{_REMARK})? )"""


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _FROM_VALUE_TO_NEXT_ROW.sub(_as_type, text)


def without_strings(trace: str) -> str:
    """An OpenJ9 trace log, which quotes the strings that the code loads."""
    return _OPENJ9_STRING.sub("<string>", trace)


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
    if not instruction.bytes and instruction.text != NO_TEXT:  # the text is the log's, not ours
        is_broken_into = comments != instruction.comments and not instruction.certain
        if is_broken_into or not _is_instruction(instruction.text):
            instruction = replace(
                instruction, text=NO_TEXT, kind="unknown", target=None, certain=False
            )
    if comments == instruction.comments:
        return instruction
    return replace(instruction, comments=comments)


@lru_cache(maxsize=16384)
def _is_instruction(text: str) -> bool:
    return re.fullmatch(_INSTRUCTION, text) is not None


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
