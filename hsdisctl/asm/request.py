"""What the user asked to see."""

from dataclasses import dataclass
from pathlib import Path

from hsdisctl.java.names import Pattern
from hsdisctl.listing import Syntax

TOP_TIER = 4


@dataclass(frozen=True)
class Request:
    patterns: tuple[Pattern, ...]
    words: tuple[str, ...]
    """Arguments for `java`, or a whole command."""
    tier: int | None = None
    """None means the top tier, or with `every` any tier."""
    osr: bool = False
    every: bool = False
    """Every compilation, and not only each method's last."""
    no_inline: bool = False
    opto: bool = False
    constants: bool = False
    """Whether to show the run-time values that the code refers to."""
    syntax: Syntax = "att"
    time_limit: float | None = None
    source_path: tuple[Path, ...] = ()
    repeatable: bool = False
    """Whether the code must not depend on how the program and the compilers raced."""
    extra_flags: tuple[str, ...] = ()
    """JVM flags that override the program's own, for the second run of a comparison."""
