"""A setup, as HotSpot's flags."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from hsdisctl.bisect.hotspot.switches import UNLOCK_DIAGNOSTIC
from hsdisctl.bisect.model import Methods, Setup
from hsdisctl.model.compilers import Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

COMMAND = "-XX:CompileCommand="
QUIET = f"{COMMAND}quiet"
NO_VM_OUTPUT = (UNLOCK_DIAGNOSTIC, "-XX:-DisplayVMOutput")
_ONLY = regex(r"-XX:CompileOnly=|-XX:CompileCommand=compileonly", re.IGNORECASE)


class UserOptions(Struct, frozen=True):
    """How the user's own run is set up, which our flags must not undo."""

    is_tiered: bool = True
    takes_directives: bool = False
    own_directives: str = ""
    own_commands: str = ""
    """The text of the program's own files. A JVM reads only one of each."""
    compiled: Methods = ()
    """All that the unchanged program compiled, and that a setup may hold back."""
    limits_by_excluding: bool = False
    """Graal uses no intrinsic for a method that it may not compile, and is itself compiled by C1.
    So it must not be given a list of all that may be compiled."""
    inlined: Callable[[Compiler], Mapping[Method, set[Method]]] = lambda compiler: {}
    """What a compiler inlined into each method then."""


def is_tuning(option: str) -> bool:
    return option.startswith("-XX:") and "BackgroundCompilation" not in option


def own_options(setup: Setup, options: Sequence[str]) -> list[str]:
    if setup.form == "bare":
        return [option for option in options if not is_tuning(option)]
    if setup.form == "pasted":  # the user's list of methods would add to ours
        return [option for option in options if not _ONLY.match(option)]
    return list(options)


def for_setup(setup: Setup, user: UserOptions, folder: Path) -> list[str]:
    flags = [*_tiers(setup, user), *setup.stabilisers]
    flags += (switch.unlock for switch in setup.switches if switch.unlock)
    commands = [*_each("exclude", setup.excluded), *_each("dontinline", setup.not_inlined)]
    if setup.scope:
        names = " ".join(switch.flag.partition("=")[2] for switch in setup.switches)
        commands += (f"option,{it},ccstrlist,DisableIntrinsic,{names}" for it in setup.scope)
    else:
        flags += (switch.flag for switch in setup.switches)

    if setup.only is not None and setup.form != "any":
        commands += _each("compileonly", setup.only)
    elif setup.only is not None:
        flags += _limit_by_file(setup, user, commands, folder)
        commands = commands if user.takes_directives else []
    if commands:
        flags += [QUIET, *(COMMAND + command for command in commands)]
    return list(dict.fromkeys(flags))


def _limit_by_file(setup: Setup, user: UserOptions, commands: list[str], folder: Path) -> list[str]:
    """The JVM would announce the file, or each method that it turns away, so it is silenced."""
    assert setup.compiler
    only, compiler = setup.only or (), setup.compiler
    if user.takes_directives:
        file = folder / "directives.json"
        file.write_text(_directives(only, compiler, user), "utf-8")
        return [*NO_VM_OUTPUT, f"-XX:CompilerDirectivesFile={file}"]
    # A method that may not be compiled is not inlined either, so the callees are let in too.
    # Those that are not to be inlined stay out: compiled alone, they would fail for their caller.
    inlined = user.inlined(compiler)
    callees = {callee for method in only for callee in inlined.get(method, ())}
    allowed = sorted({*only, *callees.difference(setup.not_inlined)}, key=str)
    file = folder / "compile-commands.txt"
    file.write_text(_command_file(tuple(allowed), commands, user), "utf-8")
    return [*NO_VM_OUTPUT, f"-XX:CompileCommandFile={file}"]


def _tiers(setup: Setup, user: UserOptions) -> list[str]:
    if setup.tiers in ("all", "none"):
        return ["-Xint"] if setup.tiers == "none" else []
    level = f"-XX:TieredStopAtLevel={3 if setup.tiers == 'profiling' else 1}"
    return [level] if user.is_tiered else ["-XX:+TieredCompilation", level]


def _each(command: str, methods: Iterable[Method]) -> Iterator[str]:
    return (f"{command},{method}" for method in methods)


def _others(only: Methods, user: UserOptions) -> list[Method]:
    chosen = set(only)
    return [method for method in user.compiled if method not in chosen]


def _directives(only: Methods, compiler: Compiler, user: UserOptions) -> str:
    """The text of a directives file that lets `compiler` compile only these methods.

    Unlike compile commands, directives hold back one compiler alone, and do not touch inlining.
    """

    def directive(methods: Sequence[object], exclude: bool) -> list[str]:
        fields = {"match": list(map(str, methods)), compiler.name: {"Exclude": exclude}}
        return [json.dumps(fields, ensure_ascii=False, indent=1)] if methods else []

    # The first match counts, so the user's own come before ours, but only for the chosen methods.
    own = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/', r"\1", user.own_directives)
    own = own.strip().removeprefix("[").removesuffix("]").strip().removesuffix(",")
    first = [*directive(_others(only, user), True), own] if own else []
    return "[" + ",\n".join([*first, *directive(only, False), *directive(["*::*"], True)]) + "]\n"


def _command_file(only: Methods, commands: list[str], user: UserOptions) -> str:
    """The others are excluded by name too, since the user's own compileonly would let them in."""
    allowed = only or (Method("NoSuchClass", "noSuchMethod"),)
    chosen = _each("compileonly", () if user.limits_by_excluding else allowed)
    others = _each("exclude", _others(only, user))
    return "\n".join(["quiet", user.own_commands, *commands, *chosen, *others]) + "\n"
