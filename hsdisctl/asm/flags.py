"""The JVM flags that make it print the methods, and keep that apart from the program's output."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hsdisctl.asm.request import Request
from hsdisctl.jdk.manifest import Row

LOG_PREFIX = "jit-"
COMMAND_FILE = "compile-commands"
_COMMAND = "-XX:CompileCommand="
_LONGEST_TOOL_OPTIONS = 1024
"""Bytes. JDK 8 ignores more, and a command may start any JDK."""


@dataclass(frozen=True)
class Flags:
    observing: tuple[str, ...]
    altering: tuple[str, ...]
    """Those that may change the code."""

    @property
    def all(self) -> tuple[str, ...]:
        return (*self.observing, *self.altering)


def for_hotspot(request: Request, row: Row, folder: Path) -> Flags:
    methods = dict.fromkeys(
        "::".join(x) for each in request.patterns for x in each.for_jvm(only_java=True)
    )
    commands = ["print,{}"]
    # Unless its caller waits for the compiler, a short program ends before the code is there.
    all_wait = request.repeatable or not row.waits_per_method
    if not all_wait:
        commands.append("option,{},bool,BackgroundCompilation,false")
    if request.opto:
        commands.append("option,{},PrintOptoAssembly")
    observing = [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        "-XX:+LogCompilation",
        "-XX:+PrintFlagsFinal",
        "-XX:-DisplayVMOutput",
        f"-XX:LogFile={folder / LOG_PREFIX}%p.log",
        *(["-Xbatch"] if all_wait else []),
        f"-XX:PrintAssemblyOptions=encoding{',intel' if request.syntax == 'intel' else ''}",
        f"{_COMMAND}quiet",
        *(_COMMAND + command.format(method) for method in methods for command in commands),
    ]
    altering = [f"{_COMMAND}dontinline,{method}" for method in methods if request.no_inline]
    return Flags(tuple(observing), (*altering, *request.extra_flags))


def for_openj9(request: Request, folder: Path, own_options: tuple[str, ...]) -> Flags:
    """Only the last -Xjit counts, so ours repeats what the program's own says."""
    jit = [each for each in (*own_options, *request.extra_flags) if each.startswith("-Xjit:")]
    names = (name for pattern in request.patterns for name in pattern.for_jvm(only_java=True))
    methods = "|".join(f"{holder.replace('.', '/')}.{name}(*" for holder, name in names)
    settings = [flag.removeprefix("-Xjit:") for flag in jit[-1:]]
    if request.no_inline:
        settings.append(f"dontInline={{{methods}}}")
    settings.append(f"limit={{{methods}}}(traceFull,log={folder / LOG_PREFIX}trace)")
    others = (flag for flag in request.extra_flags if flag not in jit)
    return Flags((), (*others, f"-Xjit:{','.join(settings)}"))


def as_tool_options(flags: Flags, folder: Path, inherited: str) -> str:
    """JAVA_TOOL_OPTIONS. If it would be too long, the compile commands go in a file.

    That is the last resort, since a JVM reads only one such file and the program may have its own.
    """
    whole = _joined(inherited, flags.all)
    if len(os.fsencode(whole)) < _LONGEST_TOOL_OPTIONS:
        return whole
    options = [flag for flag in flags.all if not flag.startswith(_COMMAND)]
    if commands := [flag.removeprefix(_COMMAND) for flag in flags.all if flag not in options]:
        file = folder / COMMAND_FILE
        file.write_text("\n".join(commands) + "\n", "utf-8")
        options.append(f"-XX:CompileCommandFile={file}")
    return _joined(inherited, options)


def _joined(inherited: str, options: Sequence[str]) -> str:
    quoted = (f'"{option}"' if " " in option or "'" in option else option for option in options)
    return " ".join([inherited, *quoted]).lstrip()
