"""The doctor's report, and its findings: each is one cause, with its evidence and its fix."""

import os
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl import process
from hsdisctl.explain.lookup import page_link
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.loader.results import Library
from hsdisctl.plugin.recipes.inspection import is_ours
from hsdisctl.target import Target

Severity = Literal["error", "warning"]


class FindingId(StrEnum):
    """Each has a page in docs/troubleshooting/."""

    NOT_INSTALLED = "not-installed"
    WRONG_NAME = "wrong-name"
    WRONG_DIRECTORY = "wrong-directory"
    NOT_A_LIBRARY = "not-a-library"
    WRONG_ARCHITECTURE = "wrong-architecture"
    WRONG_LIBC = "wrong-libc"
    MISSING_DEPENDENCY = "missing-dependency"
    MISMATCHED_DEPENDENCY = "mismatched-dependency"
    MISSING_SYMBOL = "missing-symbol"
    MISSING_ENTRY_POINT = "missing-entry-point"
    EXECUTABLE_STACK = "executable-stack"
    UNSIGNED = "unsigned"
    QUARANTINED = "quarantined"
    SHADOWED = "shadowed"
    INCOMPLETE_OUTPUT = "incomplete-output"
    RELATIVE_TARGETS = "relative-targets"
    CRASHES_JVM = "crashes-jvm"
    NO_JIT = "no-jit"
    OPENJ9 = "openj9"
    BROKEN_JDK = "broken-jdk"
    PREDICTION_DIFFERS = "prediction-differs"
    CHECK_FAILED = "check-failed"


class Installation(Struct, frozen=True):
    """A fix that `doctor --fix` can apply."""

    file: Path | None = None
    recipe: str | None = None


class Finding(Struct, frozen=True):
    id: FindingId
    severity: Severity
    message: str
    fix: str
    evidence: tuple[str, ...] = ()
    installation: Installation | None = None

    @property
    def link(self) -> str:
        return page_link(self.id)


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each once, errors first, and otherwise in the order found: the decisive one leads."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda each: each.severity != "error"))


_FRESH_PLUGIN = Installation()


class Fixes(Struct, frozen=True):
    """Makes findings with the command that fixes them, for a JDK or for a lone library."""

    target: Target
    jdk: Jdk | None

    def finding(
        self,
        id: FindingId,
        severity: Severity,
        message: str,
        evidence: Iterable[str] = (),
        *,
        installation: Installation = _FRESH_PLUGIN,
        by_hand: process.Command | None = None,
    ) -> Finding:
        """`by_hand` is a smaller change to offer than the installation that `--fix` makes."""
        fix = process.quote(by_hand or self._command(installation))
        return Finding(id, severity, message, fix, tuple(evidence), installation)

    def _command(self, installation: Installation) -> process.Command:
        recipe = ["--recipe", installation.recipe] if installation.recipe else []
        if self.jdk is None:
            return ["hsdisctl", "build", "--target", str(self.target), *recipe]
        file = ["--from", str(installation.file)] if installation.file else []
        user = ["--user"] if self.jdk.is_link_farm else []
        return ["hsdisctl", "install", str(self.jdk.home), *user, *recipe, *file]


def copy_command(source: Path, destination: Path) -> process.Command:
    return ["copy" if sys.platform == "win32" else "cp", source, destination]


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
    def is_own_plugin(self) -> bool | None:
        """None if no plugin loads, or the JVM did not say where its file is."""
        if self.loaded and self.loaded.is_absolute() and os.access(self.loaded, os.R_OK):
            return is_ours(self.loaded)
        return None

    @property
    def installation(self) -> Installation | None:
        """What `--fix` would install."""
        return next((each.installation for each in self.findings if each.installation), None)

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)
