"""A log or crash report may show the lines that are the JVM's own and hold none of the program's.

The program's output can land anywhere in a line, so a pattern covers its line to the end. Where the
JVM's wording varies, a pattern covers the line's start, and the rest is shown up to the first word
that is not in words.txt.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal

from hsdisctl.patterns import regex
from hsdisctl.privacy import opto
from hsdisctl.privacy.arguments import HIDDEN, masked_line

Setting = Literal["console", "xml", "report"]
"""Where a line stands. On a console, one that looks like XML or `Host: ...` is the program's."""

_HEX = r"0x[0-9a-fA-F]+"
_METHOD = r"[^\s:=]+::[^\s=]+"
_ID_FLAGS_AND_TIER = r"[\d ]++[%s!bn ]{0,20}[\d -]*+"
_COMPILATION = rf"{_ID_FLAGS_AND_TIER}{_METHOD}(?:\ @\ \d+)?(?:\ \((?:\d+\ bytes|native)\))?"
_INDENT = r"(?>\s*(?=\s)|)\s?"
"""It gives back one space at most. Trying every share of a long indent would take minutes."""
_LIBRARY = r"[^\s=]*\.(?:so(?:\.\d+)*|dll|DLL|dylib)"

_SIGNS_OF_XML = (  # apart, each is a quick search for a literal
    regex(r"<(?:hotspot_log |writer thread='\d+'/>|bc code='\d)"),
    regex(r"stamp='(?<= stamp=')[\d.,]+'/?>"),
)
_XML = r"""
    <(?:name|release|info|launcher)>\n[^<\n]*
  | (?a:<[/?]?\w++(?>(?:\ ++\w++='[^'\n]*+')*)\ ?[/?]?>)+
"""
_CODE = rf"""
    Compiled\ method\ \([\w/]+\){_COMPILATION} | Decoding\ [\w ,:$.<>/()-]*{_HEX}:? | Code:
  | [a-zA-Z ]+\[{_HEX},\ ?{_HEX}[\])\[](?:\ =\ \d+|\ +\(?\d+\ bytes\)?)?
  | [\w:~ ()]+\ \[{_HEX},\ {_HEX}[\])\[]\ +\(?\d+\ bytes\)?
  | \[/?(?:MachCode|Disassembly|Constants|Stub\ Code
         |(?:Verified\ )?(?:Inline\ )?Entry\ Point(?:\ \(RO\))?
         |Constant\ Pool(?:\ \(empty\))?|(?:Exception|Deopt)[\w ]*|Instructions\ \w+
         |Disassembling\ for\ mach=[\w:&;'-]+)\]
  | \#\ \{{method\}}\ (?:\{{{_HEX}\}}\ )?'[^'\n]*'\ '[^'\n]*'\ in\ '[^'\n]*'
  | \#\ (?:this|parm\d+):\ +[\w:\[\]+]+\s+=\ (?:'[^'\n]*'|[a-z]+)(?:\ +\(sp\ of\ caller\))?
  | \#\ (?:this|parm\d+):\ +[\w:]+ | =\ (?:'[\w$/;\[]+'|[a-z]{{3,7}})
  | (?:Argument\ \d\ is\ unknown\.)?RIP:\ {_HEX}\ Code\ size:\ {_HEX}
  | </?print_nmethod(?:\ \w+='[\w.,]+')*> | <writer\ thread='\d+'/>
  | <nmethod\ compile_id='\d+'(?:\ \w+='[^'\n]*')*/> | <!--\ safepoint\ while\ printing\ -->
  | \#\ +\[sp\+{_HEX}\]\ +\(sp\ of\ caller\)
  | {_HEX}:(?:\s+{_HEX})+ | Address\ +hex4\ +hex8
  | ;;\ [BN]\d+:\ \#[-\s<>()BN\d]*
  | (?:Immutable)?OopMap\ ?\{{[\w\s=\[\]]*\}}(?:\ ?pc\ offsets:[\d ]*)?
  | [-=]{{3,}}(?:\ ?(?:Assembly|(?:C[12]|JVMCI)-compiled\ nmethod|Native\ [a-z ]+)\ ?[-=]+)?
  | (?>(?:-\ )+)(?:\[(?:BEGIN|END)\]\ )?[- ]*
  | -+\ (?:MetaData|OptoAssembly)(?:\ (?:before|for)\ Compile_id\ =\ \d+)?\ -+
"""
_JIT_LOG = rf"""
    {_COMPILATION} | Loaded\ disassembler\ from\ .*hsdis[\w-]*\.(?:so|dll|dylib)
  | (?:OpenJDK|Eclipse\ OpenJ9|IBM|Java(?:\ HotSpot)?\(TM\))[\w .+-]*\ \(build\ [\w ,.+()/-]*\)
  | \[Loaded\ \S+\ from\ [^\]\n]*\]
  | (?:bool|u?intx?|size_t|uint64_t|double)\ \w+\ +:?=\ [\w.-]+\ +(?:\{{[\w ]+\}}\ ?)+
  | ==>\ '.*<== | \[\d+\ lines?\ hidden,\ which\ --constants\ shows\]
"""
_ARROW = r"[\u2190-\u21ff\u2500-\u257f]"
_JMH = rf"""
    \#\ Benchmark:\ [\w$]+(?:\.[\w$]+)+ | (?:\#\ Warmup\ )?Iteration\ +\d+:\ [\d.,]+\ \w+/\w{{1,3}}
  | \.{{4,}}(?:\[(?:Hottest|Distribution)[\w ()]+\]\.*)?
  | [\d.,% ]+<(?:total[\w ]*|\.\.\.other\ [\w ]*)>
  | (?:(?:[cC][12]|JVMCI|jvmci),\ level\ \d|runtime\ stub),\ {_METHOD}(?:,\ [a-z ]+\d+)*
        (?:\ \(\d+\ bytes\))?
  | \[{_HEX}:{_HEX}\]\ in\ \S+
  | Secondary\ result\ "\S+": | <no\ assembly\ is\ recorded[a-z, ]*> | [\w.+-]+\.so[\d.]*,\ \S+
  | \#\ Parameters:\ \((?:\w+\ =\ (?:-?[\d.]{{1,9}}|true|false)(?:,\ |\)))+
  | [\d.,% ]*(?:{_ARROW}\ *)*;\ *(?:-\ {_METHOD}\ \(line\ -?\d+\)|\{{[a-z_]+\}})
  | (?:[\d.,]+%|{_ARROW}|\ )+(?:\#\ \{{method\}}\ .*'|\[[A-Z][\w ]+\])?
"""
_FRAME = rf"""
    [CV]\ {{1,2}}(?:{_HEX}|\[[^\]\n]+\+{_HEX}\](?:\ +.*\+{_HEX}(?:\ +\([\w.]+:\d+\))?)?)
  | [JjA]\ {{1,2}}(?:\d+%?\ +(?:\w+\ +)?)?[^\s(]+\(\S*(?:\ [\w.]+(?:@[\w.+-]+)?)?
        (?:\ \(\d+\ bytes\))?(?:\ @\ {_HEX}\ \[{_HEX}\+{_HEX}\])?
  | v\ {{1,2}}~[\w:]+(?:\ {_HEX})?
"""
_CRASH_SUMMARY = rf"""
    \#(?:\ +(?: (?:JRE\ version|Java\ VM):.*\) | {_FRAME} | \S*hs_err_pid\d+\.log ))?
  | \#\ An\ error\ report\ file\ with\ more\ information\ is\ saved\ as:
  | Unhandled\ exception | Type=[\w ]+\ vmState={_HEX}
  | (?:Compiled_method|Method_being_compiled)=\S+\(\S*\)\S+
"""
_CPU_MODEL_WORD = r"""
    Intel|AMD|ARM|QEMU|KVM|Apple|R|TM|Core|Xeon|Atom|Celeron|Pentium|EPYC|Ryzen|Threadripper|PRO
  | Platinum|Gold|Silver|Bronze|Ultra|Gen|Duo|CPU|Processor|Virtual|version|with|Radeon|Graphics
  | [A-Za-z]?\d{1,5}(?:th|GHz|[A-Z]{1,2}\d{0,2}[A-Z]?)?
"""
_REPORT = rf"""
    {_FRAME} | (?:C[12]|JVMCI\S*):{_COMPILATION} | -{{9,}}[A-Z ]+-{{9,}}
  | (?:J9Generic_Signal_Number|Handler1)=\w+(?:\ \w+=[0-9A-Fa-f]+)+ | Module={_LIBRARY}
  | (?:4XENATIVESTACK\ +)?\S*\ ?\({_HEX}\ \[\S+\+{_HEX}\]\) | 4XESTACKTRACE\ +at\ \S+\([\w .:()]*\)
  | 1XHEXCPCODE\ +\w+:\ [0-9A-F]+ | CPU=\w+\ \(\d+\ logical\ CPUs\)\ \({_HEX}\ RAM\)
  | 1XHEXCPMODULE\ +(?:Module:\ {_LIBRARY}|[\w ]+\ method:\ \S+) | Target=\w+\ \([\w .-]+\)
  | \#\ +https?://[\w./-]+ | \|[\d ]+\|(?:{_HEX}|[A-Z]{{1,4}}|Complete|Untracked|[\d ,|%])+
  | (?:[0-9a-f]+-[0-9a-f]+\ [-rwxps]{{4}}\ \w+\ \S+\ \d+|{_HEX}(?:\ -\ {_HEX})?\ ?\t)
        (?:\ *\[\w+\]|.*(?:{_LIBRARY}|\.exe|\.jsa|/bin/java|/lib/modules))?
  | model\ name\t+:(?>(?:[ ()@.-]|(?:{_CPU_MODEL_WORD})\b)+)
  | (?:PRETTY_NAME|DISTRIB_DESCRIPTION|IMPLEMENTOR\w*|JAVA_\w*VERSION\w*)="[^"\n]*"
"""
_RUNS = {
    kind: regex(rf"(?>[ \t]*+(?:{kind}|)[ \t]*+\n)+", re.VERBOSE)
    for kind in (_XML, _CODE, _JIT_LOG, _CRASH_SUMMARY, _JMH, _REPORT)
}
"""One pattern for each kind of line, since most logs need only the first few."""
_ANYWHERE = (_CODE, _JIT_LOG, _CRASH_SUMMARY, _JMH)
_KINDS = {"console": _ANYWHERE, "xml": (_XML, *_ANYWHERE), "report": (*_ANYWHERE, _REPORT)}

_OWN_START = regex(rf"""(?x) {_INDENT}
  (?: {_COMPILATION} | [%s!bnm ]*@\ \d+\ +{_METHOD} | ;; | {_HEX}:\ Fatal\ error:
    | Compile(?:Command|rOracle):(?:\ \w+\ [\w$/*]+\.[\w$<>*]+)?
    | Could\ not\ load\ \S*hsdis[\w.-]*;
    | (?:OpenJDK|Java\ HotSpot\(TM\))\ [\w -]*VM\ warning:
    | \[[\d.]+s\]\[\w+\ *\]\[(?:class,load\ *\]\ [\w$./]+\ (?=source:)
                            |(?:gc|jit|deoptimization|codecache|os|safepoint)[\w, ]*\])
    | \#\ (?:JMH\ version|VM\ version|Benchmark\ mode|Fork|Warmup|Measurement|Threads):
    | (?:[\d.,]+%\ +)+(?:.*?(?<![^\s:=])(?:{_METHOD}|{_LIBRARY}\ +\w+))?
    | (?:[\d.,]+%|{_ARROW}|\ )+\#\ (?:this:|parm\d|\ +\[sp)
    | Hottest\ code\ regions | (?:PrintAssembly|Perf\ output)\ processed | Column\ \d:\ [\w-]+
    | \#\ +(?: An?\ \w+\ error\ has | There\ is\ insufficient | \w+\ \({_HEX}\)\ at\ pc=
             | (?:Internal|Out\ of\ Memory)\ Error\ \([^()\s]*\) | Native\ memory
             | Problematic ) )""")
_REPORT_START = regex(rf"""(?x) {_INDENT}
  (?: Event:\ [\d.]+\ (?:Thread\ {_HEX}\ )?
        (?: {_COMPILATION} | Exception\ <a\ '[\w$/]+' | [Ll]oading\ class\ [\w$/]+
          | Uncommon\ trap:.*\ method=\S+ | Executing\ [\w -]*VM\ operation:\ \w+
          | Loaded\ shared\ library\ .*{_LIBRARY} )
    | Host:.*\d\ cores,\ \d+G,
    | vm_info:.*\ JRE\ \(\S+\)(?:,\ built\ on\ [\w :-]+?\d\d:\d\d:\d\dZ?)?(?:\ by\ "[\w -]*")?
    | Time:.*\ elapsed\ time:
    | uname:\ ?\w+\ \d\S+ | thrown\ (?:at\ )?\[\S+, | \w+(?:\(\w+\))?:\ +\d+\ kB
    | (?:/proc|/sys)/[\w/-]+ | SIG\w+: | [\#{{\[-]?\ *(?=[A-Za-z]) )""")
_WORD = regex(rf"{_HEX}|\d++\b|(\w+)")
_AMOUNT = regex(r"\d+(?:[kKMGT]i?[Bb]?|[mnu]?s|[dhm])")

_COMMAND_LINE = regex(r"((?:Command Line|jvm_args|# VM options): )(.*)")
_ENDS_ELEMENT = regex(r"([^<]*)(</(?:args|flags|tty|print_nmethod|opto_assembly)>)")
_MAIN_CLASS = regex(r"(java_command: \S+)( \S.*)?")
_THREAD = regex(rf"""(?x) ( (?:Current\ thread\ \({_HEX}\): | (?:=>|\ *){_HEX}) \ +\w*Thread\  )
    (?:"(.*)"\ +)? ((?:daemon\ )?\[.*\])""")

_EXCEPTION = r"(?:[a-z_][\w$]*\.)+[\w$]*(?:Exception|Error|Throwable)\b"
_LAUNCHER_LINE = regex(r"""(?x)
    Error:\ (?:Could\ not\ (?:find\ or\ load\ main\ class|create\ the)|Unable\ to\ access\ jarfile
              |A\ fatal\ exception|Main\ method\ not|LinkageError).*
  | Error\ occurred\ during\ initialization\ of\ [\w ]+ | Could\ not\ reserve\ enough\ space.*
  | Too\ small\ (?:maximum|initial)\ heap | Invalid\ [\w ]+\ size:\ -X\w+
  | Unrecognized\ VM\ option\ '[+-]?\w+(?:=\d+)?' | Unrecognized\ option:\ [\w-]+
  | (?:\#\ +)?(?:Aborting\ due\ to|Terminating\ due\ to|fatal\ error:\ OutOfMemory\ enc).*
  | no\ main\ manifest\ attribute,.* | error:\ compilation\ failed
  | \s+at\ [\w$./@<>-]+\([\w$. :]+\)
""")


def setting_of(text: str, is_report: bool) -> Setting:
    if is_report:
        return "report"
    return "xml" if any(sign.search(text) for sign in _SIGNS_OF_XML) else "console"


def jvm_lines(text: str, setting: Setting = "console") -> str:
    """Whole lines, with a note in place of each run of those that may be the program's."""
    parts: list[str] = []
    at = hidden = 0
    while at < len(text):
        end = _end_of_own_lines(text, at, setting)
        if end > at:
            shown = text[at:end] if text[at:end].strip() or not hidden else ""
        elif rows := opto.rows_at(text, at):
            end = at + len(rows)
            shown = opto.in_known_words(rows, _for_xml(HIDDEN) if setting == "xml" else HIDDEN)
        else:
            end = text.find("\n", at) + 1 or len(text)
            shown = _masked(text[at:end].rstrip(), setting)
            hidden += not shown
        if shown:
            parts += _note(hidden), shown
            hidden = 0
        at = end
    return "".join(parts) + _note(hidden)


def last_words(lines: Iterable[str]) -> tuple[str, ...]:
    """Of a program that failed: what java said, and its stack traces without their messages."""
    return tuple(_last_words(lines))


def stop_message(message: str) -> str:
    """HotSpot words these itself, but some go on to quote an exception's message."""
    if found := re.match(rf"(?s)(.*?Saw [^\s:]+|.*?{_EXCEPTION}): ", message):
        return f"{found[1]}: {HIDDEN}" + (", aborting" if "Saw " in found[1] else "")
    return message


def register_meaning(meaning: str) -> str:
    """What a register points to, without the bytes or the string that are there."""
    return re.sub(r'(?<=readable memory):.*|".*', "", meaning).strip()


def quote(line: str, message: str) -> str:
    """What may be shown of a log's line in which a JVM's message was found.

    That is all of it if it is the JVM's own. Otherwise a logger may have added the rest, and only
    the message and the names of libraries stay.
    """
    if jvm_lines(f"{line}\n") == f"{line}\n":
        return line.strip()
    before, _, after = line.partition(message)
    parts = (*_libraries(before), message, *_libraries(after))
    return " ".join(part for part, _ in groupby(parts))


def _libraries(text: str) -> list[str]:
    words = (re.match(rf"{_LIBRARY}|\W+$", word) for word in text.split())
    return [word[0] if word else "..." for word in words]


def _end_of_own_lines(text: str, start: int, setting: Setting) -> int:
    while start < len(text):
        runs = (_RUNS[kind].match(text, start) for kind in _KINDS[setting])
        if not (run := next(filter(None, runs), None)):
            break
        start = run.end()
    return start


def _is_own_line(line: str) -> bool:
    return _end_of_own_lines(f"{line}\n", 0, "console") > len(line)


@cache
def _jvm_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("words.txt").read_text("utf-8").split())


def _in_jvm_words(line: str, start: int) -> str:
    """The line, cut short at the first word from `start` on that the JVM is not known to print."""
    for word in _WORD.finditer(line, start):
        if word[1] and not (word[1] in _jvm_words() or _AMOUNT.fullmatch(word[1])):
            return line[: word.start()] + HIDDEN
    return line


def _masked(line: str, setting: Setting) -> str:
    """What may be shown of a line that is partly the JVM's. Of any other, nothing."""
    if found := _COMMAND_LINE.fullmatch(line):
        return f"{found[1]}{masked_line(found[2])}\n"
    if found := _MAIN_CLASS.fullmatch(line):
        return f"{found[1]} {HIDDEN}\n" if found[2] else f"{line}\n"
    if found := _THREAD.fullmatch(line):
        name = HIDDEN if "JavaThread" in found[1] else found[2]  # the program names its own
        return f'{found[1]}"{name}" {found[3]}\n' if found[2] else f"{line}\n"
    if found := _ENDS_ELEMENT.fullmatch(line):  # without which the log would be no XML
        return f"{_for_xml(masked_line(found[1]))} {found[2]}\n"
    start = _OWN_START.match(line) or (setting == "report" and _REPORT_START.match(line))
    if not start:
        return ""
    shown = _in_jvm_words(line, start.end())
    if not re.search(r"\w", shown.removesuffix(HIDDEN)):
        return ""
    return f"{_for_xml(shown) if setting == 'xml' else shown}\n"


def _for_xml(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")


def _note(count: int) -> str:
    lines = "1 line" if count == 1 else f"{count} lines"
    return f"[{lines} hidden, which --constants shows]\n" if count else ""


def _last_words(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        thrown = re.match(rf'(?:Exception in thread ".*?" |(Caused by: ))?({_EXCEPTION})', line)
        if thrown:
            yield (thrown[1] or "") + thrown[2]
        elif _LAUNCHER_LINE.fullmatch(line) or _is_own_line(line):
            yield line
        elif start := _OWN_START.match(line):
            yield _in_jvm_words(line, start.end())
