"""A command line may show what it runs and how the JVM is tuned, and nothing else."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import PureWindowsPath

from hsdisctl.jdk import launcher, xjit
from hsdisctl.patterns import regex

HIDDEN = "<hidden>"
USERS_ARGUMENTS = "JAVA_ARGS..."
"""Stands in a suggested command for the words that the user gave after `--`."""

_PUBLIC_OPTION = regex(
    r"""-XX:[+-]\w+ | -XX:\w+=(?:-?[\d.]{1,12}[kKmMgGtT]?|true|false)
      | -XX:(?:CompileCommand|CompileOnly|DisableIntrinsic|ControlIntrinsic)=.*
      | -X(?:mx|ms|mn|ss)\d+[kKmMgGtT]? | -X(?:int|comp|batch|mixed|rs|diag) | -Xshare:[a-z]+
      | -Xcheck:jni | -verbose(?::[a-z]+)? | -[ed]s?a | -server | -client | --enable-preview
      | -jar""",
    re.VERBOSE,
)
_OPTION_NAME = regex(r"(?:-D|-XX:)[\w.-]+=|-(?:javaagent|agentlib|agentpath|X[a-z]+):")
_PUBLIC_JIT_OPTION = regex(
    r"\w+(?:=(?:-?\d{1,9}|\{[^}]*\}))? | optLevel=[A-Za-z]+ | \{[^}]*\}", re.VERBOSE
)
_PARAMETER_VALUE = regex(r"(?<= = ).*?(?=, \w+ = |\)?$)")
_PLAIN_PARAMETER = regex(r"-?[\d.]{1,9}|true|false")


def repeated(words: Sequence[str]) -> tuple[str, ...]:
    """What follows `--` in a command that we suggest: the same words, or a reference to them."""
    return tuple(words) if are_public(words) else (USERS_ARGUMENTS,)


def are_public(words: Sequence[str]) -> bool:
    return HIDDEN not in " ".join(masked(words))


def masked(words: Sequence[str]) -> tuple[str, ...]:
    """To be read, not run: `-Ddb.password=<hidden> -jar app.jar <hidden>`."""
    arguments = launcher.java_arguments(words)
    if not arguments:
        return (words[0], HIDDEN) if words[1:] else (words[0],)
    if files := arguments.argument_files:  # any word after one may be an argument of the program
        end = words.index(files[0]) + 1
        start = 1 if launcher.is_java(words[0]) else 0
        head = (*words[:start], *masked_options(words[start : end - 1]), files[0])
        return (*head, HIDDEN) if words[end:] else head
    java = words[:1] if launcher.is_java(words[0]) else ()
    main = arguments.rest[: len(arguments.rest) - len(arguments.program_arguments)]
    private = [HIDDEN] if arguments.program_arguments else []
    return (*java, *masked_options(arguments.options), *main, *private)


def masked_options(options: Iterable[str]) -> tuple[str, ...]:
    """The JVM's options, from a command line or a variable. Paths of classes are public."""
    shown = (
        word if {before, word.partition("=")[0]} & {*launcher.TAKE_A_VALUE} else _masked(word)
        for before, word in pairwise(("", *options))
    )
    return tuple(shown)


def masked_xjit(flag: str, public_folder: str) -> str:
    """OpenJ9's `-Xjit:count=0,vlog=<hidden>`. Numbers, levels and names of methods are public."""

    def shown(option: str) -> str:
        if found := xjit.OPTION_SET.fullmatch(option):
            return f"{option[: found.start(2)]}{','.join(map(shown, xjit.split(found[2])))})"
        name, _, value = option.partition("=")
        if _PUBLIC_JIT_OPTION.fullmatch(option) or value.startswith(public_folder):
            return option
        return f"{name}={HIDDEN}" if name.isidentifier() else HIDDEN

    if not flag.startswith(xjit.JIT):
        return flag
    return xjit.JIT + ",".join(map(shown, xjit.split(flag.removeprefix(xjit.JIT))))


def masked_line(text: str) -> str:
    """A command line as a JVM logs it, where a space may be part of a value."""
    return " ".join(word for word, _ in groupby(map(_masked, text.split())))


def program_of(command: Sequence[str]) -> str:
    """The main class, jar or module of a process, or else the name of its executable."""
    name = PureWindowsPath(command[0]).name
    if not launcher.is_java(name.lower().replace("javaw", "java")):
        return name
    arguments = launcher.parse(command[1:])
    return next(iter(arguments.argument_files), arguments.main or name)


def masked_parameters(text: str, literals: Container[str], private: dict[str, int]) -> str:
    """JMH's `(size = 8, key = #1)`. A private value becomes its number in `private`.

    Any text but the source's `literals` may have come from an option, a script or a variable.
    """

    def shown(found: re.Match[str]) -> str:
        value = found[0]
        if value in literals or _PLAIN_PARAMETER.fullmatch(value):
            return value
        return f"#{private.setdefault(value, len(private) + 1)}"

    return _PARAMETER_VALUE.sub(shown, text)


def _masked(option: str) -> str:
    if _PUBLIC_OPTION.fullmatch(option):
        return option
    name = _OPTION_NAME.match(option)
    return name[0] + HIDDEN if name else HIDDEN
