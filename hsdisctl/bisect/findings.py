"""What the search has found. It is filled in step by step, so that Ctrl-C loses nothing."""

from typing import Literal

from msgspec import Struct

from hsdisctl.bisect.plan import Methods, Outcome, Setup, Switches

Blame = Literal["jit", "not-jit", "not-reproduced", "inconclusive"]
Setback = Literal["interrupted", "too-rare", "fails-otherwise", "unsteady"]


class Findings(Struct):
    verdict: Blame = "inconclusive"
    obstacle: Setback | None = None
    """Why the search did not finish."""
    compiler: str | None = None
    methods: Methods = ()
    """The smallest set that has to be compiled."""
    is_minimal: bool = False
    callees: Methods = ()
    """Those that have to be inlined into them."""
    callers: Methods = ()
    """Methods that fail too, because they inline the culprit."""
    settings: tuple[str, ...] = ()
    """The lowest setting of each dial that still fails."""
    cures: list[Switches] = []
    """Each set of switches makes the fault go away. Nearly all have one member."""
    workarounds: list[Setup] = []
    """Narrowest first. Each passed on the whole program."""
    reproducer: Setup | None = None
    watched: Outcome | None = None
    """The run that logged the culprit's code."""
