"""The interface between the search and one kind of JVM: HotSpot or OpenJ9.

A default is for a VM that has no need of that step, or cannot tell.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Switches, Tunable
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import Compiler

OUTPUT = "output.txt"
"""In each run's folder: the end of the program's standard output and error."""
EMBEDDED = "a native program"
"""Stands for the main class of a JVM that was started through JNI."""


class JvmRecord(Struct, frozen=True):
    """What one JVM that took our flags says of its run."""

    pid: int
    program: str | None
    """Its main class or jar. None if it ran nothing, as with `java -version`."""
    overridden: str | None
    """One of our flags that was not in effect."""
    may_have_compiled: bool
    """False only if the record shows that the JIT was off."""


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
    lower_compiler: Compiler | None = None
    has_own_tuning: bool = False
    """Whether the user gave -XX flags that the shortest failing command might do without."""
    limits_one_compiler: bool = False
    """Whether a setup's `only` leaves the other compiler free to compile every method."""
    tunables: Sequence[Tunable] = ()
    """Coarsest first."""

    def learn(self, logged: Outcome) -> None:
        """Take the VM's compilers and switches from a run of the unchanged program."""
        return

    def stabilisers(self, flaky: bool) -> Sequence[str]:
        """Options that may make the fault steadier or simpler. Each is kept if the fault stays."""

    def compiled(self, logged: Outcome, compiler: Compiler) -> Methods:
        """The methods that this compiler compiled, latest first."""

    def got_as_far(self, first: Outcome, logged: Outcome) -> bool:
        """Whether the logged run is shown to have done the work that the first failure did."""
        return False

    def inlining(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Inlining:
        """What the compiler made part of these methods."""

    def switches(
        self, compiler: Compiler, fault: Failure, inlining: Inlining
    ) -> Sequence[Switches]:
        """In groups, each of which is tried at once. Likely and narrow ones come first."""
        return ()

    def handler_check(self) -> Setup | None:
        """Makes the VM check its signal handlers, with switches that let it do without them."""
        return None

    def has_foreign_handler(self, checked: Outcome) -> bool:
        """Whether that check found that native code has replaced one."""
        return False


class Driver(Jit, Protocol):
    """Turns a setup into flags, and reads the files that a run leaves."""

    variable_limit: int = sys.maxsize
    """How many bytes of flags the VM takes from _JAVA_OPTIONS, which overrides its command line."""
    home: Path | None = None
    """Where the VM that ran the program says it is."""

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        """Those of the user's options that the setup keeps."""

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        """They go after the user's flags. A file that they name is written to `folder`."""

    def trial_flags(self, setup: Setup, folder: Path) -> list[str]:
        """For every run: they send each JVM's record and crash files to `folder`."""

    def collect(self, folder: Path) -> None:
        """Gather the logs of a run, however it ended."""
        return

    def records(self, folder: Path, flags: Sequence[str]) -> list[JvmRecord]:
        """One for each JVM that took the flags."""

    def vm_output(self, folder: Path) -> str:
        """What the VM itself printed, if our flags can keep that from the program's output."""
        return ""

    def false_pass(self, setup: Setup, folder: Path) -> Failure | None:
        """Set if a run passed only because the compiler never got to work."""
        return None

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        """If the run crashed: how, and which method the report points to."""

    def report_files(self, failed: Outcome, logged: Outcome | None) -> Iterator[ReportFile]:
        """From a run of the whole program, and one that logged the culprit's code."""

    def code(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        """The culprit's machine code, if the VM could print it."""
        return iter(())

    def optimisation(self, logged: Outcome, settings: Sequence[str]) -> str | None:
        """The name of the pass at which these settings stop the compiler."""
        return None
