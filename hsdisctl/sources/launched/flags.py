"""The JVM flags that make it print the methods, and keep that apart from the program's output."""

import json
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from hsdisctl import code_page
from hsdisctl.listing import Syntax
from hsdisctl.model.guests import GUEST_ROOT
from hsdisctl.model.java.names import JDK_PACKAGES, Pattern
from hsdisctl.patterns import regex
from hsdisctl.sources.launched import jmh
from hsdisctl.sources.launched.program import Program, add_options, as_options
from hsdisctl.sources.launched.scope import Callees, Callers, PrintScope, scope_of

LOG_PREFIX = "jit-"
COMMAND_FILE = "compile-commands"
_COMMAND, _DIRECTIVES = "-XX:CompileCommand=", "-XX:CompilerDirectivesFile="
_GRAAL = regex(r"-XX:([+-])(?:UseJVMCICompiler|UseGraalJIT|EnableJVMCIProduct)$")
_LONGEST_TOOL_OPTIONS = 1000
"""Bytes. JDK 8 ignores more than 1,024, and a command may start any JDK."""
_WAITING_FOR_GRAAL = (
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:+EagerJVMCI",
    "-XX:Tier4LoadFeedback=100000",
)
"""A JVM does not wait for a Graal that has yet to start. And Graal's own Java code fills the queue,
which would raise the number of calls after which the program's methods join it."""
_BUILD_TOOLS = (
    *("org.gradle.", "org.apache.maven.", "org.eclipse.sisu.", "org.codehaus.", "groovy"),
    *("org.jetbrains.kotlin.", "scala.tools.", "scala.reflect.", "dotty.", "sbt.", "clojure.asm."),
    "com.sun.tools.",
)
_HARNESSES = ("org.openjdk.jmh.", "org.junit.")


class Printing(Struct, frozen=True):
    """What the JVMs are to print."""

    patterns: tuple[Pattern, ...]
    callers: Callers = "near"
    syntax: Syntax = "att"
    opto: bool = False
    no_inline: bool = False
    repeatable: bool = False
    """Whether the code must not depend on how the program and the compilers raced."""
    c1: bool = False
    """Whether C1's code is wanted too."""
    callees: Callees = "none"


class Flags(Struct, frozen=True):
    observing: tuple[str, ...]
    altering: tuple[str, ...]
    """Those that may change the code."""

    @property
    def all(self) -> tuple[str, ...]:
        return (*self.observing, *self.altering)


def logging_flags(folder: Path) -> tuple[str, ...]:
    return (
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        "-XX:+LogCompilation",
        "-XX:+PrintFlagsFinal",
        "-XX:-DisplayVMOutput",
        f"-XX:LogFile={folder / LOG_PREFIX}%p.log",
    )


def for_hotspot(printing: Printing, program: Program, folder: Path, extra: Sequence[str]) -> Flags:
    scope = scope_of(printing.patterns, program, printing.callers, printing.callees)
    # Unless its caller waits for the compiler, a short program ends before the code is there.
    # With -Xbatch, Graal would wait for the compilation of its own methods, for minutes.
    uses_graal = _uses_graal(program, extra)
    all_wait = (printing.repeatable and not uses_graal) or not program.jdk.row.waits_per_method
    commands = ["print,{}"]
    if not all_wait:
        commands.append("option,{},bool,BackgroundCompilation,false")
    if printing.opto:
        commands.append("option,{},PrintOptoAssembly")
    methods = (*scope.methods, *scope.guesses)
    observing = [
        *logging_flags(folder),
        *(["-Xbatch"] if all_wait else []),
        *(_WAITING_FOR_GRAAL if uses_graal else ()),
        f"-XX:PrintAssemblyOptions=encoding{',intel' if printing.syntax == 'intel' else ''}",
        f"{_COMMAND}quiet",
        *(_COMMAND + command.format(method) for method in methods for command in commands),
        *([f"{_COMMAND}print,{GUEST_ROOT}"] if _may_name_guest(printing, program) else []),
        *_directive_flags(scope, printing, program, folder),
        *jmh.blackholes(program),
    ]
    altering = [f"{_COMMAND}dontinline,{method}" for method in scope.methods if printing.no_inline]
    return Flags(tuple(observing), (*altering, *extra))


def takes_flags(program: Program) -> bool:
    """Whether flags on the command line reach the JVM that runs the program, and count there."""
    return bool(program.arguments) and not jmh.drops_flags(program) and not program.has_option_file


def launch(
    program: Program, flags: Flags, settings: dict[str, str], folder: Path
) -> tuple[list[str], dict[str, str]]:
    """Flags reach a command's JVMs, and JMH's forks, only through the environment."""
    if takes_flags(program):
        return program.launch(flags.all, settings)
    command, environment = program.launch((), settings)
    since_jdk_9 = [x for x in flags.all if x.startswith(_DIRECTIVES) or x in jmh.BLACKHOLES]
    others = [flag for flag in flags.all if flag not in since_jdk_9]
    room = _LONGEST_TOOL_OPTIONS - len(code_page.encode(environment.get("JAVA_TOOL_OPTIONS", "")))
    add_options(environment, "JAVA_TOOL_OPTIONS", _fitted(room, others, folder / COMMAND_FILE))
    # A script may replace any one of the variables, so each has to do without the others.
    logging = logging_flags(folder) if flags.observing else ()
    if since_jdk_9:  # JDK 8 would refuse these, and does not read this variable
        add_options(environment, "JDK_JAVA_OPTIONS", [*logging, *since_jdk_9])
    overriding = [flag for flag in flags.altering if not flag.startswith(_COMMAND)]
    add_options(environment, "_JAVA_OPTIONS", [*logging, *overriding])  # after the command's own
    return command, environment


def _directive_flags(
    scope: PrintScope, printing: Printing, program: Program, folder: Path
) -> list[str]:
    """Only a directive can print C2's code without C1's. JDK 8 has none."""
    # A JVM reads only one file of them, so the program's own rules ours out.
    if program.has_option(_DIRECTIVES) or not program.jdk.row.reads_directives:
        callees = ["*::*"] if printing.callees == "all" else scope.callees
        methods = dict.fromkeys((*scope.small_program, *scope.callers, *callees))
        return [f"{_COMMAND}print,{method}" for method in methods]
    printed, waits = {"PrintAssembly": True}, {"BackgroundCompilation": False}
    named = (*scope.methods, *scope.guesses)
    # The program waits while they are printed, and C1's code is several times as long as C2's.
    unprinted = () if printing.c1 or _may_need_c1(program) else named
    is_all = printing.callees == "all"
    directives = [  # for each compiler, the first that fits a method is the one that counts
        {"match": unprinted, "c1": {"PrintAssembly": False}},
        {"match": scope.small_program, "c1": waits, "c2": printed | waits},
        {"match": (*scope.callers, *scope.callees), "c2": printed | waits if is_all else printed},
    ]
    untouched = {"Enable": True}
    if is_all:
        # To wait for the JDK's methods is also to wait for those that javac, Maven or JMH use.
        is_alone = program.arguments and not (program.source_file or jmh.is_benchmark(program))
        shared = () if is_alone else (*JDK_PACKAGES, *_HARNESSES)
        directives += [
            {"match": _within(_BUILD_TOOLS), "c2": untouched},
            {"match": _within(shared), "c2": printed},
            {"match": ["*::*"], "c2": printed | waits},
        ]
    elif scope.is_unknown:
        directives += [
            {"match": _within((*JDK_PACKAGES, *_BUILD_TOOLS, *_HARNESSES)), "c2": untouched},
            {"match": ["*::*"], "c2": printed},
        ]
    if not (scope.is_unknown or program.has_option("-XX:.Log")):
        # C1's decisions are half of the log and of its cost, and matter only near the methods.
        directives += [
            {"match": (*named, *scope.callers), "c1": {"Log": True}},
            {"match": ["*::*"], "c1": {"Log": False}},
        ]
    directives = [each for each in directives if each["match"]]
    if not directives:
        return []
    file = folder / "directives.json"
    file.write_text(json.dumps(directives, ensure_ascii=False), "utf-8")
    return [f"{_DIRECTIVES}{file}"]


def _within(packages: Sequence[str]) -> list[str]:
    return [f"{each}*::*" for each in packages]


def _uses_graal(program: Program, extra: Sequence[str]) -> bool:
    """Whether Graal takes C2's place. The last flag counts, and GraalVM needs none."""
    given = [found[1] for each in (*program.all_options, *extra) if (found := _GRAAL.match(each))]
    return given[-1] == "+" if given else _has_own_graal(program)


def _has_own_graal(program: Program) -> bool:
    """GraalVM has it as a library, which lies a folder above that of the JVM."""
    folders = program.jdk.plugin_path.parents[:2]
    return any(any(folder.glob("*jvmcicompiler*")) for folder in folders)


def _may_name_guest(printing: Printing, program: Program) -> bool:
    """A function of a Truffle language has no class."""
    is_bare = any(each.holder == "*" for each in printing.patterns)
    return is_bare and _may_use_jvmci(program)


def _may_use_jvmci(program: Program) -> bool:
    is_unseen = not program.arguments or program.has_option_file
    return is_unseen or program.has_option("JVMCI|Graal") or _has_own_graal(program)


def _may_need_c1(program: Program) -> bool:
    """The program may print code itself. And Graal goes by the directives that are for C1."""
    prints = program.has_option("PrintAssembly|CompileCommand(?:File|=print)")
    return prints or _may_use_jvmci(program)


def _fitted(room: int, flags: Sequence[str], file: Path) -> list[str]:
    """The compile commands that do not fit go in a file.

    That is the last resort, since a JVM reads only one such file and the program may have its own.
    """
    if len(code_page.encode(as_options(flags))) < room:
        return list(flags)
    commands = [flag for flag in flags if flag.startswith(_COMMAND)]
    kept = [*(flag for flag in flags if flag not in commands), f"-XX:CompileCommandFile={file}"]
    while commands and len(code_page.encode(as_options([*kept, commands[0]]))) < room:
        kept.append(commands.pop(0))
    lines = ["quiet", *(flag.removeprefix(_COMMAND) for flag in commands)]
    file.write_text("\n".join(lines) + "\n", "utf-8")
    return kept
