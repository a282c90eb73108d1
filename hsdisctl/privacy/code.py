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
_STUB_NAME = r"\w+::(?:Stub\ Generator\ )?\w+(?:\ exception|\ \([\w ]+\))?"
"""The forms that pass where no relocation repeats the name, as in a stub's own code."""
_RELOCATED_CALL = regex(r"\{runtime_call (\w+::.+)\}")
_COMMENT = regex(
    r"""(?: \*[a-z0-9_]+ (?:\ [\w$<>-]+)? (?:\ \{reexecute=\d[\w =]*\})?
          | -\ (?:\(reexecute\)\ )? [^\s:]++ :: (?:[^:;=@]++|@|(?<=&[lg]t);)+ @-?\d+
               (?:\ \(line\ -?\d+\))?
          | \w*OopMap\ ?\{[\w\s=\[\]]*\}
          | implicit\ exception:\ (?:dispatches\ to\ 0x[0-9a-f]+|deoptimizes)
          | \{(?:oop|metadata)\([^"]*\)\}
          | 0x[0-9a-f]+(?:\ =\ \w+::\w+)? | \d{1,3}  # Zing's
          | \{[a-z_]+(?:\ [\w:<>()~*&,./ -]+)?\}
        ) (?:\ \(approximate\))?""",
    re.VERBOSE,
)
_PLUGINS_COMMENT = regex(rf"calls (?:0x[0-9a-f]+|{_STUB_NAME})")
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
_REMARK = rf"""
    (?:=\ )?{_STUB_NAME}(?:\+\d+)?(?:\ 0x[0-9a-f]+)?
  | (?<=<)[\w:@+]+>
  | =\ 0x[0-9a-f]+ | (?<=//\ )(?:b?\.?[a-z]{{3,5}}(?:,\ )?)+
"""
_INSTRUCTION = regex(
    rf"""(?: (?:{_PREFIX})(?:\s++|$) )*
      (?: [a-z.][\w.,]*+[+-]? \s (?>(?: [^\w"=]++ | (?ai:{_OPERAND_WORD})\b )*) (?:{_REMARK})?
        | {_WITHOUT_OPERANDS} | \(\w+\).* | Fail\ to\ decode.* | invalid | )""",
    re.VERBOSE,
)
_REGISTER = r"%(?:r\d\d?[bwd]?|[re](?:[a-d]x|[sd]i|[sb]p)|[xyz]mm\d\d?)"
_MEMORY = rf"(?:-?0x[0-9a-f]{{1,8}}|-?\d)?\({_REGISTER}(?:,\ ?{_REGISTER}(?:,\ ?\d)?)?\)"
_OPERAND = rf"(?>{_REGISTER}|{_MEMORY}|\$?-?0x[0-9a-f]{{1,16}}|\$\d)"
COMMONEST_INSTRUCTION = regex(rf"[a-z]++ \s++ (?:{_OPERAND}(?:,\ ?(?!$)|$))+", re.VERBOSE)
"""Nearly all x86-64 in AT&T's syntax. It has no room for a foreign word, and is quick to tell."""


def without_values(text: str) -> str:
    """Printed code, with each object's type in place of its value."""
    return _FROM_VALUE_TO_NEXT_ROW.sub(_as_type, text)


def without_strings(trace: str) -> str:
    """An OpenJ9 trace log, which quotes the strings that the code loads."""
    return _OPENJ9_STRING.sub("<string>", trace)


def without_output(block: CodeBlob) -> CodeBlob:
    """If anything has to go, so does the log's own text, and the block is laid out afresh."""
    code = block.instructions
    if not _is_all_shown(code):
        code = tuple(map(shown_instruction, code, (None, *code)))
    footer = _jvm_lines(block.footer)
    is_clean = code == block.instructions and footer == block.footer
    printed = block.printed if is_clean else None
    header = jvm_lines(block.header)
    return replace(block, instructions=code, header=header, footer=footer, printed=printed)


def shown_instruction(instruction: Instruction, above: Instruction | None = None) -> Instruction:
    if instruction.heading:
        instruction = replace(instruction, heading=_jvm_lines(instruction.heading))
    has_our_text = instruction.bytes or instruction.text == NO_TEXT
    is_clean = has_our_text or _is_instruction(instruction.text)
    if is_clean and all(map(_is_shown, instruction.comments)):
        return instruction

    # HotSpot words a stub's name freely, but repeats it in the relocation. For a call through a
    # register, that is on the load above.
    stub = _relocated_stub(instruction)
    typed = map(without_values, instruction.comments)
    callee = above and _relocated_stub(above)
    comments = tuple(x for x in typed if _is_shown(x) or (callee and x == f"calls {callee}"))
    is_clean = is_clean or bool(stub and _is_instruction(instruction.text.removesuffix(stub)))
    is_broken_into = comments != instruction.comments and not instruction.certain
    if not has_our_text and (is_broken_into or not is_clean):
        instruction = replace(instruction, text=NO_TEXT, kind="unknown", target=None, certain=False)
    return replace(instruction, comments=comments)


def _is_all_shown(code: tuple[Instruction, ...]) -> bool:
    """True of nearly every block, and much quicker than a look at each instruction."""
    texts = {each.text for each in code if not each.bytes}
    comments = {comment for each in code if each.comments for comment in each.comments}
    return (
        all(map(_is_instruction, texts))
        and all(map(_is_shown, comments))
        and all(_jvm_lines(each.heading) == each.heading for each in code if each.heading)
    )


def _relocated_stub(instruction: Instruction) -> str | None:
    relocations = map(_RELOCATED_CALL.fullmatch, filter(_is_shown, instruction.comments))
    return next((found[1] for found in relocations if found), None)


@lru_cache(maxsize=16384)
def _is_instruction(text: str) -> bool:
    return bool(COMMONEST_INSTRUCTION.fullmatch(text) or _INSTRUCTION.fullmatch(text))


@lru_cache(maxsize=16384)
def _is_shown(comment: str) -> bool:
    """Whether it is the JVM's or ours to its end, and holds no value."""
    is_known = _COMMENT.fullmatch(comment) or _PLUGINS_COMMENT.fullmatch(comment)
    return comment == NO_ADDRESS or bool(is_known and without_values(comment) == comment)


def _as_type(found: re.Match[str]) -> str:
    box, rest = found.groups()
    value = (_REST_OF_BOX if box else _REST_OF_STRING).match(rest)
    after = without_values(rest[value.end() :]) if value else ""
    return f"{{oop(a '{box or 'java/lang/String'}')}}{after}"


@lru_cache(maxsize=4096)
def _jvm_lines(lines: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(jvm_lines("".join(f"{line}\n" for line in lines)).split("\n")[:-1])
