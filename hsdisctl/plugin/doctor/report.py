"""The doctor's answer."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from hsdisctl.jdk.model import Jdk
from hsdisctl.native.loader import Library
from hsdisctl.plugin.doctor.findings import Finding, Installation


class AttemptOutcome(StrEnum):
    LOADED = "loaded"
    ABSENT = "absent"
    FAILED = "failed"


class AttemptReport(Struct, frozen=True):
    path: str
    outcome: AttemptOutcome
    detail: str


class DoctorReport(Struct, frozen=True):
    subject: Jdk | Path
    findings: tuple[Finding, ...]
    attempts: tuple[AttemptReport, ...] = ()
    loaded: Path | None = None
    trees: tuple[Library, ...] = ()
    """What each plugin file that was met needs."""
    instructions: int | None = None
    """How many the JVM printed. None if it was not run."""
    notes: tuple[str, ...] = ()

    @property
    def installation(self) -> Installation | None:
        """What `--fix` would install."""
        return next((each.installation for each in self.findings if each.installation), None)

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)
