"""The code of the JVM's own stubs, which depends only on the JVM, its flags and the CPU."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches

from hsdisctl import process
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk.choose import selecting, tool
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import CodeBlob, Options, Origin, Syntax, read_blocks
from hsdisctl.patterns import regex
from hsdisctl.plugin.install.installer import require_jit
from hsdisctl.plugin.supply import supply
from hsdisctl.progress import Progress

_PRINTING = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+PrintStubCode",
    "-XX:-DelayCompilerStubsGeneration",
)
# The program's other options may start agents, or write over its logs.
_SHAPES_CODE = regex(r"-Xmx\w+|-XX:[+-]?(?:Use|Unlock|MaxVector|AVX|ObjectAlign)\w*(?:=\d+)?")


def find_stubs(
    names: Sequence[str], jdk: Jdk, arguments: Sequence[str], syntax: Syntax, progress: Progress
) -> list[CodeBlob]:
    """Those whose names contain one of these, in a JVM that only starts and ends."""
    require_jit(jdk)
    printing = (*_PRINTING, *["-XX:PrintAssemblyOptions=intel"] * (syntax == "intel"))
    shaping = filter(_SHAPES_CODE.fullmatch, arguments)
    command = [str(tool(jdk, "java")), *shaping, *printing, "-version"]
    settings = selecting(jdk, supply(jdk, progress=progress).settings)
    finished = process.run(command, timeout=120, env=os.environ | settings)
    if finished.status:
        last_words = tuple(finished.output.splitlines()[-8:])
        raise HsdisctlError("The JVM did not start.", "Correct what it reported.", last_words)

    known: list[str] = []

    def is_wanted(origin: Origin) -> bool:
        known.append(origin.name)
        return any(name.lower() in origin.name.lower() for name in names)

    blocks = list(read_blocks(finished.output, jdk.target.cpu, Options(syntax, is_wanted)))
    for name in names:
        if not any(name.lower() in each.lower() for each in known):
            words = {word for each in known for word in re.findall(r"\w+", each)}
            raise InputError(
                f"JDK {jdk.version_text} has no stub called {name} on this CPU.",
                "Give a part of the name that a listing shows, such as arraycopy.",
                tuple(f"nearly: {each}" for each in get_close_matches(name, sorted(words))),
            )
    return blocks
