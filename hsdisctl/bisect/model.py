"""What the search asks of a run and what it finds, in terms that fit any VM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl.model.compilers import Compiler
from hsdisctl.model.java.method import Method

Methods = tuple[Method, ...]


class Switch(Struct, frozen=True):
    """A way to turn one optimisation or intrinsic off."""

    flag: str
    unlock: str | None = None
    """The flag that has to come before it."""
    per_method: bool = False
    """Whether the VM can apply it to some methods only."""
    intended: str | None = None
    """If the VM means the optimisation to change what a program sees, a note that says so."""
    compiler: Compiler | None = None
    """The only one that heeds it, if that is known."""


Switches = tuple[Switch, ...]


class Tunable(Struct, frozen=True):
    """An option that makes the compiler do more as its value rises."""

    name: str
    values: Sequence[str | int]
    per_method: bool = False
    """Whether a lower value, for the culprit alone, is fit to be a workaround."""

    def setting(self, index: int) -> str:
        return f"{self.name}={self.values[index]}"


class Setup(Struct, frozen=True, cache_hash=True):
    """How one run differs from the user's own. The default changes nothing."""

    tiers: Literal["all", "profiling", "quick", "none"] = "all"
    """HotSpot's tiers: `profiling` stops at tier 3, `quick` at tier 1, and `none` is -Xint."""
    stabilisers: tuple[str, ...] = ()
    """Options that make the fault steadier or simpler."""
    only: Methods | None = None
    """All that `compiler` may compile."""
    compiler: Compiler | None = None
    excluded: Methods = ()
    not_inlined: Methods = ()
    switches: Switches = ()
    settings: tuple[str, ...] = ()
    """Values of tunables, such as `optLevel=cold`."""
    scope: Methods = ()
    """If given, the switches and settings are for these methods alone."""
    form: Literal["any", "pasted", "bare"] = "any"
    """`any` may name a file of methods. `pasted` is flags alone, which can be pasted anywhere.
    `bare` is `pasted` without the user's own -XX flags."""


UNCHANGED = Setup()


class Failure(Struct, frozen=True, eq=False):
    """Two runs have the same fault if their failures are equal."""

    kind: Literal["crash", "compiler-crash", "match", "hang", "output", "exit", "refused"]
    """`refused` is a VM that did not start."""
    mark: str = ""
    """What tells faults of one kind apart, such as the signal."""
    message: str = ""
    is_vague: bool = False
    """Whether another cause, such as a stale lock file, would look just the same."""

    @property
    def is_crash(self) -> bool:
        return self.kind in ("crash", "compiler-crash")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Failure) and (self.kind, self.mark) == (other.kind, other.mark)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.kind, self.mark))


class Outcome(Struct, frozen=True):
    failure: Failure | None
    suspects: Methods = ()
    """What a crash report says was running or being compiled."""
    folder: Path = Path()
    """Holds the run's output, logs and crash files."""
    seconds: float = 0
    digest: str = ""
    """Of its standard output."""
    last_words: str = ""
    """How its output ends, which tells two failures with one exit status apart. Never shown."""
    lacks_crash_report: bool = False
    """Whether it died of a SIGSEGV that the JVM did not report."""


class Inlining(Struct, frozen=True):
    callees: Methods = ()
    """Deepest first."""
    intrinsics: Switches = ()


BisectVerdict = Literal["jit", "not-jit", "not-reproduced", "inconclusive"]
Obstacle = Literal[
    "interrupted", "too-rare", "fails-otherwise", "ends-otherwise", "may-end-early", "unsteady"
]


class Findings(Struct):
    """It is filled in step by step, so that Ctrl-C loses nothing."""

    verdict: BisectVerdict = "inconclusive"
    obstacle: Obstacle | None = None
    """Why the search did not finish."""
    has_foreign_handler: bool = False
    """Whether native code has replaced the JVM's signal handler."""
    compiler: Compiler | None = None
    methods: Methods = ()
    """The smallest set that has to be compiled."""
    is_minimal: bool = False
    callees: Methods = ()
    """Those that have to be inlined into them."""
    callers: Methods = ()
    """Methods that fail too, because they inline the culprit."""
    settings: tuple[str, ...] = ()
    """The lowest setting of each tunable that still fails."""
    fixes: list[Switches] = []
    """Sets of switches that each make the fault go away. Nearly all have one member."""
    workarounds: list[Setup] = []
    """Narrowest first. Each passed on the whole program."""
    reproducer: Setup | None = None
    logged: Outcome | None = None
    """The run that logged the culprit's code."""
