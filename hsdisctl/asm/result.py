"""What one run of the program gave."""

from dataclasses import dataclass

from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.flags import Flags
from hsdisctl.java.names import Pattern
from hsdisctl.java.sources import Sources
from hsdisctl.jdk.model import Jdk
from hsdisctl.process.user import Ended


@dataclass(frozen=True)
class Absence:
    pattern: Pattern
    cause: str
    message: str
    next_step: str


Found = tuple[list[Compilation], list[Absence]]


@dataclass(frozen=True)
class Result:
    jdk: Jdk
    flags: Flags
    ended: Ended
    compilations: tuple[Compilation, ...]
    absences: tuple[Absence, ...]
    sources: Sources
