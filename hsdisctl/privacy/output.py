"""A log or crash report may show the lines that are the JVM's own and hold none of the program's.

The program's output can land anywhere in a line, so a pattern covers its line to the end. The
patterns are compiled when first used, since most commands need none of them.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape

from hsdisctl.privacy.arguments import HIDDEN, masked_line

_HEX = r"0x[0-9a-fA-F]+"
_METHOD = r"[^\s:=]+::[^\s=]+"
_COMPILATION = rf"[\d ]+[%s!bn ]*[\d -]*{_METHOD}(?:\ @\ \d+)?(?:\ \((?:\d+\ bytes|native)\))?"

_XML = r"""
    <(?:name|release|info|launcher)>\n[^<\n]*
  | (?:<[/?]?\w+(?:\ +\w+='[^'\n]*')*+\ ?[/?]?>)+ | <!--[a-z ]+-->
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
  | {_HEX}:\ Fatal\ error:\ Disassembling\ failed.*
  | \#\ +\[sp\+{_HEX}\]\ +\(sp\ of\ caller\)
  | {_HEX}:(?:\s+{_HEX})+ | Address\ +hex4\ +hex8
  | ;;\ [^="\n]* | ;;\ (?:B\d+|N\d+|\ ?block).*
  | (?:Immutable)?OopMap\ ?\{{[\w\s=\[\]]*\}}(?:\ ?pc\ offsets:[\d ]*)?
  | [-=]{{3,}}(?:\ ?(?:Assembly|(?:C[12]|JVMCI)-compiled\ nmethod|Native\ [a-z ]+)\ ?[-=]+)?
  | (?:-\ )+(?:\[(?:BEGIN|END)\]\ )?[- ]*
"""
_OPTO_ASSEMBLY = r"""
    [0-9a-f]{3,5}(?=\ {3}|\ *\t)[ \t]++[a-zA-Z\#][^"\n]*(?:\n+\ *\t[^"\n]*)*
  | [0-9a-f]{3} | \#r\d{3}.*
  | \#\ (?:OopMap|[^\s:]+::|\ *r\d{3}\ |--\ Old).* | -+\ (?:MetaData|OptoAssembly)[\w =]+\ -+
  | \{method\}(?:\n\ -\ [^"\n]*)*
"""
_JIT_LOG = rf"""
    {_COMPILATION}(?:\ +(?:\(static\)|made\ (?:not\ entrant|zombie)[\w :]*))?
  | [%s!bnm ]*@\ \d+\ +{_METHOD}\ \([\w ]+\)[\w ,:/()'-]*
  | Compile(?:Command|rOracle):\ .* | Could\ not\ load\ hsdis.* | Loaded\ disassembler\ from\ .*
  | (?:OpenJDK|Java\ HotSpot\(TM\))\ [\w -]*VM\ warning:\ .*
  | \[[\d.]+s\]\[\w+\ *\]\[(?:class,load|gc|jit|deoptimization|codecache|os|safepoint)[\w, ]*\].*
  | \[Loaded\ \S+\ from\ .*\]
  | (?:bool|u?intx?|size_t|uint64_t|double)\ \w+\ +:?=\ [\w.-]+\ +(?:\{{[\w ]+\}}\ ?)+
  | ==>\ '.*<== | \[\d+\ lines?\ hidden,\ which\ --constants\ shows\]
"""
_ARROW = r"[\u2190-\u21ff\u2500-\u257f]"
_JMH = rf"""
    \#\ (?:JMH\ version|VM\ version|Benchmark(?:\ mode)?|Fork|Warmup|Measurement|Threads):\ .*
  | (?:\#\ Warmup\ )?Iteration\ +\d+:\ [\d.,]+\ \S+
  | \.{{4,}}(?:\[(?:Hottest|Distribution)[\w ()]+\]\.*)?
  | [\d.,% ]+<(?:total[\w ]*|\.\.\.other\ .*)>
  | (?:[\d.,]+%\ +)+(?:[cC][12],|kernel|interpreter|runtime\ stub|<|\[0x|.*(?:\.so|::)).*
  | (?:(?:[cC][12]|JVMCI|jvmci),\ level\ \d|runtime\ stub),\ {_METHOD}(?:,\ [a-z ]+\d+)*[\w ()]*
  | \[{_HEX}:{_HEX}\]\ in\ \S+
  | Hottest\ code\ regions\ .* | (?:PrintAssembly|Perf\ output)\ processed.* | Column\ \d:\ .*
  | Secondary\ result\ "\S+": | <no\ assembly\ is\ recorded[a-z, ]*> | [\w.+-]+\.so[\d.]*,\ \S+
  | \#\ Parameters:\ \((?:\w+\ =\ (?:-?[\d.]{{1,9}}|true|false)(?:,\ |\)))+
  | [\d.,% ]*(?:{_ARROW}\ *)*;\ *(?:-\ {_METHOD}\ \(line\ -?\d+\)|\{{[a-z_]+\}})
  | (?:[\d.,]+%|{_ARROW}|\ )+(?:\#\ (?:\{{method\}}|this:|parm\d|\ +\[sp).*|\[[A-Z][\w ]+\])?
"""
_CRASH_REPORT = rf"""
    \#(?:\ +(?: An?\ \w+\ error\ has\ been\ detected\ by[\w ]+:? | There\ is\ insufficient\ memory.*
              | \w+\ \({_HEX}\)\ at\ pc=.* | (?:Internal|Out\ of\ Memory)\ Error\ \(.*
              | Native\ memory\ allocation\ .* | (?:JRE\ version|Java\ VM):.* | Problematic\ frame:
              | [JjCVvA]\ +(?:\[|~|\d|{_HEX}|\S+\().* ))?
  | -{{9,}}[A-Z ]+-{{9,}} | END\. | (?:Host|Time|vm_info|siginfo|OS\ uptime|libc|rlimit[\w ()/]*):.*
  | (?:CPU:\ ?total|Memory:\ \d+k\ page|VM\ state:|Stack:\ \[|(?:Native|Java)\ frames:\ \().*
  | (?:Instructions|Top\ of\ Stack):\ \(\w\w={_HEX}\)
  | (?: Registers | (?:Register|Stack\ slot)\ to\ memory\ mapping | Current\ CompileTask | Heap
      | Dynamic\ libraries | VM\ Arguments | Environment\ Variables | Other\ Threads ):
  | Java\ Threads:\ \(\ =>\ current\ thread\ \) | [A-Z][\w ]+\ \(\d+\ events\): | No\ events
  | [JjCVvA]\ {{1,2}}(?:\[\S+\+{_HEX}\]|~\w|\d+%?\ +\S|{_HEX}|[\w$.<>/+]+\().*
  | (?:C[12]|JVMCI\S*):{_COMPILATION}
  | Event:\ [\d.]+\ (?:Thread\ {_HEX}\ )?
        (?:{_COMPILATION}|(?:nmethod\ \d|Uncommon\ trap:|DEOPT\ |Executing\ VM\ op|GC\ heap\ ).*)
  | (?:garbage-first\ heap|region\ size|Metaspace|class\ space|CodeHeap\ '[\w -]+':|CodeCache:)
        \ +(?:total|used|size=|\d).*
  | (?:[0-9a-f]+-[0-9a-f]+\ [-rwxps]{{4}}\ \w+\ \S+\ \d+|{_HEX}(?:\ -\ {_HEX})?\ ?\t)
        (?:\ *\[\w+\]|.*\.(?:so[\d.]*|dll|DLL|dylib|exe))?
  | Unhandled\ exception | Type=[\w ]+\ vmState={_HEX}
  | (?:Compiled_method|Method_being_compiled)=\S+
"""
_OWN_LINES = rf"""(?x)
    (?:[ \t]*+(?:{_XML}|{_CODE}|{_OPTO_ASSEMBLY}|{_JIT_LOG}|{_JMH}|{_CRASH_REPORT}|)[ \t]*+\n)*+"""

_COMMAND_LINE = r"((?:Command Line|jvm_args|# VM options): )(.*)"
_ENDS_ELEMENT = r"([^<]*)(</(?:args|flags|tty|print_nmethod|opto_assembly)>)"
_MAIN_CLASS = r"(java_command: \S+)( \S.*)?"
_THREAD = rf'((?:Current thread \({_HEX}\):|(?:=>| *){_HEX}) +\w*Thread )".*"( +(?:daemon )?\[.*\])'

_EXCEPTION = r"(?:[a-z_][\w$]*\.)+[\w$]*(?:Exception|Error|Throwable)\b"
_LAUNCHER_LINE = r"""(?x)
    Error:\ (?:Could\ not\ (?:find\ or\ load\ main\ class|create\ the)|Unable\ to\ access\ jarfile
              |A\ fatal\ exception|Main\ method\ not|LinkageError).*
  | Error\ occurred\ during\ initialization\ of\ [\w ]+ | Could\ not\ reserve\ enough\ space.*
  | Too\ small\ (?:maximum|initial)\ heap | Invalid\ [\w ]+\ size:\ -X\w+
  | Unrecognized\ VM\ option\ '[+-]?\w+(?:=\d+)?' | Unrecognized\ option:\ [\w-]+
  | (?:\#\ +)?(?:Aborting\ due\ to|Terminating\ due\ to|fatal\ error:\ OutOfMemory\ enc).*
  | no\ main\ manifest\ attribute,.* | error:\ compilation\ failed
  | \s+at\ [\w$./@<>-]+\([\w$. :]+\)
"""


def jvm_lines(text: str) -> str:
    """Whole lines, with a note in place of each run of those that may be the program's."""
    own_lines = re.compile(_OWN_LINES)
    parts: list[str] = []
    at = hidden = 0
    while at < len(text):
        own = own_lines.match(text, at)
        end = own.end() if own else at
        if end > at:
            shown = text[at:end] if text[at:end].strip() or not hidden else ""
        else:
            end = text.find("\n", at) + 1 or len(text)
            shown = _masked(text[at:end].rstrip())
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


def _masked(line: str) -> str:
    """What may be shown of a line that is partly the JVM's. Of any other, nothing."""
    if found := re.fullmatch(_COMMAND_LINE, line):
        return f"{found[1]}{masked_line(found[2])}\n"
    if found := re.fullmatch(_MAIN_CLASS, line):
        return f"{found[1]} {HIDDEN}\n" if found[2] else f"{line}\n"
    if found := re.fullmatch(_THREAD, line):
        return f'{found[1]}"{HIDDEN}"{found[2]}\n'
    if found := re.fullmatch(_ENDS_ELEMENT, line):  # without which the log would be no XML
        return f"{escape(masked_line(found[1]), quote=False)} {found[2]}\n"
    return ""


def _note(count: int) -> str:
    lines = "1 line" if count == 1 else f"{count} lines"
    return f"[{lines} hidden, which --constants shows]\n" if count else ""


def _last_words(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        thrown = re.match(rf'(?:Exception in thread ".*?" |(Caused by: ))?({_EXCEPTION})', line)
        if thrown:
            yield (thrown[1] or "") + thrown[2]
        elif re.fullmatch(_LAUNCHER_LINE, line) or re.fullmatch(_OWN_LINES, f"{line}\n"):
            yield line
