"""What a VM supplies so that a plan can be run on it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from hsdisctl.bisect.plan import Failure, Methods, Outcome, Setup, VmDriver
from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob

OUTPUT = "output.txt"
"""In each run's folder: the end of the program's standard output and error."""


class Exhibit(Struct, frozen=True):
    """A file for the bug report."""

    name: str
    content: bytes
    about: str
    """What it is, and what private data it may hold."""


class Driver(VmDriver, Protocol):
    late_room: int
    """How many bytes of flags the VM takes from _JAVA_OPTIONS, which overrides its command line."""
    home: Path | None
    """Where the VM that ran the program says it is."""

    def learn(self, watched: Outcome) -> None:
        """Take the VM's compilers and switches from a run of the unchanged program."""

    def own_options(self, plan: Setup, options: Sequence[str]) -> list[str]:
        """Those of the user's options that the plan keeps."""

    def flags(self, plan: Setup, folder: Path, watch: bool = False) -> list[str]:
        """To go after the user's. A file that they name is written to `folder`."""

    def containment(self, folder: Path) -> list[str]:
        """Flags that send crash files to `folder`."""

    def collect(self, folder: Path) -> None:
        """Gather the logs of a watched run, however it ended."""

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        """If the run crashed: how, and which method the report points to."""

    def exhibits(self, failed: Outcome, watched: Outcome | None) -> Iterator[Exhibit]:
        """From a run of the whole program, and one that logged the culprit's code."""

    def code(self, watched: Outcome, compiler: str, methods: Methods) -> Iterator[CodeBlob]:
        """The culprit's machine code, if the VM could print it."""

    def optimisation(self, watched: Outcome, settings: Sequence[str]) -> str | None:
        """The name of the pass at which these settings stop the compiler."""


def no_log() -> InputError:
    return InputError(
        "The command failed, but no JVM that it started took hsdisctl's flags.",
        "Check that it starts a new JVM with this environment, and uses no daemon or container. "
        "If that JVM is OpenJ9, name it with --jdk.",
    )
