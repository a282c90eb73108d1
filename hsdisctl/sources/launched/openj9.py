"""The options that make OpenJ9 trace the methods, along with the program's own JIT options."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hsdisctl.errors import InputError
from hsdisctl.jdk import xjit
from hsdisctl.jdk.launcher import split_variable
from hsdisctl.sources.launched.flags import LOG_PREFIX, Flags, Printing, takes_flags
from hsdisctl.sources.launched.program import Program, add_options

_OWN_VARIABLE, _OLD_VARIABLE = "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS"
_LAST_VARIABLE = "_JAVA_OPTIONS"
"""It beats the command line."""


def flags_for(printing: Printing, program: Program, folder: Path, extra: Sequence[str]) -> Flags:
    """Only the last -Xjit counts, so ours repeats the program's. A script's is merged with it."""
    last = split_variable(os.getenv(_LAST_VARIABLE, ""))
    given = [*xjit.inherited(), *program.options, *last, *extra]
    if program.arguments and [*filter(xjit.ON_OR_OFF.match, given)][-1:] == ["-Xint"]:
        raise InputError(
            "-Xint turns OpenJ9's JIT off, so there would be no code to show.",
            "Take it out of the JVM's options.",
        )
    own = xjit.in_force(given)
    settings = [each for each in own if not _picks_methods(each)]
    methods = "|".join(_patterns(printing))
    if printing.no_inline:
        settings.append(f"dontInline={{{methods}}}")
    log = f"log={folder / LOG_PREFIX}trace"
    settings.append(f"limit={{{methods}}}(traceFull,{log})")
    # What comes later wins, so the program's own choices for a method follow, and are traced too.
    picking = filter(_picks_methods, own)
    settings += (_traced(each, f"{log}-{number}") for number, each in enumerate(picking))
    others = [flag for flag in extra if not flag.startswith(xjit.JIT)]
    merging = [] if takes_flags(program) else [xjit.MERGE]
    return Flags((), (*others, *merging, xjit.JIT + ",".join(settings)))


def launch(program: Program, flags: Flags) -> tuple[list[str], dict[str, str]]:
    ours = [flag for flag in flags.all if flag.startswith((xjit.JIT, xjit.MERGE))]
    if takes_flags(program):
        command, environment = program.launch(flags.all)
    else:
        # Ahead of a script's options, so that its option set for a method is not replaced by ours.
        command, environment = program.launch(())
        environment.setdefault(_OWN_VARIABLE, environment.get(_OLD_VARIABLE, ""))
        add_options(environment, _OWN_VARIABLE, ours)
        add_options(environment, _LAST_VARIABLE, [x for x in flags.all if x not in ours])
    if xjit.JIT in os.getenv(_LAST_VARIABLE, ""):
        add_options(environment, _LAST_VARIABLE, ours)
    return command, environment


def _patterns(printing: Printing) -> Iterator[str]:
    for pattern in printing.patterns:
        for holder, name in pattern.for_jvm(only_java=True):
            yield f"{holder.replace('.', '/')}.{name}(*"
            if not holder.endswith("*"):  # the name of a hidden class ends in an address
                yield f"{holder.replace('.', '/')}/0x*.{name}(*"


def _picks_methods(option: str) -> bool:
    return option.lower().startswith(("{", "limit", "exclude="))


def _traced(option: str, log: str) -> str:
    if not (found := xjit.OPTION_SET.fullmatch(option)):
        return option
    kept = [each for each in xjit.split(found[2]) if not each.startswith("log=")]
    return f"{option[: found.start(2)]}{','.join([*kept, 'traceFull', log])})"
