"""A plan, as HotSpot's flags."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from hsdisctl.bisect.hotspot.switches import UNLOCK_DIAGNOSTIC
from hsdisctl.bisect.plan import Methods, Setup
from hsdisctl.model.java.method import Method

COMMAND = "-XX:CompileCommand="
QUIET = f"{COMMAND}quiet"
NO_VM_OUTPUT = (UNLOCK_DIAGNOSTIC, "-XX:-DisplayVMOutput")
_ONLY = re.compile(r"-XX:CompileOnly=|-XX:CompileCommand=compileonly", re.IGNORECASE)


class UserOptions(Struct, frozen=True):
    """What the flags have to get along with."""

    is_tiered: bool = True
    takes_directives: bool = False
    own_directives: str = ""
    own_commands: str = ""
    """The text of the program's own files. A JVM reads only one of each."""
    compiled: Methods = ()
    """All that the unchanged program compiled."""
    inlined: Callable[[str], Mapping[Method, set[Method]]] = lambda compiler: {}
    """What a compiler inlined into each method then."""


def is_tuning(option: str) -> bool:
    return option.startswith("-XX:") and "BackgroundCompilation" not in option


def own_options(plan: Setup, options: Sequence[str]) -> list[str]:
    if plan.form == "bare":
        return [option for option in options if not is_tuning(option)]
    if plan.form == "pasted":  # the user's list of methods would add to ours
        return [option for option in options if not _ONLY.match(option)]
    return list(options)


def for_plan(plan: Setup, setup: UserOptions, folder: Path) -> list[str]:
    flags = [*_tiers(plan, setup), *plan.aids]
    flags += (switch.unlock for switch in plan.switches if switch.unlock)
    commands = [*_each("exclude", plan.excluded), *_each("dontinline", plan.not_inlined)]
    if plan.scope:
        names = " ".join(switch.flag.partition("=")[2] for switch in plan.switches)
        commands += (f"option,{it},ccstrlist,DisableIntrinsic,{names}" for it in plan.scope)
    else:
        flags += (switch.flag for switch in plan.switches)

    if plan.only is not None and plan.form != "any":
        commands += _each("compileonly", plan.only)
    elif plan.only is not None and setup.takes_directives and plan.compiler in ("c1", "c2"):
        file = folder / "directives.json"
        file.write_text(_directives(plan.only, plan.compiler, setup), "utf-8")
        # Some JDKs announce the file in the program's output.
        flags += [*NO_VM_OUTPUT, f"-XX:CompilerDirectivesFile={file}"]
    elif plan.only is not None:
        file = folder / "compile-commands.txt"
        inlined = setup.inlined(plan.compiler or "")
        # On JDK 8 a method that may not be compiled is not inlined either. So callees are let in,
        # but for those that would then only be compiled alone, and fail in their caller's name.
        callees = {callee for it in plan.only for callee in inlined.get(it, ())}
        allowed = {*plan.only, *callees.difference(plan.not_inlined)}
        file.write_text(_command_file(tuple(sorted(allowed, key=str)), commands, setup), "utf-8")
        commands = []
        # Each method that is turned away would be named in the program's output.
        flags += [*NO_VM_OUTPUT, f"-XX:CompileCommandFile={file}"]
    if commands:
        flags += [QUIET, *(COMMAND + command for command in commands)]
    return list(dict.fromkeys(flags))


def _tiers(plan: Setup, setup: UserOptions) -> list[str]:
    if plan.tiers in ("all", "none"):
        return ["-Xint"] if plan.tiers == "none" else []
    level = f"-XX:TieredStopAtLevel={3 if plan.tiers == 'profiling' else 1}"
    return [level] if setup.is_tiered else ["-XX:+TieredCompilation", level]


def _each(command: str, methods: Iterable[Method]) -> Iterator[str]:
    return (f"{command},{method}" for method in methods)


def _others(only: Methods, setup: UserOptions) -> list[Method]:
    chosen = set(only)
    return [method for method in setup.compiled if method not in chosen]


def _directives(only: Methods, compiler: str, setup: UserOptions) -> str:
    """Unlike compile commands, these hold back one compiler alone, and do not touch inlining."""

    def directive(methods: Sequence[object], exclude: bool) -> list[str]:
        fields = {"match": list(map(str, methods)), compiler: {"Exclude": exclude}}
        return [json.dumps(fields, ensure_ascii=False, indent=1)] if methods else []

    # The first match counts, so the user's own come before ours, but only for the chosen methods.
    own = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/', r"\1", setup.own_directives)
    own = own.strip().removeprefix("[").removesuffix("]").strip().removesuffix(",")
    first = [*directive(_others(only, setup), True), own] if own else []
    return "[" + ",\n".join([*first, *directive(only, False), *directive(["*::*"], True)]) + "]\n"


def _command_file(only: Methods, commands: list[str], setup: UserOptions) -> str:
    """The others are excluded by name too, since the user's own compileonly would let them in."""
    chosen = _each("compileonly", only or (Method("NoSuchClass", "noSuchMethod"),))
    others = _each("exclude", _others(only, setup))
    return "\n".join(["quiet", setup.own_commands, *commands, *chosen, *others]) + "\n"
