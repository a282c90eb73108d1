"""OpenJ9's -Xjit option: what it holds, and which of several counts."""

import os
from collections.abc import Sequence

from hsdisctl.jdk.launcher import split_variable
from hsdisctl.patterns import regex

JIT = "-Xjit:"
MERGE = "-XX:+MergeCompilerOptions"
"""Joins all -Xjit options. Without it, only the last counts."""
_NO_MERGE = "-XX:-MergeCompilerOptions"
OPTION_SET = regex(r"(?:limit=)?\{([^}]*)\}\((.*)\)")
"""Options for the methods that match. The last set that matches counts whole, and no other."""
ON_OR_OFF = regex(r"-X(?:int|jit|aot|noaot)(?::|$)")
"""The last of these counts, and all but -Xint turn the JIT on."""

_OPTION = regex(r"(?:\{[^}]*\}|\([^)]*\)|[^,])+")
_EARLY_VARIABLES = (
    "JAVA_TOOL_OPTIONS",
    "OPENJ9_JAVA_OPTIONS",
    "IBM_JAVA_OPTIONS",
    "JDK_JAVA_OPTIONS",
)


def inherited() -> list[str]:
    """The JVM options from the environment that apply before the command line, in their order."""
    return [each for name in _EARLY_VARIABLES for each in split_variable(os.getenv(name, ""))]


def split(text: str) -> list[str]:
    """At each comma outside braces and brackets."""
    return _OPTION.findall(text)


def are_merged(jvm_options: Sequence[str]) -> bool:
    """The last option that turns merging on or off decides."""
    return [each for each in jvm_options if each in (MERGE, _NO_MERGE)][-1:] == [MERGE]


def in_force(jvm_options: Sequence[str]) -> list[str]:
    """The JIT's own options that these add up to."""
    given = [each.removeprefix(JIT) for each in jvm_options if each.startswith(JIT)]
    return split(",".join(given if are_merged(jvm_options) else given[-1:]))
