"""A finished search, with its plans turned into flags and commands."""

from pathlib import Path

from msgspec import Struct

from hsdisctl.bisect.driver import Exhibit
from hsdisctl.bisect.findings import Findings
from hsdisctl.bisect.plan import Failure, Setup
from hsdisctl.bisect.trials import Trial, TrialCount
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import CodeBlob

Words = tuple[str, ...]


class Workaround(Struct, frozen=True):
    plan: Setup
    flags: Words
    variables: dict[str, str]
    """Hold the flags, if the user's words are not arguments for `java`."""
    runs: int
    """It passed in every one."""
    luck: float
    """The chance of that, if it made no difference."""


class Invocation(Struct, frozen=True):
    words: Words
    variables: dict[str, str]


class BisectResult(Struct, frozen=True):
    jdk: Jdk
    """The one that ran the program."""
    words: Words
    """What the user asked to run."""
    is_command: bool
    """Whether the words got the flags in a variable, and not as arguments for `java`."""
    found: Findings
    fault: Failure | None
    unchanged: TrialCount
    history: tuple[Trial, ...]
    repeats: int
    doubt: float
    without_jit: Failure | None
    last_output: Words
    """Of the run that ended the search, if the JIT was not blamed."""
    workarounds: tuple[Workaround, ...] = ()
    optimisation: str | None = None
    command: Invocation | None = None
    """The shortest that fails."""
    asm_command: Words | None = None
    report: Path | None = None
    exhibits: tuple[Exhibit, ...] = ()
    code: tuple[CodeBlob, ...] = ()
