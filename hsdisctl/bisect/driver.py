"""The interface between the search and one kind of JVM: HotSpot or OpenJ9."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Switches, Tunable
from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import Compiler

OUTPUT = "output.txt"
"""In each run's folder: the end of the program's standard output and error."""


class ReportFile(Struct, frozen=True):
    """A file for the bug report."""

    name: str
    content: bytes
    about: str
    """What it is, and what private data it may hold."""
    has_values: bool = True
    """Whether it may hold the program's run-time values, and so is written only on request."""


class Jit(Protocol):
    """What the search asks about the compilers. `logged` is a run that kept a compile log."""

    top_compiler: Compiler
    lower_compiler: Compiler | None
    has_own_tuning: bool
    """Whether the user gave -XX flags that the shortest failing command might do without."""
    tunables: Sequence[Tunable]
    """Coarsest first."""

    def stabilisers(self, flaky: bool) -> Sequence[str]:
        """Options that may make the fault steadier or simpler. Each is kept if the fault stays."""

    def compiled(self, logged: Outcome, compiler: Compiler) -> Methods:
        """The methods that this compiler compiled, latest first."""

    def inlining(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Inlining:
        """What the compiler made part of these methods."""

    def switches(
        self, compiler: Compiler, fault: Failure, inlining: Inlining
    ) -> Sequence[Switches]:
        """In groups, each of which is tried at once. Likely and narrow ones come first."""


class Driver(Jit, Protocol):
    """Turns a setup into flags, and reads the files that a run leaves."""

    variable_limit: int
    """How many bytes of flags the VM takes from _JAVA_OPTIONS, which overrides its command line."""
    home: Path | None
    """Where the VM that ran the program says it is."""

    def learn(self, logged: Outcome) -> None:
        """Take the VM's compilers and switches from a run of the unchanged program."""

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        """Those of the user's options that the setup keeps."""

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        """They go after the user's flags. A file that they name is written to `folder`."""

    def crash_file_flags(self, folder: Path) -> list[str]:
        """Flags that send crash files to `folder`."""

    def collect(self, folder: Path) -> None:
        """Gather the logs of a run with a log, however it ended."""

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        """If the run crashed: how, and which method the report points to."""

    def report_files(self, failed: Outcome, logged: Outcome | None) -> Iterator[ReportFile]:
        """From a run of the whole program, and one that logged the culprit's code."""

    def code(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        """The culprit's machine code, if the VM could print it."""

    def optimisation(self, logged: Outcome, settings: Sequence[str]) -> str | None:
        """The name of the pass at which these settings stop the compiler."""


def no_log() -> InputError:
    return InputError(
        "The command failed, but no JVM that it started took hsdisctl's flags.",
        "Check that it starts a new JVM with this environment, and uses no daemon or container. "
        "If that JVM is OpenJ9, name it with --jdk.",
    )
