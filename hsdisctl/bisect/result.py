"""A finished search, with its setups turned into flags and commands."""

from pathlib import Path

from msgspec import Struct

from hsdisctl.bisect.driver import ReportFile
from hsdisctl.bisect.model import Failure, Findings, Setup
from hsdisctl.bisect.trials import Trial, TrialSeries
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import CodeBlob

Arguments = tuple[str, ...]


class Workaround(Struct, frozen=True):
    setup: Setup
    flags: Arguments
    variables: dict[str, str]
    """They hold the flags if the user's words are not arguments for `java`.

    `$NAME` at the start of a value stands for what the user has in that variable.
    """
    runs: int
    """It passed in every one."""
    chance_of_passing: float
    """The chance of that, if it made no difference."""


class Invocation(Struct, frozen=True):
    words: Arguments
    variables: dict[str, str]


class BisectResult(Struct, frozen=True):
    jdk: Jdk
    """The one that ran the program."""
    words: Arguments
    """What the user asked to run, as far as it may be shown."""
    is_command: bool
    """Whether the words got the flags in a variable, and not as arguments for `java`."""
    found: Findings
    fault: Failure | None
    unchanged: TrialSeries
    history: tuple[Trial, ...]
    repeats: int
    p_value: float
    without_jit: Failure | None
    last_output: Arguments
    """Of the run that ended the search, if the JIT was not blamed."""
    workarounds: tuple[Workaround, ...] = ()
    optimisation: str | None = None
    command: Invocation | None = None
    """The shortest that fails."""
    asm_command: Arguments | None = None
    report: Path | None = None
    report_files: tuple[ReportFile, ...] = ()
    withheld: tuple[str, ...] = ()
    """The names of the files that were left out of the report."""
    code: tuple[CodeBlob, ...] = ()
